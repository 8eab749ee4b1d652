"""Who may use the server: checks of Host, Origin, the token and the rate of requests."""

import functools
import hmac
import re
import secrets
from urllib.parse import urlsplit

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from voiced.config.sections.server import ServerSettings
from voiced.server.addresses import as_ip, own_names
from voiced.server.errors import RequestError
from voiced.server.limits import BusyError, RateLimit

KEY_PROTOCOL = "openai-insecure-api-key."  # a browser's WebSocket cannot send Authorization


class Access:
    """Everything under /v1/ needs the token. The page's files and the health check do not."""

    def __init__(self, settings: ServerSettings, token: str) -> None:
        self._settings = settings
        self._token = token.encode()
        self._names = own_names(settings)
        per_minute = settings.max_requests_per_minute
        self._rate = RateLimit(per_minute / 60, per_minute)

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._check_host(request)
        self._check_origin(request)
        if request.method == hdrs.METH_OPTIONS and hdrs.ORIGIN in request.headers:
            return _preflight(request)
        if request.path.startswith("/v1/"):
            self._check_token(request)
            self._check_rate()  # last, so that a stranger cannot use it up
        return await handler(request)

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers[hdrs.SERVER] = "voiced"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if (origin := request.headers.get(hdrs.ORIGIN)) in self._settings.allowed_origins:
            response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = origin
            response.headers.add(hdrs.VARY, hdrs.ORIGIN)

    def _check_host(self, request: web.Request) -> None:
        """Another site can point a name of its own at this machine, but not a bare address."""
        host = _host_and_port(f"//{request.host}")[0]
        ip = as_ip(host)
        is_exposed = not self._settings.is_on_loopback or self._settings.tls == "proxy"
        if not (host in self._names or (ip and (ip.is_loopback or is_exposed))):
            raise RequestError(
                "This server does not know the name in the Host header; "
                "add it to server.allowed_hosts.",
                403,
                "host_not_allowed",
            )

    def _check_origin(self, request: web.Request) -> None:
        origin = request.headers.get(hdrs.ORIGIN)
        if origin is None or origin in self._settings.allowed_origins:
            return
        scheme = origin.partition("://")[0]  # behind a proxy, it is not the request's
        is_own = _host_and_port(origin) == _host_and_port(f"{scheme}://{request.host}")
        if not (is_own and scheme in ("http", "https")):
            raise RequestError(
                "Pages of other sites may not use this server; "
                "add this one to server.allowed_origins.",
                403,
                "origin_not_allowed",
            )

    def _check_token(self, request: web.Request) -> None:
        scheme, _, key = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
        protocols = re.split(r"[\s,]+", request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, ""))
        keys = [each[len(KEY_PROTOCOL) :] for each in protocols if each.startswith(KEY_PROTOCOL)]
        given = key.strip() if scheme.lower() == "bearer" else next(iter(keys), "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._token):
            raise RequestError(
                f"The token is {'wrong' if given else 'missing'}; as the API key, "
                "give what follows token= in the address that voiced printed.",
                401,
                "invalid_api_key",
            )

    def _check_rate(self) -> None:
        if not self._rate.allows():
            raise BusyError(
                f"There were over {self._settings.max_requests_per_minute} requests a minute; "
                "slow down, or raise server.max_requests_per_minute."
            )


@functools.cache
def random_token() -> str:
    """One for each process, so that reloading the daemon locks no client out."""
    return secrets.token_hex(16)


def _host_and_port(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return "", None


def _preflight(request: web.Request) -> web.Response:
    asked = request.headers.get(hdrs.ACCESS_CONTROL_REQUEST_HEADERS, "")
    allowed = ", ".join(re.findall(r"[A-Za-z0-9-]+", asked))
    return web.Response(status=204, headers={hdrs.ACCESS_CONTROL_ALLOW_HEADERS: allowed})
