"""Error rate and time of voiced's short window against faster-whisper's full one. Prints JSON.

python -m benchmarks.accuracy TABLE.tsv... [--model small] [--language zh]

A table has the columns `file` (relative to it) and `transcript`.
"""

import argparse
import asyncio
import csv
import json
import time
from pathlib import Path

import jiwer
from faster_whisper import WhisperModel
from opencc import OpenCC
from whisper_normalizer.english import EnglishTextNormalizer

from voiced import models
from voiced.audio import files
from voiced.config.sections.listen import ListenSettings
from voiced.stt.recording import transcribe
from voiced.stt.whisper.stt import WhisperSTT
from voiced.words import words


def recordings(tables):
    for table in tables:
        with table.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield files.read(table.parent / row["file"]), row["transcript"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--model", default="base")
    parser.add_argument("--language", default="en")
    args = parser.parse_args()
    ours = WhisperSTT(ListenSettings(model=args.model, language=args.language))
    theirs = WhisperModel(
        str(models.whisper_folder(args.model)), compute_type="int8", cpu_threads=2
    )
    greedy = {"beam_size": 1, "temperature": 0, "without_timestamps": True}
    ways = {
        "short": lambda samples: asyncio.run(transcribe(ours, [samples])),
        "full": lambda samples: "".join(
            segment.text for segment in theirs.transcribe(samples, args.language, **greedy)[0]
        ),
    }
    simplified = OpenCC("t2s").convert
    tidy = (
        EnglishTextNormalizer()
        if args.language == "en"
        else (lambda text: " ".join(words(simplified(text))))
    )
    clips = list(recordings(args.tables))
    figures = {}
    for name, hear in ways.items():
        began = time.monotonic()
        texts = [hear(samples) for samples, _ in clips]
        seconds = time.monotonic() - began
        error = jiwer.wer([tidy(text) for _, text in clips], list(map(tidy, texts)))
        figures[name] = {"error_percent": round(100 * error, 1), "seconds": round(seconds, 1)}
    speedup = round(figures["full"]["seconds"] / figures["short"]["seconds"], 1)
    print(json.dumps({"clips": len(clips), **figures, "speedup": speedup}))


if __name__ == "__main__":
    main()
