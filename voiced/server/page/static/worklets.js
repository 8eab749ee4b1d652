// Runs on the browser's audio thread, at the device's sample rate.

const FRAME_S = 0.02;
const FADE_S = 0.008;

/** Posts the microphone's samples in frames, until it gets a message. */
class Capture extends AudioWorkletProcessor {
  #frame = new Float32Array(Math.round(FRAME_S * sampleRate));
  #filled = 0;
  #running = true;

  constructor() {
    super();
    this.port.onmessage = () => (this.#running = false);
  }

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#frame[this.#filled++] = sample;
      if (this.#filled === this.#frame.length) {
        this.port.postMessage(this.#frame);
        this.#filled = 0;
      }
    }
    return this.#running;
  }
}

/** Plays each `{id, samples}` as soon as it can, and posts how much of that id it has played. `null` stops it. */
class Playback extends AudioWorkletProcessor {
  #queue = [];
  #unreported = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => (data ? this.#queue.push(data) : this.#fadeOut());
  }

  process(_, [[output]]) {
    let filled = 0;
    while (filled < output.length && this.#queue.length) {
      const chunk = this.#queue[0];
      const part = chunk.samples.subarray(0, output.length - filled);
      output.set(part, filled);
      filled += part.length;
      this.#unreported += part.length;
      chunk.samples = chunk.samples.subarray(part.length);
      if (!chunk.samples.length) this.#queue.shift();
      if (!chunk.samples.length || this.#unreported >= FRAME_S * sampleRate) {
        this.port.postMessage({ id: chunk.id, count: this.#unreported });
        this.#unreported = 0;
      }
    }
    return true;
  }

  // Stopping in the middle of a wave would click.
  #fadeOut() {
    this.#queue = this.#queue.slice(0, 1).map(({ id, samples }) => ({
      id,
      samples: samples
        .subarray(0, FADE_S * sampleRate)
        .map((sample, index, all) => sample * (1 - index / all.length)),
    }));
  }
}

registerProcessor("capture", Capture);
registerProcessor("playback", Playback);
