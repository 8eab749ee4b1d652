const TAP_MS = 250;
// In frames of 20 ms.
const PRE_ROLL = 15;
const MAX_TAIL = 10; // as long as the daemon waits after its key
const MAX_SPEECH = 3000;
const QUIET_FRAMES = 3;
const QUIET = 0.06; // of the loudest frame

export function level(samples) {
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
}

/** Sends speech while the button is held. A tap starts it too, and then the next press sends it. */
export class PushToTalk {
  state = "idle"; // "held", "tapped", or "ending" while the last word dies away
  #conversation;
  #preRoll = [];
  #pressedAt;
  #interrupted;
  #sent = 0;
  #tail;
  #quiet;
  #loudest;

  constructor(conversation) {
    this.#conversation = conversation;
  }

  press() {
    if (this.state === "tapped") return this.#end();
    if (this.state === "held") return;
    if (this.state === "ending") this.#commit();
    this.#interrupted = this.#conversation.isReplying;
    this.#conversation.interrupt();
    this.#pressedAt = performance.now();
    this.#sent = this.#quiet = this.#loudest = 0;
    this.state = "held";
  }

  /** A screen reader's click has no duration, so it passes `isTap`. */
  release(isTap = performance.now() - this.#pressedAt < TAP_MS) {
    if (this.state !== "held") return;
    if (isTap && !this.#interrupted) this.state = "tapped";
    else if (isTap || !this.#sent) this.cancel();
    else this.#end();
  }

  cancel() {
    this.state = "idle";
    this.#preRoll = [];
    this.#conversation.discardSpeech();
  }

  onFrame(frame) {
    // People begin to speak as they press, so the moment before is kept.
    this.#preRoll = [...this.#preRoll.slice(-PRE_ROLL), frame];
    if (this.state === "idle") return;
    if (!this.#sent) this.#conversation.beginSpeech();
    for (const samples of this.#preRoll.splice(0)) {
      this.#conversation.addSpeech(samples);
      this.#sent++;
      this.#loudest = Math.max(this.#loudest, level(samples));
      this.#quiet = level(samples) <= QUIET * this.#loudest ? this.#quiet + 1 : 0;
    }
    if (this.#sent >= MAX_SPEECH) this.#commit();
    else if (this.state === "ending" && (this.#quiet >= QUIET_FRAMES || ++this.#tail >= MAX_TAIL)) this.#commit();
  }

  // They also let go before their last word has ended.
  #end() {
    this.state = "ending";
    this.#tail = 0;
    if (!this.#sent) this.cancel();
    else if (this.#quiet >= QUIET_FRAMES) this.#commit();
  }

  #commit() {
    this.state = "idle";
    this.#conversation.commitSpeech();
  }
}
