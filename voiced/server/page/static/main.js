// Joins the controls to the microphone, the connection and the conversation.

import { Connection } from "./connection.js";
import { Conversation } from "./conversation.js";
import { Microphone } from "./microphone.js";
import { notify } from "./notices.js";
import { PushToTalk, level } from "./push-to-talk.js";
import { recall, remember } from "./storage.js";
import { strings, translate } from "./strings.js";

const find = (id) => document.getElementById(id);
const talk = find("talk");
const free = find("free");
const message = find("message");
const meter = [...find("meter").children];
const levels = meter.map(() => 0);

const connection = new Connection({
  onEvent: (event) => conversation.onEvent(event),
  onState(problem, detail) {
    notify("connection", problem, detail);
    if (connection.state === "open") {
      notify("server");
      conversation.onConnected();
    } else {
      conversation.onDisconnected();
      pushToTalk.cancel();
    }
    if (connection.state === "locked") setFree(false);
    render();
  },
});

const conversation = new Conversation(connection, {
  onChange: render,
  onError: (text) => notify("server", "error", text),
  onReply(text) {
    // An open microphone would hear the screen reader, and take it for a question.
    if (!free.checked) find("announcer").textContent = text;
  },
});

const pushToTalk = new PushToTalk(conversation);

const microphone = new Microphone({
  onFrame(frame) {
    if (free.checked) conversation.addSpeech(frame);
    else pushToTalk.onFrame(frame);
    if (talk.dataset.live === "true") showLevel(frame);
  },
  onState(problem) {
    notify("microphone", problem);
    if (microphone.state === "closed") {
      pushToTalk.cancel();
      setFree(false);
    }
    render();
  },
});

function render() {
  const online = connection.state === "open";
  const talking = ["held", "tapped"].includes(pushToTalk.state);
  const mode = free.checked ? "free" : talking ? pushToTalk.state : "idle";
  const hint = talking ? "talking" : free.checked ? "free" : conversation.isReplying ? "replying" : "idle";
  setText("connection", strings.connection[connection.state]);
  setText("talk-label", strings.button[mode !== "idle" && microphone.state !== "open" ? "opening" : mode]);
  setText("hint", strings.hint[hint]);
  find("connection").dataset.state = connection.state;
  talk.dataset.live = online && mode !== "idle" && microphone.state === "open";
  talk.setAttribute("aria-disabled", !online && !free.checked);
  free.disabled = !online && !free.checked;
  show("token-form", connection.state === "locked");
  show("stop", conversation.isReplying);
  show("close-microphone", microphone.state === "open" && !free.checked);
}

function setText(id, text) {
  if (find(id).textContent !== text) find(id).textContent = text;
}

function show(id, visible) {
  if (!visible && find(id).contains(document.activeElement)) talk.focus();
  find(id).hidden = !visible;
}

function showLevel(frame) {
  levels.pop();
  levels.unshift(Math.min(1, 2.5 * Math.sqrt(level(frame))));
  // The newest level is in the middle, and spreads outwards.
  meter.forEach((bar, index) => bar.style.setProperty("--level", levels[2 * Math.abs(index - 2)]));
  render();
}

function setFree(on) {
  free.checked = on;
  pushToTalk.cancel();
  conversation.setFree(on);
  if (on) openMicrophone();
  render();
}

function openMicrophone() {
  remember("microphone", "on");
  microphone.open();
}

function closeMicrophone() {
  remember("microphone", "");
  microphone.close();
}

// Opening takes longer than a first syllable, so a microphone that was left on opens ahead of the button.
async function prepareMicrophone() {
  if (recall("microphone") && (await microphone.isAllowed()) && !document.hidden) microphone.open();
}

function press() {
  if (free.checked) return closeMicrophone();
  if (connection.state !== "open") return;
  notify("server");
  pushToTalk.press();
  openMicrophone();
  render();
}

function release(isTap) {
  pushToTalk.release(isTap);
  render();
}

function ask(text) {
  notify("server");
  pushToTalk.cancel();
  conversation.type(text);
}

function useToken(token) {
  remember("token", token);
  connection.connect(token);
}

function tokenIn(address) {
  return address.match(/#token=(.+)/)?.[1];
}

/** Takes the token out of the address bar, where it would be seen, bookmarked and shared. */
function takeToken() {
  const token = tokenIn(location.hash);
  if (token) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

// Browsers differ in which of these lets sound start.
for (const type of ["pointerdown", "pointerup", "click", "keydown"]) {
  addEventListener(type, () => conversation.speaker.start(), { capture: true });
}

talk.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  talk.setPointerCapture(event.pointerId);
  press();
});
talk.addEventListener("lostpointercapture", () => release());
talk.addEventListener("contextmenu", (event) => event.preventDefault());
talk.addEventListener("click", (event) => {
  // Enter and screen readers click without a pointer.
  if (event.detail > 0 || event.pointerType) return;
  press();
  release(true);
});

addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape") {
    if (pushToTalk.state !== "idle") pushToTalk.cancel();
    else if (conversation.isReplying) conversation.interrupt();
    else talk.focus();
    render();
  } else if (isSpaceToTalk(event)) {
    event.preventDefault();
    if (event.repeat) return;
    if (free.checked && event.target !== talk) conversation.interrupt();
    else press();
  }
});
addEventListener("keyup", (event) => {
  if (isSpaceToTalk(event)) event.preventDefault(); // Firefox would click the button
  if (event.code === "Space") release();
});
// The key's release goes to another window.
addEventListener("blur", () => release(false));

function isSpaceToTalk({ code, target }) {
  return code === "Space" && (target === talk || !target.closest?.("button, input"));
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) prepareMicrophone();
  else if (!free.checked && microphone.state !== "closed") microphone.close();
});

free.addEventListener("change", () => setFree(free.checked));
find("close-microphone").addEventListener("click", closeMicrophone);
find("stop").addEventListener("click", () => conversation.interrupt());
for (const example of find("examples").children) {
  example.addEventListener("click", () => {
    ask(example.textContent);
    talk.focus();
  });
}
find("compose").addEventListener("submit", (event) => {
  event.preventDefault();
  if (message.value.trim()) ask(message.value);
  message.value = "";
});
find("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = find("token").value.trim();
  event.target.reset();
  useToken(tokenIn(text) ?? text);
});
// Opening the printed address in this tab changes only the fragment, and does not reload.
addEventListener("hashchange", () => {
  const token = takeToken();
  if (token) useToken(token);
});

translate(document);
useToken(takeToken() ?? recall("token"));
prepareMicrophone();
