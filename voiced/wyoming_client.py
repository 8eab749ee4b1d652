"""Requests to a Wyoming server. Each has its own connection, so a restart needs no repair."""

import io
import socket
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from voiced.errors import UsageError, VoicedError

if TYPE_CHECKING:
    from wyoming.event import Event, Eventable

CONNECT_S = 3.0
ANSWER_S = 30.0  # of waiting, over a whole answer
_POLL_S = 0.05  # how soon a cancelled request frees its thread
_LARGEST_ANSWER = 32 << 20  # bytes; twelve minutes of a Piper voice


class WyomingClient:
    """Talks to the server at `url`. Errors name `setting`, the key that holds that address."""

    def __init__(self, url: str, setting: str) -> None:
        if not find_spec("wyoming"):
            raise UsageError(
                f"{setting} needs the wyoming package; install voiced as `voiced[wyoming]`."
            )
        self._url = url
        self._setting = setting

    @contextmanager
    def request(
        self, events: Iterable["Eventable"], cancelled: Callable[[], bool]
    ) -> Iterator[Iterator["Event"]]:
        """Send `events`, and give a blocking iterator over the answer's events.

        Reading ends once `cancelled()` is true. An error in the `with` block is reported as an
        unusable answer.
        """
        from wyoming.event import write_event

        sent = io.BytesIO()
        for event in events:
            write_event(event.event(), sent)
        with self._connect() as connection:
            try:
                connection.settimeout(ANSWER_S)
                connection.sendall(sent.getvalue())
                yield self._events(io.BufferedReader(_LimitedReader(connection, cancelled)))
            except TimeoutError:
                raise self._fault("did not answer in time", "restart it") from None
            except OSError:
                raise self._broke_off() from None
            except VoicedError:
                raise
            except Exception as error:  # the library checks nothing that it reads
                raise self._fault("gave an unusable answer", f"check {self._setting}") from error

    def _connect(self) -> socket.socket:
        parts = urlsplit(self._url)
        try:
            return socket.create_connection((parts.hostname, parts.port or 0), CONNECT_S)
        except (OSError, UnicodeError) as error:
            cause = f"cannot be reached ({getattr(error, 'strerror', None) or error})"
            raise self._fault(cause, f"start it, or correct {self._setting}") from None

    def _events(self, answer: io.BufferedReader) -> Iterator["Event"]:
        from wyoming.event import read_event

        while event := read_event(answer):
            if event.type == "error":
                words = " ".join(event.data["text"].split())[:200]
                raise self._fault(f"failed ({event.data.get('code')}: {words})", "see its log")
            yield event
        raise self._broke_off()

    def _broke_off(self) -> VoicedError:
        return self._fault("broke off its answer", f"see its log, and check {self._setting}")

    def _fault(self, cause: str, remedy: str) -> VoicedError:
        return VoicedError(f"The Wyoming server at {self._url} {cause}; {remedy}.")


class _LimitedReader(io.RawIOBase):
    """Reads a socket until the answer takes too long, grows too large or is cancelled."""

    def __init__(self, connection: socket.socket, cancelled: Callable[[], bool]) -> None:
        connection.settimeout(_POLL_S)
        self._connection = connection
        self._cancelled = cancelled
        self._seconds_left = ANSWER_S
        self._bytes_left = _LARGEST_ANSWER

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        deadline = time.monotonic() + self._seconds_left
        while self._bytes_left > 0 and self._seconds_left > 0 and not self._cancelled():
            try:
                with suppress(TimeoutError):
                    count = self._connection.recv_into(buffer)
                    self._bytes_left -= count
                    return count
            finally:
                self._seconds_left = deadline - time.monotonic()
        raise TimeoutError if self._bytes_left > 0 else OverflowError
