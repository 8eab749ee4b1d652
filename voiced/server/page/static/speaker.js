import { RATE, startAudio } from "./audio.js";
import { Resampler } from "./resampler.js";

/** Plays replies one after another. `onPlayed(id, ms)` tells how much more of one has been heard. */
export class Speaker {
  #onPlayed;
  #node;
  #resampler;
  #unplayed = new Map(); // samples, by id

  constructor(onPlayed) {
    this.#onPlayed = onPlayed;
  }

  /** Call this from a click or a key. */
  async start() {
    if (!isSecureContext) return; // where there are no worklets
    const context = await startAudio();
    if (this.#node) return;
    this.#resampler = new Resampler(RATE, context.sampleRate);
    this.#node = new AudioWorkletNode(context, "playback", { numberOfInputs: 0, outputChannelCount: [1] });
    this.#node.port.onmessage = ({ data: { id, count } }) => {
      if (!this.#unplayed.has(id)) return;
      const left = this.#unplayed.get(id) - count;
      if (left > 0) this.#unplayed.set(id, left);
      else this.#unplayed.delete(id);
      this.#onPlayed(id, (1000 * count) / context.sampleRate);
    };
    this.#node.connect(context.destination);
  }

  play(id, input) {
    const samples = this.#resampler?.process(input);
    if (!samples?.length) return;
    this.#unplayed.set(id, (this.#unplayed.get(id) ?? 0) + samples.length);
    this.#node.port.postMessage({ id, samples }, [samples.buffer]);
  }

  /** False too while the browser holds audio back, so that no words wait for it. */
  isPlaying(id) {
    return this.#unplayed.has(id) && this.#node.context.state === "running";
  }

  stop() {
    if (!this.#node) return;
    this.#unplayed.clear();
    this.#resampler = new Resampler(RATE, this.#node.context.sampleRate);
    this.#node.port.postMessage(null);
  }
}
