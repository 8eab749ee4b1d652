import { RATE } from "./audio.js";

/** A response on its way. Audio may come faster than it plays, so each word waits until its audio is heard. */
export class Reply {
  itemId;
  playedMs = 0;
  outcome; // the response, once all of it has come
  #receivedMs = 0;
  #wordsEndMs = 0;
  #words = [];

  constructor(turn) {
    this.turn = turn;
  }

  addAudio(itemId, samples) {
    this.itemId = itemId;
    this.#receivedMs += (1000 * samples.length) / RATE;
  }

  /** Words follow the audio that completes them, so they begin where the last ones ended. */
  addWords(text) {
    this.#words.push({ text, atMs: this.#wordsEndMs });
    this.#wordsEndMs = this.#receivedMs;
  }

  showWords(untilMs) {
    while (this.#words.length && this.#words[0].atMs <= untilMs) {
      this.turn.addToReply(this.#words.shift().text);
    }
  }
}
