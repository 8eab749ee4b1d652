"""Timers, alarms and reminders are one skill, since people use the three words for each other."""

from voiced.skills.alerts.alarms import AlarmCommands
from voiced.skills.alerts.reading import alarms, timers
from voiced.skills.alerts.ringing import RingingCommands
from voiced.skills.alerts.selection import selected
from voiced.skills.alerts.store import Alerts
from voiced.skills.alerts.timers import TimerCommands
from voiced.skills.base import Action, Skill
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording


class AlertSkill(Skill):
    name = "alerts"
    topics = ("timer", "alarm", "reminder")
    description = "Set, list, change or cancel timers, alarms and reminders."

    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self._ringing = RingingCommands(alerts)
        self._timers = TimerCommands(alerts)
        self._alarms = AlarmCommands(alerts)

    def match(self, sentence: Sentence) -> Action | None:
        if action := self._ringing.match(sentence):
            return action
        if timer := timers.plain(sentence, any_set=bool(self._alerts.timers)):
            return self._timers.action(timer)
        if timer := timers.by_name(sentence, (each.name for each in self._alerts.timers)):
            return self._timers.action(timer)
        alarm = alarms.plain(sentence) or self._by_subject(sentence)
        return self._alarms.action(alarm) if alarm else None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        if timer := timers.loose(sentence):
            return self._timers.action(timer)
        alarm = alarms.loose(sentence, "reminder" if topic == "reminder" else "alarm")
        return self._alarms.action(alarm) if alarm else None

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        return bool(patterns(sentence.language, "alarms")["recall"].search(sentence.plain))

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities")

    def _by_subject(self, sentence: Sentence) -> alarms.AlarmRequest | None:
        request = alarms.by_subject(sentence)
        if not (request and request.target.keywords):
            return None
        reminders = [each for each in self._alerts.alarms if each.kind == request.kind]
        return request if selected(reminders, request.target, self._alerts.now()) else None
