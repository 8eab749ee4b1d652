"""Refusals and failures as OpenAI's clients read them: {"error": {"message": ...}}."""

from collections.abc import Mapping

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from voiced.errors import UsageError, VoicedError, explained
from voiced.server.limits import BusyError


class RequestError(VoicedError):
    """The request is at fault. `param` names its field."""

    def __init__(
        self, message: str, status: int = 400, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param


def validated[Model: BaseModel](model: type[Model], fields: bytes | Mapping[str, object]) -> Model:
    """Bytes are JSON."""
    try:
        if isinstance(fields, bytes):
            return model.model_validate_json(fields)
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        param = str(problem["loc"][0]) if problem["loc"] else None
        reason = problem["msg"].removeprefix("Value error, ")
        raise RequestError(f"{param or 'The body'} is wrong: {reason}.", param=param) from None


@web.middleware
async def as_json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        message = f"{request.method} {request.path[:100]}: {error.text}"
        response = _response(RequestError(message, error.status))
        if allowed := error.headers.get(hdrs.ALLOW):
            response.headers[hdrs.ALLOW] = allowed
        return response
    except web.HTTPException, ConnectionError:  # a redirect, or a client that has gone
        raise
    except Exception as error:
        response = _response(_as_request_error(explained(error)))
        if request.writer.output_size and request.transport:
            request.transport.abort()  # only this tells the client that its answer is not whole
        return response


def _as_request_error(error: VoicedError) -> RequestError:
    match error:
        case RequestError():
            return error
        case BusyError():
            return RequestError(str(error), 429, "rate_limit_exceeded")
        case _:
            return RequestError(str(error), 400 if isinstance(error, UsageError) else 500)


def _response(error: RequestError) -> web.Response:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"message": str(error), "type": kind, "param": error.param, "code": error.code}
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(error.status)
    return web.json_response({"error": body}, status=error.status, headers=headers)


def without_nulls(fields: object) -> object:
    """Some clients write null for whatever their user has not set."""
    if not isinstance(fields, dict):
        return fields
    return {name: value for name, value in fields.items() if value is not None}
