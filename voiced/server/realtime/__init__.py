"""OpenAI's Realtime protocol over WebSocket, with one session for each connection."""

from aiohttp import web

from voiced.server.realtime.connection import serve
from voiced.server.sessions import RemoteSessions


def routes(sessions: RemoteSessions) -> list[web.RouteDef]:
    async def handle(request: web.Request) -> web.StreamResponse:
        return await serve(sessions, request)

    return [web.get("/v1/realtime", handle, allow_head=False)]
