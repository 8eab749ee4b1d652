"""Stored replies, text and sound, for questions that are asked again and again."""

import asyncio
import hashlib
import json
import logging
import time
import unicodedata
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import regex

from voiced import paths
from voiced.database import erase, transact
from voiced.errors import VoicedError
from voiced.pcm import Sound, as_pcm16
from voiced.responses.base import Recording
from voiced.text import encodable

log = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, made, used, text, layout, pcm)"
_EVICT = """DELETE FROM replies WHERE key IN (SELECT key FROM (
    SELECT key, sum(length(pcm)) OVER (ORDER BY used DESC) AS total FROM replies
) WHERE total > ?)"""
# Marks that only shape a sentence. One between digits, or before one, is part of a number.
_SENTENCE_MARKS = regex.compile(r"[.,?!](?=\s|$)|(?<!\d),|,(?!\d)|[。、]")


def normalised(question: str) -> str:
    text = _SENTENCE_MARKS.sub(" ", unicodedata.normalize("NFKC", question).casefold())
    return regex.sub(r"(?<=\p{Han}) | (?=\p{Han})", "", " ".join(text.split()))


def key_for(question: str, *circumstances: object) -> str:
    return hashlib.sha256(repr((normalised(question), circumstances)).encode()).hexdigest()


def _file() -> Path:
    return paths.cache_dir() / "replies.sqlite"


class ReplyCache:
    """Works on a thread of its own. Any failure only means that the model is asked."""

    def __init__(self, limit_bytes: int, clock: Callable[[], float] = time.time) -> None:
        self._limit_bytes = limit_bytes
        self._clock = clock
        self._thread = ThreadPoolExecutor(1, "reply-cache")

    async def find(self, key: str, ttl_s: float) -> Recording | None:
        query = "SELECT text, layout, pcm FROM replies WHERE key = ? AND made > ?"
        rows = await asyncio.wrap_future(self._submit(query, key, self._clock() - ttl_s))
        if not rows:
            return None
        [(text, layout, pcm)] = rows
        samples = np.frombuffer(pcm, np.int16) * np.float32(1 / 32767)
        sounds = []
        for length, rate, text_end in json.loads(layout):
            piece, samples = np.split(samples, [length])
            sounds.append(Sound(piece.astype(np.float32), rate, text_end))
        return Recording(text, sounds)

    def note_use(self, key: str) -> None:
        self._submit("UPDATE replies SET used = ? WHERE key = ?", self._clock(), key)

    def store(self, key: str, recording: Recording) -> None:
        layout = [(len(sound.samples), sound.rate, sound.text_end) for sound in recording.sounds]
        pcm = b"".join(as_pcm16(sound.samples) for sound in recording.sounds)
        text = encodable(recording.text)
        row = key, self._clock(), self._clock(), text, json.dumps(layout), pcm
        self._submit("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)", *row)
        self._submit(_EVICT, self._limit_bytes)

    def close(self) -> None:
        """What has been submitted is still written."""
        self._thread.shutdown(wait=False)

    def _submit(self, statement: str, *values: object) -> Future[list[Any]]:
        def attempt() -> list[Any]:
            try:
                return _execute(statement, *values)
            except VoicedError as error:
                log.warning("%s", error)
                return []

        return self._thread.submit(attempt)


def contents() -> tuple[int, int]:
    """How many replies are stored, and in how many bytes."""
    if not _file().exists():
        return 0, 0
    return _execute("SELECT count(*) FROM replies")[0][0], _file().stat().st_size


def clear() -> None:
    erase(_file())


def _execute(statement: str, *values: object) -> list[Any]:
    return transact(_file(), [_SCHEMA], lambda each: each.execute(statement, values).fetchall())
