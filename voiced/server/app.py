"""The server: its routes, behind its checks."""

import logging
from contextlib import AsyncExitStack
from typing import Self

from aiohttp import web

from voiced.engine import Engine
from voiced.server import credentials, page, realtime, wyoming
from voiced.server.access import Access, random_token
from voiced.server.addresses import shown_host
from voiced.server.audio import routes as audio
from voiced.server.errors import as_json_errors
from voiced.server.listener import listening
from voiced.server.sessions import RemoteSessions

log = logging.getLogger(__name__)


class Server:
    """Serves an entered engine, as its `[server]` settings say, until it is left.

    Models load when a client first needs them, or with `load_models`.
    """

    def __init__(self, engine: Engine) -> None:
        self._settings = settings = engine.settings.server
        self.sessions = RemoteSessions(engine)
        fixed = credentials.fixed_token(settings)
        self.has_fixed_token = bool(fixed)
        self.token = fixed or random_token()
        self._tls = credentials.tls_context(settings)
        self._is_loaded = False

    async def __aenter__(self) -> Self:
        access = Access(self._settings, self.token)
        app = web.Application(middlewares=[as_json_errors, access.check])
        app.on_response_prepare.append(access.add_headers)
        app.add_routes([web.get("/health", self._health), *audio.routes(self.sessions)])
        app.add_routes(page.routes())
        app.add_routes(realtime.routes(self.sessions))

        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.sessions.wait_until_closed)
            self.port = await stack.enter_async_context(listening(app, self._settings, self._tls))

            if self._settings.wyoming.enabled:
                self.wyoming = await stack.enter_async_context(wyoming.serve(self.sessions))

            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def load_models(self) -> None:
        """The health check passes from then on."""
        await self.sessions.load_models()
        self._is_loaded = True
        log.info("Serving on %s", self.url)
        if withheld := self.sessions.withheld_from_prompt:
            log.info(
                "Remote sessions do not get your %s; see server.grants.", " or ".join(withheld)
            )

    @property
    def url(self) -> str:
        host = shown_host(self._settings)
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self._tls else 'http'}://{host}:{self.port}"

    @property
    def page_url(self) -> str:
        """A browser sends no fragment, so the token stays out of proxies' logs."""
        return f"{self.url}/#token={self.token}"

    async def _health(self, _: web.Request) -> web.Response:
        if not self._is_loaded:
            return web.json_response({"status": "loading"}, status=503)
        load = {"sessions": self.sessions.count, "max_sessions": self._settings.max_sessions}
        return web.json_response({"status": "ok", **load})
