"""The audio endpoints, and the lists in which clients look for models and voices."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from voiced.server.audio.speech import speak, voice_names
from voiced.server.audio.transcriptions import transcribe
from voiced.server.errors import RequestError
from voiced.server.limits import ConcurrencyLimit
from voiced.server.names import CHAT_MODEL, STT_MODEL, TTS_MODEL
from voiced.server.sessions import RemoteSessions

_Endpoint = Callable[[RemoteSessions, web.Request], Awaitable[web.StreamResponse]]


def routes(sessions: RemoteSessions) -> list[web.RouteDef]:
    most = sessions.settings.server.max_requests
    limit = ConcurrencyLimit(
        most, f"{most} requests are running; try again later, or raise server.max_requests."
    )
    models = {  # a request may name any model, and gets these
        name: {"id": name, "object": "model", "created": 0, "owned_by": "voiced"}
        for name in (CHAT_MODEL, STT_MODEL, TTS_MODEL)
    }

    def limited(endpoint: _Endpoint) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                with limit.held():
                    return await endpoint(sessions, request)
            finally:
                sessions.used.set()

        return handle

    async def list_models(_: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": list(models.values())})

    async def show_model(request: web.Request) -> web.Response:
        if model := models.get(request.match_info["name"]):
            return web.json_response(model)
        raise RequestError("There is no such model; see /v1/models.", 404, "model_not_found")

    async def list_voices(_: web.Request) -> web.Response:
        voices = [{"id": name, "name": name} for name in voice_names(sessions)]
        return web.json_response({"voices": voices})

    return [
        web.post("/v1/audio/transcriptions", limited(transcribe)),
        web.post("/v1/audio/speech", limited(speak)),
        web.get("/v1/audio/voices", list_voices),
        web.get("/v1/models", list_models),
        web.get("/v1/models/{name}", show_model),
    ]
