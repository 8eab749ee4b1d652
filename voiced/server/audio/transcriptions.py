"""POST /v1/audio/transcriptions."""

import asyncio
import threading
from io import BytesIO
from itertools import takewhile
from typing import Annotated, Literal

from aiohttp import web
from babel import Locale
from pydantic import AfterValidator, BaseModel

from voiced.audio import files
from voiced.config.language import language_code
from voiced.errors import VoicedError
from voiced.pcm import RATE
from voiced.server.audio import event_stream
from voiced.server.audio.bodies import read_form
from voiced.server.errors import RequestError, validated
from voiced.server.sessions import RemoteSessions
from voiced.stt import transcript_formats as formats
from voiced.stt.recording import transcribe_timed
from voiced.stt.timing import TimedText

_NAME = "The file"


def _language(tag: str) -> str:
    return "" if tag in ("", "auto") else language_code(tag)


class _Options(BaseModel):
    """Other fields, such as `model`, `prompt` and `temperature`, change nothing."""

    language: Annotated[str, AfterValidator(_language)] = ""
    response_format: Literal["json", "text", "verbose_json", "srt", "vtt"] = "json"
    stream: bool = False


async def transcribe(sessions: RemoteSessions, request: web.Request) -> web.Response:
    settings = sessions.settings.server
    form = await read_form(request, settings)
    if len(recordings := form.pop("file", [])) != 1:
        raise RequestError("Send one recording, as the field `file`.", param="file")
    fields = {name: values[-1].decode(errors="replace") for name, values in form.items()}
    options = validated(_Options, fields)
    if b"word" in form.get("timestamp_granularities", ()):
        raise RequestError(
            "voiced times segments, not words; ask for `segment`.", param="timestamp_granularities"
        )
    duration = await _duration(sessions, recordings[0])
    parts = await _transcript(sessions, recordings[0], options.language)
    return _response(parts, duration, options)


async def _duration(sessions: RemoteSessions, recording: bytes) -> float:
    """Decodes it, so that a damaged or overlong one is refused before the STT has any work."""
    longest_s = sessions.settings.server.max_upload_s
    blocks = files.blocks_in(BytesIO(recording), _NAME)
    samples = 0
    try:
        while samples <= longest_s * RATE:
            await sessions.priority.wait()
            if (block := await asyncio.to_thread(next, blocks, None)) is None:
                return samples / RATE
            samples += len(block)
    except VoicedError as error:
        raise RequestError(str(error), param="file") from None
    raise RequestError(
        f"The recording is over {longest_s:g} seconds; split it, or raise server.max_upload_s.",
        413,
        "audio_too_long",
        "file",
    )


async def _transcript(sessions: RemoteSessions, recording: bytes, language: str) -> list[TimedText]:
    # A thread looks for the next speech. Through a long silence, it would outlast its client.
    is_over = threading.Event()
    blocks = takewhile(lambda _: not is_over.is_set(), files.blocks_in(BytesIO(recording), _NAME))
    try:
        return await transcribe_timed(await sessions.stt(), blocks, language)
    finally:
        is_over.set()


def _response(parts: list[TimedText], duration: float, options: _Options) -> web.Response:
    text = formats.as_line(parts)
    if options.stream:
        delta = event_stream.event("transcript.text.delta", delta=text)
        done = event_stream.event("transcript.text.done", text=text)
        return web.Response(body=delta + done, content_type=event_stream.CONTENT_TYPE)
    match options.response_format:
        case "json":
            return web.json_response({"text": text})
        case "text":
            return web.Response(text=f"{text}\n")
        case "srt":
            return web.Response(text=formats.as_srt(parts))
        case "vtt":
            return web.Response(text=formats.as_vtt(parts), content_type="text/vtt")
        case "verbose_json":
            code = formats.main_language(parts) or options.language
            segments = [
                {"id": number, "start": part.start, "end": part.end, "text": part.text}
                for number, part in enumerate(parts)
            ]
            language = Locale("en").languages.get(code, code).lower()  # OpenAI gives its name
            whole = {"task": "transcribe", "language": language, "duration": duration}
            return web.json_response(whole | {"text": text, "segments": segments})
