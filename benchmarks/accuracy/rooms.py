"""Recordings, and what rooms and microphones do to them. The same seed gives the same samples."""

import csv
import zlib
from dataclasses import dataclass, replace

import numpy as np

from voiced.audio import files
from voiced.pcm import RATE, as_pcm16, level_db, normalised

CONDITIONS = ("clean", "reverb", "noise20", "noise10", "babble20", "babble10", "quiet")
MARGIN_S = 1.0  # of the room alone, before and after the speech
_HISS_DB = -70  # the microphone's own, in dBFS, whatever the level of the speech
_QUIET_PEAK = 10 ** (-40 / 20)
_TALKERS = 6


@dataclass(frozen=True)
class Clip:
    table: str
    name: str
    transcript: str
    samples: np.ndarray
    speech: slice


def clips(table):
    with table.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            samples = normalised(files.read(table.parent / row["file"]))
            start = round(float(row.get("speech_start_s", 0)) * RATE)
            end = round(float(row.get("speech_end_s", len(samples) / RATE)) * RATE)
            yield Clip(table.stem, row["file"], row["transcript"], samples, slice(start, end))


def in_room(clip, condition, others, seed):
    """The clip as a 16-bit microphone gives it. Babble is made from `others`."""
    random = np.random.default_rng([seed, zlib.crc32(f"{clip.name} {condition}".encode())])
    margin = round(MARGIN_S * RATE)
    samples = np.pad(clip.samples, margin)[clip.speech.start : clip.speech.stop + 2 * margin]
    speech = slice(margin, len(samples) - margin)
    if condition == "reverb":
        samples = normalised(_reverberant(samples, random))
    elif condition == "quiet":
        samples = samples * _QUIET_PEAK / np.abs(samples).max()
    elif condition != "clean":
        if condition.startswith("noise"):
            noise = _pink(len(samples), random)
        else:
            noise = _babble(len(samples), [each for each in others if each is not clip], random)
        ratio_db = int(condition[-2:])
        samples = samples + _at_level(noise, level_db(samples[speech]) - ratio_db)
    samples = samples + _at_level(random.standard_normal(len(samples)), _HISS_DB)
    recorded = np.frombuffer(as_pcm16(samples), np.int16) / np.float32(32768)
    return replace(clip, samples=recorded, speech=speech)


def _reverberant(samples, random):
    """A living room that rings for 0.4 to 0.7 s, with the talker 1 to 2.5 m away."""
    import pyroomacoustics

    size = random.uniform([4.5, 4, 2.5], [7, 5.5, 3])
    absorption, order = pyroomacoustics.inverse_sabine(random.uniform(0.4, 0.7), size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, fs=RATE, materials=walls, max_order=min(order, 40))
    microphone = np.array([1, random.uniform(1, 3), 0.9])
    room.add_microphone(microphone)
    room.add_source(microphone + np.array([random.uniform(0.8, 2.4), 0.3, 0.5]), signal=samples)
    room.simulate()
    return room.mic_array.signals[0, : len(samples)]


def _pink(length, random):
    spectrum = np.fft.rfft(random.standard_normal(length))
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    return np.fft.irfft(spectrum * (hertz > 50) / np.sqrt(np.maximum(hertz, 50)), length)


def _babble(length, clips, random):
    """Several people who all talk without a break."""
    babble = np.zeros(length)
    for _ in range(_TALKERS):
        talk = []
        while sum(map(len, talk)) < length + RATE:
            clip = clips[random.integers(len(clips))]
            talk.append(_at_level(clip.samples[clip.speech], 0))
        babble += np.concatenate(talk)[random.integers(RATE) :][:length]
    return babble


def _at_level(samples, db):
    return samples * 10 ** ((db - level_db(samples)) / 20)
