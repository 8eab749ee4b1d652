"""Skills for a session whose replies another program speaks: it has no voice, and cannot ring."""

from voiced.skills.alerts.skill import AlertSkill
from voiced.skills.base import Action
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.voice import VoiceSkill
from voiced.skills.wording import Language, Wording


class RelayedAlertSkill(AlertSkill):
    def match(self, sentence: Sentence) -> Action | None:
        return super().match(sentence) and _refusal("relayed_alert", sentence.language)

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        if self.leaves_to_model(sentence, topic):
            return None
        return _refusal("relayed_alert", sentence.language)

    def abilities(self, language: Language) -> str:
        return ""


class RelayedVoiceSkill(VoiceSkill):
    def action(self, intent: str, language: Language) -> Action:
        if intent in ("repeat", "new_conversation"):
            return super().action(intent, language)
        return _refusal("relayed_voice", language)


def _refusal(reply: str, language: Language) -> Action:
    return Action.refusing(Wording(language, "refusals").say(reply))
