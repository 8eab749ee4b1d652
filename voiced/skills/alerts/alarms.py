"""What requests do to the alarms and reminders, and what they answer."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from voiced.skills.alerts import schedule
from voiced.skills.alerts.edit import Edit, action
from voiced.skills.alerts.model import MAX_NAME, MAX_SECONDS, Alarm, Days
from voiced.skills.alerts.reading import alarms as reading
from voiced.skills.alerts.reading.alarms import AlarmRequest
from voiced.skills.alerts.reading.when import When
from voiced.skills.alerts.schedule import UnclearTimeError
from voiced.skills.alerts.selection import one_day, other_weekdays, selected
from voiced.skills.alerts.store import Alerts
from voiced.skills.base import Action, FollowUp, Outcome
from voiced.skills.local_time import conventions
from voiced.skills.sentence import Sentence


class AlarmCommands:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts

    def action(self, request: AlarmRequest) -> Action:
        is_complete = request.verb in ("ask", "cancel")  # to the others, people add a day or a text
        run = partial(self._run, request)
        return action(self._alerts, request.language, run, is_complete=is_complete)

    async def _run(self, request: AlarmRequest, edit: Edit) -> Outcome:
        if len(request.name) > MAX_NAME:
            return edit.refuse("too_long", count=MAX_NAME)
        try:
            if request.verb == "set":
                return await self._set(request, edit)
            of_kind = [alarm for alarm in self._alerts.alarms if alarm.kind == request.kind]
            meant = selected(of_kind, request.target, edit.now)
            if request.verb == "ask" or not meant:
                return self._list(request, meant, of_kind, edit)
            if len(meant) > 1 and not (request.target.is_all and request.verb == "cancel"):
                return self._ask_which(request, meant, edit)
            if request.verb == "cancel":
                return await self._cancel(request, meant, edit)
            return await self._change(request, meant[0], edit)
        except UnclearTimeError as unclear:
            return self._ask_when(request, unclear, edit)

    async def _set(self, request: AlarmRequest, edit: Edit) -> Outcome:
        blank = Alarm(kind=request.kind, name=request.name, language=request.language, due=0)
        alarms = [
            alarm
            for when in request.times
            for alarm in schedule.new(blank, when, edit.now, wakes=request.wakes)
        ]
        if refusal := edit.refusal_of_more(alarms):
            return refusal
        # Asking twice gives one alarm, so that cancelling it once is enough.
        same = [old for old in self._alerts.alarms if any(_is_same(old, new) for new in alarms)]
        reply = _confirmation("set", alarms, request.times[0], edit)
        is_unnamed = request.kind == "reminder" and not request.name and len(alarms) == 1
        if is_unnamed:
            reply = edit.words.together(reply, edit.words.say("about_what"))
        follow_up = self._about(alarms, request.times[0], takes_name=is_unnamed)
        return await edit.change(same, alarms, reply, follow_up)

    async def _change(self, request: AlarmRequest, alarm: Alarm, edit: Edit) -> Outcome:
        when, before, keeps_day = request.times[0], [alarm], request.keeps_day
        rest = _on_other_days(alarm, request.target.when, edit)  # of a series that is moved in part
        if rest:
            days = Days(weekdays=request.target.when.weekdays or ())
            alarm = Alarm(**alarm.model_dump(exclude={"id", "repeat"}), repeat=days)
        day = one_day(alarm, request.target.when, edit.now) or one_day(alarm, when, edit.now)
        if day and request.verb == "change" and not rest:
            if refusal := _refusal_unless_next(alarm, day, edit):
                return refusal
            rest, keeps_day = _after_next([alarm], edit), True
            alarm = Alarm(**alarm.model_dump(exclude={"id", "repeat"}))
        if request.verb == "copy":  # "and another at seven" is for the same day and purpose
            alarm, before = Alarm(**alarm.model_dump(exclude={"id"})), []
        if request.verb == "name":
            changed = [alarm.model_copy(update={"name": request.name})]
        elif request.shift_s:
            changed = [schedule.shifted(alarm, request.shift_s, edit.now)]
        else:
            changed = schedule.moved(alarm, when, edit.now, keeps_day=keeps_day)
        if refusal := edit.refusal_of_more(changed):
            return refusal
        reply = _confirmation("moved" if request.verb == "change" else "set", changed, when, edit)
        reply = edit.words.together(reply, *_skips(rest, edit) if day else ())
        return await edit.change(before, [*changed, *rest], reply, self._about(changed, when))

    async def _cancel(self, request: AlarmRequest, meant: Sequence[Alarm], edit: Edit) -> Outcome:
        """To cancel one day's is only to skip those that repeat."""
        when = request.target.when
        skipped, narrowed, gone = [], [], []
        for alarm in meant:
            day = one_day(alarm, when, edit.now)
            if day and (refusal := _refusal_unless_next(alarm, day, edit)):
                return refusal
            if day or (alarm.repeat and request.target.is_once):
                skipped.append(alarm)
            elif rest := _on_other_days(alarm, when, edit):
                narrowed += rest
            else:
                gone.append(alarm)
        if not (skipped or narrowed):
            return await edit.cancel(meant)
        words = edit.words
        kept = _after_next(skipped, edit)
        replies = _skips(kept, edit)
        replies += [_confirmation("moved", [alarm], When(), edit) for alarm in narrowed]
        replies += [words.say("alarm_cancelled", label=words.label(alarm)) for alarm in gone]
        return await edit.change(meant, [*kept, *narrowed], words.together(*replies))

    def _list(
        self, request: AlarmRequest, meant: Sequence[Alarm], of_kind: Sequence[Alarm], edit: Edit
    ) -> Outcome:
        """If none fits the request, it tells what there is."""
        words = edit.words
        kind = words.say(request.kind)
        listed = meant or of_kind
        # A question's leftover words may be no name at all, and the list answers it either way.
        is_answered = of_kind and request.verb == "ask" and not request.target.when.given
        lack = words.say("no_such" if of_kind else "none_set", kind=kind)
        replies = [] if meant or is_answered else [lack]
        if listed:
            key = "list" if len(listed) == len(of_kind) else "list_some"
            replies.append(
                words.say(
                    key,
                    count=len(listed),
                    kinds=edit.kinds(request.kind) if len(listed) > 1 else kind,
                    entries=words.listed(map(words.entry, listed)),
                )
            )
        missed = [alert for alert in reversed(self._alerts.missed) if alert.kind == request.kind]
        if missed and request.verb == "ask":
            replies.append(words.say("missed", labels=words.listed(map(words.missed, missed))))
        follow_up = self._about(listed, When()) if listed else None
        return Outcome(words.together(*replies), request.verb == "ask", follow_up)

    def _ask_when(self, request: AlarmRequest, unclear: UnclearTimeError, edit: Edit) -> Outcome:
        def answer(sentence: Sentence) -> Action | None:
            completed = reading.answer(sentence, replace(request, times=(unclear.known,)))
            return self.action(completed) if completed else None

        question = edit.words.say(unclear.question, length=edit.words.length(MAX_SECONDS))
        return edit.ask(question, answer)

    def _ask_which(self, request: AlarmRequest, alarms: Sequence[Alarm], edit: Edit) -> Outcome:
        def named_by(sentence: Sentence) -> Sequence[Alarm]:
            target = reading.choice(sentence)
            return selected(alarms, target, edit.now) if target else ()

        def act_on(chosen: Sequence[Alarm], is_all: bool) -> Action:
            target = replace(request.target, ids=tuple(each.id for each in chosen), is_all=is_all)
            return self.action(replace(request, target=target))

        return edit.ask_which(alarms, named_by, act_on)

    def _about(self, alarms: Sequence[Alarm], said: When, *, takes_name: bool = False) -> FollowUp:
        """Reads "cancel it", "make it ten" and the like. `said` is how their time was given."""

        def follow_up(sentence: Sentence) -> Action | None:
            if any(map(self._alerts.has_rung, alarms)):  # then "cancel it" is about the ringing
                return None
            if not (request := reading.follow_up(sentence, said, takes_name=takes_name)):
                return None
            target = replace(request.target, ids=tuple(alarm.id for alarm in alarms))
            return self.action(replace(request, kind=alarms[0].kind, target=target))

        return follow_up


