// Everything that the page says. A pair is a notice: what is wrong, and what to do about it.

const en = {
  conversation: "Conversation",
  welcome: "Say something.",
  welcomeDetail: "Hold the button while you speak, and let go to hear the answer. Or try one of these.",
  exampleTimer: "Set a timer for one minute",
  exampleSum: "What is 15% of 240?",
  exampleQuestion: "Why is the sky blue?",
  you: "You: ",
  assistant: "voiced: ",
  type: "Type a message",
  send: "Send",
  stop: "Stop the reply",
  token: "Token",
  connect: "Connect",
  talkFreely: "Talk freely",
  closeMicrophone: "Turn microphone off",
  askAgain: "Ask again",
  toFirstSound: "to the first sound",
  button: {
    idle: "Hold to talk",
    opening: "Opening microphone…",
    held: "Let go to send",
    tapped: "Press to send",
    free: "Stop listening",
  },
  hint: {
    idle: "Or hold the space bar",
    talking: "Esc discards it",
    replying: "Esc stops the reply",
    free: "Speak over a reply to interrupt it",
  },
  connection: {
    connecting: "Connecting…",
    open: "Connected",
    retrying: "Reconnecting…",
    locked: "Needs a token",
  },
  note: {
    queued: "Will be sent once voiced is connected.",
    interrupted: "Interrupted",
    lost: "The connection was lost.",
    unheard: "No words were heard.",
    failed: "voiced could not answer.",
  },
  stage: {
    pause: "pause",
    transcribe: "transcribe",
    first_token: "first token",
    first_words: "first words",
    end_of_turn: "end of turn",
    output: "output",
  },
  notice: {
    noToken: ["This page needs a token", "Open the address that “voiced serve” printed, or paste the token here."],
    wrongToken: ["The token is wrong", "Unless one is set, it changes each time voiced starts. Open the address that “voiced serve” printed, or paste the token here."],
    unreachable: ["voiced cannot be reached", "Check that it is running, and that this device is online. The page keeps trying."],
    refused: ["voiced refused the connection", "If there is a proxy, check that it passes on WebSockets and the Host header. The page keeps trying."],
    error: ["voiced reported an error", ""],
    denied: ["The microphone is blocked", "Allow it in this site’s settings, beside the address, and try again. You can still type."],
    absent: ["No microphone was found", "Plug one in and try again. You can still type."],
    insecure: ["The browser gives this address no microphone", "Open the page through https, or at localhost. You can still type."],
    unusable: ["The microphone could not be opened", "Another program may be using it. Close that and try again. You can still type."],
    unplugged: ["The microphone has stopped", "It was unplugged, or its permission was withdrawn. Check it and try again."],
  },
};

const zh = {
  conversation: "对话",
  welcome: "说点什么吧。",
  welcomeDetail: "按住按钮说话，松开就能听到回答。也可以试试下面几句。",
  exampleTimer: "设置一分钟的计时器",
  exampleSum: "240的百分之十五是多少？",
  exampleQuestion: "天空为什么是蓝色的？",
  you: "你：",
  assistant: "voiced：",
  type: "输入消息",
  send: "发送",
  stop: "停止回答",
  token: "令牌",
  connect: "连接",
  talkFreely: "自由对话",
  closeMicrophone: "关闭麦克风",
  askAgain: "再问一次",
  toFirstSound: "后开始出声",
  button: {
    idle: "按住说话",
    opening: "正在打开麦克风…",
    held: "松开发送",
    tapped: "再按一下发送",
    free: "停止聆听",
  },
  hint: {
    idle: "也可以按住空格键",
    talking: "按 Esc 取消",
    replying: "按 Esc 停止回答",
    free: "直接开口即可打断回答",
  },
  connection: {
    connecting: "正在连接…",
    open: "已连接",
    retrying: "正在重新连接…",
    locked: "需要令牌",
  },
  note: {
    queued: "连接后会自动发送。",
    interrupted: "已打断",
    lost: "连接已断开。",
    unheard: "没有听到说话。",
    failed: "voiced 未能回答。",
  },
  stage: {
    pause: "停顿",
    transcribe: "识别",
    first_token: "首个词元",
    first_words: "首段语音",
    end_of_turn: "判断说完",
    output: "输出",
  },
  notice: {
    noToken: ["此页面需要令牌", "请打开“voiced serve”输出的地址，或在此粘贴令牌。"],
    wrongToken: ["令牌不正确", "如果没有设置固定令牌，voiced 每次启动都会更换。请打开“voiced serve”输出的地址，或在此粘贴令牌。"],
    unreachable: ["无法连接到 voiced", "请确认它正在运行，且本设备已联网。页面会继续重试。"],
    refused: ["voiced 拒绝了连接", "如果使用了代理，请确认它会转发 WebSocket 和 Host 头。页面会继续重试。"],
    error: ["voiced 报告了一个错误", ""],
    denied: ["麦克风已被禁用", "请在地址栏旁的网站设置中允许使用，然后重试。你仍然可以打字。"],
    absent: ["没有找到麦克风", "请接上麦克风后重试。你仍然可以打字。"],
    insecure: ["浏览器不允许此地址使用麦克风", "请通过 https 或 localhost 打开页面。你仍然可以打字。"],
    unusable: ["无法打开麦克风", "可能有其他程序正在使用它，请关闭后重试。你仍然可以打字。"],
    unplugged: ["麦克风已停止工作", "它已被拔出，或权限已被收回。请检查后重试。"],
  },
};

export const languages = { en, zh };
const language = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code in languages);
export const strings = languages[language ?? "en"];

/** Fills in the elements that name a string. */
export function translate(root) {
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  for (const element of root.querySelectorAll("[data-text]")) {
    element.textContent = strings[element.dataset.text];
  }
  for (const element of root.querySelectorAll("[data-label]")) {
    const label = strings[element.dataset.label];
    element.setAttribute("aria-label", label);
    if (element.matches("input")) element.placeholder = label;
    if (element.matches("button")) element.title = label;
  }
}
