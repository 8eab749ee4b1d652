"""The commands for any kind of alert: stop, snooze, tell what was missed, bring back."""

from collections.abc import Sequence
from functools import partial

from voiced.skills.alerts.edit import Edit, Work, action
from voiced.skills.alerts.model import MAX_SECONDS, Alert
from voiced.skills.alerts.reading.keywords import keywords
from voiced.skills.alerts.reading.lengths import only_length, without_lengths
from voiced.skills.alerts.store import SNOOZE_S, Alerts
from voiced.skills.base import Action, Outcome
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence

# The key stops the ringing as it goes down, which is before the words that are meant for it.
_STOP_AFTER_S = 15
_SNOOZE_AFTER_S = 120


class RingingCommands:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts

    def match(self, sentence: Sentence) -> Action | None:
        work = self._about_ringing(sentence) or self._about_any(sentence)
        return action(self._alerts, sentence.language, work) if work else None

    def _about_ringing(self, sentence: Sentence) -> Work | None:
        alerts = self._alerts
        found = patterns(sentence.language, "alerts")
        rung = alerts.due or alerts.stopped_within(_SNOOZE_AFTER_S)
        if not (rung or found["snooze"].search(sentence.plain)):
            return None
        text, lengths = without_lengths(sentence)
        verb = found.meaning("ringing", text)
        if verb == "snooze" or (verb == "later" and rung):
            return partial(_snooze, rung, lengths[0] if lengths else SNOOZE_S)
        if verb not in ("stop", "stop_named") or lengths:
            return None
        meant = (alerts.ringing if verb == "stop" else alerts.due) or alerts.stopped_within(
            _STOP_AFTER_S
        )
        name = " ".join(keywords(text, found)) if verb == "stop_named" else ""
        named = [alert for alert in meant if name in alert.name.lower()]
        return partial(_stop, named) if named else None

    def _about_any(self, sentence: Sentence) -> Work | None:
        found = patterns(sentence.language, "alerts")
        if not (verb := found.meaning("general", sentence.plain)):
            return None
        kinds = [kind for kind, word in found.table("kinds").items() if word.search(sentence.plain)]
        if verb == "missed":
            is_meant = kinds or (self._alerts.missed and not sentence.follows_chat)
            return _tell_missed if is_meant else None
        return partial(_bring_back if verb == "restore" else _cancel_all, kinds)


async def _stop(meant: Sequence[Alert], edit: Edit) -> Outcome:
    ids = {alert.id for alert in meant}
    if due := [alert for alert in edit.alerts.due if alert.id in ids]:
        return await edit.stop(due)
    return Outcome(edit.words.say("stopped"))


async def _snooze(rung: Sequence[Alert], seconds: float, edit: Edit) -> Outcome:
    def other_length(sentence: Sentence) -> Action | None:
        if length := only_length(sentence):
            return action(edit.alerts, sentence.language, partial(_snooze, snoozed, length))
        return None

    if not rung:
        return edit.refuse("nothing_rings")
    if not 1 <= seconds <= MAX_SECONDS:
        return edit.refuse("bad_length", length=edit.words.length(MAX_SECONDS))
    ids = {alert.id for alert in rung}
    before = [alert for alert in edit.alerts.all if alert.id in ids]
    snoozed = [alert.due_in(seconds, edit.now) for alert in rung]
    reply = edit.words.say("snoozed", length=edit.words.length(seconds))
    return await edit.change(before, snoozed, reply, other_length)


async def _tell_missed(edit: Edit) -> Outcome:
    words = edit.words
    labels = words.listed(map(words.missed, reversed(edit.alerts.missed)))
    return Outcome(words.say("missed", labels=labels) if labels else words.say("none_missed"))


async def _cancel_all(kinds: Sequence[str], edit: Edit) -> Outcome:
    meant = [alert for alert in edit.alerts.all if alert.kind in kinds]
    return await edit.cancel(meant) if meant else edit.refuse("nothing_changed")


async def _bring_back(kinds: Sequence[str], edit: Edit) -> Outcome:
    now = edit.now
    for cancelled in reversed(edit.alerts.cancelled):
        if meant := [alert for alert in cancelled if alert.kind in kinds]:
            # One that repeats need not ring for the times at which it was cancelled.
            back = [(each.is_due(now.time) and each.following(now)) or each for each in meant]
            return await edit.restore(back, ())
    return edit.refuse("none_cancelled")
