"""The models, loaded once and shared by any number of sessions."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Self

from voiced.config import Settings
from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.events import Bus, Failure
from voiced.tools.toolbox import Toolbox
from voiced.turn_detection.base import TurnDetector
from voiced.vad.base import VAD

if TYPE_CHECKING:  # each takes long to import, and a session may not need it
    from voiced.llm.base import LLM
    from voiced.llm.pool import LLMPool
    from voiced.skills.intents import Intents
    from voiced.skills.topics import Classifier
    from voiced.stt.base import STT
    from voiced.tts.base import TTS
    from voiced.tts.streaming import StreamingTTS
    from voiced.vad.wake_word import WakeWord

# By a profile's voice; the usual voice is under None.
Voices = Mapping[str | None, "StreamingTTS"]


class Engine:
    """Owns the STT, turn detector, LLM and TTS, their scheduling and the prompt cache's slots.

    Each model loads when the first session that needs it is entered, and stays until the engine
    is left. `stt`, `llm`, `tts`, `vad` and `turn_detector` replace the configured ones; `vad`
    makes a new VAD for each session. `sessions` is how many get cache slots of their own.
    Without `keep_alive` the LLM is not kept loaded, and an absent server is not waited for.
    `bus` gets the failures that belong to no session.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        stt: STT | None = None,
        llm: LLM | None = None,
        tts: TTS | None = None,
        vad: Callable[[], VAD] | None = None,
        turn_detector: TurnDetector | None = None,
        sessions: int = 1,
        keep_alive: bool = True,
        bus: Bus | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.bus = bus or Bus()
        self._custom_llm = llm
        self._custom_tts = tts
        self._custom_vad = vad
        self._sessions = sessions
        self._keep_alive = keep_alive
        self._stt = stt
        self._turn_detector = turn_detector
        self._classifier: Classifier | None = None
        self._llm: LLMPool | None = None
        self._voices: Voices = {}
        self._toolbox: Toolbox | None = None
        self._has_started = False
        self._loading = asyncio.Lock()
        self._resources: AsyncExitStack | None = None

    async def __aenter__(self) -> Self:
        if self._has_started:
            raise VoicedError("An engine starts only once; make a new one.")
        self._has_started = True
        self._resources = AsyncExitStack()
        return self

    async def __aexit__(self, *_: object) -> None:
        resources = self._open_resources()
        self._resources = None
        await resources.aclose()

    @cached_property
    def intents(self) -> Intents | None:
        """The grammar of the built-in commands, unless they are turned off."""
        if not self.settings.tools.builtin:
            return None
        from voiced.skills.intents import Intents

        return Intents(self.settings.listen.languages)

    def new_vad(self) -> VAD:
        if self._custom_vad:
            return self._custom_vad()
        from voiced.vad.silero import SileroVAD

        return SileroVAD()

    def new_wake_word(self, listen: ListenSettings) -> WakeWord | None:
        if listen.mode != "wake":
            return None
        from voiced.vad.wake_word import WakeWord

        return WakeWord(listen.wake_word)

    async def stt(self) -> STT:
        from voiced.stt.loading import load_stt

        settings = self.settings
        async with self._loading:
            resources = self._open_resources()
            if not self._stt:
                stt = await asyncio.to_thread(
                    load_stt, settings.listen, settings.speed, self.intents
                )
                resources.callback(stt.close)
                self._stt = stt
            return self._stt

    async def turn_detector(self) -> TurnDetector:
        from voiced.turn_detection.loading import load_turn_detector

        async with self._loading:
            resources = self._open_resources()
            if not self._turn_detector:
                detector = await asyncio.to_thread(load_turn_detector, self.settings)
                resources.callback(detector.close)
                self._turn_detector = detector
            return self._turn_detector

    async def classifier(self) -> Classifier | None:
        """Tells requests from conversation, unless the built-in commands are turned off."""
        if not self.settings.tools.builtin:
            return None
        async with self._loading:
            self._open_resources()
            if not self._classifier:
                loading = await asyncio.to_thread(import_module, "voiced.skills.classifier.loading")
                self._classifier = await asyncio.to_thread(loading.load_classifier)
            return self._classifier

    async def llm(self) -> LLMPool:
        from voiced.llm.pool import LLMPool

        async with self._loading:
            resources = self._open_resources()
            if not self._llm:
                pool = LLMPool(
                    _beside_voices(self.settings),
                    self.settings.speed,
                    self.bus,
                    llm=self._custom_llm,
                    sessions=self._sessions,
                    keep_alive=self._keep_alive,
                )
                self._llm = await resources.enter_async_context(pool)
            return self._llm

    async def tts(self, *, profiles: bool = True) -> Voices:
        """The usual voice, and with `profiles` those that the profiles name."""
        from voiced.tts.streaming import StreamingTTS

        settings = self.settings
        wanted = [None, *(each.voice for each in settings.profiles.values() if profiles)]
        async with self._loading:
            resources = self._open_resources()
            for voice in wanted:
                if voice not in self._voices:
                    speak = settings.speak.model_copy(update={"voice": voice} if voice else {})
                    tts = StreamingTTS(
                        speak, settings.speed, settings.listen.languages, tts=self._custom_tts
                    )
                    loaded = await resources.enter_async_context(tts)
                    self._voices = {**self._voices, voice: loaded}
            return self._voices

    async def toolbox(self) -> Toolbox:
        """The declared commands and MCP servers."""
        async with self._loading:
            resources = self._open_resources()
            if not self._toolbox:
                self._toolbox = await resources.enter_async_context(Toolbox(self.settings.tools))
                for problem in self._toolbox.problems:
                    self.bus.publish(Failure(problem))
            return self._toolbox

    def _open_resources(self) -> AsyncExitStack:
        if self._resources is None:
            raise VoicedError("The engine is not running; use it in `async with`.")
        return self._resources


def _beside_voices(settings: Settings) -> LlmSettings:
    """On few cores Ollama's spinning threads starve a Kokoro voice, and each other."""
    from voiced import cores, models

    speak = settings.speak
    profiles = (profile.voice for profile in settings.profiles.values())
    voices = filter(None, (speak.voice, *speak.voices.values(), *profiles))
    if settings.llm.ollama_threads or speak.url or not any(map(models.is_kokoro, voices)):
        return settings.llm
    return settings.llm.model_copy(update={"ollama_threads": cores.beside_kokoro()})
