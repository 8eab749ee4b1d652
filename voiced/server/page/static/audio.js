// The audio context that the microphone and the speaker share, and the socket's audio format.

export const RATE = 24000;

let context;
let loaded;

/** Browsers start audio only from a click or a key, so each of those calls this. */
export function startAudio() {
  if (!context) {
    // At the device's own rate: Firefox connects a microphone to no other.
    context = new AudioContext({ latencyHint: "interactive" });
    loaded = context.audioWorklet.addModule(new URL("worklets.js", import.meta.url));
  }
  if (context.state !== "running") context.resume();
  return loaded.then(() => context);
}

/** From samples to little-endian PCM16 in base64. */
export function encode(samples) {
  const pcm = Int16Array.from(samples, (sample) => Math.round(32767 * Math.max(-1, Math.min(1, sample))));
  return btoa(String.fromCharCode(...new Uint8Array(pcm.buffer)));
}

export function decode(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (sample) => sample / 32768);
}
