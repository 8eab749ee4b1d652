"""Requests to a Wyoming server. Each has its own connection, so a restart needs no repair."""

import asyncio
import os
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from voiced.errors import UsageError, VoicedError

if TYPE_CHECKING:
    from wyoming.client import AsyncClient
    from wyoming.event import Event, Eventable


CONNECT_S = 3.0
ANSWER_S = 30.0  # for a whole answer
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

    async def request[Result](
        self, events: Iterable[Eventable], handle: Callable[[Event], Result | None]
    ) -> Result:
        """Send `events`, and pass the answer's events to `handle` until it returns a result.

        An error in `handle` is reported as an unusable answer. Cancelling hangs up.
        """
        client = await self._connect()
        try:
            async with asyncio.timeout(ANSWER_S):
                for event in events:
                    await client.write_event(event.event())
                return await self._read_answer(client, handle)
        except TimeoutError:
            raise self.timed_out() from None
        except OSError, asyncio.IncompleteReadError:
            raise self._broke_off() from None
        except VoicedError:
            raise
        except Exception as error:  # the library checks nothing that it reads
            raise self._fault("gave an unusable answer", f"check {self._setting}") from error
        finally:
            # `disconnect` would wait for ever for a stalled server to take what is unsent.
            assert client._writer
            client._writer.transport.abort()

    def timed_out(self) -> VoicedError:
        return self._fault("did not answer in time", "restart it")

    async def _connect(self) -> AsyncClient:
        from wyoming.client import AsyncClient

        client = AsyncClient.from_uri(self._url)
        try:
            async with asyncio.timeout(CONNECT_S):
                await client.connect()
        except (OSError, UnicodeError) as error:
            cause = f"cannot be reached ({_reason(error)})"
            raise self._fault(cause, f"start it, or correct {self._setting}") from None
        assert client._reader
        _limit(client._reader, _LARGEST_ANSWER)
        return client

    async def _read_answer[Result](
        self, client: AsyncClient, handle: Callable[[Event], Result | None]
    ) -> Result:
        while event := await client.read_event():
            if event.type == "error":
                words = " ".join(event.data["text"].split())[:200]
                raise self._fault(f"failed ({event.data.get('code')}: {words})", "see its log")
            if (result := handle(event)) is not None:
                return result
        raise self._broke_off()

    def _broke_off(self) -> VoicedError:
        return self._fault("broke off its answer", f"see its log, and check {self._setting}")

    def _fault(self, cause: str, remedy: str) -> VoicedError:
        return VoicedError(f"The Wyoming server at {self._url} {cause}; {remedy}.")


def _reason(error: Exception) -> str:
    if isinstance(error, ConnectionError) and error.errno:  # asyncio's words only give the address
        return os.strerror(error.errno)
    return getattr(error, "strerror", None) or str(error) or "timed out"


def _limit(reader: asyncio.StreamReader, size: int) -> None:
    """Make the reader fail after `size` bytes. The library would take a payload of any length."""
    feed_data = reader.feed_data
    received = 0

    def counted(data: bytes) -> None:
        nonlocal received
        received += len(data)
        if received > size:
            reader.set_exception(OverflowError())
        else:
            feed_data(data)

    vars(reader)["feed_data"] = counted
