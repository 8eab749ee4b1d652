"""Locks the screen, and tells the battery's charge."""

from contextlib import ExitStack

from voiced.skills.base import Action, Outcome
from voiced.skills.desktop.base import DesktopPart
from voiced.skills.desktop.interface import Desktop
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording


class ComputerSkill(DesktopPart):
    name = "desktop"
    topics = ("desktop",)

    def match(self, sentence: Sentence) -> Action | None:
        if self._is("plain_lock", sentence):
            return self._locking(sentence.language)
        if self._is("plain_battery", sentence):
            return self._action(sentence.language, _tell_battery, is_complete=True)
        return None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        if self._has("lock", sentence) and not self._has("not_lock", sentence):
            return self._locking(sentence.language)
        if self._has("battery", sentence) and not self._has("not_battery", sentence):
            return self._action(sentence.language, _tell_battery)
        return None

    def _locking(self, language: Language) -> Action:
        return self._action(language, _lock, is_reversible=False, is_complete=True)


async def _lock(desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
    result = await desktop.lock_screen()
    return Outcome(wording.say(result), result == "locked")


async def _tell_battery(desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
    battery = await desktop.battery()
    if not battery:
        return Outcome(wording.say("no_battery"))
    return Outcome(wording.say(battery.state, percent=battery.percent))
