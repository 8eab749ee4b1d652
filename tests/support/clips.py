"""The synthesised recordings in fixtures/audio."""

import csv

import numpy as np

from voiced import paths
from voiced.audio import files
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame
from voiced.words import words

FOLDER = paths.bundled("fixtures/audio")
with (FOLDER / "clips.tsv").open(encoding="utf-8") as table:
    TEXTS = {row["name"]: row["text"] for row in csv.DictReader(table, delimiter="\t")}


def path(name):
    return FOLDER / f"{name}.flac"


def clip(name):
    return files.read(path(name))


def says(text, name):
    return words(text) == words(TEXTS[name])


def hiss(seconds, level=0.0005, seed=0):
    return np.random.default_rng(seed).normal(0, level, int(seconds * RATE)).astype("f4")


def in_a_room(samples, lead_s=1.0, tail_s=1.0):
    padded = np.pad(samples, (int(lead_s * RATE), int(tail_s * RATE)))
    return padded + hiss(len(padded) / RATE + 1)[: len(padded)]


def frames(samples):
    for number in range(len(samples) // FRAME_SAMPLES):
        yield Frame(samples[number * FRAME_SAMPLES :][:FRAME_SAMPLES], (number + 1) * FRAME_S)
