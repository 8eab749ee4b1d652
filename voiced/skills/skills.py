"""Carries out the built-in commands."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Literal, Protocol

from voiced.pcm import Prosody
from voiced.skills.grammar import Command
from voiced.skills.timer_commands import TimerCommand
from voiced.skills.timers import Timers
from voiced.skills.wording import Wording

# Returns False if there is no player.
MediaControl = Callable[[Literal["pause", "resume", "next"]], Awaitable[bool]]

_VOLUME = {"louder": 1.4, "quieter": 1 / 1.4}  # 3 dB
_RATE = {"faster": 1.15, "slower": 1 / 1.15}

# Commands about the conversation itself. "Repeat that" skips their replies.
META_INTENTS = frozenset({"repeat", "new_conversation", *_VOLUME, *_RATE})
# A player does not say whether "pause" or "resume" changed anything, so the opposite is no undo.
_IRREVERSIBLE = frozenset({"new_conversation", "pause", "resume", "next"})


class SkillContext(Protocol):
    """The parts of a session that skills act on."""

    @property
    def last_reply(self) -> str: ...

    @property
    def prosody(self) -> Prosody: ...

    def adjust_voice(self, *, volume: float = 1, rate: float = 1) -> Awaitable[bool]:
        """Multiplies the volume and the rate. False if that changed nothing."""

    def clear_history(self) -> Awaitable[None]: ...


class Skills:
    def __init__(self, timers: Timers, session: SkillContext, media: MediaControl | None) -> None:
        self._timers = timers
        self._session = session
        self._media = media

    def prepare(self, command: Command) -> "SkillCall":
        return SkillCall(command, self._timers, self._session, self._media)


class SkillCall:
    """One command, which does nothing until it is executed."""

    def __init__(
        self, command: Command, timers: Timers, session: SkillContext, media: MediaControl | None
    ) -> None:
        self.is_reversible = command.intent not in _IRREVERSIBLE
        self.is_repeatable = command.intent not in META_INTENTS
        self._command = command
        self._timers = timers
        self._session = session
        self._media = media
        self._undo: Callable[[], object] | None = None

    async def execute(self) -> str:
        """Does what the command says, and returns the reply."""
        command = self._command
        wording = Wording(command.language)
        now = datetime.fromtimestamp(self._timers.clock())
        match intent := command.intent:
            case "time":
                return wording.say("time", time=f"{now:%H:%M}")
            case "date":
                return wording.date(now)
            case "repeat":
                return self._session.last_reply or wording.say("nothing_said")
            case "louder" | "quieter":
                changed = await self._adjust_voice(volume=_VOLUME[intent])
                return wording.say(intent if changed else f"{intent}_limit")
            case "faster" | "slower":
                changed = await self._adjust_voice(rate=_RATE[intent])
                return wording.say(intent if changed else f"{intent}_limit")
            case "new_conversation":
                await self._session.clear_history()
                return wording.say(intent)
            case "pause" | "resume" | "next":
                obeyed = self._media and await self._media(intent)
                return wording.say(intent if obeyed else "no_player")
            case _:
                timer_command = TimerCommand(self._timers, command)
                self._undo = timer_command.undo
                return await timer_command.execute()

    def undo(self) -> None:
        """Take back what a reversible command has done, if anything."""
        if self._undo:
            self._undo()

    async def _adjust_voice(self, *, volume: float = 1, rate: float = 1) -> bool:
        self._undo = partial(self._restore_voice, self._session.prosody)
        return await self._session.adjust_voice(volume=volume, rate=rate)

    def _restore_voice(self, before: Prosody) -> None:
        """The inverse factor would go too far where a limit had cut the change short."""
        now = self._session.prosody
        if now != before:
            volume = before.volume / now.volume if now.volume else 1
            self._session.adjust_voice(volume=volume, rate=before.rate / now.rate)
