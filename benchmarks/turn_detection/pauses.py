"""Finds the pauses in a recording, and what the models make of each, faster than real time."""

import csv
import math
from dataclasses import dataclass, field, replace

import numpy as np

from voiced.audio import files
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame, normalised
from voiced.session.user_turn.recogniser import PAUSE_S, SECOND_PASS_S
from voiced.session.user_turn.utterance import PRE_ROLL_FRAMES, Utterance
from voiced.turn_detection.base import Pause
from voiced.turn_detection.silence import LOOKS_S
from voiced.vad.silero import SileroVAD

ROOM_NOISE = 10 ** (-65 / 20)
_LEAD_S, _TAIL_S = 1, 3
_KEPT_S = 3  # of each look's audio, for the signals that are cheap to compute again


@dataclass(frozen=True)
class Turn:
    """One recording, or its start. Times are in seconds."""

    file: str
    samples: np.ndarray
    speech_end: float
    is_whole: bool = True


@dataclass(frozen=True)
class Look:
    silence_s: float
    pause: Pause
    smart_turn: float


@dataclass
class Silence:
    """A pause of at least SECOND_PASS_S, by the VAD. Times are in seconds."""

    start: float
    vowel_end: float
    speech_s: float  # how long the utterance was by then
    length: float = math.inf
    looks: list[Look] = field(default_factory=list)


def rows(table):
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_turn(folder, row):
    """`pause_at_s` and `pause_s`, where a table has them, put a silence into the speech."""
    samples = normalised(files.read(folder / row["file"]))
    end = float(row["speech_end_s"])
    if row.get("pause_at_s"):
        silence = np.zeros(int(float(row["pause_s"]) * RATE))
        samples = np.insert(samples, int(float(row["pause_at_s"]) * RATE), silence)
        end += float(row["pause_s"])
    return Turn(row["file"], samples[: int((end + 0.5) * RATE)], end)


def broken_off(turn, whisper, most):
    """The turn's start, up to each of a few word ends that Whisper finds."""
    options = {"beam_size": 1, "temperature": 0, "word_timestamps": True}
    segments, _ = whisper.transcribe(turn.samples, "en", **options)
    ends = [word.end for segment in segments for word in segment.words][1:-1]
    return [
        replace(turn, samples=turn.samples[: int(end * RATE)], speech_end=end, is_whole=False)
        for end in np.random.default_rng(0).permutation(ends)[:most]
    ]


async def silences(turn, stt, smart_turn):
    """Of a turn that was broken off, only the last."""
    audio = np.pad(turn.samples, (_LEAD_S * RATE, _TAIL_S * RATE))
    audio += np.random.default_rng(0).normal(0, ROOM_NOISE, len(audio))
    begin, found = _find(audio)
    found = found if turn.is_whole else found[-1:]
    stream = stt.stream()

    def up_to(time):
        return audio[begin : int((time + _LEAD_S) * RATE)]

    for silence in found:
        if stream.needs_settling(silence.speech_s):
            await stream.settle(up_to(silence.vowel_end))
        # A final consonant gets no pass of its own, unless it is long.
        first_at = max(silence.vowel_end + PAUSE_S, silence.start - 0.15)
        first = await stream.transcribe(up_to(first_at), interim=True)
        second = await stream.transcribe(up_to(silence.start + SECOND_PASS_S), interim=False)
        for after_s in sorted({*LOOKS_S, SECOND_PASS_S}):
            if after_s <= silence.length:
                samples = up_to(silence.start + after_s)
                transcription = first if after_s < SECOND_PASS_S else second
                pause = Pause(transcription, samples[-_KEPT_S * RATE :].copy())
                silence.looks.append(
                    Look(after_s, pause, await smart_turn.end_probability(samples))
                )
    return found


def _find(audio):
    """The sample at which the utterance begins, and its silences."""
    vad = SileroVAD()
    utterance = None
    begin = 0
    found = []
    for number, samples in enumerate(
        audio[len(audio) % FRAME_SAMPLES :].reshape(-1, FRAME_SAMPLES)
    ):
        frame = Frame(samples, (number + 1) * FRAME_S - _LEAD_S)
        result = vad.process(frame)
        if not utterance and result.is_onset:
            begin = max(number - PRE_ROLL_FRAMES, 0) * FRAME_SAMPLES
            utterance = Utterance([frame] * PRE_ROLL_FRAMES)  # only its length is read
        if not utterance:
            continue
        utterance.add(frame, result)
        is_open = found and found[-1].length == math.inf
        if is_open and not utterance.silence_s:
            found[-1].length = frame.at - found[-1].start
        elif not is_open and utterance.silence_s > SECOND_PASS_S - FRAME_S / 2:
            found.append(Silence(utterance.speech_end, utterance.vowel_end, utterance.length_s))
    return begin, found
