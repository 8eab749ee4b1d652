"""The recognition service: a session's `UserTurn`, with nothing to answer it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from wyoming.asr import Transcript

from voiced.audio.convert import Framer
from voiced.config import Settings
from voiced.pcm import Frame
from voiced.server.wyoming.messages import AudioFormat, RefusalError
from voiced.session.inbox import Inbox, RecognitionDone, Tick
from voiced.session.state_machine import TICK_S
from voiced.session.user_turn.endpointer import KeyState
from voiced.session.user_turn.judge import TurnTaking
from voiced.session.user_turn.turn import UserTurn
from voiced.stt.base import STT
from voiced.turn_detection.base import TurnDetector
from voiced.turn_detection.patience import LearntPatience
from voiced.vad.base import VAD

_PATIENCE = {"aggressive": 0.7, "relaxed": 1.5}  # by the request's vad_sensitivity
_LIVE_SPEED = 2.0  # audio that keeps coming faster than this is no microphone's
_BURST_S = 1.0  # of audio that may come at once all the same


@dataclass(frozen=True)
class RecognitionModels:
    stt: STT
    turn_detector: TurnDetector
    new_vad: Callable[[], VAD]


class Recognition:
    """One utterance. `add` and `stop` take the client's events while `transcript` runs."""

    def __init__(
        self,
        models: RecognitionModels,
        settings: Settings,
        audio: AudioFormat,
        vad_sensitivity: str | None,
    ) -> None:
        self._now = asyncio.get_running_loop().time
        self._length_s = 0.0
        self._longest_s = settings.listen.max_utterance_s
        self._inbox = Inbox()
        self._inbox.open()
        self._vad = models.new_vad()
        if factor := _PATIENCE.get(vad_sensitivity or ""):
            settings = settings.changed(listen={"patience": settings.listen.patience * factor})
        turn_taking = TurnTaking(
            models.turn_detector, LearntPatience(stored=False), lambda: "", lambda _: False
        )
        # Time is counted in the audio, so that no delay of the network's is taken for a pause.
        self._user = UserTurn(
            (), models.stt, turn_taking, settings, None, self._inbox, lambda: self._length_s
        )
        key = KeyState.TAPPED if settings.server.wyoming.detect_end else KeyState.HELD
        self._user.endpointer.set_key(key, at=0)
        self._format = audio.rate, audio.channels
        self._framer = Framer(*self._format)
        self._unread_frames = 0
        self._is_stopped = False
        self._ahead_s = 0.0  # of audio at `_LIVE_SPEED`, as it was at `_added_at`
        self._added_at = self._now()

    async def add(self, audio: AudioFormat, pcm: bytes) -> None:
        bytes_per_s = audio.rate * audio.width * audio.channels
        if (audio.rate, audio.channels) != self._format:
            raise RefusalError("invalid-event", "The audio's format changed; keep to the first.")
        if len(pcm) % (audio.width * audio.channels):
            raise RefusalError("invalid-event", "An audio-chunk ends in mid-sample; correct it.")
        if not self._inbox.is_open:  # it has been answered, and the client has yet to notice
            return
        if self._length_s + len(pcm) / bytes_per_s > self._longest_s:
            raise RefusalError(
                "too-large",
                f"The audio is over {self._longest_s:g} seconds long; send less at a time, or "
                "raise listen.max_utterance_s.",
            )
        for start in range(0, len(pcm), bytes_per_s):
            if start:
                await asyncio.sleep(0)  # a large chunk takes a while to convert
            part = pcm[start : start + bytes_per_s]
            self._count(len(part) / bytes_per_s)
            for frame in self._framer(part, self._length_s):
                self._unread_frames += 1
                self._inbox.post(frame)

    def stop(self) -> None:
        self._is_stopped = True
        self._inbox.post(Tick())

    async def transcript(self) -> Transcript:
        """As soon as the utterance is over, which may be before `stop`."""
        user = self._user
        try:
            while True:
                await self._take_message()
                if self._unread_frames or (self._is_recording and not self._is_stopped):
                    continue  # a pause is not the end, when more has come or is about to
                if self._is_stopped:
                    user.endpointer.audio_ended = True
                user.advance(over_reply=False)
                if user.is_over:
                    request = user.request()  # there is none for a mere "stop"
                    return Transcript(user.said, language=request.language if request else None)
        finally:
            user.cancel()
            await self._inbox.close()

    async def _take_message(self) -> None:
        await asyncio.sleep(0)  # taking from a full inbox lets nobody else run
        try:
            async with asyncio.timeout(TICK_S):
                message, _ = await self._inbox.get()
        except TimeoutError:
            return
        if isinstance(message, Frame):
            self._unread_frames -= 1
            self._user.add(message, self._vad.process(message))
        elif isinstance(message, RecognitionDone):
            self._user.accept(message.task)

    def _count(self, seconds: float) -> None:
        self._length_s += seconds
        self._ahead_s = min(self._ahead_now_s + seconds, 2 * _BURST_S)
        self._added_at = self._now()

    @property
    def _ahead_now_s(self) -> float:
        return max(self._ahead_s - _LIVE_SPEED * (self._now() - self._added_at), 0)

    @property
    def _is_recording(self) -> bool:
        return self._ahead_now_s > _BURST_S
