"""POST /v1/audio/speech: the audio is sent while the rest is synthesised."""

import base64
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Literal

from aiohttp import hdrs, web
from pydantic import BaseModel, Field, model_validator

from voiced.audio.writers import StreamEncoder
from voiced.server.audio import event_stream
from voiced.server.audio.bodies import read_json
from voiced.server.errors import RequestError, validated, without_nulls
from voiced.server.names import shown_name
from voiced.server.sessions import RemoteSessions
from voiced.server.synthesis import RATE, synthesised

OPENAI_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse"),
)
# response_format: (content type, FFmpeg's container, its codec)
_FORMATS = {
    "mp3": ("audio/mpeg", "mp3", "libmp3lame"),
    "opus": ("audio/ogg", "ogg", "libopus"),
    "aac": ("audio/aac", "adts", "aac"),
    "flac": ("audio/flac", "flac", "flac"),
    "wav": ("audio/wav", "wav", "pcm_s16le"),
    "pcm": ("audio/pcm", "s16le", "pcm_s16le"),
}


class _VoiceId(BaseModel):
    id: str


class _Options(BaseModel):
    """Other fields, such as `model` and `instructions`, change nothing."""

    input: str = Field(min_length=1, max_length=4096)
    voice: str | _VoiceId | None = None
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float = Field(1, ge=0.25, le=4)
    stream_format: Literal["audio", "sse"] = "audio"

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: object) -> object:
        return without_nulls(fields)


def voice_names(sessions: RemoteSessions) -> dict[str, str | None]:
    """The engine's key for each name that a client may give. No other name is ever loaded."""
    settings = sessions.settings
    profiles = settings.profiles.values() if "profiles" in settings.server.grants else ()
    own = {shown_name(each.voice): each.voice for each in profiles if each.voice}
    return {shown_name(settings.speak.voice): None, **own}


async def speak(sessions: RemoteSessions, request: web.Request) -> web.StreamResponse:
    options = validated(_Options, await read_json(request, sessions.settings.server))
    content_type, container, codec = _FORMATS[options.response_format]
    as_events = options.stream_format == "sse"
    response = web.StreamResponse(
        headers={
            hdrs.CONTENT_TYPE: event_stream.CONTENT_TYPE if as_events else content_type,
            "X-Accel-Buffering": "no",  # for nginx
        }
    )

    async def send(data: bytes) -> None:
        if data and as_events:
            data = event_stream.event("speech.audio.delta", audio=base64.b64encode(data).decode())
        await response.prepare(request)  # late, so that an early failure gets its status
        await response.write(data)

    voice = _voice_key(sessions, options.voice)
    blocks = synthesised(sessions, _whole(options.input), voice=voice, speed=options.speed)
    with StreamEncoder(RATE, container, codec) as encoder:
        async with aclosing(blocks):
            async for samples in blocks:
                await send(encoder.encode(samples))
        if not response.prepared:
            raise RequestError("The input has nothing that can be spoken.", param="input")
        await send(encoder.finish())
    if as_events:
        await response.write(event_stream.event("speech.audio.done"))
    return response


def _voice_key(sessions: RemoteSessions, voice: str | _VoiceId | None) -> str | None:
    name = voice.id if isinstance(voice, _VoiceId) else voice
    names = voice_names(sessions)
    if name and name not in (*names, *OPENAI_VOICES):
        raise RequestError(
            f"There is no such voice here; use {', '.join(names)}, or any of OpenAI's names.",
            param="voice",
        )
    return names.get(name or "")


async def _whole(text: str) -> AsyncIterator[str]:
    yield text
