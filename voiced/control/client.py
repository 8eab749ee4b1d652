"""The commands' end of the control socket. It blocks, and raises NoDaemonError if none runs."""

import base64
import json
import socket
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from voiced.control.address import LostDaemonError, NoDaemonError, connect
from voiced.errors import UsageError, VoicedError
from voiced.request import Request

__all__ = ["NoDaemonError", "decode", "follow", "purpose_fields", "request", "send"]

Message = dict[str, Any]
RECONNECT_INTERVAL = 0.5


def request(command: str, **arguments: object) -> Message:
    with closing(_exchange({"command": command, **arguments})) as answers:
        return next(answers)


def purpose_fields(purpose: Request) -> Message:
    return {
        "profile": purpose.profile,
        "dictate": purpose.dictate,
        "no_cache": purpose.no_cache,
        "attachment": purpose.attachment,
        "images": [base64.b64encode(image).decode() for image in purpose.images],
    }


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


def send(connection: socket.socket, message: Message) -> None:
    connect(connection)
    try:
        with suppress(ConnectionError):  # refused half-way: the answer says why
            connection.sendall(json.dumps(message).encode() + b"\n")
    except OSError:
        raise LostDaemonError from None


def _exchange(message: Message, patient: bool = False) -> Generator[Message, None, None]:
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        send(connection, message)
        try:
            if patient:
                connection.settimeout(None)
            while True:
                yield decode(lines.readline())
        except OSError:
            raise LostDaemonError from None
