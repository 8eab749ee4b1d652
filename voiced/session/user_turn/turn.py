"""One utterance, and what it asks for."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from voiced import words
from voiced.config import Settings
from voiced.pcm import Frame
from voiced.request import DEFAULT_OPTIONS, Request, TurnOptions
from voiced.session.inbox import Inbox
from voiced.session.user_turn.endpointer import Endpointer, KeyState
from voiced.session.user_turn.judge import MID_PHRASE, PauseJudge, TurnTaking
from voiced.session.user_turn.recogniser import StreamingRecogniser
from voiced.session.user_turn.utterance import Utterance
from voiced.stt.base import EMPTY, STT, Transcription
from voiced.vad.base import VADResult

# Below this end-of-turn probability speculation waits, since a wrong one occupies the LLM.
_LIKELY_END = 0.2
_UNLIKELY_END_WAIT_S = 0.11
_PREFILL_WORDS = 4
_WAKE_WORD_FRAMES = 100
_WAKE_TAIL_FRAMES = 20


class UserTurn:
    """Joins the utterance, its recogniser, its judge and its endpointer. The listener acts."""

    def __init__(
        self,
        pre_roll: Iterable[Frame],
        stt: STT,
        turn_taking: TurnTaking,
        settings: Settings,
        wake_phrase: str | None,
        inbox: Inbox,
        clock: Callable[[], float] | None = None,
    ) -> None:
        """`clock` is that of the frames, if it is not the event loop's."""
        self.options = DEFAULT_OPTIONS
        self.utterance = Utterance(pre_roll)
        self._judge = PauseJudge(self.utterance, turn_taking, inbox)
        self._recogniser = StreamingRecogniser(
            self.utterance, stt, self._judge, settings.speed, inbox
        )
        self.endpointer = Endpointer(self.utterance, self._recogniser, self._judge, settings, clock)
        self._is_command = turn_taking.is_command
        self._wake_phrase = wake_phrase
        self._wake_word_end: int | None = None  # in frames of speech
        self.earlier: Request | None = None  # the question that this utterance continues
        self._text_prefilled = ""

    def add(self, frame: Frame, vad: VADResult) -> None:
        if not self.endpointer.audio_ended:
            self.utterance.add(frame, vad, keyed=self.endpointer.is_keyed)

    def advance(self, *, over_reply: bool) -> None:
        endpointer = self.endpointer
        recogniser = self._recogniser
        endpointer.advance(dictating=self.options.dictate)
        is_due_to_end = recogniser.is_idle and not recogniser.is_behind
        self._judge.advance(
            self._words_to_judge(over_reply),
            interim=endpointer.is_keyed or self.options.dictate or not is_due_to_end,
        )
        if self._judge.is_current or recogniser.is_behind:  # the verdict may spare a pass
            recogniser.advance(keyed=endpointer.is_keyed, audio_ended=endpointer.audio_ended)

    def accept(self, recognition: asyncio.Task[Any]) -> None:
        self._recogniser.accept(recognition)
        self._judge.accept(recognition)

    def cancel(self) -> None:
        self._recogniser.cancel()
        self._judge.cancel()

    def set_options(self, options: TurnOptions) -> None:
        self.options = options

    def continue_question(self, earlier: Request) -> None:
        self.earlier = earlier
        self.options = earlier.options

    def stand_alone(self) -> None:
        self.earlier = None

    def note_wake_word(self) -> None:
        """The wake word has just ended. Later in an utterance, it is a word like any other."""
        if self.utterance.speech_frames < _WAKE_WORD_FRAMES:
            self._wake_word_end = self.utterance.speech_frames

    @property
    def has_wake_word(self) -> bool:
        return self._wake_word_end is not None

    @property
    def is_over(self) -> bool:
        return self.endpointer.is_over(dictating=self.options.dictate)

    @property
    def said(self) -> str:
        """The transcription without the wake word."""
        text = self._recogniser.transcription.text.strip()
        end = self._wake_word_end
        if end is not None and self.utterance.speech_frames - end < _WAKE_TAIL_FRAMES:
            return ""
        if self._wake_phrase:
            return words.without_leading(self._wake_phrase, text, expected=self.has_wake_word)
        return text

    @property
    def is_certain(self) -> bool:
        """Whether the words so far can be trusted."""
        return self._recogniser.is_reliable or self.is_over

    @property
    def stage_marks(self) -> dict[str, float]:
        return self._recogniser.stage_marks

    def request(self) -> Request | None:
        """What is asked so far; None if there are no words, or they only say "stop"."""
        said = self.said
        is_stop = words.is_stop(said) and not self.options.dictate
        if is_stop and not (words.has_never_mind(said) and self._is_command(said)):
            return None
        heard = self._recogniser.transcription
        if earlier := self.earlier:  # its language stays: a few words are easily mistaken
            text = words.joined(earlier.text, said)
            is_foreign = earlier.is_foreign or heard.is_foreign
            return replace(earlier, text=text, options=self.options, is_foreign=is_foreign)
        request = Request("speech", said, heard.language or None, self.options)
        return replace(request, is_foreign=heard.is_foreign) if said else None

    def is_worth_speculating(self) -> bool:
        if not self._recogniser.is_current(keyed=self.endpointer.is_keyed):
            return False
        return (
            self._judge.end_probability > _LIKELY_END
            or self.utterance.silence_s > _UNLIKELY_END_WAIT_S
            or self.endpointer.key is KeyState.RELEASED
        )

    def has_outgrown(self, speculated: Request, request: Request | None) -> bool:
        """Whether a speculative turn is for the wrong request. Punctuation makes no difference."""
        if self._recogniser.is_behind or not request:
            return True
        same_words = words.are_same(speculated.text, request.text)
        return not (same_words and replace(speculated, text=request.text) == request)

    def text_to_prefill(self, request: Request, *, by_word: bool) -> str:
        """Empty unless a prefill is worthwhile now. `by_word` says that it is cheap.

        A prefill beside the last STT pass delays the answer, so a costly one is left to mid-phrase.
        """
        recogniser = self._recogniser
        transcription = recogniser.transcription
        if request.is_foreign or not self._judge.is_current:  # a verdict may start the turn
            return ""
        if by_word:
            is_due = transcription.text != self._text_prefilled and not self._is_last_pass_next
        else:
            is_mid_phrase = self._judge.end_probability < MID_PHRASE
            enough = _PREFILL_WORDS if is_mid_phrase else 3 * _PREFILL_WORDS
            new_words = recogniser.word_count - len(words.words(self._text_prefilled))
            is_due = recogniser.is_behind and new_words >= enough
        if not is_due:
            return ""
        if by_word and transcription.last_word_stable:
            return words.up_to_last_word(request.text)
        return words.without_last_word(request.text)

    def note_prefilled(self) -> None:
        self._text_prefilled = self._recogniser.transcription.text

    @property
    def _is_last_pass_next(self) -> bool:
        keyed = self.endpointer.is_keyed
        if self._recogniser.is_current(keyed=keyed):
            return False
        sounds_finished = self._judge.sounds_finished(keyed=keyed)
        is_released = self.endpointer.key is KeyState.RELEASED
        return is_released or (sounds_finished and not self._recogniser.is_behind)

    def _words_to_judge(self, over_reply: bool) -> Transcription:
        """All parts, less the wake word. No paused reply should wait for more of an "mm-hm"."""
        said = self.said
        if not said or (over_reply and words.is_backchannel(said)):
            return EMPTY
        text = words.joined(self.earlier.text, said) if self.earlier else said
        return replace(self._recogniser.transcription, text=text)
