"""Speaks clips to an assistant, and times what its speaker gives back."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from benchmarks.referee.clips import KEY_HELD
from benchmarks.referee.sound_card import RATE, process

BLOCK = RATE // 100  # everything is counted in 10 ms blocks
AUDIBLE = 0.01  # -40 dBFS
ROOM_NOISE = 0.001  # -60 dBFS, so that no detector is helped by digital silence
REPLY_TIMEOUT, REPLY_OVER, REPLY_MAX, STOPPED = 1200, 150, 6000, 60  # blocks
PCM = ["--raw", "--format=float32le", f"--rate={RATE}", "--no-remix"]


@dataclass
class Turn:
    clip: str
    latency_ms: int | None = None
    longest_gap_ms: int | None = None
    early_gap_ms: int | None = None
    reply_ms: int | None = None
    cut_in: bool = False
    stop_ms: int | None = None


class Room:
    """Speaks into the microphone and keeps the marker and speaker levels, block by block."""

    def __init__(self, stack: ExitStack, env: dict[str, str], on_key: Callable[[bool], None]):
        self.marker: list[float] = []
        self.speaker: list[float] = []
        self.last_reply = np.zeros(0, "f4")
        self._sound: list[np.ndarray] = []
        self._queued: list[np.ndarray] = []
        self._on_key = on_key
        play = ["pacat", *PCM, "-d", "room", "--channels=2", "--channel-map=aux0,aux1"]
        record = ["parec", *PCM, "-d", "room.monitor", "--channels=2", "--channel-map=aux1,aux2"]
        self._player = stack.enter_context(
            process([*play, "--latency-msec=200"], env=env, stdin=subprocess.PIPE, bufsize=0)
        )
        self._recorder = stack.enter_context(
            process([*record, "--latency-msec=10"], env=env, stdout=subprocess.PIPE)
        )
        for target in (self._speak, self._listen):
            threading.Thread(target=target, daemon=True).start()

    def _speak(self) -> None:
        rng = np.random.default_rng(0)
        try:
            while True:
                frames = self._queued.pop() if self._queued else np.zeros((5 * BLOCK, 2), "f4")
                frames[:, 0] += rng.normal(0, ROOM_NOISE, len(frames))
                self._player.stdin.write(frames.tobytes())
        except BrokenPipeError:
            return

    def _listen(self) -> None:
        held = False
        while len(data := self._recorder.stdout.read(BLOCK * 8)) == BLOCK * 8:
            block = np.frombuffer(data, "f4").reshape(-1, 2)
            marker, speaker = np.abs(block).max(axis=0)
            self._sound.append(block[:, 1])
            self.speaker.append(float(speaker))
            self.marker.append(float(marker))
            if held != (marker > KEY_HELD / 2):
                held = not held
                self._on_key(held)

    def _wait(self, done: Callable[[], bool]) -> None:
        while not done():
            if self._recorder.poll() is not None:
                sys.exit("the recorder stopped")
            time.sleep(0.05)

    def _say(self, frames: np.ndarray, level: float) -> tuple[int, int]:
        """Play one clip; returns the span of blocks whose marker reached `level`."""
        start = len(self.marker)
        self._queued.append(frames.copy())
        self._wait(lambda: max(self.marker[start:], default=0) > 0.1 and self.marker[-1] < 0.1)
        marked = start + np.flatnonzero(np.array(self.marker[start:]) > level * 0.9)
        return int(marked[0]), int(marked[-1]) + 1

    def interrupt(self, name: str, frames: np.ndarray, level: float) -> Turn:
        """Ask, then ask again over the reply; time how long the speaker goes on."""
        _, end = self._say(frames, level)
        self._wait(
            lambda: (
                (np.array(self.speaker[end:]) > AUDIBLE).sum() > 50
                or len(self.speaker) - end > REPLY_TIMEOUT
            )
        )
        mark = len(self.marker)
        turn = self.ask(name, frames, level)
        first = mark + int(np.argmax(np.array(self.marker[mark:]) > level * 0.9))
        heard = np.flatnonzero([True, *(np.array(self.speaker[first:]) > AUDIBLE)])
        silences = np.diff(heard, append=np.inf)
        turn.stop_ms, turn.cut_in = int(heard[np.argmax(silences > STOPPED)]) * 10, False
        return turn

    def ask(self, name: str, frames: np.ndarray, level: float) -> Turn:
        """Play one clip and time the reply from its end."""
        first, end = self._say(frames, level)

        def sound() -> np.ndarray:
            return np.flatnonzero(np.array(self.speaker[end:]) > AUDIBLE)

        def over() -> bool:
            heard, waited = sound(), len(self.speaker) - end
            if not heard.size:
                return waited > REPLY_TIMEOUT
            return waited - heard[-1] > REPLY_OVER or waited > REPLY_MAX

        self._wait(over)
        turn = Turn(name, cut_in=max(self.speaker[first : end + 1]) > AUDIBLE)
        if (heard := sound()).size:
            turn.latency_ms = int(heard[0]) * 10
            turn.reply_ms = int(heard[-1] - heard[0] + 1) * 10
            turn.longest_gap_ms = int(np.diff(heard).max(initial=1) - 1) * 10
            early = np.diff(heard)[heard[:-1] < heard[0] + 100]
            turn.early_gap_ms = int(early.max(initial=1) - 1) * 10
            self.last_reply = np.concatenate(self._sound[end + heard[0] : end + heard[-1] + 1])
        return turn


def summarise(turns: list[Turn]) -> dict[str, object]:
    clean = [t for t in turns if t.latency_ms is not None and not t.cut_in]

    def percentile(field: str, q: int) -> int | None:
        values = [value for t in clean if (value := getattr(t, field)) is not None]
        return round(np.percentile(values, q)) if values else None

    return {
        "turns": len(turns),
        "unanswered": sum(t.latency_ms is None for t in turns),
        "cut_in": sum(t.cut_in for t in turns),
        "p50_ms": percentile("latency_ms", 50),
        "p90_ms": percentile("latency_ms", 90),
        "mean_ms": round(np.mean([t.latency_ms for t in clean])) if clean else None,
        "gap_p90_ms": percentile("longest_gap_ms", 90),
        "early_gap_p50_ms": percentile("early_gap_ms", 50),
        "reply_p50_ms": percentile("reply_ms", 50),
        "stop_p50_ms": percentile("stop_ms", 50),
        "stop_worst_ms": percentile("stop_ms", 100),
    }
