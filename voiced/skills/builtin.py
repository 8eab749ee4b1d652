"""Commands that are answered at once, with no language model."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Literal, Protocol, get_args

from voiced.skills.grammar import Command, grammar
from voiced.skills.timer_commands import TimerCommand
from voiced.skills.timers import Timers
from voiced.skills.wording import Language, Wording, language_file

_VOLUME = {"louder": 1.4, "quieter": 1 / 1.4}  # 3 dB
_RATE = {"faster": 1.15, "slower": 1 / 1.15}


class Host(Protocol):
    """What the commands act on."""

    def last_reply(self) -> str: ...

    def change_volume(self, factor: float) -> bool:
        """False at the limit."""

    def change_rate(self, factor: float) -> bool:
        """Above 1 is faster. False at the limit."""

    def new_conversation(self) -> None: ...

    async def media(self, action: Literal["pause", "resume", "next"]) -> bool:
        """False if there is no player."""


class Builtins:
    """Both grammars always apply; `languages` chooses only the vocabulary."""

    def __init__(self, languages: list[str], timers: Timers, host: Host) -> None:
        self._timers, self._host = timers, host
        self._grammars = [grammar(language) for language in get_args(Language)]
        self.vocabulary: list[str] = [
            word
            for language in get_args(Language)
            if language in languages
            for word in language_file(language)["vocabulary"]
        ]

    def match(self, text: str) -> Callable[[], Awaitable[str]] | None:
        """Changes nothing. The action that it gives does the deed and returns the reply."""
        for each in self._grammars:
            if command := each.parse(text):
                return partial(self._carry_out, command)
        return None

    async def _carry_out(self, command: Command) -> str:
        wording, now = Wording(command.language), datetime.fromtimestamp(self._timers.clock())
        match intent := command.intent:
            case "time":
                return wording.say("time", time=f"{now:%H:%M}")
            case "date":
                return wording.date(now)
            case "repeat":
                return self._host.last_reply() or wording.say("nothing_said")
            case "louder" | "quieter":
                changed = self._host.change_volume(_VOLUME[intent])
                return wording.say(intent if changed else f"{intent}_limit")
            case "faster" | "slower":
                changed = self._host.change_rate(_RATE[intent])
                return wording.say(intent if changed else f"{intent}_limit")
            case "new_conversation":
                self._host.new_conversation()
                return wording.say(intent)
            case "pause" | "resume" | "next":
                return wording.say(intent if await self._host.media(intent) else "no_player")
            case _:
                return await TimerCommand(self._timers, command).carry_out()
