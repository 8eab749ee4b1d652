"""Tells the time and the date."""

from collections.abc import Callable
from datetime import datetime

from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import parse
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Wording


class ClockSkill(Skill):
    name = "clock"
    topics = ("time",)

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock

    def match(self, sentence: Sentence) -> Action | None:
        if not (command := parse(sentence, self.name)):
            return None
        wording = Wording(sentence.language, self.name)

        def answer() -> Outcome:
            now = datetime.fromtimestamp(self._clock())
            if command.intent == "date":
                return Outcome(wording.date(now))
            return Outcome(wording.say("time", time=f"{now:%H:%M}"))

        return Action.answering(answer, is_complete=True)