def _refusal_unless_next(alarm: Alarm, day: date, edit: Edit) -> Outcome | None:
    """A series stores only its next time, so no later one can be left out."""
    words = edit.words
    if (due := alarm.shown_at(edit.now).date()) == day:
        return None
    return edit.refuse("skips_only_next", label=words.label(alarm), day=words.day(due))


def _on_other_days(alarm: Alarm, when: When, edit: Edit) -> list[Alarm]:
    """What "on Fridays" leaves of a series; nothing if `when` is not some of its weekdays."""
    if not (when.cycle and (others := other_weekdays(alarm, when))):
        return []
    return schedule.moved(alarm, When(cycle="week", weekdays=others), edit.now, keeps_day=False)


def _after_next(alarms: Sequence[Alarm], edit: Edit) -> list[Alarm]:
    return list(filter(None, (alarm.following(edit.now) for alarm in alarms)))


def _skips(kept: Sequence[Alarm], edit: Edit) -> list[str]:
    words = edit.words
    return [
        words.say("skipped", label=words.label(each), day=words.day(each.shown_at(edit.now).date()))
        for each in kept
    ]


def _is_same(first: Alarm, second: Alarm) -> bool:
    fields = {"kind", "name", "due", "repeat"}
    return first.model_dump(include=fields) == second.model_dump(include=fields)


def _confirmation(key: str, alarms: Sequence[Alarm], said: When, edit: Edit) -> str:
    """If the hour could have been the other one, it says how far off it is."""
    words = edit.words
    first = alarms[0]
    wait_s = first.left(edit.now.time)
    if first.local:
        entries = words.listed(map(words.entry, alarms))
    else:
        length = words.length(wait_s) if said.seconds else words.rough_length(wait_s)
        entries = words.with_name(words.say("from_now", length=length), first)
    kind = edit.kinds(first.kind) if len(alarms) > 1 else words.say(first.kind)
    reply = words.say(key, kind=kind.capitalize(), entries=entries)
    if not (said.is_ambiguous and first.local and len(alarms) == 1):
        return reply
    if wait_s < 86_400 and not first.repeat:
        return words.together(reply, words.say("that_is_in", length=words.rough_length(wait_s)))
    sounds_ambiguous = first.local.hour < 12 and not conventions().has_twelve_hours
    return words.together(reply, words.say("in_morning") if sounds_ambiguous else "")
