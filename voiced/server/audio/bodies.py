"""Reads requests' bodies within their limits, and into memory: no voice is written to disk."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from voiced.config.sections.server import ServerSettings
from voiced.server.errors import RequestError

_MOST_FIELDS = 200
_LARGEST_JSON = 1 << 20
_SLOWEST_BYTES_PER_S = 1000  # or a byte now and then would keep a request's place for ever
_CHUNK = 1 << 16


class _Body:
    def __init__(self, request: web.Request, limit: int, too_large: str, stall_s: float) -> None:
        self._content = request.content
        self._limit = limit
        self._too_large = too_large
        self._stall_s = stall_s
        self._began = asyncio.get_running_loop().time()
        self._check_size(request.content_length or 0)

    async def read[Result](self, more: Callable[[], Awaitable[Result]]) -> Result:
        now = asyncio.get_running_loop().time()
        due = self._began + self._content.total_bytes / _SLOWEST_BYTES_PER_S
        try:
            async with asyncio.timeout_at(min(now, due) + self._stall_s):
                result = await more()
        except TimeoutError:
            raise RequestError("The request came too slowly; send it again.", 408) from None
        # aiohttp reports a malformed form in all of these ways.
        except (
            ValueError,
            RuntimeError,
            AssertionError,
            HttpProcessingError,
            web.RequestPayloadError,
        ):
            raise RequestError("The request's body is malformed; check the client.") from None
        self._check_size(self._content.total_bytes)
        return result

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise RequestError(self._too_large, 413, "request_too_large")


async def read_json(request: web.Request, settings: ServerSettings) -> bytes:
    body = _Body(
        request, _LARGEST_JSON, "The request is over 1 MB; send less.", settings.stall_timeout_s
    )
    data = bytearray()
    while chunk := await body.read(request.content.readany):
        data += chunk
    return bytes(data)


async def read_form(request: web.Request, settings: ServerSettings) -> dict[str, list[bytes]]:
    """The values of each field, by its name without a final []."""
    if request.content_type != "multipart/form-data":
        raise RequestError("Send the recording as the field `file` of a multipart/form-data body.")
    too_large = (
        f"The upload is over {settings.max_upload_mb:g} MB; "
        "compress or split it, or raise server.max_upload_mb."
    )
    limit = round(settings.max_upload_mb * 2**20)
    body = _Body(request, limit, too_large, settings.stall_timeout_s)
    form = await body.read(request.multipart)
    fields: dict[str, list[bytes]] = {}
    for _ in range(_MOST_FIELDS):
        if (part := await body.read(form.next)) is None:
            return fields
        if not isinstance(part, BodyPartReader):
            raise RequestError("A field of the form is a form itself; send plain fields.")
        data = bytearray()
        while not part.at_eof():
            data += await body.read(partial(part.read_chunk, _CHUNK))
        fields.setdefault((part.name or "").removesuffix("[]"), []).append(bytes(data))
    raise RequestError(f"The form has over {_MOST_FIELDS} fields; send fewer.")
