"""HTTP to one server: timeouts, retries and error messages."""

import asyncio
import email.utils
import functools
import ipaddress
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any

import httpx

from voiced.errors import UsageError, VoicedError
from voiced.llm.providers.backend import Capability, ContextFullError, UnreachableError, unsupported
from voiced.text import printable

Json = dict[str, Any]

CONNECT_SECONDS = 3.0
PROBE_SECONDS = 10.0
FIRST_TOKEN_FACTOR = 4  # loading and prefill come before the first token
RETRY_SECONDS = 10.0  # nobody waits longer than this for a spoken answer
_BUSY = (429, 502, 503, 504, 529)
_TOO_LONG = re.compile(r"exceed.*context|context[ _](length|size|window)", re.IGNORECASE)
_CANNOT = (
    r"not (support|enabled|permitted|a multi-?modal)|unsupported|only supported|requires? \W*-"
    r"|no endpoints found that support|unrecognized request argument"
)
_CAPABILITIES: dict[Capability, str] = {
    "vision": r"image|vision|multi-?modal",
    "tools": r"tool|function.call",
}
_PRIVATE_NAMES = (".localhost", ".local", ".lan", ".internal", ".home.arpa")
_SHARED_ADDRESSES = ipaddress.ip_network("100.64.0.0/10")  # where mesh VPNs put their peers


class BrokenStreamError(VoicedError):
    """The server began a reply and did not finish it."""


class StalledError(VoicedError):
    """The server has sent nothing for too long."""


class BadRequestError(VoicedError):
    """The server objects to something in the request; `reason` has its words."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def merged(body: Json, extra: Json) -> Json:
    """`body` with the fields of `extra`. Objects that both have are merged in turn."""
    result = body | extra
    for name in body.keys() & extra.keys():
        if isinstance(body[name], dict) and isinstance(extra[name], dict):
            result[name] = merged(body[name], extra[name])
    return result


def is_private(url: str) -> bool:
    """Whether the address is this machine's or its network's, judged without a name look-up."""
    host = httpx.URL(url).host
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_NAMES)
    return address.is_private or address in _SHARED_ADDRESSES


def as_text(arguments: object) -> str:
    """A call's arguments, which come as JSON text from some servers and parsed from others."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})


_tls_context = functools.cache(httpx.create_ssl_context)  # making one takes tens of milliseconds


