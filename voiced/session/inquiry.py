"""From one utterance to its turn: guesses at the answer, and interrupts the reply before it."""

from dataclasses import replace

from voiced import words
from voiced.request import PLAIN, Request
from voiced.responses.responder import Responder
from voiced.session.floor import Floor
from voiced.session.hearing import Hearing
from voiced.session.turn import Stage, Turn

BARGE_IN = 0.8  # Silero's probability from which to pause a reply; a sneeze or a clock gets close
GOING_ON_S = 0.7  # speech this early in a reply continues the question
LIKELY_END = 0.25  # below this completeness a guess waits, since a wrong one occupies the server
UNLIKELY_END_WAIT_S = 0.11
WAKE_WORD_FRAMES, WAKE_TAIL_FRAMES = 100, 20


class Inquiry:
    def __init__(
        self,
        hearing: Hearing,
        responder: Responder,
        floor: Floor,
        stage: Stage,
        *,
        speculate: bool,
        wake_phrase: str | None,
    ) -> None:
        self.hearing = hearing
        self.purpose: Request = PLAIN
        self._woken_after: int | None = None  # so many frames of speech
        self._responder, self._floor, self._stage = responder, floor, stage
        self._speculate, self._wake_phrase = speculate, wake_phrase
        self._lead = ""  # the words of a turn that this utterance continues
        self._guess: Turn | None = None
        self._guess_marks: dict[str, float] = {}

    @property
    def woken(self) -> bool:
        return self._woken_after is not None

    def wake(self) -> None:
        """The wake word has just ended. Later in an utterance, it is a word like any other."""
        if (frames := self.hearing.utterance.speech_frames) < WAKE_WORD_FRAMES:
            self._woken_after = frames

    def advance(self) -> bool:
        """Act on what has been heard so far. True once there is nothing more to do."""
        hearing, said = self.hearing, self._said()
        if self._floor.turn:
            self._yield_floor(self._floor.turn, said)
        request = replace(
            self.purpose,
            text=f"{self._lead} {said}".strip(),
            language=hearing.heard.language or self.purpose.language,
        )
        if self._guess and (hearing.has_gone_on or not _alike(self._guess.request, request)):
            self.drop_guess()
        if self._floor.turn or not request.text or (words.is_stop(said) and not request.dictate):
            return hearing.is_over
        if not self._guess and (hearing.is_over or self._is_worth_guessing(request)):
            self._guess = Turn(request, self._responder.answer(request), self._stage)
            self._guess_marks = hearing.marks
            hearing.note_passed_on()
        if self._guess and hearing.is_over:
            guess, self._guess = self._guess, None
            self._floor.give_to(guess, hearing.origin, **self._guess_marks)
            return True
        if hearing.has_gone_on and hearing.take_news():
            self._responder.anticipate(replace(request, text=words.without_last_word(request.text)))
        return False

    def drop_guess(self) -> None:
        if self._guess:
            self._guess.discard()
        self._guess = None

    def _said(self) -> str:
        text = self.hearing.heard.text.strip()
        frames, woken_after = self.hearing.utterance.speech_frames, self._woken_after
        if woken_after is not None and frames - woken_after < WAKE_TAIL_FRAMES:
            return ""
        if self._wake_phrase:
            return words.without_leading(self._wake_phrase, text, expected=self.woken)
        return text

    def _yield_floor(self, turn: Turn, said: str) -> None:
        """Pause the turn for what may be speech, and end it for words that are no "mm-hm"."""
        gate = turn.gate
        # Silero doubts a distant voice in which Whisper still finds words.
        is_speech = self.hearing.utterance.certainty > BARGE_IN or len(words.words(said)) > 1
        if gate.is_open and (is_speech or not turn.has_sounded):
            gate.shut()
        if gate.is_open or not said or words.is_backchannel(said) or not self.hearing.is_reliable:
            return
        spoken, early = (
            bool(turn.request.language and turn.request.text),
            gate.played_s() < GOING_ON_S,
        )
        if spoken and early and not turn.answer.has_acted and not words.is_stop(said):
            self._lead, self.purpose = turn.request.text.rstrip(".。"), turn.request
            self._floor.take_back()
        else:
            self._floor.interrupt()

    def _is_worth_guessing(self, request: Request) -> bool:
        hearing = self.hearing
        if not (self._speculate and hearing.is_current) or self._responder.is_metered(request):
            return False
        waited = hearing.utterance.silence_s > UNLIKELY_END_WAIT_S
        return hearing.completeness > LIKELY_END or waited or bool(hearing.released_at)


def _alike(guessed: Request, request: Request) -> bool:
    """Punctuation is not worth starting again for."""
    same_words = words.are_same(guessed.text, request.text)
    return same_words and replace(guessed, text=request.text) == request
