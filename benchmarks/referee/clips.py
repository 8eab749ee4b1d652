"""Loads what the referee says: recordings, or tables that list them with their speech bounds."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from faster_whisper.vad import VadOptions, get_speech_timestamps

from benchmarks.referee.sound_card import RATE
from voiced import pcm
from voiced.audio import files
from voiced.errors import VoicedError

KEY_HELD, SPEAKING = 0.25, 0.5  # levels of the marker channel
KEY_LEAD_S, KEY_LAG_S = 0.3, 0.15  # a hand presses before the first word and lets go after the last


@dataclass(frozen=True)
class Clip:
    """`samples` is at 16 kHz, and the speech in it runs from `start_s` to `end_s`."""

    name: str
    samples: np.ndarray
    start_s: float
    end_s: float

    def frames(self) -> np.ndarray:
        """The clip at a fixed level, beside a channel that marks when key and voice are on."""
        voice = soxr.resample(self.samples, pcm.RATE, RATE)
        times = self.start_s, self.end_s, KEY_LEAD_S, KEY_LAG_S
        begin, end, lead, lag = (int(seconds * RATE) for seconds in times)
        voice = np.pad(voice * 0.5 / np.abs(voice).max(), (lead, RATE))
        voice = voice[begin : lead + end + RATE // 2]
        marker = np.zeros_like(voice)
        marker[: lead + end - begin + lag] = KEY_HELD
        marker[lead : lead + end - begin] = SPEAKING
        return np.stack([voice, marker], axis=1)


def load(paths: list[Path]) -> list[Clip]:
    return [_clip(folder, row) for path in paths for folder, row in _rows(path)]


def _rows(path: Path) -> list[tuple[Path, dict[str, str]]]:
    if path.suffix != ".tsv":
        return [(path.parent, {"file": path.name})]
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(path.parent, row) for row in rows]


def _clip(folder: Path, row: dict[str, str]) -> Clip:
    samples = files.read(folder / row["file"])
    if row.get("speech_end_s"):
        start_s, end_s = float(row["speech_start_s"]), float(row["speech_end_s"])
    else:
        start_s, end_s = _speech_bounds(samples, row["file"])
    if row.get("pause_at_s"):
        pause = np.zeros(int(float(row["pause_s"]) * pcm.RATE), "f4")
        samples = np.insert(samples, int(float(row["pause_at_s"]) * pcm.RATE), pause)
        end_s += float(row["pause_s"])
    return Clip(row["file"], samples, start_s, end_s)


def _speech_bounds(samples: np.ndarray, name: str) -> tuple[float, float]:
    """Silero hears speech for a while after it ends, which would flatter every latency."""
    options = VadOptions(min_silence_duration_ms=100, speech_pad_ms=30)
    found = get_speech_timestamps(pcm.normalised(samples), options)
    if not found:
        raise VoicedError(f"{name} holds no speech; list it in a table, with its bounds.")
    start, end = found[0]["start"], found[-1]["end"]
    level = np.abs(samples[start:end])
    loud = start + np.flatnonzero(level > level.max() / 15)
    return loud[0] / pcm.RATE, loud[-1] / pcm.RATE
