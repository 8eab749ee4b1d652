"""A real Conversation among stand-in models, for running on a virtual clock.

A spoken word is 0.3 s of one constant sample value, which the stand-ins read back.
"""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from itertools import groupby
from types import SimpleNamespace

import numpy as np

from voiced.audio.replay import ReplayInput, ReplayOutput
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import Bus
from voiced.llm.base import ToolCall
from voiced.pcm import RATE, Sound
from voiced.responses.responder import Responder
from voiced.session.conversation import Conversation
from voiced.session.ear import Ear
from voiced.session.mouth import Mouth
from voiced.stt.base import EMPTY, STT, Transcription
from voiced.vad.base import SILENCE, VAD, VADResult

WORD_S = 0.3
REPLY = "One two three four five six seven eight nine ten."
NOISES = {"<cough>": 0.9, "<tick>": 0.7}  # with how much the detector takes them for speech
DISTANT = {"far": 0.7, "away.": 0.7}
_LEXICON = []


def speech(text):
    for word in text.split():
        if word not in _LEXICON:
            _LEXICON.append(word)
    values = [0.1 + _LEXICON.index(word) / 1000 for word in text.split()]
    return np.repeat(np.array(values, "f4"), int(WORD_S * RATE))


def _word(value):
    return _LEXICON[round((value - 0.1) * 1000)] if value > 0.09 else None


class Detector(VAD):
    def process(self, frame):
        word = _word(frame.samples[0])
        return VADResult((NOISES | DISTANT).get(word, 0.99), True, True, True) if word else SILENCE


class WakeWord:
    phrase = "Jarvis"
    _last = None

    def ends_with(self, frame):
        last, self._last = self._last, _word(frame.samples[0])
        return last == "jarvis" != self._last


class Recogniser(STT):
    """An utterance sounds finished if it ends in a full stop or a question mark."""

    cancellable = True

    def __init__(self):
        self.error = None
        self.longest_s = 0.0

    async def transcribe(self, samples, hints):
        self.longest_s = max(self.longest_s, len(samples) / RATE)
        await asyncio.sleep(0.05)
        if self.error:
            raise self.error
        runs = (word for word, _ in groupby(map(_word, samples[::160])))
        said = [word for word in runs if word and word not in NOISES]
        if not said:
            return EMPTY
        continuation = -6.0 if said[-1][-1] in ".?" else -0.2
        return Transcription(" ".join(said), "en", -0.1, continuation)


class Chat:
    metered = False

    def __init__(self):
        self.asked, self.history, self.prefilled = [], [], []
        self.error = None
        self.profiles, self.wishes, self.calls = [], [], []
        self.attentions = 0

    def complete(self, text, profile=None, images=()):
        return Reply(self, text, profile)

    def is_metered(self, profile):
        return self.metered or profile == "cloud"

    def fingerprint(self, profile):
        return f"{profile} {self.history}"

    def prefill(self, text, profile):
        self.prefilled.append(text)

    @contextmanager
    def in_turn(self, profile):
        self.attentions += 1
        yield
        self.attentions -= 1


class Reply:
    model, cache, cache_cause, sent_at, first_token_at = "stand-in", "hit", "", None, None

    used_tools = used_clock = False

    def __init__(self, chat, text, profile):
        self._chat, self._text, self._profile = chat, text, profile

    def record(self, heard, interrupted):
        self._chat.history.append((self._text, heard, interrupted))
        self._chat.profiles.append(self._profile)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def set_result(self, call_id, result):
        self._chat.calls[int(call_id)].result = result

    async def stream(self):
        chat = self._chat
        self.tool_calls = []
        if not self.used_tools:
            chat.asked.append(self._text)
            await asyncio.sleep(0.05)
            if chat.error:
                raise chat.error
            for name in chat.wishes:
                self.used_tools = True
                self.tool_calls.append(ToolCall(name, {"room": "hall"}, str(len(chat.calls))))
                chat.calls.append(SimpleNamespace(result="Not run."))
            if self.tool_calls:
                return
        for word in REPLY.split():
            yield f"{word} "
            await asyncio.sleep(0.02)


class Toolbox:
    """A tool's name says what it is like."""

    def __init__(self):
        self.runs = []

    def prepare(self, name, arguments, names):
        async def run():
            self.runs.append(asyncio.get_running_loop().time())
            await asyncio.sleep(3 if "slow" in name else 0.1)
            if "failing" in name:
                raise VoicedError("It broke.")
            return "It is on."

        return SimpleNamespace(trusted="trusted" in name, read_back=f"{name} hall.", run=run)


class Narrator:
    rate = volume = 1.0

    async def speak(self, tokens, played_s, language=None):
        text = ""
        async for token in tokens:
            text += token
            yield Sound(np.full(int(WORD_S * 22_050), 0.2, "f4"), 22_050, len(text.rstrip()))


class Sink(ReplayOutput):
    def __init__(self):
        super().__init__()
        self.playbacks = []

    def play(self):
        self.playbacks.append(super().play())
        return self.playbacks[-1]

    @property
    def played_s(self):
        return sum(playback.played_s for playback in self.playbacks)


class Scene:
    def __init__(self, settings):
        self.bus, self.events = Bus(), []
        self.source, self.sink = ReplayInput(), Sink()
        self.recogniser, self.chat = Recogniser(), Chat()
        ear = Ear(Detector(), WakeWord() if settings.listen.mode == "wake" else None, self.bus)
        mouth = Mouth({None: Narrator()}, self.sink)
        self.toolbox, self.deeds = Toolbox(), []
        responder = Responder(
            settings, self.chat, self.toolbox, builtin=self._builtin, dictate=self._do
        )
        self.conversation = Conversation(
            settings, self.bus, self.source, ear, self.recogniser, responder, mouth
        )

    def _builtin(self, text):
        return (lambda: self._do(text, "Done.")) if text.startswith("timer") else None

    async def _do(self, text, reply=None):
        self.deeds.append(text)
        return reply

    @property
    def now(self):
        return asyncio.get_running_loop().time()

    @property
    def state(self):
        return self.conversation.state

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def say(self, text, then=0.0):
        await self.source.say(speech(text))
        await asyncio.sleep(then)

    async def hold_and_say(self, text, then=0.0):
        self.conversation.press(self.now)
        await asyncio.sleep(0.2)
        await self.say(text, 0.15)
        self.conversation.release(self.now)
        await asyncio.sleep(then)


@asynccontextmanager
async def scene(mode="push-to-talk", **sections):
    sections = {"speak": {"cues": False}} | sections
    sections["listen"] = {"mode": mode} | sections.get("listen", {})
    this = Scene(Settings(**sections))
    with this.bus.subscribed(this.events.append):
        task = asyncio.create_task(this.conversation.run())
        await asyncio.sleep(1)
        try:
            yield this
        finally:
            task.cancel()
            await asyncio.wait([task])
            this.sink.close()
    assert task.cancelled(), task.exception()
    assert this.chat.attentions == 0
