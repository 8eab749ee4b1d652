"""Listens to one utterance: transcribes it while it goes on, and says when it is over."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from voiced import words
from voiced.config import Settings
from voiced.errors import VoicedError, explained
from voiced.pcm import Frame
from voiced.session.utterance import Utterance
from voiced.stt.base import EMPTY, STT, Transcription
from voiced.turn_detection import heuristic, silence
from voiced.vad.base import VADResult

PAUSE_S = 0.035  # after a vowel: what is left of a word hardly changes how it is heard
SECOND_LOOK_S = 0.2  # with this much silence in view, Whisper tells an end from a break
RELEASE_GRACE_S = 0.2  # people let go during their last word
NO_SPEECH_S = 6  # a trigger and then silence
LOST_RELEASE_S = 15

BLIP_FRAMES = 3
SYLLABLE_FRAMES = 7  # fewer new frames of vowel are likelier an echo of the last than a new word
HISS_FRAMES = 20
PARTIAL_FRAMES = 100
RELIABLE_FRAMES = 60

NEWS_TOKENS = 5
MID_PHRASE = 0.02  # a completeness at which more words are certain
SURELY_SPEECH, SURELY_WORDS = 0.85, -0.8  # Silero and Whisper may not both be in doubt


@dataclass(frozen=True)
class Pass:
    """How much of the utterance one run of the recogniser took in."""

    speech_frames: int = 0
    vowel_frames: int = 0
    started_at: float = 0.0
    hurried: bool = False


class Hearing:
    """`held` means that a key decides the end. `changed` is called when there is news."""

    def __init__(
        self,
        recogniser: STT,
        settings: Settings,
        pre_roll: Iterable[Frame],
        changed: Callable[[], None],
    ) -> None:
        self._listen, self._speed, self._changed = settings.listen, settings.speed, changed
        self._loop = asyncio.get_running_loop()
        self._nimble = recogniser.cancellable
        self._transcript = recogniser.stream()
        self._began_at = self._loop.time()
        self._task: asyncio.Task[None] | None = None
        self._started = self._finished = Pass()
        self._finished_at = 0.0
        self._passed_on = 0
        self._closed = False
        self.utterance = Utterance(pre_roll)
        self.held = False
        self.released_at: float | None = None
        self.heard: Transcription = EMPTY
        self.completeness = 0.0
        self.error: VoicedError | None = None

    def add(self, frame: Frame, activity: VADResult) -> None:
        if not self._closed:
            self.utterance.add(frame, activity)

    def advance(self) -> None:
        """Do what is due. Call it after each frame, and now and then in case none come."""
        utterance, limit_s = self.utterance, self._listen.max_utterance_s
        if utterance.length_s > limit_s:
            self.error = VoicedError(
                f"That went on for over {limit_s:g} seconds and gets no answer; "
                "say less at a time, or raise listen.max_utterance_s."
            )
            return
        self._closed = self._closed or self._must_close()
        if self._is_pass_due():
            self.cancel()
            hurried = not self._closed and utterance.silence_s < SECOND_LOOK_S
            counts = utterance.speech_frames, utterance.vowel_frames
            self._started = Pass(*counts, self._loop.time(), hurried)
            self._task = asyncio.create_task(self._transcribe(self._started))
        elif self._is_settling_due():
            self._task = asyncio.create_task(self._settle())

    def reopen(self, *, held: bool) -> None:
        """The key bounced, or went down again before the answer: the utterance goes on."""
        self._closed, self.released_at, self.held = False, None, held

    def take_news(self) -> bool:
        """Whether `heard` has grown enough, since this was last true, to be worth passing on."""
        # Passing on during the last word delays the answer, so it is best done in mid-phrase.
        enough = NEWS_TOKENS if self.completeness < MID_PHRASE else 3 * NEWS_TOKENS
        grown = len(words.words(self.heard.text)) >= self._passed_on + enough
        if grown:
            self.note_passed_on()
        return grown

    def note_passed_on(self) -> None:
        self._passed_on = len(words.words(self.heard.text))

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    @property
    def has_gone_on(self) -> bool:
        """Whether there are surely more words than `heard` has."""
        return self.utterance.vowel_frames - self._finished.vowel_frames >= SYLLABLE_FRAMES

    @property
    def is_current(self) -> bool:
        """Whether `heard` is the last word on all the speech so far."""
        new_speech = self.utterance.speech_frames - self._finished.speech_frames
        new_vowel = self.utterance.vowel_frames - self._finished.vowel_frames
        if self.heard.inconclusive:
            return False
        if self.heard.text and self.completeness >= silence.FINISHED:
            last_sound = new_vowel <= BLIP_FRAMES and new_speech <= HISS_FRAMES  # an "s" or a "t"
            return not new_speech or (last_sound and self.heard.last_word_stable)
        undecided = self._finished.hurried and not self._is_keyed and self._speed.judge_end
        return not new_speech and not undecided

    @property
    def is_reliable(self) -> bool:
        """Half a cough or half an "mm-hm" is often heard as a word."""
        ample = (
            len(words.words(self.heard.text)) > 3 and self._finished.speech_frames > RELIABLE_FRAMES
        )
        return ample or self.is_over

    @property
    def is_over(self) -> bool:
        """Whether `heard` is the whole utterance."""
        utterance = self.utterance
        if not self.is_current:
            return False
        if self._closed:
            return True
        if self._is_keyed or not utterance.speech_frames or utterance.stirring:
            return False
        judged_s = silence.silence_needed_s(self.completeness, utterance.length_s)
        wait_s = judged_s if self._speed.judge_end else silence.FIXED_SILENCE_S
        return utterance.silence_s >= wait_s * self._listen.patience

    @property
    def origin(self) -> float:
        """From when the user is waiting."""
        return self.released_at or self.utterance.speech_end

    @property
    def marks(self) -> dict[str, float]:
        return {"pause": self._finished.started_at, "transcribe": self._finished_at}

    @property
    def _is_keyed(self) -> bool:
        return self.held or self.released_at is not None

    def _must_close(self) -> bool:
        utterance, now = self.utterance, self._loop.time()
        if self.released_at:
            paused = utterance.speech_frames and utterance.now - utterance.vowel_end > 2 * PAUSE_S
            return bool(paused) or now > self.released_at + RELEASE_GRACE_S
        patience_s = LOST_RELEASE_S if self.held else NO_SPEECH_S * self._listen.patience
        return now > max(self._began_at, utterance.speech_end) + patience_s

    def _is_pass_due(self) -> bool:
        utterance, speed = self.utterance, self._speed
        new_speech = utterance.speech_frames - self._started.speech_frames
        stale = utterance.vowel_frames - self._started.vowel_frames >= SYLLABLE_FRAMES
        if self.is_current or (self._task and not stale):
            return False
        if self._closed:
            return True
        if not (speed.speculate and self._nimble):
            paused = utterance.silence_s >= SECOND_LOOK_S and (speed.speculate or not self.held)
        elif stale:
            paused = utterance.now - utterance.vowel_end >= PAUSE_S
        else:
            paused = utterance.silence_s >= (PAUSE_S if new_speech else SECOND_LOOK_S)
        partial = self._nimble and (speed.prefill or speed.settle) and new_speech >= PARTIAL_FRAMES
        return paused or (partial and not self._task)

    def _is_settling_due(self) -> bool:
        """Only in mid-speech, since nobody should wait for it."""
        free = self._nimble and not self._task and self.has_gone_on
        return (
            self._speed.settle and free and self._transcript.needs_settling(self.utterance.length_s)
        )

    async def _settle(self) -> None:
        try:
            await self._transcript.settle(self.utterance.samples())
        except Exception as error:
            self.error = explained(error)
        self._task = None

    async def _transcribe(self, this: Pass) -> None:
        samples = self.utterance.samples()
        try:
            heard = await self._transcript.transcribe(samples, interim=this.hurried)
            self.heard = EMPTY if self._is_noise(heard) else heard
            judged = heuristic.completeness(self.heard, heuristic.fade_db(samples))
            again = self._is_second_look(this)
            self.completeness = (self.completeness + judged) / 2 if again else judged
        except Exception as error:
            self.error = explained(error)
        self._task, self._finished, self._finished_at = None, this, self._loop.time()
        self._changed()

    def _is_second_look(self, this: Pass) -> bool:
        """Two looks at one pause judge better than either, unless the first saw half a word."""
        new_vowel = this.vowel_frames - self._finished.vowel_frames
        same_pause = self._finished.hurried and not this.hurried and new_vowel <= BLIP_FRAMES
        return same_pause and len(words.words(self.heard.text)) > 1

    def _is_noise(self, heard: Transcription) -> bool:
        """Whoever holds the key means it, so only an open microphone is doubted."""
        unsure = self.utterance.certainty < SURELY_SPEECH and heard.confidence < SURELY_WORDS
        return not self._is_keyed and (unsure or words.is_exclamation(heard.text))
