// Turns what the user does into Realtime events, and the server's events into turns and sound.

import { decode, encode } from "./audio.js";
import { Reply } from "./reply.js";
import { Speaker } from "./speaker.js";
import { Turn } from "./turn.js";

const KEEP_ALIVE_MS = 30_000;
const UNANSWERED_MS = 1500;
const RESTORED_TURNS = 10;
// A reply may end while the events that stop it are on their way, so errors about them mean nothing.
const INTERRUPTION = "interruption";

export class Conversation {
  speaker = new Speaker((id, ms) => this.#onPlayed(id, ms));
  #connection;
  #observer;
  #free = false;
  #turns = [];
  #listening; // the turn that is being spoken
  #uncommitted = []; // turns whose commit the server has yet to confirm
  #items = new Map(); // spoken turns, by item id
  #replies = new Map(); // by response id, until they have been heard

  /** `observer` has `onChange()`, `onReply(text)` and `onError(message)`. */
  constructor(connection, observer) {
    this.#connection = connection;
    this.#observer = observer;
    setInterval(() => this.#keepAlive(), KEEP_ALIVE_MS);
  }

  get isReplying() {
    return this.#inState("thinking", "speaking").length > 0;
  }

  setFree(free) {
    this.#free = free;
    this.discardSpeech();
    this.#configure();
  }

  type(text) {
    this.interrupt();
    const turn = this.#add("queued", text);
    if (this.#connection.state === "open") this.#sendText(turn);
    this.#observer.onChange();
  }

  beginSpeech() {
    this.#listening = this.#add("listening");
  }

  addSpeech(samples) {
    this.#connection.send({ type: "input_audio_buffer.append", audio: encode(samples) });
  }

  commitSpeech() {
    const turn = this.#listening;
    if (!turn) return;
    this.#listening = undefined;
    this.#uncommitted.push(turn);
    this.#connection.send({ type: "input_audio_buffer.commit", event_id: turn.id });
    this.#requestReply(turn);
  }

  discardSpeech() {
    if (!this.#listening) return;
    this.#connection.send({ type: "input_audio_buffer.clear" });
    this.#remove(this.#listening);
    this.#listening = undefined;
  }

  interrupt() {
    if (!this.isReplying) return;
    const unfinished = [...this.#replies.values()].some((reply) => !reply.outcome);
    if (unfinished || this.#inState("thinking").length) {
      this.#connection.send({ type: "response.cancel", event_id: INTERRUPTION });
    }
    this.#silence();
  }

  /** An idle session is closed, and its timers with it. Only an unused tab in the background lets that happen. */
  #keepAlive() {
    if (document.hidden && !this.#turns.length) return;
    this.#connection.send({ type: "session.update", session: { type: "realtime" } });
  }

  /** A new session knows nothing, so it is told the last turns on the screen. */
  onConnected() {
    this.#configure();
    const answered = this.#turns.filter((turn) => turn.question && turn.reply);
    for (const turn of answered.slice(-RESTORED_TURNS)) {
      this.#sendMessage("user", turn.question);
      this.#sendMessage("assistant", turn.reply);
    }
    const queued = this.#inState("queued");
    for (const turn of queued.slice(0, -1)) {
      this.#sendMessage("user", turn.question);
      turn.setState("done");
    }
    if (queued.length) this.#sendText(queued.at(-1));
  }

  /** What was under way is not sent again unasked, since it may have been carried out. */
  onDisconnected() {
    for (const reply of this.#replies.values()) reply.showWords(Infinity);
    for (const turn of this.#inState("listening", "thinking", "speaking")) {
      if (turn.state === "listening" && !turn.question) this.#remove(turn);
      else this.#fail(turn, "lost");
    }
    this.speaker.stop();
    this.#listening = undefined;
    this.#uncommitted = [];
    this.#items.clear();
    this.#replies.clear();
  }

  onEvent(event) {
    const turn = this.#items.get(event.item_id);
    const id = event.response_id ?? event.response?.id;
    const reply = this.#replies.get(id);
    switch (event.type) {
      case "input_audio_buffer.speech_started":
        if (!this.#free) break;
        this.#silence(); // the server cancels the response itself
        if (this.#listening) this.#remove(this.#listening);
        this.beginSpeech();
        this.#items.set(event.item_id, this.#listening);
        break;
      case "input_audio_buffer.speech_stopped":
        if (turn) setTimeout(() => this.#endUnanswered(turn), UNANSWERED_MS);
        break;
      case "input_audio_buffer.committed":
        if (!turn) this.#items.set(event.item_id, this.#uncommitted.shift());
        else if (turn === this.#listening) {
          turn.setState("thinking");
          this.#listening = undefined;
        }
        break;
      case "voiced.input_audio_transcription.interim":
        if (turn ?? this.#listening) (turn ?? this.#listening).question = event.text;
        break;
      case "conversation.item.input_audio_transcription.completed":
        if (turn) this.#onTranscript(turn, event.transcript);
        break;
      case "conversation.item.input_audio_transcription.failed":
        if (turn) this.#fail(turn, "failed", event.error.message);
        break;
      case "response.created":
        this.#onResponse(event.response);
        break;
      case "response.output_audio.delta":
        if (reply) this.#play(id, reply, event);
        break;
      case "response.output_audio_transcript.delta":
        reply?.addWords(event.delta);
        break;
      case "response.done":
        this.#onResponseDone(event.response, reply);
        break;
      case "error":
        this.#onError(event.error);
        break;
    }
    if (reply) this.#advance(id, reply);
    this.#observer.onChange();
  }

  #configure() {
    const input = { turn_detection: this.#free ? { type: "server_vad" } : null };
    this.#connection.send({ type: "session.update", session: { type: "realtime", audio: { input } } });
  }

  #sendText(turn) {
    this.#sendMessage("user", turn.question, turn.id);
    this.#requestReply(turn);
  }

  #sendMessage(role, text, event_id) {
    const content = [{ type: role === "user" ? "input_text" : "output_text", text }];
    this.#connection.send({ type: "conversation.item.create", event_id, item: { type: "message", role, content } });
  }

  #requestReply(turn) {
    turn.setState("thinking");
    this.#connection.send({ type: "response.create", event_id: turn.id, response: { metadata: { turn: turn.id } } });
  }

  #onTranscript(turn, transcript) {
    turn.question = transcript;
    if (turn.question || turn.reply) return;
    if (this.#free) this.#remove(turn);
    else turn.setState("unheard");
  }

  /** No event says that speech was only a noise, or a "stop" that needs no reply. */
  #endUnanswered(turn) {
    if (turn === this.#listening) {
      this.#remove(turn);
      this.#listening = undefined;
    } else if (turn.state === "thinking" && !turn.responseId) {
      turn.setState("done");
    }
    this.#observer.onChange();
  }

  #onResponse({ id, metadata }) {
    // A response that nobody asked for, such as a timer's, gets a turn of its own.
    const turn = metadata?.turn
      ? this.#turns.find((turn) => turn.id === metadata.turn)
      : ((this.#free && this.#inState("thinking").find((turn) => !turn.responseId)) || this.#add("thinking"));
    if (!turn) return;
    turn.responseId = id;
    if (turn.state === "thinking") this.#replies.set(id, new Reply(turn));
  }

  #play(id, reply, { item_id, delta }) {
    const samples = decode(delta);
    reply.addAudio(item_id, samples);
    reply.turn.setState("speaking");
    this.speaker.play(id, samples);
  }

  #onResponseDone(response, reply) {
    if (reply) reply.outcome = response;
    const turn = this.#turns.findLast((turn) => turn.responseId === response.id);
    if (turn?.question && response.voiced?.latency_ms != null) turn.showStages(response.voiced);
  }

  #onPlayed(id, ms) {
    const reply = this.#replies.get(id);
    if (!reply) return;
    reply.playedMs += ms;
    this.#advance(id, reply);
  }

  #advance(id, reply) {
    const playing = this.speaker.isPlaying(id);
    reply.showWords(playing ? reply.playedMs : Infinity);
    if (playing || !reply.outcome) return;
    this.#replies.delete(id);
    const { turn, outcome } = reply;
    if (outcome.status === "failed") this.#fail(turn, "failed", outcome.status_details?.error?.message);
    else if (turn.state !== "unheard") turn.setState(outcome.status === "cancelled" ? "interrupted" : "done");
    this.#observer.onReply(turn.reply);
    this.#observer.onChange();
  }

  /** Stops the sound, and tells the server how much of it was heard. */
  #silence() {
    this.speaker.stop();
    for (const { itemId, playedMs } of this.#replies.values()) {
      if (!itemId) continue;
      this.#connection.send({
        type: "conversation.item.truncate",
        event_id: INTERRUPTION,
        item_id: itemId,
        content_index: 0,
        audio_end_ms: Math.floor(playedMs),
      });
    }
    this.#replies.clear();
    for (const turn of this.#inState("thinking", "speaking")) turn.setState("interrupted");
    this.#observer.onChange();
  }

  #onError({ event_id, message }) {
    if (event_id === INTERRUPTION) return;
    const turn = this.#turns.find((turn) => turn.id === event_id);
    this.#uncommitted = this.#uncommitted.filter((other) => other !== turn);
    if (!turn) this.#observer.onError(message);
    else if (turn.state === "thinking") this.#fail(turn, "failed", message);
  }

  #fail(turn, state, message) {
    turn.setState(state, message);
    turn.offerAgain((text) => this.type(text));
  }

  #add(state, question) {
    this.#turns.push(new Turn(state, question));
    return this.#turns.at(-1);
  }

  #remove(turn) {
    this.#turns = this.#turns.filter((other) => other !== turn);
    turn.remove();
  }

  #inState(...states) {
    return this.#turns.filter((turn) => states.includes(turn.state));
  }
}
