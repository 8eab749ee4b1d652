"""Recognition, speech and conversation over Wyoming, the protocol of Home Assistant."""

from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from voiced.errors import UsageError
from voiced.server.sessions import RemoteSessions

if TYPE_CHECKING:
    from voiced.server.wyoming.server import WyomingServer


def serve(sessions: RemoteSessions) -> AbstractAsyncContextManager[WyomingServer]:
    """Listens as `[server.wyoming]` says, until it is left."""
    if not find_spec("wyoming"):
        raise UsageError(
            "server.wyoming needs the wyoming package; install voiced as `voiced[wyoming]`."
        )
    from voiced.server.wyoming.server import WyomingServer

    return WyomingServer(sessions)
