"""What requests do to the timers, and what they answer."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from voiced.skills.alerts.edit import Edit, action
from voiced.skills.alerts.model import MAX_SECONDS, Timer
from voiced.skills.alerts.reading import timers as reading
from voiced.skills.alerts.reading.lengths import only_length
from voiced.skills.alerts.reading.timers import TimerRequest
from voiced.skills.alerts.store import Alerts
from voiced.skills.base import Action, FollowUp, Outcome
from voiced.skills.sentence import Sentence

_ALIKE = 0.8  # "egg" finds "eggs", but "tea" does not find "pea"
_NEED_LENGTH = ("set", "change", "add", "subtract")


class TimerCommands:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts

    def action(self, request: TimerRequest) -> Action:
        is_complete = request.verb not in _NEED_LENGTH or request.seconds is not None
        run = partial(self._run, request)
        return action(self._alerts, request.language, run, is_complete=is_complete)

    async def _run(self, request: TimerRequest, edit: Edit) -> Outcome:
        verb = request.verb
        meant = _meant(request, self._alerts.timers)
        if verb != "set" and not meant:
            if not (self._alerts.timers and (request.name or request.length)):
                return edit.refuse(
                    "no_such" if self._alerts.timers else "none_set", kind=_kind(edit)
                )
            return edit.refuse(
                "no_such_timer", label=edit.words.timer(request.name, request.length)
            )
        if verb in _NEED_LENGTH and request.seconds is None:
            return self._ask_length(request, edit)
        if verb == "set":
            return await self._set(request, edit)
        if verb == "ask":
            reply = edit.words.together(*map(edit.words.time_left, meant))
            return Outcome(reply, follow_up=self._about(meant))
        if verb in ("pause", "resume"):
            meant = [timer for timer in meant if timer.paused == (verb == "resume")] or meant
        if not (request.is_for_all or request.ids):
            if len(set(map(edit.words.label, meant))) > 1:
                return self._ask_which(request, meant, edit)
            meant = meant[-1:]  # of several that no words tell apart, the newest
        return await (
            edit.cancel(meant) if verb == "cancel" else self._change(request, meant, edit)
        )

    async def _set(self, request: TimerRequest, edit: Edit) -> Outcome:
        seconds = round(request.seconds or 0)
        if not 1 <= seconds <= MAX_SECONDS:
            return edit.refuse("bad_length", length=edit.words.length(MAX_SECONDS))
        name = request.name
        same = [timer for timer in self._alerts.timers if name and timer.name == name]
        timer = Timer(name=name, language=request.language, seconds=seconds, due=0)
        timer = timer.due_in(seconds, edit.now)
        if not same and (refusal := edit.refusal_of_more([timer])):
            return refusal
        key = "timer_set_again" if same else _key_for_setting(timer)
        reply = edit.words.say(key, name=name, length=edit.words.length(seconds))
        return await edit.change(same, [timer], reply, self._about([timer]))

    async def _change(self, request: TimerRequest, meant: Sequence[Timer], edit: Edit) -> Outcome:
        words = edit.words
        changed = [_changed(timer, request, edit) for timer in meant]
        if any(timer.left(edit.now.time) < 1 for timer in changed) and request.verb == "subtract":
            left = words.together(*map(words.time_left, meant))
            return Outcome(words.together(left, words.say("nothing_changed")), succeeded=False)
        if not all(1 <= timer.seconds <= MAX_SECONDS for timer in changed):
            return edit.refuse("bad_length", length=words.length(MAX_SECONDS))
        if request.verb == "change":
            replies = [
                words.say(_key_for_setting(t), name=t.name, length=words.length(t.seconds))
                for t in changed
            ]
        else:
            replies = [words.time_left(timer) for timer in changed]
        return await edit.change(meant, changed, words.together(*replies), self._about(changed))

    def _ask_length(self, request: TimerRequest, edit: Edit) -> Outcome:
        def answer(sentence: Sentence) -> Action | None:
            if (seconds := only_length(sentence)) is None:
                return None
            return self.action(replace(request, seconds=seconds))

        question = "by_how_much" if request.verb in ("add", "subtract") else "how_long"
        return edit.ask(edit.words.say(question), answer)

    def _ask_which(self, request: TimerRequest, timers: Sequence[Timer], edit: Edit) -> Outcome:
        def named_by(sentence: Sentence) -> Sequence[Timer]:
            choice = reading.choice(sentence)
            return _meant(choice, timers) if choice else ()

        def act_on(chosen: Sequence[Timer], _is_all: bool) -> Action:
            return self.action(replace(request, ids=tuple(timer.id for timer in chosen)))

        return edit.ask_which(timers, named_by, act_on)

    def _about(self, timers: Sequence[Timer]) -> FollowUp:
        """Reads "cancel it", "make it ten" and the like."""

        def follow_up(sentence: Sentence) -> Action | None:
            if any(map(self._alerts.has_rung, timers)):  # then "five more minutes" is a snooze
                return None
            request = reading.follow_up(sentence, timers[0].seconds)
            ids = tuple(timer.id for timer in timers)
            if request and len(timers) == 1:
                return self.action(replace(request, ids=ids))
            return self.action(request) if request else None

        return follow_up


def _meant(request: TimerRequest, timers: Sequence[Timer]) -> list[Timer]:
    if request.ids:
        return [timer for timer in timers if timer.id in request.ids]
    if request.name:
        names = difflib.get_close_matches(request.name, [t.name for t in timers], 1, _ALIKE)
        return [timer for timer in timers if timer.name in names]
    return [t for t in timers if not request.length or t.seconds == round(request.length)]


def _changed(timer: Timer, request: TimerRequest, edit: Edit) -> Timer:
    left = max(timer.left(edit.now.time), 0)
    seconds = round(request.seconds or 0)
    if request.verb in ("pause", "resume"):
        return timer.with_time_left(left, edit.now, paused=request.verb == "pause")
    if request.verb in ("change", "restart"):
        seconds = timer.seconds if request.verb == "restart" else seconds
        restarted = timer.with_time_left(seconds, edit.now, paused=False)
        return restarted.model_copy(update={"seconds": seconds})
    added = seconds if request.verb == "add" else -seconds
    changed = timer.with_time_left(left + added, edit.now, paused=timer.paused)
    return changed.model_copy(update={"seconds": max(timer.seconds + added, 1)})


def _key_for_setting(timer: Timer) -> str:
    return "timer_set_named" if timer.name else "timer_set"


def _kind(edit: Edit) -> str:
    return edit.words.say("timer")
