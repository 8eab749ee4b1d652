"""Speaks a clip to the VAD, the streaming recogniser and the endpointer, on a virtual clock.

A pass takes its CPU time, shared among the cores, so other programs hardly change the result.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import looptime
import numpy as np

from benchmarks.accuracy.rooms import MARGIN_S
from voiced import cores
from voiced.events import Bus
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame
from voiced.session.user_turn.endpointer import KeyState
from voiced.session.user_turn.judge import TurnTaking
from voiced.session.user_turn.monitor import InputMonitor
from voiced.session.user_turn.turn import UserTurn
from voiced.session.user_turn.utterance import PRE_ROLL_FRAMES
from voiced.stt.base import STT
from voiced.turn_detection.fused import FusedTurnDetector
from voiced.turn_detection.patience import LearntPatience
from voiced.vad.silero import SileroVAD

KEY_LEAD_S = 0.2
KEY_LAG_S = 0.15
_PATIENT_S = 8  # after the clip, for a turn that is slow to end


@dataclass(frozen=True)
class Heard:
    text: str
    ready_ms: float | None = None  # from the end of speech until the answer to `text` could start


class TimedSTT(STT):
    def __init__(self, stt):
        self.cancellable = stt.cancellable
        self._stt = stt
        self._cores = cores.usable()
        self._durations = []
        self._thread = ThreadPoolExecutor(1)

    def stream(self):
        return type(self._stt.stream())(self)

    async def transcribe(self, samples, hints):
        # Most passes are cancelled sooner than any has ended, and need not be computed.
        waited_s = min(self._durations, default=0)
        await asyncio.sleep(waited_s)
        began = time.process_time()
        result = self._thread.submit(asyncio.run, self._stt.transcribe(samples, hints)).result()
        self._durations.append((time.process_time() - began) / self._cores)
        await asyncio.sleep(self._durations[-1] - waited_s)
        return result


class _Listener:
    """The part of a session's listener that hears, and the inbox of its turns."""

    def __init__(self, stt, settings):
        self.said = []
        self.turn = None
        self.ready_at = None
        self._stt = stt
        self._settings = settings
        self._monitor = InputMonitor(SileroVAD(), None, Bus())
        self._speculated = None

    def post_when_done(self, task, _):
        task.add_done_callback(self.turn.accept)

    def move_key(self, now, down_at, up_at):
        if not self.turn and now >= down_at:
            self._start(PRE_ROLL_FRAMES // 2)
            self.turn.endpointer.set_key(KeyState.HELD, now)
        elif now >= up_at and self.turn.endpointer.key is KeyState.HELD:
            self.turn.endpointer.set_key(KeyState.RELEASED, now)

    def on_frame(self, frame, *, is_open):
        vad = self._monitor.process(frame, run_vad=is_open or bool(self.turn))
        if not self.turn and vad.is_onset:
            self._start(PRE_ROLL_FRAMES)
        if not (turn := self.turn):
            return
        turn.add(frame, vad)
        turn.advance(over_reply=False)
        request = turn.request()
        if self._speculated and turn.has_outgrown(self._speculated, request):
            self._speculated = None
        if request and not self._speculated and (turn.is_over or turn.is_worth_speculating()):
            self._speculated, self.ready_at = request, frame.at
        if turn.is_over:
            self.end_turn()

    def end_turn(self):
        request = self.turn.request()
        self.said.append("" if request and request.is_foreign else self.turn.said)
        self.turn.cancel()
        self._monitor.discard_until(self.turn.utterance.last_frame_at)
        self.turn = self._speculated = None

    def _start(self, pre_roll_frames):
        patience = LearntPatience(stored=False)
        turn_taking = TurnTaking(FusedTurnDetector(None), patience, str, lambda _: False)
        pre_roll = self._monitor.pre_roll(pre_roll_frames)
        self.turn = UserTurn(pre_roll, self._stt, turn_taking, self._settings, None, self)


def hear(clip, stt, settings, *, keyed):
    """Without a key, the turns into which the clip was cut are joined."""
    with asyncio.Runner(loop_factory=_virtual_loop) as runner:
        return runner.run(_hear(clip, stt, settings, keyed))


def _virtual_loop():
    return looptime.patch_event_loop(asyncio.new_event_loop(), start=0, noop_cycles=1)


async def _hear(clip, stt, settings, keyed):
    listener = _Listener(stt, settings)
    speech_end = clip.speech.stop / RATE
    async for frame in _frames(clip):
        if keyed:
            listener.move_key(
                frame.at, clip.speech.start / RATE - KEY_LEAD_S, speech_end + KEY_LAG_S
            )
        listener.on_frame(frame, is_open=not keyed)
        if not listener.turn and (listener.said if keyed else frame.at > speech_end + MARGIN_S):
            break
    if listener.turn:  # it took the room for speech, and a user would give up
        listener.end_turn()
    text = " ".join(listener.said)
    is_timed = text.strip() and listener.ready_at
    return Heard(text, 1000 * (listener.ready_at - speech_end) if is_timed else None)


async def _frames(clip):
    """The clip, and then the room as it was before the speech."""
    room = clip.samples[: clip.speech.start * 2 // 3]
    samples = np.concatenate([clip.samples, np.resize(room, _PATIENT_S * RATE)])
    for number in range(len(samples) // FRAME_SAMPLES):
        await asyncio.sleep(FRAME_S)
        yield Frame(samples[number * FRAME_SAMPLES :][:FRAME_SAMPLES], (number + 1) * FRAME_S)
