"""Loads all that a turn needs once its words are known."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from voiced.audio.base import AudioOutput
from voiced.config import Settings
from voiced.desktop.dictation import Dictation
from voiced.events import Bus, Event, Failure, TurnEnded
from voiced.llm.chat import Chat
from voiced.llm.pool import LLMPool
from voiced.responses.responder import Responder
from voiced.session.mouth import Mouth
from voiced.skills.timers import Timers
from voiced.stt.base import Commands
from voiced.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from voiced.session.narrator import Narrator

_VOLUMES, _RATES = (0.1, 2.0), (0.5, 2.0)


class Host:
    """What the built-in commands act on."""

    def __init__(
        self, chat: Chat, narrators: Mapping[str | None, "Narrator"], memory_s: float
    ) -> None:
        self._chat, self._narrators = chat, narrators
        self._memory_s = memory_s
        self._last_reply, self._replied_at = "", 0.0

    def observe(self, event: Event) -> None:
        if isinstance(event, TurnEnded) and event.reply:
            self._last_reply, self._replied_at = event.reply, time.time()

    def last_reply(self) -> str:
        if 0 < self._memory_s < time.time() - self._replied_at:
            self._last_reply = ""
        return self._last_reply or self._chat.last_reply

    def change_volume(self, factor: float) -> bool:
        return self._scale("volume", factor, *_VOLUMES)

    def change_rate(self, factor: float) -> bool:
        return self._scale("rate", factor, *_RATES)

    def new_conversation(self) -> None:
        self._last_reply = ""
        self._chat.reset()

    async def media(self, action: Literal["pause", "resume", "next"]) -> bool:
        from voiced.desktop import media

        return await media.control(action)

    def manner(self) -> list[tuple[float, float]]:
        return [(narrator.volume, narrator.rate) for narrator in self._narrators.values()]

    def _scale(self, name: str, factor: float, least: float, most: float) -> bool:
        before = self.manner()
        for narrator in self._narrators.values():
            now = getattr(narrator, name)
            setattr(narrator, name, min(max(now * factor, min(least, now)), max(most, now)))
        return self.manner() != before


@dataclass(frozen=True)
class Answering:
    responder: Responder
    mouth: Mouth | None
    host: Host
    timers: Timers
    commands: Commands | None


@asynccontextmanager
async def answering(
    settings: Settings,
    bus: Bus,
    sink: AudioOutput | None,
    *,
    resident: bool,
    profile: str | None = None,
) -> AsyncIterator[Answering]:
    """With no `sink`, no voice is loaded. `profile` is the one to warm first."""
    async with AsyncExitStack() as stack:
        toolbox = await stack.enter_async_context(Toolbox(settings.tools))
        for problem in toolbox.problems:
            bus.publish(Failure(problem))
        pool = LLMPool(settings.llm, settings.speed, bus, keep_alive=resident)
        await stack.enter_async_context(pool)
        chat = await stack.enter_async_context(
            pool.chat(
                persistent=resident,
                profiles=settings.profiles,
                schemas=toolbox.schemas,
                max_rounds=settings.tools.max_rounds,
                first=profile,
            )
        )
        narrators = await _load_voices(settings, stack) if sink else {}
        host = Host(chat, narrators, 60 * settings.llm.forget_after_minutes)
        timers = Timers(stored=resident)
        stack.enter_context(bus.subscribed(host.observe))
        builtins = None
        if settings.tools.builtin:
            from voiced.skills.builtin import Builtins

            builtins = Builtins(settings.listen.languages, timers, host)
        dictation = await stack.enter_async_context(Dictation(bus))
        responder = Responder(
            settings,
            chat,
            toolbox,
            builtin=builtins.match if builtins else None,
            dictate=lambda text: dictation.type(text, None),
            manner=host.manner,
        )
        mouth = Mouth(narrators, sink) if sink else None
        yield Answering(responder, mouth, host, timers, builtins)


async def _load_voices(settings: Settings, stack: AsyncExitStack) -> dict[str | None, "Narrator"]:
    from voiced.session.narrator import Narrator

    narrators = {}
    for voice in {None, *(profile.voice for profile in settings.profiles.values())}:
        speak = settings.speak.model_copy(update={"voice": voice} if voice else {})
        narrator = Narrator(speak, settings.speed, settings.listen.languages)
        narrators[voice] = await stack.enter_async_context(narrator)
    return narrators
