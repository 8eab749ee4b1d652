"""Answers questions about the weather, once the settings name a place."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from voiced.config.sections.weather import WeatherSettings
from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.weather.open_meteo import OpenMeteo, Place, WeatherError
from voiced.skills.weather.question import Question, Reader
from voiced.skills.weather.report import Report
from voiced.skills.weather.units import Units
from voiced.skills.wording import Language, Wording


class WeatherSkill(Skill):
    name = "weather"
    topics = ("weather",)
    description = "Get the weather now or for the coming days, or sunrise and sunset, for any town."

    def __init__(self, settings: WeatherSettings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._clock = clock
        self._service = OpenMeteo(settings, clock)
        self._last_place: Place | None = None

    def match(self, sentence: Sentence) -> Action | None:
        question = Reader(sentence).plain()
        if not question or (question.period and question.period.kind == "other"):
            return None  # "the weather in Rome in May" is general knowledge
        return self._action(question, sentence.language)

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        if self.leaves_to_model(sentence, topic):
            return None
        question = Reader(sentence).loose() if self._settings.place else Question()
        return self._action(question, sentence.language) if question else None

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        return bool(patterns(sentence.language, self.name).search("climate", sentence.plain))

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities") if self._settings.place else ""

    def _follow_up(self, last: Question, sentence: Sentence) -> Action | None:
        question = Reader(sentence).following(last)
        return self._action(question, sentence.language) if question else None

    def _action(self, question: Question, language: Language) -> Action:
        wording = Wording(language, self.name)
        follow_up = partial(self._follow_up, question)
        kind = question.period.kind if question.period else ""
        if not self._settings.place or kind in ("past", "other", "several"):
            refusal = Outcome(
                wording.say(kind if self._settings.place else "off"), False, follow_up
            )
            return replace(Action.answering(lambda: refusal), is_refusal=True)

        async def run(_: ExitStack) -> Outcome:
            try:
                return Outcome(await self._answer(question, language), follow_up=follow_up)
            except WeatherError as error:
                reply = wording.say(error.reply, place=question.place, status=error.status)
                return Outcome(reply, succeeded=False, follow_up=follow_up)

        return Action(run)

    async def _answer(self, question: Question, language: Language) -> str:
        place, forecast = await self._service.look_up(question.place or self._settings.place)
        name = place.name
        if place.region and place != self._last_place:  # so that a wrong Portland is noticed
            name = Wording(language, self.name).say("place", name=name, region=place.region)
        units = Units(question.units or self._settings.units, language)
        reply = Report(forecast, self._clock(), name, units, language).answer(question)
        self._last_place = place
        return reply
