// One question and its reply on the screen. Words go in only as text, never as markup.

import { strings, translate } from "./strings.js";

const list = document.querySelector("#turns");
const scroller = document.querySelector("#scroller");
const welcome = document.querySelector("#welcome");
const template = document.querySelector("#turn").content;
translate(template);

const milliseconds = new Intl.NumberFormat(document.documentElement.lang, { maximumFractionDigits: 0 });
let scaleMs = 500;
let count = 0;

// The view follows new words, unless the reader has scrolled back.
let following = true;
let lastTop = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 24;
  following = atEnd || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
});
const follower = new ResizeObserver(() => following && scroller.scrollTo(0, scroller.scrollHeight));
follower.observe(list);
follower.observe(scroller);

export class Turn {
  id = `turn_${++count}`;
  responseId;
  #element = template.firstElementChild.cloneNode(true);

  /** A state is listening, queued, thinking or speaking, and in the end done, interrupted, unheard, lost or failed. */
  constructor(state, question = "") {
    this.setState(state);
    this.question = question;
    list.append(this.#element);
    welcome.hidden = following = true;
  }

  get state() {
    return this.#element.dataset.state;
  }

  setState(state, note = strings.note[state] ?? "") {
    this.#element.dataset.state = state;
    this.#find(".note span").textContent = note;
  }

  get question() {
    return this.#find(".question .text").textContent;
  }

  set question(text) {
    this.#find(".question .text").textContent = text.trim();
  }

  get reply() {
    return this.#find(".reply .text").textContent;
  }

  addToReply(text) {
    this.#find(".reply .text").append(element("span", this.reply ? text : text.trimStart()));
  }

  offerAgain(ask) {
    const button = this.#find(".note button");
    button.hidden = !this.question;
    button.onclick = () => ask(this.question);
  }

  showStages({ latency_ms: total, stages }) {
    scaleMs = Math.max(scaleMs, total);
    list.style.setProperty("--scale", scaleMs);
    this.#find(".stages b").textContent = `${milliseconds.format(total)} ms`;
    for (const [stage, ms] of Object.entries(stages).filter(([, ms]) => ms >= 0.5)) {
      const segment = element("i", "");
      const label = element("li", `${strings.stage[stage] ?? stage} `);
      label.append(element("span", milliseconds.format(ms)));
      segment.title = `${label.textContent} ms`;
      segment.style.setProperty("--ms", ms);
      for (const part of [segment, label]) part.style.setProperty("--colour", `var(--${stage}, var(--edge))`);
      this.#find(".bar").append(segment);
      this.#find(".stages ul").append(label);
    }
    this.#find(".stages").hidden = false;
  }

  remove() {
    this.#element.remove();
    welcome.hidden = list.childElementCount > 0;
  }

  #find(selector) {
    return this.#element.querySelector(selector);
  }
}

export function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}
