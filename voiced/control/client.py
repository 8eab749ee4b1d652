"""The commands' end of the control socket. It blocks, and raises NoDaemonError if none runs."""

import base64
import json
import socket
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from voiced.control.address import LostDaemonError, NoDaemonError, connect
from voiced.errors import NotReadyError, OtherSettingsError, UsageError, VoicedError
from voiced.request import TurnOptions

__all__ = [
    "NoDaemonError",
    "decode",
    "follow",
    "option_fields",
    "request",
    "send",
    "status_if_running",
]

JsonLine = dict[str, Any]
RECONNECT_INTERVAL = 0.5
# The refusals after which a command may do the work itself.
REFUSAL_KINDS = {"not_ready": NotReadyError, "other_settings": OtherSettingsError}


def request(command: str, **arguments: object) -> JsonLine:
    with closing(_exchange({"command": command, **arguments})) as answers:
        return next(answers)


def status_if_running() -> JsonLine:
    """Empty if no daemon answers."""
    with suppress(VoicedError):
        return request("status")
    return {}


def option_fields(options: TurnOptions) -> JsonLine:
    return {
        "profile": options.profile,
        "dictate": options.dictate,
        "no_cache": options.no_cache,
        "attachment": options.attachment,
        "images": [base64.b64encode(image).decode() for image in options.images],
    }


def follow(*only: str) -> Iterator[JsonLine]:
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


def decode(line: bytes) -> JsonLine:
    """One answer. The daemon's errors are raised here as they were there."""
    if not line.endswith(b"\n"):
        raise LostDaemonError
    answer: JsonLine = json.loads(line)
    if "error" in answer:
        usual = UsageError if answer["exit_status"] == UsageError.exit_status else VoicedError
        raise REFUSAL_KINDS.get(answer.get("kind", ""), usual)(answer["error"])
    return answer


def send(connection: socket.socket, message: JsonLine) -> None:
    connect(connection)
    try:
        with suppress(ConnectionError):  # refused half-way: the answer says why
            connection.sendall(json.dumps(message).encode() + b"\n")
    except OSError:
        raise LostDaemonError from None


def _exchange(message: JsonLine, patient: bool = False) -> Generator[JsonLine]:
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        send(connection, message)
        try:
            if patient:
                connection.settimeout(None)
            while True:
                yield decode(lines.readline())
        except OSError:
            raise LostDaemonError from None
