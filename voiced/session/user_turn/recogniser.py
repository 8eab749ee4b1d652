"""Transcribes an utterance while it is spoken: one STT pass at each pause, however short."""

import asyncio
from dataclasses import dataclass
from typing import Any

from voiced import words
from voiced.config.sections.speed import SpeedSettings
from voiced.errors import VoicedError
from voiced.pcm import Samples
from voiced.session.inbox import Inbox, RecognitionDone
from voiced.session.user_turn.judge import PauseJudge
from voiced.session.user_turn.utterance import SURELY_SPEECH, Utterance
from voiced.stt.base import EMPTY, STT, Transcription

PAUSE_S = 0.035  # after a vowel: what is left of a word hardly changes how it is recognised
SECOND_PASS_S = 0.2  # with this much silence in view, Whisper tells an end from a break

# In frames of speech.
_BLIP = 3
_SYLLABLE = 7  # fewer new frames of vowel are likelier an echo of the last than a new word
_FINAL_CONSONANT = 20
_BETWEEN_PASSES = 100  # when there is no pause
_RELIABLE = 60

_RELIABLE_WORDS = 3
# It is noise if the VAD is never sure of speech, and the STT's confidence stays below this.
_SURELY_WORDS = -0.8


@dataclass(frozen=True)
class _Pass:
    """One run of the STT, and how much of the utterance there was when it started."""

    speech_frames: int = 0
    vowel_frames: int = 0
    started_at: float = 0.0
    interim: bool = False


class StreamingRecogniser:
    """`keyed`, wherever it is passed, says that the key will end the utterance, not silence."""

    def __init__(
        self,
        utterance: Utterance,
        stt: STT,
        judge: PauseJudge,
        speed: SpeedSettings,
        inbox: Inbox,
    ) -> None:
        self.transcription = EMPTY
        self._utterance = utterance
        self._stream = stt.stream()
        self._is_cancellable = stt.cancellable
        self._judge = judge
        self._speed = speed
        self._inbox = inbox
        self._task: asyncio.Task[Transcription | None] | None = None
        self._started = _Pass()
        self._finished = _Pass()
        self._finished_at = 0.0

    def advance(self, *, keyed: bool, audio_ended: bool) -> None:
        """Start whatever work is due. Once the audio has ended, a pass is final."""
        utterance = self._utterance
        if self._is_pass_due(keyed=keyed, audio_ended=audio_ended):
            self.cancel()
            self._started = _Pass(
                utterance.speech_frames,
                utterance.vowel_frames,
                started_at=asyncio.get_running_loop().time(),
                interim=not audio_ended and utterance.silence_s < SECOND_PASS_S,
            )
            work = self._transcribe(utterance.samples(), self._started.interim, keyed)
            self._watch(asyncio.create_task(work))
        elif self._is_settling_due():
            self._watch(asyncio.create_task(self._stream.settle(utterance.samples())))

    def accept(self, task: asyncio.Task[Any]) -> None:
        """Take up the result of finished work, or raise its error."""
        if task is not self._task:
            return
        self._task = None
        if task.cancelled():
            raise VoicedError("Speech recognition cancelled itself; check the STT.")
        if not (transcription := task.result()):  # it was settling
            return
        self.transcription = transcription
        self._finished = self._started
        self._finished_at = asyncio.get_running_loop().time()

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    def is_current(self, *, keyed: bool) -> bool:
        """Whether the transcription covers all speech so far, and needs no further pass."""
        new_speech = self._utterance.speech_frames - self._finished.speech_frames
        new_vowel = self._utterance.vowel_frames - self._finished.vowel_frames
        if self.transcription.inconclusive:
            return False
        if self.transcription.text and self._judge.sounds_finished(keyed=keyed):
            only_consonant = new_vowel <= _BLIP and new_speech <= _FINAL_CONSONANT
            return not new_speech or (only_consonant and self.transcription.last_word_stable)
        needs_second_pass = self._finished.interim and not keyed and self._speed.judge_end
        return not new_speech and not needs_second_pass

    @property
    def is_behind(self) -> bool:
        """Whether words have certainly been spoken that the transcription lacks."""
        return self._utterance.vowel_frames - self._finished.vowel_frames >= _SYLLABLE

    @property
    def is_idle(self) -> bool:
        return not self._task

    @property
    def word_count(self) -> int:
        return len(words.words(self.transcription.text))

    @property
    def is_reliable(self) -> bool:
        """Whether there is enough of it to trust: half a cough is often recognised as a word."""
        return self._finished.speech_frames > _RELIABLE and self.word_count >= _RELIABLE_WORDS

    @property
    def stage_marks(self) -> dict[str, float]:
        return {"pause": self._finished.started_at, "transcribe": self._finished_at}

    def _is_pass_due(self, *, keyed: bool, audio_ended: bool) -> bool:
        utterance = self._utterance
        speed = self._speed
        new_speech = utterance.speech_frames - self._started.speech_frames
        outdated = utterance.vowel_frames - self._started.vowel_frames >= _SYLLABLE
        if self.is_current(keyed=keyed) or (self._task and not outdated):
            return False
        if audio_ended:
            return True
        if not (speed.speculate and self._is_cancellable):
            paused = utterance.silence_s >= SECOND_PASS_S and (speed.speculate or not keyed)
        elif outdated:
            paused = utterance.since_vowel_s >= PAUSE_S
        else:
            paused = utterance.silence_s >= (PAUSE_S if new_speech else SECOND_PASS_S)
        wants_interims = self._is_cancellable and (speed.prefill or speed.settle)
        return paused or (wants_interims and new_speech >= _BETWEEN_PASSES and not self._task)

    def _is_settling_due(self) -> bool:
        """Only in mid-speech, since nobody should have to wait for it."""
        if self._task or not (self._speed.settle and self._is_cancellable and self.is_behind):
            return False
        return self._stream.needs_settling(self._utterance.length_s)

    def _watch(self, task: asyncio.Task[Transcription | None]) -> None:
        self._task = task
        self._inbox.post_when_done(task, RecognitionDone(task))

    async def _transcribe(self, samples: Samples, interim: bool, keyed: bool) -> Transcription:
        transcription = await self._stream.transcribe(samples, interim=interim)
        if not keyed and self._is_noise(transcription):  # whoever holds the key means it
            return EMPTY
        return transcription

    def _is_noise(self, transcription: Transcription) -> bool:
        text = transcription.text
        # A sneeze can convince the VAD, and Whisper then writes its usual guess, "Thank you."
        is_doubtful = self._utterance.peak_probability < SURELY_SPEECH or words.is_thanks(text)
        is_guess = is_doubtful and transcription.confidence < _SURELY_WORDS
        return is_guess or words.is_exclamation(text)
