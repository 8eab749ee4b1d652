"""One log line for each turn and each failure."""

import logging
from collections.abc import Callable

from voiced.events import Event, Failure, Subscriber, TurnEnded

log = logging.getLogger(__name__)


def log_turns(with_words: Callable[[], bool]) -> Subscriber:
    def observe(event: Event) -> None:
        if isinstance(event, Failure):
            log.error("%s", event.message)
        elif isinstance(event, TurnEnded):
            words = f" {event.transcript!r} -> {event.reply!r}" if with_words() else ""
            log.info("Turn: %s%s", summary(event), words)

    return observe


def summary(turn: TurnEnded) -> str:
    stages = " + ".join(f"{name} {ms:.0f}" for name, ms in turn.stages.items())
    latency = "no sound" if turn.latency_ms is None else f"{turn.latency_ms:.0f} ms"
    cause = f" ({turn.cache_cause})" if turn.cache_cause else ""
    return f"{latency} = {stages}; cache {turn.cache}{cause}{'; interrupted' * turn.interrupted}"
