"""The desktop as one skill, since a classifier confuses its topics."""

from voiced.skills.base import Action, Skill
from voiced.skills.desktop.applications import ApplicationSkill
from voiced.skills.desktop.computer import ComputerSkill
from voiced.skills.desktop.interface import Desktop
from voiced.skills.desktop.media import MediaSkill
from voiced.skills.desktop.volume import VolumeSkill
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.voice import VoiceSkill
from voiced.skills.wording import Language, Wording

MAX_CHARACTERS = 200


class DesktopSkill(Skill):
    name = "desktop"
    topics = ("desktop", "volume", "media")
    description = (
        "Set or mute the volume, pause, resume or skip music, tell what is playing, "
        "open an application, lock the screen, or tell the battery's charge."
    )

    def __init__(self, desktop: Desktop | None, voice: VoiceSkill) -> None:
        self._has_desktop = desktop is not None
        self._parts = [
            VolumeSkill(desktop, voice),
            MediaSkill(desktop),
            ComputerSkill(desktop),
            ApplicationSkill(desktop),
        ]

    def match(self, sentence: Sentence) -> Action | None:
        if len(sentence.text) > MAX_CHARACTERS:
            return None
        return next(filter(None, (part.match(sentence) for part in self._parts)), None)

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        if len(sentence.text) > MAX_CHARACTERS:
            return None
        parts = sorted(self._parts, key=lambda part: topic not in part.topics)
        return next(filter(None, (part.interpret(sentence, topic) for part in parts)), None)

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        return any(part.leaves_to_model(sentence, topic) for part in self._parts)

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities") if self._has_desktop else ""
