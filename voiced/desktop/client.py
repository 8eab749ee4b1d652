"""The commands' end of the control socket. It blocks, and raises NoDaemonError if none runs."""

import json
import socket
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from voiced.desktop.address import LostDaemonError, NoDaemonError, connect
from voiced.errors import UsageError, VoicedError
from voiced.events import TurnEnded

__all__ = ["NoDaemonError", "ask", "follow", "request"]

Message = dict[str, Any]
RECONNECT_INTERVAL = 0.5


def request(command: str, **arguments: object) -> Message:
    with closing(_exchange({"command": command, **arguments})) as answers:
        return next(answers)


def ask(text: str, silent: bool, on_token: Callable[[str], None]) -> TurnEnded:
    with closing(_exchange({"command": "ask", "text": text, "silent": silent}, True)) as answers:
        while (answer := next(answers)).pop("event") == "Token":
            on_token(answer["text"])
        return TurnEnded(**answer)


def follow(*only: str) -> Iterator[Message]:
    """Events for ever, all or the named kinds, and a `Status` whenever a daemon comes or goes."""
    stopped = False
    while True:
        with suppress(NoDaemonError, LostDaemonError):
            for event in _exchange({"command": "follow", "only": only}, patient=True):
                stopped = False
                yield event
        if not stopped:
            stopped = True
            yield {"event": "Status", "state": "stopped"}
        time.sleep(RECONNECT_INTERVAL)


def decode(line: bytes) -> Message:
    """One answer. The daemon's errors are raised here as they were there."""
    if not line.endswith(b"\n"):
        raise LostDaemonError
    answer: Message = json.loads(line)
    if "error" in answer:
        usage = answer["exit_status"] == UsageError.exit_status
        raise (UsageError if usage else VoicedError)(answer["error"])
    return answer


def _exchange(message: Message, patient: bool = False) -> Generator[Message, None, None]:
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        connect(connection)
        try:
            with suppress(ConnectionError):  # refused half-way: the answer says why
                connection.sendall(json.dumps(message).encode() + b"\n")
            if patient:
                connection.settimeout(None)
            while True:
                yield decode(lines.readline())
        except OSError:
            raise LostDaemonError from None
