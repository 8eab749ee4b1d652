"""Types requests into a session with a scripted model, and counts how many the model answers.

python -m benchmarks.outcomes FOLDER [--also TABLE.tsv] [--replies FILE]

FOLDER is that of `benchmarks.requests`, and only its set-aside sentences are used. A further table
has the columns `language`, `kind` and `text`. Each request meets a new session with no desktop.
"""

import argparse
import asyncio
import csv
import json
import os
import tempfile
import zlib
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean

from voiced import Engine, Session
from voiced.llm.base import LLM

FREE_WORDS = "These are the model's own words."


class Scripted(LLM):
    async def stream(self, messages, max_tokens):
        yield FREE_WORDS


def rows(table):
    with table.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def set_aside(folder):
    kinds = {(row["set"], row["intent"]): row["kind"] for row in rows(folder / "kinds.tsv")}
    return [
        row | {"set": name, "kind": kinds[name, row["intent"]]}
        for name in ("clinc", "slurp")
        for row in rows(folder / f"{name}.tsv")
        if (name, row["intent"]) in kinds and zlib.crc32(row["text"].encode()) % 4 == 0
    ]


async def replies(requests):
    async with Engine(llm=Scripted()) as engine:
        for request in requests:
            async with Session(engine, audio_in=None, audio_out=None) as session:
                yield request | {"reply": (await session.ask(request["text"])).reply}


async def measure(requests, log):
    to_model = defaultdict(list)
    async for row in replies(requests):
        to_model[row["set"], row["kind"]].append(row["reply"] == FREE_WORDS)
        if log:
            print(json.dumps(row, ensure_ascii=False), file=log)
    for (name, kind), each in sorted(to_model.items()):
        share = round(100 * fmean(each), 1)
        print(json.dumps({"set": name, "kind": kind, "requests": len(each), "to_model_%": share}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--also", type=Path)
    parser.add_argument("--replies", type=Path, help="gets each request and reply, as JSON lines")
    args = parser.parse_args()
    requests = set_aside(args.folder)
    if args.also:
        requests += [row | {"set": row["language"]} for row in rows(args.also)]
    with ExitStack() as stack:
        os.environ["XDG_DATA_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        log = args.replies and stack.enter_context(args.replies.open("w", encoding="utf-8"))
        asyncio.run(measure(requests, log))


if __name__ == "__main__":
    main()
