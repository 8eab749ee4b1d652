"""What a client may send. The wyoming package checks neither the types nor the sizes."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from wyoming.event import Event

from voiced.errors import VoicedError
from voiced.text import encodable

MAX_CHARACTERS = 20_000

_Text = Annotated[str, AfterValidator(encodable)]
_Name = Annotated[str, Field(max_length=256), AfterValidator(encodable)]


class RefusalError(VoicedError):
    """The client's own fault. `code` is that of the `error` event."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


class Message(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Describe(Message):
    pass


class Ping(Message):
    text: _Text | None = None


class Transcribe(Message):
    name: _Name | None = None
    language: _Name | None = None
    vad_sensitivity: _Name | None = None


class AudioFormat(Message):
    rate: int = Field(ge=8000, le=192_000)
    width: Literal[2]
    channels: int = Field(ge=1, le=8)


class AudioStart(AudioFormat):
    pass


class AudioChunk(AudioFormat):
    pass


class AudioStop(Message):
    pass


class Voice(Message):
    name: _Name | None = None
    language: _Name | None = None


class SynthesizeStart(Message):
    voice: Voice | None = None
    text_format: Literal["text"] | None = None


class Synthesize(SynthesizeStart):
    text: _Text


class SynthesizeChunk(Message):
    text: _Text


class SynthesizeStop(Message):
    pass


class Context(Message):
    conversation_id: _Name | None = None


class Transcript(Message):
    """A question for the conversation service."""

    text: _Text
    context: Context | None = None


_BY_TYPE: dict[str, type[Message]] = {
    "describe": Describe,
    "ping": Ping,
    "transcribe": Transcribe,
    "audio-start": AudioStart,
    "audio-chunk": AudioChunk,
    "audio-stop": AudioStop,
    "synthesize": Synthesize,
    "synthesize-start": SynthesizeStart,
    "synthesize-chunk": SynthesizeChunk,
    "synthesize-stop": SynthesizeStop,
    "transcript": Transcript,
}


def parse(event: Event) -> Message | None:
    """None for a type that voiced does not know, which the protocol says to drop."""
    if not (kind := _BY_TYPE.get(event.type)):
        return None
    try:
        return kind.model_validate({} if event.data is None else event.data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "data"
        raise RefusalError(
            "invalid-event", f"In {event.type}, correct {field}: {first['msg']}."
        ) from None


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise RefusalError(
            "too-large", f"The text has over {MAX_CHARACTERS:,} characters; send less at a time."
        )
