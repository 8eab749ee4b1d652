"""Fits the turn detector, and prints its curves of cut-ins against wait as lines of JSON.

python -m benchmarks.turn_detection --conversation A.tsv --requests B.tsv C.tsv --read D.tsv
    [--test E.tsv ...] [--cache FOLDER] [--write]

A table has the columns `file` (relative to it) and `speech_end_s`, and each recording is one turn.
Every third turn of conversation is set aside, and so is any recording that a test table names.
"""

import argparse
import asyncio
import json
import pickle
import tempfile
from pathlib import Path

from faster_whisper import WhisperModel

from benchmarks.turn_detection import fitting, pauses
from benchmarks.turn_detection.fitting import Example
from voiced import models
from voiced.config.sections.listen import ListenSettings
from voiced.stt.whisper.stt import WhisperSTT
from voiced.turn_detection.fused import WEIGHTS_FILE
from voiced.turn_detection.smart_turn import SmartTurn

PATIENCES = (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2)
# Each kind of recording: its weight in the fit, and at how many word ends it is broken off.
CONVERSATION = (1, 0)
REQUESTS = (2, 9)
READ = (0.3, 2)


class Collector:
    """Runs the models over a table, unless `cache` has the result from an earlier run."""

    def __init__(self, model, turn_model, cache):
        self._stt = WhisperSTT(ListenSettings(model=model))
        self._aligner = WhisperModel(str(models.whisper_folder(model)), compute_type="int8")
        self._smart_turn = SmartTurn(models.obtain("turn", turn_model))
        self._cache = cache

    def examples(self, table, kind=CONVERSATION, without=()):
        weight, breaks = kind
        stored = self._cache / f"{table.stem}.pickle"
        if not stored.exists():
            rows = [row for row in pauses.rows(table) if row["file"] not in without]
            turns = [pauses.read_turn(table.parent, row) for row in rows]
            for turn in turns[:] if breaks else ():
                turns += pauses.broken_off(turn, self._aligner, breaks)
            stored.write_bytes(pickle.dumps([(turn, self._silences(turn)) for turn in turns]))
        return [Example(*each, weight) for each in pickle.loads(stored.read_bytes())]

    def _silences(self, turn):
        return asyncio.run(pauses.silences(turn, self._stt, self._smart_turn))


def report(data, detector, examples, judge_for, patiences=(1,)):
    for patience in patiences:
        row = {"data": data, "detector": detector, "patience": patience}
        print(json.dumps(row | fitting.outcome(examples, judge_for, patience)))


def evaluate(args, collector):
    tests = {table.name: collector.examples(table) for table in args.test}
    tested = {example.turn.file for examples in tests.values() for example in examples}
    conversation = collector.examples(args.conversation)
    tests["conversation, set aside"] = conversation[2::3]
    del conversation[2::3]
    examples = [*conversation, *collector.examples(args.read, READ, tested)]
    for table in args.requests:
        examples += collector.examples(table, REQUESTS, tested)

    data = "conversation, cross-validated"
    report(
        data, "smart_turn_alone", conversation, lambda _: lambda look: look.smart_turn, PATIENCES
    )
    fitted = {}
    for name, smart_turn in (("with_smart_turn", True), ("without_smart_turn", False)):
        folds = fitting.cross_validated(examples, smart_turn=smart_turn)
        judges = {file: fitting.fused_judge(weights) for file, weights in folds.items()}
        report(data, name, conversation, lambda each, by=judges: by[each.turn.file], PATIENCES)
        fitted[name] = fitting.fit(examples, smart_turn=smart_turn)
        judge = fitting.fused_judge(fitted[name])
        for test, unseen in tests.items():
            report(test, name, unseen, lambda _, judge=judge: judge)
    return fitted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversation", type=Path, required=True, help="spontaneous speech")
    parser.add_argument("--requests", type=Path, nargs="+", required=True, help="commands")
    parser.add_argument("--read", type=Path, required=True, help="read sentences")
    parser.add_argument("--test", type=Path, nargs="*", default=[])
    parser.add_argument("--model", default="base")
    parser.add_argument("--turn-model", default="smart-turn")
    parser.add_argument("--cache", type=Path, help="keeps the models' results between runs")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = args.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        fitted = evaluate(args, Collector(args.model, args.turn_model, cache))
    print(json.dumps(fitted))
    if args.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
