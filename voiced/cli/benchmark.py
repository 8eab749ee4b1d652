"""Measures audible latency: recorded questions through the daemon's own pipeline."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from voiced.cli.replayer import Replayer, replaying
from voiced.config import Settings
from voiced.config.sections.tools import ToolsSettings
from voiced.errors import VoicedError
from voiced.events import TurnEnded
from voiced.metrics.stages import STAGES
from voiced.metrics.summary import Percentiles, percentiles
from voiced.pcm import FRAME_SAMPLES, RATE, Samples, level_db, normalised

KEY_UP_S = 0.15  # after the last word, as people let go
REPLY_TOKENS = 16
_HEARD_S = 0.5  # of each reply
_BREATH_S = 0.5  # between a reply and the next question
_TURNS_FOR_A_LONG_ONE = 10
_BELOW_LOUDEST_DB = 40
_ABOVE_ROOM_DB = 10


@dataclass(frozen=True)
class Result:
    model: str
    turns: int  # those that were answered aloud, the long ones apart
    unanswered: int
    milliseconds: dict[str, Percentiles]  # "latency", then its stages
    long_ms: float | None  # the median for the long question

    @property
    def latency(self) -> Percentiles:
        return self.milliseconds["latency"]


def fair(settings: Settings) -> Settings:
    """Every answer comes from the model, and no question can set off a tool."""
    bare = settings.model_copy(update={"tools": ToolsSettings(builtin=False), "profiles": {}})
    return bare.changed(llm={"max_tokens": REPLY_TOKENS, "temperature": 0.0})


def question(recording: Samples) -> Samples:
    """It ends as the key comes up. Any more silence would be time to work in for free."""
    samples = normalised(recording)
    starts = range(0, max(len(samples), 1), FRAME_SAMPLES)
    levels = np.array([level_db(samples[start : start + FRAME_SAMPLES]) for start in starts])
    loudest = levels.max()
    room = np.percentile(levels, 2)
    quiet = min(max(loudest - _BELOW_LOUDEST_DB, room + _ABOVE_ROOM_DB), loudest - _ABOVE_ROOM_DB)
    length = starts[np.flatnonzero(levels > quiet)[-1]] + FRAME_SAMPLES + round(KEY_UP_S * RATE)
    return np.pad(samples, (0, max(length - len(samples), 0)))[:length]


async def measure(
    settings: Settings, questions: Sequence[Samples], long: Samples | None, turns: int
) -> Result:
    """One conversation, on models loaded for it. Its first turn is not counted."""
    longs = [] if long is None else [long] * math.ceil(turns / _TURNS_FOR_A_LONG_ONE)
    async with replaying(fair(settings)) as replay:
        await _ask(replay, [questions[-1]])
        heard = await _ask(replay, list(islice(cycle(questions), turns)))
        if not heard:
            raise VoicedError(
                "No question got a spoken answer; try the recordings with `voiced replay`."
            )
        heard_long = await _ask(replay, longs)
    columns = {"latency": [turn.latency_ms for turn in heard]}
    columns |= {stage: [turn.stages.get(stage) for turn in heard] for stage in STAGES}
    long_latency = percentiles([turn.latency_ms for turn in heard_long])
    return Result(
        model=heard[-1].model,
        turns=len(heard),
        unanswered=turns + len(longs) - len(heard) - len(heard_long),
        milliseconds={
            name: found for name, column in columns.items() if (found := percentiles(column))
        },
        long_ms=long_latency.p50 if long_latency else None,
    )


async def _ask(replay: Replayer, clips: Sequence[Samples]) -> list[TurnEnded]:
    """The answers that were heard. Of several to one clip, the last is to its end."""
    heard = []
    for clip in clips:
        await asyncio.sleep(_BREATH_S)
        turns = await replay.say(clip, until_s=_HEARD_S)
        if turns and turns[-1].latency_ms is not None:
            heard.append(turns[-1])
    return heard
