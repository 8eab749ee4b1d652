"""What the spoken commands do to the timers, and what they answer."""

import difflib
import errno
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import Command, parse
from voiced.skills.sentence import Sentence
from voiced.skills.timers import MAX_SECONDS, MAX_TIMERS, Timer, Timers
from voiced.skills.wording import Wording

_ALIKE = 0.8  # "egg" finds "eggs", but "tea" does not find "pea"


class TimerSkill(Skill):
    name = "timers"
    topics = ("timer",)

    def __init__(self, timers: Timers) -> None:
        self._timers = timers

    def match(self, sentence: Sentence) -> Action | None:
        if not (command := parse(sentence, self.name)):
            return None

        async def run(undo: ExitStack) -> Outcome:
            timer_command = TimerCommand(self._timers, command)
            undo.callback(timer_command.undo)
            return Outcome(await timer_command.execute())

        return Action(run, is_complete=True)


class TimerCommand:
    """One command, such as `cancel_timer`; in the plural it is meant for every timer."""

    def __init__(self, timers: Timers, command: Command) -> None:
        self._timers = timers
        self._command = command
        self._wording = Wording(command.language, "timers")
        self._now = timers.clock()
        self._before = timers.all
        self._after = timers.all

    async def execute(self) -> str:
        verb, _, noun = self._command.intent.partition("_")
        if verb == "set":
            return await self._set()
        if not self._timers.all:
            return self._wording.say("no_timers")
        if not (meant := self._meant()):
            missing = self._wording.timer(self._command.name, self._command.seconds or 0)
            return self._wording.say("no_such_timer", timer=missing)
        if verb == "ask":
            return self._status(meant)
        if verb != "cancel":
            meant = [timer for timer in meant if timer.paused == (verb == "resume")] or meant
        if noun == "timer":
            labels = list(dict.fromkeys(map(self._label, meant)))
            if len(labels) > 1:
                return self._wording.say("which", timers=", ".join(labels))
            meant = meant[-1:]  # of several that no words tell apart, the newest
        return await (self._cancel(meant) if verb == "cancel" else self._hold(meant, verb))

    def undo(self) -> None:
        if self._after != self._before:
            self._timers.revert(self._before, self._after)

    def _meant(self) -> list[Timer]:
        name = self._command.name
        seconds = self._command.seconds
        timers = self._timers.all
        if name:
            closest = difflib.get_close_matches(name, [t.name for t in timers], 1, _ALIKE)
            return [timer for timer in timers if timer.name in closest]
        return [timer for timer in timers if seconds is None or timer.seconds == round(seconds)]

    async def _set(self) -> str:
        name = self._command.name
        seconds = round(self._command.seconds or 0)
        say = self._wording.say
        if not 1 <= seconds <= MAX_SECONDS:
            return say("bad_length", length=self._wording.length(MAX_SECONDS))
        others = [timer for timer in self._timers.all if not name or timer.name != name]
        if len(others) >= MAX_TIMERS:
            return say("too_many", count=len(others))
        reply = "set_named" if name else "set"
        if len(others) < len(self._timers.all):
            reply = "set_again"
        timer = Timer(
            name=name, language=self._command.language, seconds=seconds, due=self._now + seconds
        )
        length = self._wording.length(seconds)
        return await self._change([*others, timer], say(reply, name=name, length=length))

    async def _cancel(self, meant: Sequence[Timer]) -> str:
        key = "cancelled" if len(meant) == 1 else "cancelled_all"
        reply = self._wording.say(key, timer=self._label(meant[0]), count=len(meant))
        return await self._change(self._without(meant), reply)

    async def _hold(self, meant: Sequence[Timer], verb: str) -> str:
        changed = [timer.with_pause(verb == "pause", self._now) for timer in meant]
        return await self._change([*self._without(meant), *changed], self._status(changed))

    async def _change(self, timers: Iterable[Timer], reply: str) -> str:
        self._after = tuple(timers)
        if failure := await self._timers.replace(self._after):
            cause = "disk_full" if failure.errno in (errno.ENOSPC, errno.EDQUOT) else "not_saved"
            return self._wording.together(reply, self._wording.say(cause))
        return reply

    def _without(self, meant: Sequence[Timer]) -> list[Timer]:
        return [timer for timer in self._timers.all if all(timer is not m for m in meant)]

    def _status(self, timers: Iterable[Timer]) -> str:
        sentences = (
            self._wording.say(
                "paused" if timer.paused else "running",
                timer=self._label(timer),
                left=self._wording.length(timer.left(self._now)),
            )
            for timer in timers
        )
        return self._wording.together(*sentences)

    def _label(self, timer: Timer) -> str:
        return self._wording.timer(timer.name, timer.seconds)
