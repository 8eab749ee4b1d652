"""Where the control socket is, and how to reach it. On the key's path, so it imports little."""

import _socket
import os

from voiced.errors import VoicedError

ANSWER_TIMEOUT = 10.0


class NoDaemonError(VoicedError):
    def __init__(self) -> None:
        super().__init__(
            "No daemon is running; start one with `voiced run` or `voiced service install`."
        )


class LostDaemonError(VoicedError):
    def __init__(self) -> None:
        super().__init__("The daemon stopped answering; `voiced doctor` may tell why.")


def folder() -> str:
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return f"{runtime}/voiced" if runtime else f"/tmp/voiced-{os.getuid()}"


def open_folder() -> int:
    """A descriptor of the socket's folder, once sure that nobody else can have put things there."""
    descriptor = os.open(folder(), os.O_PATH | os.O_NOFOLLOW)
    found = os.fstat(descriptor)
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        os.close(descriptor)
        raise VoicedError(
            f"{folder()} is not a folder of yours alone; remove it, or set XDG_RUNTIME_DIR to one."
        )
    return descriptor


def socket_in(folder_descriptor: int) -> str:
    """A name that fits a socket address (108 bytes), however deep the folder lies."""
    return f"/proc/self/fd/{folder_descriptor}/control.sock"


def connect(connection: _socket.socket) -> None:
    connection.settimeout(ANSWER_TIMEOUT)
    try:
        descriptor = open_folder()
        try:
            connection.connect(socket_in(descriptor))
        finally:
            os.close(descriptor)
    except BlockingIOError:  # the backlog is full: it is there, and stuck
        raise LostDaemonError from None
    except OSError:
        raise NoDaemonError from None
