"""Percentiles and counts over the recorded turns, for `voiced stats`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voiced.metrics import statistics

COMMONEST_CAUSES = 3


@dataclass(frozen=True)
class Percentiles:
    p50: float
    p90: float
    p99: float


@dataclass(frozen=True)
class Day:
    date: str  # local, as 2027-01-31
    turns: int
    cold: int


@dataclass(frozen=True)
class Summary:
    turns: int
    milliseconds: dict[str, Percentiles]  # "latency", then its stages
    prompt_cache: dict[str, int]  # turns by outcome
    miss_causes: dict[str, int]  # the commonest first
    reply_cache: dict[str, int]  # hits and misses, among the turns that looked in it
    turn_ends: dict[str, int]  # "waited" and "cut_in", among the turns that silence ended
    days: list[Day]  # those with turns


def percentiles(values: Sequence[float | None] | NDArray[np.float64]) -> Percentiles | None:
    """Ignores None and NaN, and returns None if no value is left."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if not len(known):
        return None
    return Percentiles(*np.percentile(known, [50, 90, 99]).round(1).tolist())


def summarise(since: float) -> Summary:
    names = statistics.TIMINGS
    timings = np.array(statistics.read(", ".join(names), since), float).reshape(-1, len(names))
    outcomes = dict(statistics.read("cache, count(*)", since, "GROUP BY 1"))
    stored = dict(statistics.read("stored, count(*)", since, "AND stored NOT NULL GROUP BY 1"))
    cut_in = dict(statistics.read("cut_in, count(*)", since, "GROUP BY 1"))
    causes = statistics.read(
        "cause, count(*)",
        since,
        f"AND cache = 'miss' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {COMMONEST_CAUSES}",
    )
    days = statistics.read(
        "date(time, 'unixepoch', 'localtime'), count(*), sum(cache = 'cold')",
        since,
        "GROUP BY 1 ORDER BY 1",
    )
    return Summary(
        turns=len(timings),
        milliseconds={
            name: found
            for name, column in zip(names, timings.T, strict=True)
            if (found := percentiles(column))
        },
        prompt_cache={name: outcomes.get(name, 0) for name in ("hit", "miss", "cold", "unknown")},
        miss_causes=dict(causes),
        reply_cache={"hit": stored.get(True, 0), "miss": stored.get(False, 0)},
        turn_ends={"waited": cut_in.get(False, 0), "cut_in": cut_in.get(True, 0)},
        days=[Day(*day) for day in days],
    )
