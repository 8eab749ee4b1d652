"""What all events have in common: their ids, how they are checked, and how they are refused."""

import secrets
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, ValidationError

from voiced.errors import UsageError, VoicedError
from voiced.server.limits import BusyError

Json = dict[str, Any]

_LONGEST_PARAM = 200


class Send(Protocol):
    """Queues a server event. It never waits."""

    def __call__(self, kind: str, /, **fields: object) -> None: ...


class Fields(BaseModel):
    """A part of a client's event."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class EventError(UsageError):
    """A client's event is refused. Clients go by `code`, so it is OpenAI's where that has one."""

    def __init__(self, message: str, code: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.param = param


def unsupported(param: str, remedy: str = "leave it out") -> EventError:
    return EventError(f"voiced does not support this {param}; {remedy}.", "unsupported", param)


def validated[Model: Fields](model: type[Model], fields: object, *path: str) -> Model:
    """`path` is where `fields` lie in their event."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        param = ".".join(map(str, (*path, *problem["loc"])))[:_LONGEST_PARAM]
        if problem["type"] == "missing":
            raise EventError(f"{param} is missing.", "missing_required_parameter", param) from None
        if problem["type"] == "extra_forbidden":
            message = f"{param} is unknown; use the current names, not those of the beta."
            raise EventError(message, "unknown_parameter", param) from None
        reason = problem["msg"].removeprefix("Value error, ")[:_LONGEST_PARAM]
        raise EventError(f"{param} is wrong: {reason}.", "invalid_value", param) from None


def error_fields(error: VoicedError, event_id: str | None = None) -> Json:
    fields = {"type": "server_error", "code": None, "message": str(error), "param": None}
    if isinstance(error, UsageError):
        fields |= {"type": "invalid_request_error", "code": "invalid_value"}
    if isinstance(error, EventError):
        fields |= {"code": error.code, "param": error.param}
    if isinstance(error, BusyError):
        fields |= {"type": "rate_limit_error", "code": "rate_limit_exceeded"}
    return fields | {"event_id": event_id}


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"
