const ZERO_CROSSINGS = 12; // on each side of the filter
const STEPS = 256; // table entries between two crossings

// Half of a sinc under a Blackman window.
const KERNEL = Float32Array.from({ length: ZERO_CROSSINGS * STEPS + 1 }, (_, index) => {
  const x = (Math.PI * index) / STEPS;
  const angle = x / ZERO_CROSSINGS;
  return (index ? Math.sin(x) / x : 1) * (0.42 + 0.5 * Math.cos(angle) + 0.08 * Math.cos(2 * angle));
});

/** Changes the sample rate of a stream. Browsers resample only whole buffers, which click where they join. */
export class Resampler {
  #step;
  #cutoff;
  #reach;
  #kept;
  #position;

  constructor(from, to) {
    this.#step = from / to;
    this.#cutoff = 0.9 * Math.min(1, to / from);
    this.#reach = Math.ceil(ZERO_CROSSINGS / this.#cutoff);
    this.#kept = new Float32Array(this.#reach);
    this.#position = this.#reach;
  }

  process(samples) {
    const input = new Float32Array(this.#kept.length + samples.length);
    input.set(this.#kept);
    input.set(samples, this.#kept.length);
    const count = Math.ceil((input.length - this.#reach - this.#position) / this.#step);
    const output = new Float32Array(Math.max(0, count));
    for (let index = 0; index < output.length; index++) {
      output[index] = this.#at(input, this.#position + index * this.#step);
    }
    this.#position += output.length * this.#step;
    const used = Math.max(0, Math.floor(this.#position) - this.#reach);
    this.#kept = input.slice(used);
    this.#position -= used;
    return output;
  }

  #at(input, position) {
    const width = ZERO_CROSSINGS / this.#cutoff;
    const scale = this.#cutoff * STEPS;
    let sum = 0;
    for (let index = Math.ceil(position - width); index < position + width; index++) {
      sum += input[index] * KERNEL[Math.round(Math.abs(index - position) * scale)];
    }
    return sum * this.#cutoff;
  }
}
