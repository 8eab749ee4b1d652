"""Tells the time and the date, here and elsewhere, and does sums with them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import get_args

from voiced.skills.answers import clock_questions
from voiced.skills.answers.clock_questions import Question
from voiced.skills.answers.dates import Dates
from voiced.skills.answers.days import NoDateError
from voiced.skills.answers.times import Times
from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import parse
from voiced.skills.local_time import local_zone
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording


class ClockSkill(Skill):
    name = "clock"
    topics = ("time",)
    description = (
        "Tell the time or date here or in another place, convert a time between zones, "
        "or count the days to or from a date."
    )

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        for language in get_args(Language):
            patterns(language, self.name).precompile()

    def match(self, sentence: Sentence) -> Action | None:
        command = parse(sentence, self.name)
        if command and command.intent == "both":
            return Action.answering(partial(self._time_and_date, sentence.language))
        if command:
            return self._action(Question(sentence.language, command.intent), is_complete=True)
        return self._action(clock_questions.match(sentence))

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        return self._action(clock_questions.interpret(sentence))

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities")

    def _action(self, question: Question | None, *, is_complete: bool = False) -> Action | None:
        if not question:
            return None
        return Action.answering(partial(self._answer, question), is_complete=is_complete)

    def _time_and_date(self, language: Language) -> Outcome:
        replies = (self._answer(Question(language, kind)).reply for kind in ("time", "date"))
        return Outcome(Wording(language, self.name).together(*replies))

    def _answer(self, question: Question) -> Outcome:
        def follow_up(sentence: Sentence) -> Action | None:
            return self._action(clock_questions.follow_up(question, sentence))

        now = datetime.fromtimestamp(self._clock(), local_zone())
        say = Wording(question.language, self.name).say
        times = Times(question, now)
        try:
            outcome = times.answer() or Outcome(Dates(question, times.there).answer())
        except NoDateError as error:
            outcome = Outcome(say(str(error)), succeeded=False)
        except OverflowError:
            outcome = Outcome(say("out_of_range"), succeeded=False)
        reply = outcome.reply[0].upper() + outcome.reply[1:]
        return replace(outcome, reply=reply, follow_up=follow_up)
