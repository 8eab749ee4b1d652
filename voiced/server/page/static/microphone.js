import { RATE, startAudio } from "./audio.js";
import { Resampler } from "./resampler.js";

const CONSTRAINTS = {
  audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true, autoGainControl: true },
};
// From the names of getUserMedia's errors to those of notices.
const PROBLEMS = { NotAllowedError: "denied", SecurityError: "denied", NotFoundError: "absent" };

/** Gives `onFrame` 20 ms at a time, at the socket's rate. `onState` hears of each change, and of its cause if that is a fault. */
export class Microphone {
  state = "closed"; // or "opening", or "open" from its first frame on
  #onFrame;
  #onState;
  #closing;

  constructor({ onFrame, onState }) {
    this.#onFrame = onFrame;
    this.#onState = onState;
  }

  async isAllowed() {
    // Older Firefox does not know this permission, and rejects the query.
    const status = await navigator.permissions?.query({ name: "microphone" }).catch(() => null);
    return status?.state === "granted";
  }

  async open() {
    if (this.state !== "closed") return;
    if (!isSecureContext) return this.close("insecure");
    const { signal } = (this.#closing = new AbortController());
    const onClose = (undo) => (signal.aborted ? undo() : signal.addEventListener("abort", undo));
    this.#setState("opening");
    try {
      const stream = await navigator.mediaDevices.getUserMedia(CONSTRAINTS);
      const [track] = stream.getAudioTracks();
      onClose(() => track.stop());
      track.addEventListener("ended", () => this.close("unplugged"), { signal });

      const context = await startAudio();
      const resampler = new Resampler(context.sampleRate, RATE);
      const source = context.createMediaStreamSource(stream);
      const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
      capture.port.onmessage = ({ data }) => {
        if (signal.aborted) return;
        if (this.state === "opening") this.#setState("open");
        this.#onFrame(resampler.process(data));
      };
      // Its output is silent, but Safari runs only nodes that lead to the destination.
      source.connect(capture).connect(context.destination);
      onClose(() => {
        source.disconnect();
        capture.disconnect();
        capture.port.postMessage(null);
      });
    } catch (error) {
      if (!signal.aborted) this.close(PROBLEMS[error.name] ?? "unusable");
    }
  }

  close(problem) {
    this.#closing?.abort();
    this.#setState("closed", problem);
  }

  #setState(state, problem) {
    this.state = state;
    this.#onState(problem);
  }
}