class HttpClient:
    """A JSON client. It follows no redirects, so the key goes to this address and no other."""

    def __init__(self, url: str, key: str | None, stall_seconds: float) -> None:
        self.url = url
        self._key = key
        self._stall_seconds = stall_seconds
        try:
            self._client = httpx.AsyncClient(
                headers={"Authorization": f"Bearer {key}"} if key else None,
                verify=_tls_context(),
                trust_env=not is_private(url),
                timeout=httpx.Timeout(stall_seconds * FIRST_TOKEN_FACTOR, connect=CONNECT_SECONDS),
                # llama-server drops a reused connection at times; only TLS makes a new one slow.
                limits=httpx.Limits(keepalive_expiry=0 if url.startswith("http:") else 120),
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            raise UsageError(
                f"Cannot set up a connection to {url}; check SSL_CERT_FILE, "
                "and that any proxy variable names an http:// proxy."
            ) from error

    async def aclose(self) -> None:
        await self._client.aclose()

    async def probe(self, path: str, *, may_load: bool = False) -> Json | None:
        """The object at `path`, or None if the server offers none."""
        seconds = self._stall_seconds * FIRST_TOKEN_FACTOR if may_load else 0
        with self._translating_errors():
            timeout = httpx.Timeout(max(seconds, PROBE_SECONDS), connect=CONNECT_SECONDS)
            response = await self._client.get(self.url + path, timeout=timeout)
        if response.status_code == 503:
            raise UnreachableError(f"The server at {self.url} is still loading; try again soon.")
        with suppress(ValueError):
            if response.is_success and isinstance(found := response.json(), dict):
                return found
        return None

    async def call(self, path: str, body: Json | None = None) -> Json:
        """POST `body`, or GET without one."""
        async with self._request(path, body) as response:
            return self._parse(await response.aread())

    @asynccontextmanager
    async def stream(self, path: str, body: Json) -> AsyncIterator[AsyncIterator[Json]]:
        """The events of a streamed response. A wrong shape in them is reported as an error."""
        try:
            async with aclosing(self._events(path, body)) as events:
                yield events
        except (AttributeError, LookupError, TypeError) as error:
            raise self._not_a_model_server() from error

    async def _events(self, path: str, body: Json) -> AsyncGenerator[Json]:
        """Parse JSON lines or server-sent events."""
        async with self._request(path, body) as response:
            framed = "text/event-stream" in response.headers.get("content-type", "")
            lines = _lines(response)
            now = asyncio.get_running_loop().time
            deadline = now() + self._stall_seconds * FIRST_TOKEN_FACTOR
            while True:
                async with asyncio.timeout_at(deadline):
                    line = await anext(lines, None)
                if line is None:
                    return
                if framed and not line.startswith((b"data:", b"error:")):
                    continue
                data = line.partition(b":")[2].strip() if framed else line
                if not data or data.startswith(b":"):
                    continue  # comments keep a connection open, and are no progress
                if data == b"[DONE]":
                    yield {"done": True}
                    continue
                event = self._parse(data)
                if event.get("error") or line.startswith(b"error:"):
                    raise self._failed(data.decode(errors="replace"))
                yield event
                deadline = now() + self._stall_seconds

    def unfinished(self) -> BrokenStreamError:
        return BrokenStreamError(f"The server at {self.url} broke off its reply; see its log.")

    @asynccontextmanager
    async def _request(self, path: str, body: Json | None) -> AsyncIterator[httpx.Response]:
        waited = 0.0
        while True:
            with self._translating_errors():
                async with aclosing(await self._send(path, body)) as response:
                    if response.is_success:
                        yield response
                        return
                    await response.aread()
            pause = max(_retry_after(response.headers), min(waited, 1.0), 0.1)
            waited += pause
            if not _is_busy(response) or waited > RETRY_SECONDS:
                raise _missing_capability(response, body or {}) or self._refused(response)
            await asyncio.sleep(pause)

    async def _send(self, path: str, body: Json | None) -> httpx.Response:
        connections = []

        async def note_connection(event: str, info: Json) -> None:
            if event == "connection.connect_tcp.complete":
                connections.append(info["return_value"])

        method = "GET" if body is None else "POST"
        trace = {"trace": note_connection}
        request = self._client.build_request(method, self.url + path, json=body, extensions=trace)
        try:
            return await self._client.send(request, stream=True)
        except asyncio.CancelledError:
            # httpcore leaves a connection open if it is cancelled just before the first write.
            for connection in connections:
                await connection.aclose()
            raise

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise UnreachableError(
                f"No language model server answers at {self.url} ({str(error) or 'timed out'}); "
                "start it or correct llm.url."
            ) from None
        except httpx.TimeoutException, TimeoutError:
            raise StalledError(
                f"The server at {self.url} has stalled; restart it or raise llm.timeout_seconds."
            ) from None
        except httpx.RequestError:
            raise self.unfinished() from None

    def _parse(self, data: bytes) -> Json:
        with suppress(ValueError):
            if isinstance(parsed := json.loads(data), dict):
                return parsed
        raise self._not_a_model_server()

    def _not_a_model_server(self) -> VoicedError:
        return VoicedError(f"{self.url} does not answer like a language model; correct llm.url.")

    def _failed(self, body: str) -> VoicedError:
        if _TOO_LONG.search(body):
            return ContextFullError()
        return BrokenStreamError(
            f"The server at {self.url} failed ({self._reason(body)}); see its log."
        )

    def _refused(self, response: httpx.Response) -> VoicedError:
        status = response.status_code
        server = f"The server at {self.url}"
        reason = self._reason(response.text) or response.reason_phrase
        if status in (401, 403):
            return VoicedError(
                f"{server} wants a valid API key; set VOICED_LLM__API_KEY or llm.api_key_file."
            )
        if status == 402 or "insufficient_quota" in response.text:
            return VoicedError(f"{server} says that the account is out of credit; top it up.")
        if status in _BUSY:
            wait = _retry_after(response.headers)
            when = f"in {wait:.0f} seconds" if wait > 1 else "soon"
            return VoicedError(f"{server} is busy ({reason}); try again {when}.")
        if status >= 500 or _TOO_LONG.search(response.text):
            return self._failed(response.text)
        message = f"{server} refused ({status}: {reason}); check llm.url and llm.model."
        return BadRequestError(message, reason) if status in (400, 422) else VoicedError(message)

    def _reason(self, body: str) -> str:
        """The server's error message: shortened, safe in a terminal and without our key."""
        try:
            found = json.loads(body)
        except ValueError:
            return ""
        found = found[0] if isinstance(found, list) and found else found  # as Gemini sends it
        for field in ("error", "message"):
            found = found.get(field, found) if isinstance(found, dict) else found
        words = str(found).replace(self._key, "[key]") if self._key else str(found)
        return " ".join(printable(words).split())[:200].rstrip(".")


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Unlike `aiter_lines`, this does not cut at U+2028 and the like inside a JSON string."""
    rest = b""
    async for piece in response.aiter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            yield line.strip()
    yield rest.strip()


def _missing_capability(response: httpx.Response, body: Json) -> VoicedError | None:
    """The error for a request that was refused because of its tools or images."""
    if "reasoning_effort" in response.text:
        return None  # OpenAI takes tools with some efforts only
    if re.search(_CANNOT, response.text, re.IGNORECASE):
        messages = body.get("messages", ())
        images = any("images" in m or isinstance(m["content"], list) for m in messages)
        used = {"tools": "tools" in body, "vision": images}
        for capability, words in _CAPABILITIES.items():
            if used[capability] and re.search(words, response.text, re.IGNORECASE):
                return unsupported(body["model"], capability)
    return None


def _is_busy(response: httpx.Response) -> bool:
    return response.status_code in _BUSY and "insufficient_quota" not in response.text


def _retry_after(headers: httpx.Headers) -> float:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * scale
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return email.utils.mktime_tz(date) - time.time() if date else 0.0
