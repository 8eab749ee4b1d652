"""The system's volume and mute. Where voiced's own voice is meant, `VoiceSkill` acts."""

import re
from contextlib import ExitStack
from dataclasses import replace

from voiced.skills.base import Action, Outcome
from voiced.skills.desktop.base import DesktopPart
from voiced.skills.desktop.interface import Desktop, Volume
from voiced.skills.numbers import with_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.voice import VoiceSkill
from voiced.skills.wording import Language, Wording

STEP = 10
LOWEST = 10  # below it, a reply cannot be heard
HIGHEST = 100  # above it, the sound server distorts

_NAMED_LEVELS = {"highest": HIGHEST, "half": 50, "lowest": LOWEST}
_NEGATIVE = re.compile(r"(?<!\w)[-−]\d|minus|negative|负")


class VolumeSkill(DesktopPart):
    name = "volume"
    topics = ("volume",)

    def __init__(self, desktop: Desktop | None, voice: VoiceSkill) -> None:
        super().__init__(desktop)
        self._voice = voice

    def match(self, sentence: Sentence) -> Action | None:
        if not self._is("command", sentence):
            return None
        if sentence.follows_chat and self._is("ambiguous", sentence):  # a cone's volume, a book's
            return None
        return self.interpret(sentence, "volume")

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        language = sentence.language
        # A number or an "up" alone could be about anything.
        is_about_sound = self._has("hinted" if topic == "volume" else "named", sentence)
        if not is_about_sound or self._has("unsupported", sentence):
            return None
        if self._has("microphone", sentence):
            reply = Wording(language, self.name).say("microphone")
            return Action.answering(lambda: Outcome(reply, succeeded=False))
        if self._has("question", sentence):
            return self._action(language, self._tell)
        if self._has("unmute", sentence):
            return self._action(language, self._unmute, is_complete=True)
        if self._has("mute", sentence):
            return self._action(language, _mute, is_reversible=False, is_complete=True)
        if action := self._voice.change_of_rate(sentence) or self._change(sentence):
            return action
        return self._action(language, self._ask) if self._has("unfinished", sentence) else None

    def _change(self, sentence: Sentence, *, is_system: bool = False) -> Action | None:
        sign = self._direction(sentence)
        percent, is_level = self._amount(sentence, sign)
        if percent is not None and (is_level or not sign):
            is_negative = bool(_NEGATIVE.search(sentence.text.lower()))
            return self._setting(-percent if is_negative else percent, sign, sentence.language)
        if not sign:
            return None
        voice = self._voice.action("louder" if sign > 0 else "quieter", sentence.language)
        if percent is None and self._has("voice", sentence):
            return voice
        may_be_voice = percent is None and not self._has("music", sentence)
        if may_be_voice and not self._desktop:
            return voice
        step = sign * (STEP if percent is None else percent)
        is_named = is_system or bool(self._has("system", sentence))

        async def change(desktop: Desktop, wording: Wording, undo: ExitStack) -> Outcome:
            before = await desktop.volume()
            means_system = before and (is_named or before.muted)
            if may_be_voice and not (means_system or await desktop.is_playing()):
                return await voice.run(undo)
            return await self._step(step, before, desktop, wording, undo)

        action = self._action(sentence.language, change, is_complete=True)
        return replace(action, is_repeatable=is_named or not may_be_voice)

    def _direction(self, sentence: Sentence) -> int:
        """A complaint comes first, since "too low" asks for the opposite of "low"."""
        for up, down in (("too_quiet", "too_loud"), ("up", "down")):
            if sign := bool(self._has(up, sentence)) - bool(self._has(down, sentence)):
                return sign
        return 0

    def _amount(self, sentence: Sentence, sign: int) -> tuple[int | None, bool]:
        """The percentage, and whether it is a level to go to rather than a step."""
        language = sentence.language
        text = with_digits(patterns(language, self.name)["bit"].sub("", sentence.plain), language)
        text = re.sub(r"(?<=\d) (?=000)", "", text)  # it was "1,000"
        found = list(patterns(language, self.name)["amount"].finditer(text))
        if not found or self._has("half", sentence):
            levels = (level for name, level in _NAMED_LEVELS.items() if self._has(name, sentence))
            # In "turn it down, it is at maximum", that is not where to go.
            opposite = {-1: HIGHEST, 1: LOWEST}.get(sign)
            return next((level for level in levels if level != opposite), None), True
        amount = found[-1]  # "from 20 to 40"
        number = float(amount["number"])
        is_percent = bool(amount["percent"] or re.search("[%％]", sentence.text))
        # Smart speakers count to ten. A bare ten stays a percentage, which is the quieter mistake.
        is_step = sign and not amount["to"]  # and nobody means half the scale by "up five"
        if not is_percent and (number < (5 if is_step else 10) or amount["of_ten"]):
            number *= 10
        return round(number), bool(amount["to"])

    def _setting(self, percent: int, sign: int, language: Language) -> Action:
        async def set_level(desktop: Desktop, wording: Wording, undo: ExitStack) -> Outcome:
            if not 0 < percent <= HIGHEST:
                return Outcome(wording.say("out_of_range"), False, self._read_level)
            before = await desktop.volume()
            if before and sign < 0 and percent > before.percent:  # "down to 8" is never louder
                reply = wording.say("already_lower", percent=before.percent)
                return Outcome(reply, False, self._read_level)
            return await self._set(Volume(percent), before, desktop, wording, undo)

        if percent == 0:
            return self._action(language, _mute, is_reversible=False)
        return self._action(language, set_level)

    async def _step(
        self, step: int, before: Volume | None, desktop: Desktop, wording: Wording, undo: ExitStack
    ) -> Outcome:
        if not before:
            return Outcome(wording.say("no_server"), succeeded=False)
        if before.muted and step < 0:
            return Outcome(wording.say("muted"), succeeded=False)
        percent = min(max(before.percent + step, LOWEST), HIGHEST)
        if (percent - before.percent) * step <= 0 and not before.muted:
            return Outcome(wording.say("limit", percent=before.percent), succeeded=False)
        outcome = await self._set(Volume(percent), before, desktop, wording, undo)

        async def again(desktop: Desktop, wording: Wording, undo: ExitStack) -> Outcome:
            return await self._step(step, await desktop.volume(), desktop, wording, undo)

        def follow_up(sentence: Sentence) -> Action | None:
            if self._is("more", sentence):
                return self._action(sentence.language, again, is_complete=True)
            return self._read_correction(sentence)

        return replace(outcome, follow_up=follow_up)

    async def _set(
        self,
        wanted: Volume,
        before: Volume | None,
        desktop: Desktop,
        wording: Wording,
        undo: ExitStack,
    ) -> Outcome:
        if before:
            undo.callback(desktop.set_volume, before)
        if not (before and (now := await desktop.set_volume(wanted))):
            return Outcome(wording.say("no_server"), succeeded=False)
        reply = "muted" if now.muted else "unmuted" if before.muted else "level"
        return Outcome(wording.say(reply, percent=now.percent), True, self._read_correction)

    async def _unmute(self, desktop: Desktop, wording: Wording, undo: ExitStack) -> Outcome:
        before = await desktop.volume()
        if before and before.percent and not before.muted:
            return Outcome(wording.say("not_muted", percent=before.percent))
        percent = min(before.percent, HIGHEST) if before and before.percent else 3 * STEP
        return await self._set(Volume(percent), before, desktop, wording, undo)

    async def _tell(self, desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
        if not (now := await desktop.volume()):
            return Outcome(wording.say("no_server"), succeeded=False)
        reply = wording.say("muted" if now.muted else "level", percent=now.percent)
        return Outcome(reply, follow_up=self._read_correction)

    async def _ask(self, _: Desktop, wording: Wording, __: ExitStack) -> Outcome:
        return Outcome(wording.say("which_level"), False, self._read_level)

    def _read_level(self, sentence: Sentence) -> Action | None:
        if not self._is("answer", sentence):
            return self._read_correction(sentence)
        return self._change(sentence, is_system=True)

    def _read_correction(self, sentence: Sentence) -> Action | None:
        return self._change(sentence) if self._is("correction", sentence) else None


async def _mute(desktop: Desktop, wording: Wording, _: ExitStack) -> Outcome:
    """The reply comes first, since nothing is heard afterwards."""

    async def mute() -> str:
        now = await desktop.volume()
        now = now and await desktop.set_volume(replace(now, muted=True))
        return "" if now and now.muted else wording.say("mute_failed")

    if not (before := await desktop.volume()):
        return Outcome(wording.say("no_server"), succeeded=False)
    if before.muted:
        return Outcome(wording.say("muted"))
    return Outcome(wording.say("muting"), after_reply=mute)
