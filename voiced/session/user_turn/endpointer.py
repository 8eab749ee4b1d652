"""Decides when an utterance is over, from the key, the silence and the turn detector."""

import asyncio
from collections.abc import Callable
from enum import Enum, auto

from voiced import words
from voiced.config import Settings
from voiced.session.user_turn.judge import MID_PHRASE, PauseJudge
from voiced.session.user_turn.recogniser import PAUSE_S, StreamingRecogniser
from voiced.session.user_turn.utterance import Utterance
from voiced.turn_detection import silence

RELEASE_GRACE_S = 0.2  # people let go during their last word

# Silences that end an utterance whatever was said.
NO_SPEECH_S = 6
DICTATION_SILENCE_S = 10
LOST_RELEASE_S = 15

# Silences that end it when the key may be up.
UNSURE_SILENCE_S = 0.45
STILL_HELD_SILENCE_S = 2.0
_STILL_HELD_AFTER_S = 0.5  # speech that goes on for longer was not the last word before a release


class KeyState(Enum):
    UNUSED = auto()
    TAPPED = auto()  # so silence ends the utterance
    HELD = auto()
    MAYBE_RELEASED = auto()
    RELEASED = auto()


class Endpointer:
    def __init__(
        self,
        utterance: Utterance,
        recogniser: StreamingRecogniser,
        judge: PauseJudge,
        settings: Settings,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.key = KeyState.UNUSED
        self.audio_ended = False  # no more audio belongs to the utterance
        self._utterance = utterance
        self._recogniser = recogniser
        self._judge = judge
        self._settings = settings
        self._least_silence_s = 0.0
        self._now = clock or asyncio.get_running_loop().time
        self._began_at = self._now()
        self._key_moved_at = self._began_at

    def set_key(self, state: KeyState, at: float) -> None:
        """A key that bounces, or goes down again before the answer, reopens the utterance."""
        self.key = state
        self._key_moved_at = at
        if state is not KeyState.RELEASED:
            self.audio_ended = False

    def end_audio(self, at: float) -> None:
        """As a release after which no last word can come."""
        self.set_key(KeyState.RELEASED, at)
        self.audio_ended = True

    def require_silence(self, seconds: float) -> None:
        """Without a held key, no shorter silence ends the utterance, however finished it sounds."""
        self._least_silence_s = seconds

    def advance(self, *, dictating: bool) -> None:
        if self.key is KeyState.RELEASED:
            ended = self._has_last_word_ended()
        else:
            ended = self._has_timed_out(dictating)
        self.audio_ended = self.audio_ended or ended or self.is_too_long

    @property
    def is_keyed(self) -> bool:
        return self.key not in (KeyState.UNUSED, KeyState.TAPPED)

    @property
    def is_too_long(self) -> bool:
        return self._utterance.length_s > self._settings.listen.max_utterance_s

    def is_over(self, *, dictating: bool) -> bool:
        """Whether the user has finished, and the transcription is complete."""
        utterance = self._utterance
        if not self._recogniser.is_current(keyed=self.is_keyed):
            return False
        if self.audio_ended:
            return True
        if not utterance.speech_frames or utterance.may_be_resuming:
            return False
        if self.key is KeyState.MAYBE_RELEASED:
            return utterance.silence_s >= self._silence_after_unsure_release_s()
        if self.is_keyed or dictating:
            return False
        text = self._recogniser.transcription.text
        if self.key is KeyState.TAPPED and (not text or words.is_filler(text)):
            return False  # an "um" or a cough, and the question is still to come
        needed_s = max(self._silence_needed_s(), self._least_silence_s)
        return self._judge.has_heard_pause and utterance.silence_s >= needed_s

    @property
    def waiting_since(self) -> float:
        """The moment from which latency counts: key up, or else the end of speech."""
        if self.key is KeyState.RELEASED:
            return self._key_moved_at
        if self.key is KeyState.MAYBE_RELEASED:
            return max(self._key_moved_at, self._utterance.speech_end)
        return self._utterance.speech_end

    def _silence_needed_s(self) -> float:
        is_judged = self._settings.speed.judge_end
        needed_s = self._judge.silence_needed_s if is_judged else silence.FIXED_SILENCE_S
        return needed_s * self._settings.listen.patience

    def _silence_after_unsure_release_s(self) -> float:
        """Only the speech can tell a release from a hold during which another key was pressed."""
        if self._utterance.speech_end > self._key_moved_at + _STILL_HELD_AFTER_S:
            return STILL_HELD_SILENCE_S * self._settings.listen.patience
        if self._judge.end_probability < MID_PHRASE:
            return self._silence_needed_s()
        return UNSURE_SILENCE_S

    def _has_last_word_ended(self) -> bool:
        """After key up."""
        utterance = self._utterance
        paused = utterance.speech_frames > 0 and utterance.since_vowel_s > 2 * PAUSE_S
        return paused or self._now() > self._key_moved_at + RELEASE_GRACE_S

    def _has_timed_out(self, dictating: bool) -> bool:
        if self.key is KeyState.HELD:
            limit_s: float = LOST_RELEASE_S
        else:
            limit_s = DICTATION_SILENCE_S if dictating else NO_SPEECH_S
            limit_s *= self._settings.listen.patience
        return self._now() > max(self._began_at, self._utterance.speech_end) + limit_s
