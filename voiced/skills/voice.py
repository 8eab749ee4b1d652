"""The commands about the conversation itself: repeat, louder, slower, start afresh."""

from collections.abc import Awaitable
from contextlib import ExitStack
from functools import partial
from typing import Protocol

from voiced.pcm import Prosody
from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import parse
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording

_CHANGES = {
    "louder": {"volume": 1.4},  # 3 dB
    "quieter": {"volume": 1 / 1.4},
    "faster": {"rate": 1.15},
    "slower": {"rate": 1 / 1.15},
}
# A complaint comes first, since "too slow" asks for the opposite of "slow".
_RATE_CUES = {"too_fast": "slower", "too_slow": "faster", "slower": "slower", "faster": "faster"}


class VoiceControls(Protocol):
    """The parts of a session that these commands act on."""

    @property
    def last_reply(self) -> str: ...

    @property
    def prosody(self) -> Prosody: ...

    def adjust_voice(self, *, volume: float = 1, rate: float = 1) -> Awaitable[bool]:
        """Multiplies the volume and the rate. False if that changed nothing."""

    def clear_history(self) -> Awaitable[None]: ...


class VoiceSkill(Skill):
    name = "voice"

    def __init__(self, session: VoiceControls) -> None:
        self._session = session

    def match(self, sentence: Sentence) -> Action | None:
        command = parse(sentence, self.name)
        if command and command.intent == "no_referent":  # the model would say that it is done
            return Action.refusing(Wording(sentence.language, self.name).say(command.intent))
        return self.action(command.intent, sentence.language) if command else None

    def change_of_rate(self, sentence: Sentence) -> Action | None:
        """For a sentence that is known to be about the sound, however it is worded."""
        cues = patterns(sentence.language, self.name)
        if cues["speech"].search(sentence.plain):
            for cue, intent in _RATE_CUES.items():
                if cues[cue].search(sentence.plain):
                    return self.action(intent, sentence.language)
        return None

    def action(self, intent: str, language: Language) -> Action:
        return Action(
            partial(self._run, intent, Wording(language, self.name)),
            is_reversible=intent != "new_conversation",
            is_complete=True,
            is_repeatable=False,
        )

    async def _run(self, intent: str, wording: Wording, undo: ExitStack) -> Outcome:
        session = self._session
        if intent == "repeat":
            return Outcome(session.last_reply or wording.say("nothing_said"))
        if intent == "new_conversation":
            await session.clear_history()
            return Outcome(wording.say(intent))
        undo.callback(self._restore, session.prosody)
        changed = await session.adjust_voice(**_CHANGES[intent])
        reply = wording.say(intent if changed else f"{intent}_limit")
        return Outcome(reply, changed, partial(self._again, intent))

    def _again(self, intent: str, sentence: Sentence) -> Action | None:
        is_more = patterns(sentence.language, "volume")["more"].fullmatch(sentence.plain)
        return self.action(intent, sentence.language) if is_more else None

    def _restore(self, before: Prosody) -> None:
        """The inverse factor would go too far where a limit had cut the change short."""
        now = self._session.prosody
        if now != before:
            volume = before.volume / now.volume if now.volume else 1
            self._session.adjust_voice(volume=volume, rate=before.rate / now.rate)
