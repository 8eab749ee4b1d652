"""One log line for each turn and each failure."""

import logging
from collections.abc import Callable

from voiced.events import Event, Failure, Subscriber, TurnEnded

log = logging.getLogger(__name__)


def log_turns(with_words: Callable[[], bool]) -> Subscriber:
    """An observer that logs turns, with their transcripts and replies while `with_words()`."""

    def observe(event: Event) -> None:
        if isinstance(event, Failure):
            log.error("%s", event.message)
        elif isinstance(event, TurnEnded):
            words = f" {event.transcript!r} -> {event.reply!r}" if with_words() else ""
            log.info("Turn: %s%s", summary(event), words)

    return observe


def summary(turn: TurnEnded) -> str:
    """The turn's latency, stages and prompt cache outcome, on one line."""
    stages = " + ".join(f"{name} {ms:.0f}" for name, ms in turn.stages.items())
    latency = "no sound" if turn.latency_ms is None else f"{turn.latency_ms:.0f} ms"
    cause = f" ({turn.cache_cause})" if turn.cache_cause else ""
    ending = "; interrupted" if turn.interrupted else ""
    return f"{latency} = {stages}; cache {turn.cache}{cause}{ending}"
