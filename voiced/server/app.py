"""The server: its routes, and the sockets that it listens on."""

import secrets
from contextlib import AsyncExitStack
from typing import Self

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from voiced.engine import Engine
from voiced.server import page, wyoming
from voiced.server.sessions import RemoteSessions

KEY_PROTOCOL = "openai-insecure-api-key."


class Server:
    """Serves an entered engine, as its `[server]` settings say, until it is left."""

    def __init__(self, engine: Engine) -> None:
        self._settings = settings = engine.settings.server
        self.sessions = RemoteSessions(engine)
        self.token = settings.token.get_secret_value() if settings.token else secrets.token_hex(16)

    async def __aenter__(self) -> Self:
        app = web.Application(middlewares=[self._check_token])
        app.add_routes([web.get("/v1/models", _models)])
        app.add_routes(page.routes())
        # Routes: app.add_routes(part.routes(self.sessions))

        async with AsyncExitStack() as stack:
            runner = web.AppRunner(
                app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
            )
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, self._settings.host, self._settings.port).start()
            self.port: int = runner.addresses[0][1]

            if self._settings.wyoming.enabled:
                self.wyoming = await stack.enter_async_context(wyoming.serve(self.sessions))

            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def url(self) -> str:
        return f"http://{self._settings.host}:{self.port}"

    @property
    def page_url(self) -> str:
        """A browser sends no fragment, so the token stays out of proxies' logs."""
        return f"{self.url}/#token={self.token}"

    @web.middleware
    async def _check_token(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        protocols = request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "").replace(" ", "").split(",")
        if request.path.startswith("/v1/") and not (
            request.headers.get(hdrs.AUTHORIZATION) == f"Bearer {self.token}"
            or KEY_PROTOCOL + self.token in protocols
        ):
            raise web.HTTPUnauthorized
        return await handler(request)


async def _models(_: web.Request) -> web.Response:
    return web.json_response({"object": "list", "data": []})
