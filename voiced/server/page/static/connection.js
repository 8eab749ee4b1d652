// Addresses are relative, so that a proxy can serve the page under any path.
const MODELS = new URL("v1/models", location.href);
const SOCKET = new URL("v1/realtime?extensions=voiced", location.href.replace(/^http/, "ws"));

// The server takes no other, and `new WebSocket` would throw on most.
const TOKEN = /^[\w.~-]+$/;
const RETRY_MS = [250, 500, 1000, 2000, 4000];
const ANSWER_MS = 30_000;
const MAX_UNSENT_BYTES = 500_000;

/** Keeps the Realtime socket open. `onState` hears of each change, and of the notice that explains it. */
export class Connection {
  state = "connecting"; // "open" once there is a session, "retrying", or "locked" until there is another token
  #onEvent;
  #onState;
  #token;
  #socket;
  #attempt;
  #refusal; // why, if the server said so before it closed the socket
  #failures = 0;
  #retry;
  #deadline;

  constructor({ onEvent, onState }) {
    this.#onEvent = onEvent;
    this.#onState = onState;
    const retryNow = () => this.state === "retrying" && !document.hidden && this.#open();
    addEventListener("online", retryNow);
    document.addEventListener("visibilitychange", retryNow);
  }

  connect(token) {
    this.#token = token;
    this.#failures = 0;
    this.#close();
    if (!TOKEN.test(token)) return this.#setState("locked", token ? "wrongToken" : "noToken");
    this.#setState("connecting");
    this.#open();
  }

  send(event) {
    if (this.state !== "open") return;
    this.#socket.send(JSON.stringify(event));
    // A network that has gone leaves the socket open for minutes, and a page cannot ping.
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#recover();
    else if (event.type !== "input_audio_buffer.append") this.#expectAnswer();
  }

  #open() {
    this.#close();
    this.#refusal = undefined;
    const { signal } = (this.#attempt = new AbortController());
    this.#socket = new WebSocket(SOCKET, ["realtime", `openai-insecure-api-key.${this.#token}`]);
    this.#socket.addEventListener("message", ({ data }) => this.#receive(JSON.parse(data)), { signal });
    this.#socket.addEventListener("close", () => this.#recover(), { signal });
    this.#expectAnswer();
  }

  #close() {
    clearTimeout(this.#retry);
    this.#stopExpecting();
    this.#attempt?.abort();
    this.#socket?.close();
  }

  #receive(event) {
    this.#stopExpecting();
    if (event.type === "session.created") {
      this.#failures = 0;
      this.#setState("open");
    }
    if (this.state === "open") this.#onEvent(event);
    else this.#refusal = event.error?.message;
  }

  #expectAnswer() {
    this.#deadline ??= setTimeout(() => this.#recover(), ANSWER_MS);
  }

  #stopExpecting() {
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
  }

  async #recover() {
    this.#close();
    const { signal } = (this.#attempt = new AbortController());
    if (this.state === "open") {
      this.#setState("retrying");
    } else if (this.#refusal) {
      this.#setState("retrying", "refused", this.#refusal);
    } else {
      const problem = await this.#diagnose();
      if (signal.aborted) return;
      this.#setState(problem === "wrongToken" ? "locked" : "retrying", problem);
    }
    // A tab that nobody looks at would take a session from someone else.
    if (this.state === "retrying" && !document.hidden) {
      this.#retry = setTimeout(() => this.#open(), RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
    }
  }

  // Browsers do not tell a page why a WebSocket was refused.
  async #diagnose() {
    const response = await fetch(MODELS, {
      headers: { Authorization: `Bearer ${this.#token}` },
      cache: "no-store",
      signal: AbortSignal.timeout(ANSWER_MS),
    }).catch(() => null);
    if (response?.status === 401) return "wrongToken";
    return response && response.status < 500 ? "refused" : "unreachable";
  }

  #setState(state, problem, detail) {
    this.state = state;
    this.#onState(problem, detail);
  }
}
