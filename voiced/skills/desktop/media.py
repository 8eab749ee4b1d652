"""Controls the desktop's media players, and tells what they play."""

from contextlib import ExitStack
from functools import partial
from typing import cast

from voiced.skills.base import Action, Outcome
from voiced.skills.desktop.base import DesktopPart
from voiced.skills.desktop.interface import Desktop, MediaKey
from voiced.skills.grammar import parse
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Wording

# The first to be found wins: "stop this and play the next one" is no pause.
_INTENTS = ("playing", "previous", "next", "pause", "resume")


class MediaSkill(DesktopPart):
    name = "media"
    topics = ("media",)

    def match(self, sentence: Sentence) -> Action | None:
        command = parse(sentence, self.name)
        return self._action_for(command.intent, sentence) if command else None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        is_about_media = topic == "media" or self._has("music", sentence)
        if not is_about_media or self._has("unsupported", sentence):
            return None
        intent = next((intent for intent in _INTENTS if self._has(intent, sentence)), None)
        return self._action_for(intent, sentence) if intent else None

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        """In mid-recipe, "next" is the next step."""
        return topic == "media" and sentence.follows_chat and not self._has("music", sentence)

    def _action_for(self, intent: str, sentence: Sentence) -> Action | None:
        is_pause = intent == "pause" and self._is("plain_pause", sentence)
        if self.leaves_to_model(sentence, "media") and not is_pause:
            return None
        if intent == "playing":
            return self._action(sentence.language, _tell_track, is_complete=True)
        # A player does not say whether "pause" changed anything, so the opposite is no undo.
        press = partial(_press, cast(MediaKey, intent))
        return self._action(sentence.language, press, is_reversible=False, is_complete=True)


async def _press(key: MediaKey, desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
    obeyed = await desktop.press(key)
    return Outcome(wording.say(key if obeyed else "no_player"), obeyed)


async def _tell_track(desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
    track = await desktop.track()
    if not (track and (track.title or track.is_playing)):
        return Outcome(wording.say("nothing_playing"))
    if not track.title:
        return Outcome(wording.say("untitled"))
    name = wording.say("by" if track.artist else "title", title=track.title, artist=track.artist)
    return Outcome(wording.say("playing" if track.is_playing else "paused", track=name))
