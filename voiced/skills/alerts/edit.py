"""Carries out one request: stores its change, says what was done, and offers to undo it."""

import asyncio
import errno
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from typing import Any

from voiced.skills.alerts.descriptions import Descriptions
from voiced.skills.alerts.model import Alert
from voiced.skills.alerts.store import Alerts
from voiced.skills.base import Action, FollowUp, Outcome
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language
from voiced.statefile import Writing

MAX_SET = {"timer": 20, "alarm": 50, "reminder": 200}

Work = Callable[["Edit"], Coroutine[Any, Any, Outcome]]


def action(alerts: Alerts, language: Language, work: Work, *, is_complete: bool = True) -> Action:
    return Action(lambda undo: work(Edit(alerts, language, undo)), is_complete=is_complete)


class Edit:
    def __init__(self, alerts: Alerts, language: Language, undo: ExitStack) -> None:
        self.alerts = alerts
        self.now = alerts.now()
        self.words = Descriptions(language, self.now)
        self._undo = undo

    def refuse(self, reply: str, /, **values: object) -> Outcome:
        return Outcome(self.words.say(reply, **values), succeeded=False)

    def ask(self, question: str, answer: FollowUp) -> Outcome:
        def follow_up(sentence: Sentence) -> Action | None:
            if not patterns(sentence.language, "alerts")["never_mind"].fullmatch(sentence.plain):
                return answer(sentence)
            reply = Descriptions(sentence.language, self.now).say("nothing_changed")
            return Action.answering(lambda: Outcome(reply), is_complete=True)

        return Outcome(question, succeeded=False, follow_up=follow_up)

    def ask_which[A: Alert](
        self,
        candidates: Sequence[A],
        named_by: Callable[[Sentence], Sequence[A]],
        act_on: Callable[[Sequence[A], bool], Action],
    ) -> Outcome:
        """`act_on` is also told whether the answer was "all of them"."""

        def answer(sentence: Sentence) -> Action | None:
            places = {
                "first": candidates[:1],
                "second": candidates[1:2],
                "third": candidates[2:3],
                "last": candidates[-1:],
                "all": candidates,
            }
            place = patterns(sentence.language, "alerts").meaning("places", sentence.plain)
            chosen = places[place] if place else named_by(sentence)
            return act_on(chosen, place == "all") if chosen else None

        labels = self.words.listed(map(self.words.label, candidates))
        return self.ask(self.words.say("which", labels=labels), answer)

    def refusal_of_more(self, added: Sequence[Alert]) -> Outcome | None:
        """If there is no room for these."""
        for kind in {alert.kind for alert in added}:
            alerts = {alert.id for alert in (*self.alerts.all, *added) if alert.kind == kind}
            if len(alerts) > MAX_SET[kind]:
                return self.refuse("too_many", count=MAX_SET[kind], kinds=self.kinds(kind))
        return None

    def kinds(self, kind: str) -> str:
        return self.words.say(f"{kind}s")

    async def change(
        self,
        before: Sequence[Alert],
        after: Sequence[Alert],
        reply: str,
        follow_up: FollowUp | None = None,
    ) -> Outcome:
        return await self._done(self.alerts.change(before, after), before, after, reply, follow_up)

    async def cancel(self, meant: Sequence[Alert]) -> Outcome:
        kinds = dict.fromkeys(alert.kind for alert in meant)
        replies = [self._cancelled([each for each in meant if each.kind == kind]) for kind in kinds]
        return await self._done(self.alerts.cancel(meant), meant, (), self.words.together(*replies))

    async def stop(self, ringing: Sequence[Alert]) -> Outcome:
        return await self._done(self.alerts.stop(ringing), ringing, (), self.words.say("stopped"))

    async def restore(self, before: Sequence[Alert], after: Sequence[Alert]) -> Outcome:
        """Take back the change from `before` to `after`."""
        if refusal := self.refusal_of_more(before):
            return refusal
        ids = {alert.id for alert in (*before, *after)}
        current = [alert for alert in self.alerts.all if alert.id in ids]
        labels = self.words.listed(map(self.words.label, before or after))
        reply = self.words.say("restored" if before else "removed", labels=labels)
        return await self.change(current, before, reply)

    def _cancelled(self, alerts: Sequence[Alert]) -> str:
        kind = alerts[0].kind
        if len(alerts) == 1:
            return self.words.say(f"{kind}_cancelled", label=self.words.label(alerts[0]))
        are_all = len(alerts) == sum(alert.kind == kind for alert in self.alerts.all)
        key = "cancelled_all" if are_all else "cancelled_some"
        return self.words.say(key, count=len(alerts), kinds=self.kinds(kind))

    async def _done(
        self,
        writes: Sequence[Writing],
        before: Sequence[Alert],
        after: Sequence[Alert],
        reply: str,
        then: FollowUp | None = None,
    ) -> Outcome:
        def follow_up(sentence: Sentence) -> Action | None:
            if patterns(sentence.language, "alerts")["undo"].fullmatch(sentence.plain):
                return action(self.alerts, sentence.language, lambda e: e.restore(before, after))
            return then(sentence) if then else None

        self._undo.callback(self.alerts.change, after, before)
        if failure := next(filter(None, await asyncio.gather(*writes)), None):
            cause = "disk_full" if failure.errno in (errno.ENOSPC, errno.EDQUOT) else "not_saved"
            reply = self.words.together(reply, self.words.say(cause))
        return Outcome(reply, follow_up=follow_up)
