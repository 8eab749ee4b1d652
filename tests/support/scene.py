"""A real Session among stand-in models, for running on a virtual clock.

A spoken word is 0.3 s of one constant sample value, which the stand-ins read back.
"""

import asyncio
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from itertools import groupby
from types import SimpleNamespace

import numpy as np

from voiced.audio.replay import ReplayInput, ReplayOutput
from voiced.config import Settings
from voiced.control.controls import Controls
from voiced.engine import Engine
from voiced.errors import VoicedError
from voiced.llm.base import ToolCall
from voiced.pcm import RATE, Sound
from voiced.request import DEFAULT_OPTIONS
from voiced.session.session import Session
from voiced.stt.base import EMPTY, STT, Transcription
from voiced.tts.base import TruncatedTextError
from voiced.turn_detection.fused import FusedTurnDetector
from voiced.vad.base import SILENCE, VAD, VADResult

WORD_S = 0.3
REPLY = "One two three four five six seven eight nine ten."
# With how much the detector takes them for speech.
NOISES = {"<cough>": 0.9, "<tick>": 0.7, "<rustle>": 0.2, "<consonant>": 0.99}
DISTANT = {"far": 0.7, "away.": 0.7}
_LEXICON = []


def speech(text):
    for word in text.split():
        if word not in _LEXICON:
            _LEXICON.append(word)
    values = [0.1 + _LEXICON.index(word) / 1000 for word in text.split()]
    return np.repeat(np.array(values, "f4"), int(WORD_S * RATE))


def _word(value):
    number = round((value - 0.1) * 1000)  # resampling can blur a word's edge into no word
    return _LEXICON[number] if 0 <= number < len(_LEXICON) else None


class Detector(VAD):
    def process(self, frame):
        word = _word(frame.samples[0])
        probability = (NOISES | DISTANT).get(word, 0.99)
        return VADResult(probability, True, True, word != "<consonant>") if word else SILENCE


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
        self.confidence = -0.1
        self.finished = -6.0  # the continuation of what sounds finished

    async def transcribe(self, samples, hints):
        self.longest_s = max(self.longest_s, len(samples) / RATE)
        await asyncio.sleep(0.05)
        if self.error:
            raise self.error
        runs = (word for word, _ in groupby(map(_word, samples[::160])))
        said = [word for word in runs if word and word not in NOISES]
        if not said:
            return EMPTY
        continuation = self.finished if said[-1][-1] in ".?" else -0.2
        return Transcription(" ".join(said), "en", self.confidence, continuation)


class SmartTurn:
    """Agrees with the recogniser, unless it is given answers for its next looks."""

    def __init__(self):
        self.answers, self.looks = [], 0

    async def end_probability(self, samples):
        self.looks += 1
        await asyncio.sleep(0.03)
        last = next(filter(None, map(_word, samples[::-160])))
        return self.answers.pop(0) if self.answers else 0.97 if last[-1] in ".?。？" else 0.03


class Chat:
    metered = truncates = by_word = False
    delay_s = 0.05
    description, last_reply, last_active = "stand-in", "", 0.0
    last_exchange = None

    def __init__(self):
        self.asked, self.history, self.prefilled = [], [], []
        self.error = None
        self.profiles, self.wishes, self.calls = [], [], []
        self.attentions = 0

    def complete(self, text, profile=None, images=()):
        return Completion(self, text, profile)

    def can_call_tools(self, profile):
        return True

    def record(self, text, reply, is_in_prompt, profile=None):
        """`history` holds only what the model answered."""

    def add(self, exchange):
        return 0.0

    def reset(self):
        self.history.clear()

    def is_metered(self, profile):
        return self.metered or profile == "cloud"

    def fingerprint(self, profile):
        return f"{profile} {self.history}"

    def prefills_by_word(self, profile):
        return self.by_word

    def prefill(self, text, profile):
        self.prefilled.append(text)

    @contextmanager
    def in_turn(self, profile):
        self.attentions += 1
        yield
        self.attentions -= 1


class Completion:
    model, cache, cache_cause, sent_at, first_token_at = "stand-in", "hit", "", None, None

    used_tools = used_clock = truncated = False

    def __init__(self, chat, text, profile):
        self._chat, self._text, self._profile = chat, text, profile

    def repeats_reply(self, text):
        return False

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
            await asyncio.sleep(chat.delay_s)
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
        self.truncated = chat.truncates


