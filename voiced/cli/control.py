"""press, release, toggle, stop, confirm, reset, mute and unmute.

A desktop runs these as a key moves, and the reply waits for `release`. Importing `socket`,
`json` or `typing` would take several times as long as all that is done here.
"""

import _socket
import time

from voiced.control.address import LostDaemonError, NoDaemonError, connect

KEYS = ("press", "release", "toggle")
STORED = ("reset", "mute", "unmute")  # these need no daemon
COMMANDS = (*KEYS, "stop", "confirm", *STORED)

# Processor time beyond this was spent by a script that then replaced itself with this command.
LONGEST_START = 0.05


def started_at() -> float:
    return time.monotonic() - min(time.process_time(), LONGEST_START)


def send(command: str) -> None:
    try:
        _send_to_daemon(command)
    except (NoDaemonError, LostDaemonError) as error:
        if command not in STORED:
            raise
        from voiced.cli import without_daemon

        without_daemon.execute(command, error, lambda: _send_to_daemon(command))


def _send_to_daemon(command: str) -> None:
    at = f', "at": {started_at()}' if command in KEYS else ""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connect(connection)
        connection.sendall(f'{{"command": "{command}"{at}}}\n'.encode())
        answer = connection.recv(65536)
    except OSError:
        raise LostDaemonError from None
    finally:
        connection.close()
    if answer != b"{}\n":
        from voiced.control.client import decode

        decode(answer)
