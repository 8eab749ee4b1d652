"""Word error of recordings in simulated rooms. Prints a line of JSON for each table and condition.

python -m benchmarks.accuracy TABLE.tsv... [--way key] [--conditions clean reverb] [--model base]

A table has the columns `file` (relative to it) and `transcript`, and for `key` and `open` also
`speech_start_s` and `speech_end_s`. To measure another version, give its own command, as in
--command "/path/to/its/voiced transcribe".
"""

import argparse
import asyncio
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import jiwer
import soundfile
from faster_whisper import WhisperModel
from opencc import OpenCC
from whisper_normalizer.english import EnglishTextNormalizer

from benchmarks.accuracy import live, rooms
from benchmarks.accuracy.live import Heard
from voiced import cores, models
from voiced.config import Settings
from voiced.pcm import RATE
from voiced.skills.intents import Intents
from voiced.stt import choice, recording
from voiced.stt.loading import load_stt
from voiced.words import words

WAYS = {
    "file": "as `voiced transcribe` does",
    "key": "spoken with the key held",
    "open": "spoken in open mode",
    "full": "faster-whisper's full window, greedy",
}
PARTS = {"all": (0, 1, 2), "tuning": (0, 1), "set-aside": (2,)}  # of every three clips


def recogniser(way, settings):
    """A function from a clip to what was heard."""
    if way == "full":
        folder = models.whisper_folder(choice.obtain(settings.listen, short_window=True).name)
        model = WhisperModel(str(folder), compute_type="int8", cpu_threads=cores.usable())
        greedy = {"beam_size": 1, "temperature": 0, "without_timestamps": True}
        language = settings.listen.languages[0]
        return lambda clip: Heard(
            "".join(part.text for part in model.transcribe(clip.samples, language, **greedy)[0])
        )
    if way == "file":
        stt = load_stt(settings.listen, settings.speed)
        return lambda clip: Heard(asyncio.run(recording.transcribe(stt, [clip.samples])))
    intents = Intents(settings.listen.languages)
    stt = live.TimedSTT(load_stt(settings.listen, settings.speed, intents))
    return lambda clip: live.hear(clip, stt, settings, keyed=way == "key")


def through_command(command, clips):
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.wav" for number in range(len(clips))]
        for file, clip in zip(files, clips, strict=True):
            soundfile.write(file, clip.samples, RATE)
        arguments = [*shlex.split(command), "--json", *files]
        lines = subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [Heard(json.loads(line)["text"]) for line in lines]


def figures(clips, heard, language):
    simplified = OpenCC("t2s").convert
    english = EnglishTextNormalizer()
    tidy = english if language == "en" else (lambda text: " ".join(words(simplified(text))))
    spoken = [tidy(clip.transcript) for clip in clips]
    error = jiwer.wer(spoken, [tidy(each.text) for each in heard])
    count = len(" ".join(spoken).split())
    row = {"words": count, "errors": round(error * count), "error_percent": round(100 * error, 1)}
    if waits := [each.ready_ms for each in heard if each.ready_ms is not None]:
        row["ready_p50_ms"] = round(statistics.median(waits))
    return row


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tables", nargs="+", type=Path)
    add("--way", choices=WAYS, default="file", help="; ".join(map(": ".join, WAYS.items())))
    add("--command", help="transcribes written files, in place of --way and --model")
    add("--conditions", nargs="+", choices=rooms.CONDITIONS, default=rooms.CONDITIONS)
    add("--part", choices=PARTS, default="all")
    add("--seed", type=int, default=1, help="of the rooms; tune on another than the default")
    add("--model", default="auto")
    add("--language", default="en")
    return parser.parse_args()


def main():
    args = arguments()
    settings = Settings(listen={"model": args.model, "language": args.language})
    hear = None if args.command else recogniser(args.way, settings)
    everyone = [clip for table in args.tables for clip in rooms.clips(table)]
    chosen = [clip for number, clip in enumerate(everyone) if number % 3 in PARTS[args.part]]
    for condition in args.conditions:
        for table in dict.fromkeys(clip.table for clip in chosen):
            own = [clip for clip in chosen if clip.table == table]
            clips = [rooms.in_room(clip, condition, everyone, args.seed) for clip in own]
            began = time.monotonic()
            heard = list(map(hear, clips)) if hear else through_command(args.command, clips)
            row = {"table": table, "condition": condition} | figures(clips, heard, args.language)
            print(json.dumps(row | {"seconds": round(time.monotonic() - began, 1)}), flush=True)


if __name__ == "__main__":
    main()
