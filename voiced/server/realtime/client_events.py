"""The events that a client sends, and the items in them."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import from_json

from voiced.server.realtime.config import Ignored, Name, ResponseConfig, Text
from voiced.server.realtime.wire import EventError, Fields, Json, unsupported, validated

Id = Annotated[str, Field(min_length=1, max_length=512)]


def _as_text(part: object) -> object:
    """Audio with a transcript counts as that text."""
    if not isinstance(part, dict) or part.get("type") in ("input_text", "output_text", "text"):
        return part
    if part.get("type") in ("input_audio", "output_audio") and part.get("transcript"):
        return {"type": "text", "text": part["transcript"]}
    raise unsupported("item.content", "send text, or append audio to the input buffer")


class _Part(Fields):
    type: str
    text: Text


class _Item(Fields):
    id: Id | None = None
    status: Ignored = None
    object: Ignored = None


class Message(_Item):
    type: Literal["message"]
    role: Literal["user", "assistant", "system"]
    content: list[Annotated[_Part, BeforeValidator(_as_text)]] = Field(min_length=1, max_length=10)

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content)


class FunctionCall(_Item):
    type: Literal["function_call"]
    call_id: Id | None = None
    name: Name
    arguments: Text


class FunctionOutput(_Item):
    type: Literal["function_call_output"]
    call_id: Id
    output: Text


class ClientEvent(Fields):
    type: str
    event_id: Annotated[str, Field(max_length=512)] | None = None


class UpdateSession(ClientEvent):
    session: Json


class AppendAudio(ClientEvent):
    audio: str


class CommitAudio(ClientEvent):
    pass


class ClearAudio(ClientEvent):
    pass


class CreateItem(ClientEvent):
    item: Message | FunctionCall | FunctionOutput = Field(discriminator="type")
    previous_item_id: Id | None = None


class RetrieveItem(ClientEvent):
    item_id: Id


class DeleteItem(ClientEvent):
    item_id: Id


class TruncateItem(ClientEvent):
    item_id: Id
    content_index: Literal[0]
    audio_end_ms: int = Field(ge=0, le=1 << 40)


class CreateResponse(ClientEvent):
    response: ResponseConfig | None = None


class CancelResponse(ClientEvent):
    response_id: Id | None = None


_EVENTS: dict[str, type[ClientEvent]] = {
    "session.update": UpdateSession,
    "input_audio_buffer.append": AppendAudio,
    "input_audio_buffer.commit": CommitAudio,
    "input_audio_buffer.clear": ClearAudio,
    "conversation.item.create": CreateItem,
    "conversation.item.retrieve": RetrieveItem,
    "conversation.item.delete": DeleteItem,
    "conversation.item.truncate": TruncateItem,
    "response.create": CreateResponse,
    "response.cancel": CancelResponse,
}


def as_object(message: str | bytes) -> Json:
    try:
        fields = from_json(message, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise EventError(f"The message is not JSON: {error}.", "invalid_json") from None
    if not isinstance(fields, dict):
        raise EventError("The message must be a JSON object.", "invalid_event")
    return fields


def id_of(fields: Json) -> str | None:
    """For the error, however wrong the rest of the event is."""
    event_id = fields.get("event_id")
    return event_id[:512] if isinstance(event_id, str) else None


def as_event(fields: Json) -> ClientEvent:
    kind = fields.get("type")
    if not (isinstance(kind, str) and kind in _EVENTS):
        raise unsupported("type", f"use one of {', '.join(_EVENTS)}")
    return validated(_EVENTS[kind], fields)
