"""Controls the desktop's media players."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Literal, cast

from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import parse
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Wording

MediaKey = Literal["pause", "resume", "next"]
# Returns False if there is no player.
MediaControl = Callable[[MediaKey], Awaitable[bool]]


class MediaSkill(Skill):
    name = "media"
    topics = ("media",)

    def __init__(self, control: MediaControl | None) -> None:
        self._control = control

    def match(self, sentence: Sentence) -> Action | None:
        if not (command := parse(sentence, self.name)):
            return None
        if sentence.follows_chat and sentence.plain == "next":
            return None
        wording = Wording(sentence.language, self.name)

        async def run(_: ExitStack) -> Outcome:
            obeyed = bool(self._control and await self._control(cast(MediaKey, command.intent)))
            return Outcome(wording.say(command.intent if obeyed else "no_player"), obeyed)

        # A player does not say whether "pause" changed anything, so the opposite is no undo.
        return Action(run, is_reversible=False, is_complete=True)