class Tools:
    """A tool's name says what it is like."""

    def __init__(self):
        self.runs, self.finished = [], 0

    def has_users_tools(self, names):
        return False

    def for_session(self, settings, tools):
        return self

    def schemas(self, names):
        return []

    def prepare(self, name, arguments, names=None):
        async def run():
            self.runs.append(asyncio.get_running_loop().time())
            await asyncio.sleep(25 if "endless" in name else 3 if "slow" in name else 0.1)
            if "failing" in name:
                raise VoicedError("It broke.")
            self.finished += 1
            return "It is on."

        return SimpleNamespace(trusted="trusted" in name, read_back=f"{name} hall.", run=run)


class Voice:
    """Each token lasts as long as a word, and is as loud as the volume says."""

    async def speak(self, tokens, played_s, *, language, rate, volume):
        text = ""
        with suppress(TruncatedTextError):
            async for token in tokens:
                text += token
                samples = np.full(int(WORD_S * 22_050), 0.2 * volume, "f4")
                yield Sound(samples, 22_050, len(text.rstrip()))

    def prepare_openings(self):
        pass


class Speaker(ReplayOutput):
    def __init__(self):
        super().__init__()
        self.playbacks = []

    def play(self):
        self.playbacks.append(super().play())
        return self.playbacks[-1]

    @property
    def played_s(self):
        return sum(playback.played_s for playback in self.playbacks)


class StandInEngine(Engine):
    """The real TTS and LLM pool have threads and timers, which a virtual clock would outrun."""

    def __init__(self, settings, stt, smart_turn, chat, tools):
        super().__init__(
            settings, stt=stt, vad=Detector, turn_detector=FusedTurnDetector(smart_turn)
        )
        self._chat, self._tools = chat, tools

    def new_wake_word(self, listen):
        return WakeWord() if listen.mode == "wake" else None

    async def classifier(self):
        return None

    async def llm(self):
        return SimpleNamespace(chat=lambda **_: nullcontext(self._chat))

    async def tts(self, profiles=True):
        return {None: Voice()}

    async def toolbox(self):
        return self._tools


class Scene(Controls):
    session = settings = None

    def __init__(self, settings):
        self.settings, self.events, self.dictated = settings, [], []
        self.source, self.sink = ReplayInput(), Speaker()
        self.recogniser, self.chat, self.toolbox = Recogniser(), Chat(), Tools()
        self.smart_turn = SmartTurn()
        self.engine = StandInEngine(
            settings, self.recogniser, self.smart_turn, self.chat, self.toolbox
        )
        self.session = Session(
            self.engine, audio_in=self.source, audio_out=self.sink, dictate=self._dictate
        )
        self.session._alerts.clock = asyncio.get_running_loop().time
        self.bus = self.session.bus

    def status(self):
        return {"state": self.state, "mode": self.settings.listen.mode}

    async def _dictate(self, text, language):
        self.dictated.append(text)

    @property
    def now(self):
        return asyncio.get_running_loop().time()

    @property
    def state(self):
        return self.session.state

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def say(self, text, then=0.0):
        await self.source.say(speech(text))
        await asyncio.sleep(then)

    async def hold_and_say(self, text, then=0.0):
        self.session.press()
        await asyncio.sleep(0.2)
        await self.say(text, 0.15)
        self.session.release()
        await asyncio.sleep(then)

    async def tap(self, options=DEFAULT_OPTIONS):
        self.session.press(options=options)
        await asyncio.sleep(0.1)
        await self.session.release()


@asynccontextmanager
async def scene(mode="push-to-talk", lead_s=1, **sections):
    sections = {"speak": {"cues": False}} | sections
    sections["listen"] = {"mode": mode} | sections.get("listen", {})
    this = Scene(Settings(**sections))
    tasks = asyncio.all_tasks()
    with this.bus.subscribed(this.events.append):
        async with this.sink, this.engine, this.session:
            await asyncio.sleep(lead_s)
            yield this
    await asyncio.sleep(0)
    assert asyncio.all_tasks() <= {*tasks, asyncio.current_task()}
    assert this.chat.attentions == 0
