import asyncio
import base64
import io
import json
import random
import socket
from types import SimpleNamespace
from typing import get_args, get_type_hints

import aiohttp
import av
import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import SpeechCreateParams

from tests.support import clips
from tests.support.llm_servers import until
from tests.support.server import TOKEN, real_server
from voiced.audio import files
from voiced.audio.writers import StreamEncoder
from voiced.errors import VoicedError
from voiced.pcm import RATE
from voiced.stt.base import STT, Transcription
from voiced.tts.base import TTS

FORMATS = get_args(get_type_hints(SpeechCreateParams)["response_format"])
CAPITAL = clips.path("capital").read_bytes()


class Listener(STT):
    def __init__(self):
        self.hints = []

    async def transcribe(self, samples, hints):
        self.hints.append(hints)
        return Transcription("Tom & Jerry.", hints.language or "en")


class Tone(TTS):
    def __init__(self):
        self.said = []

    def synthesize(self, text, language, rate):
        if "broken" in text:
            raise VoicedError("The voice broke.")
        self.said.append(text)
        seconds = np.arange(round(22_050 * len(text) / 15 / rate)) / 22_050
        return (0.3 * np.sin(2 * np.pi * 440 * seconds)).astype("f4"), 22_050


def server(stt=None, tts=None, **settings):
    return real_server({"stt": stt or Listener(), "tts": tts or Tone()}, server=settings)


def client(this):
    return openai.AsyncOpenAI(base_url=f"{this.url}/v1", api_key=TOKEN, max_retries=0)


def transcribe(api, file=CAPITAL, **options):
    return api.audio.transcriptions.create(model="whisper-1", file=("a", file), **options)


async def speak(api, text="Good morning to you.", voice="alloy", **options):
    return (
        await api.audio.speech.create(model="tts-1", input=text, voice=voice, **options)
    ).content


def decoded(data):
    return np.concatenate(list(files.blocks_in(io.BytesIO(data), "It")))


def encoded(samples, container, codec):
    with StreamEncoder(RATE, container, codec) as encoder:
        return encoder.encode(samples) + encoder.finish()


async def until_answered(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


async def has_room(this):
    return (await this.http.post("/v1/audio/speech", json={})).status == 400


@pytest.mark.slow
async def test_the_openai_package_transcribes_and_speaks_on_real_models():
    async with real_server() as this, client(this) as api:
        assert "voiced" in [model.id async for model in api.models.list()]
        as_from_a_browser = encoded(clips.clip("capital"), "webm", "libopus")
        assert clips.says((await transcribe(api, as_from_a_browser)).text, "capital")
        german = await transcribe(
            api, clips.path("german").read_bytes(), language="de", response_format="verbose_json"
        )
        assert german.language == "german"
        assert "Berlin und" in german.text
        with pytest.raises(openai.BadRequestError, match="no language 'xx'"):
            await transcribe(api, language="xx")
        # Piper says it differently each time, and Whisper base mishears the odd take.
        takes = [await speak(api, clips.TEXTS["capital"]) for _ in range(3)]
        heard = [(await transcribe(api, take)).text for take in takes]
        assert any("capital of France" in text for text in heard), heard
        quick = await speak(api, clips.TEXTS["capital"], speed=2)
        assert len(decoded(quick)) < 0.8 * len(decoded(takes[0]))
        with pytest.raises(openai.BadRequestError, match="nothing that can be spoken"):
            await speak(api, " ... ")


async def test_each_format_of_a_transcription():
    async with server() as this, client(this) as api:
        assert (await transcribe(api)).text == "Tom & Jerry."
        assert await transcribe(api, response_format="text") == "Tom & Jerry.\n"
        assert (await transcribe(api, response_format="srt")).startswith("1\n00:00:00,")
        vtt = await transcribe(api, response_format="vtt")
        assert vtt.startswith("WEBVTT\n") and "Tom &amp; Jerry." in vtt
        verbose = await transcribe(api, response_format="verbose_json", language="fr-CA")
        assert verbose.language == "french"
        assert verbose.duration == pytest.approx(len(clips.clip("capital")) / RATE)
        assert 0 <= verbose.segments[0].start < verbose.segments[0].end <= verbose.duration + 0.04
        events = [event async for event in await transcribe(api, stream=True)]
        assert (events[0].delta, events[-1].text) == ("Tom & Jerry.",) * 2
        silence = encoded(np.zeros(RATE, "f4"), "wav", "pcm_s16le")
        assert (await transcribe(api, silence)).text == ""


async def test_bad_uploads_are_refused_before_the_stt_runs():
    stt = Listener()
    playlist = f"ffconcat version 1.0\nfile {clips.path('capital')}\n".encode()
    async with server(stt, max_upload_mb=0.2, max_upload_s=10) as this, client(this) as api:
        for status, complaint, options in [
            (400, "empty", {"file": b""}),
            (400, "not a recording", {"file": b"words, not sound"}),
            (400, "not a recording", {"file": playlist}),
            (413, "max_upload_mb", {"file": bytes(300_000)}),
            (413, "max_upload_s", {"file": encoded(np.zeros(60 * RATE, "f4"), "flac", "flac")}),
            (400, "response_format", {"response_format": "diarized_json"}),
            (400, "language", {"language": "../English"}),
            (400, "not words", {"timestamp_granularities": ["word"]}),
        ]:
            with pytest.raises(openai.APIStatusError, match=complaint) as refusal:
                await transcribe(api, **options)
            assert refusal.value.status_code == status
            assert refusal.value.type == "invalid_request_error"

        async def without_a_length():
            for _ in range(10):
                yield bytes(50_000)

        form = aiohttp.FormData()
        form.add_field("file", without_a_length(), filename="a")
        assert (await this.http.post("/v1/audio/transcriptions", data=form)).status == 413
    assert not stt.hints


@pytest.mark.filterwarnings("ignore::RuntimeWarning:aiohttp")
async def test_malformed_bodies_get_an_error_and_no_traceback(caplog):
    rng = random.Random(0)
    form = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\nRIFF\r\n--b--\r\n'
    bodies = [("speech", "application/json", each) for each in (b"", b"[]", b"\xff", b"[" * 9999)]
    bodies += [("speech", "application/json", rb'{"input": "\ud800"}')]
    bodies += [("transcriptions", kind, form) for kind in ("multipart/form-data", "text/plain")]
    for _ in range(100):
        at = rng.randrange(len(form))
        damaged = form[:at] + rng.randbytes(rng.randrange(3)) + form[at + rng.randrange(20) :]
        bodies.append(("transcriptions", "multipart/form-data; boundary=b", damaged))
    async with server() as this:
        for path, kind, body in bodies:
            headers = {"Content-Type": kind}
            response = await this.http.post(f"/v1/audio/{path}", data=body, headers=headers)
            assert response.status == 400, body
            assert (await response.json())["error"]["message"]
        assert (await (await this.http.get("/v1/audio/speech")).json())["error"]["message"]
    assert "Traceback" not in caplog.text


async def test_speech_in_each_format_that_openai_names():
    async with server() as this, client(this) as api:
        pcm = await speak(api, response_format="pcm")
        for name in set(FORMATS) - {"pcm"}:
            data = await speak(api, response_format=name)
            with av.open(io.BytesIO(data)) as container:
                assert container.format.name == {"opus": "ogg"}.get(name, name)
            assert len(decoded(data)) / RATE == pytest.approx(len(pcm) / 48_000, abs=0.15), name
        assert (await speak(api, response_format="wav"))[44:] == pcm
        flac = io.BytesIO(await speak(api, response_format="flac"))
        assert soundfile.read(flac, dtype="int16")[0].tobytes() == pcm
        stream = await speak(api, response_format="pcm", stream_format="sse")
        *deltas, done = (json.loads(line[6:]) for line in stream.splitlines() if line)
        assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == pcm
        assert done["type"] == "speech.audio.done"


async def test_a_null_is_a_field_that_was_left_out():
    async with server() as this, client(this) as api:
        assert await speak(api, voice=None, speed=None, response_format=None) == await speak(api)


async def test_a_silence_is_not_searched_for_speech_once_its_client_has_gone(monkeypatch):
    def silence(*_):
        readings.append(reading := SimpleNamespace(seconds=0, closed=False))
        try:
            while reading.seconds < (1 if len(readings) == 1 else 3000):  # the first is measured
                reading.seconds += 1
                yield np.zeros(RATE, "f4")
        finally:
            reading.closed = True

    readings = []
    monkeypatch.setattr(files, "blocks_in", silence)
    async with server() as this, client(this) as api:
        upload = asyncio.ensure_future(transcribe(api))
        await until(lambda: len(readings) == 2)
        upload.cancel()
        await until(lambda: readings[1].closed)
    assert readings[1].seconds < 3000


async def test_a_client_cannot_name_a_voice_to_load():
    async with server() as this, client(this) as api:
        [voice] = (await (await this.http.get("/v1/audio/voices")).json())["voices"]
        assert await speak(api, voice={"id": voice["id"]}) == await speak(api, voice="marin")
        for name in ("en_US-john-medium", __file__, "../a.onnx"):
            with pytest.raises(openai.BadRequestError, match=voice["id"]):
                await speak(api, voice=name)
        for options in ({"text": "a" * 4097}, {"text": ""}, {"speed": 5}):
            with pytest.raises(openai.BadRequestError):
                await speak(api, **options)


async def test_a_failing_voice_is_never_taken_for_a_whole_answer():
    async with server() as this, client(this) as api:
        with pytest.raises(openai.InternalServerError, match="The voice broke"):
            await speak(api, "broken")
        with pytest.raises(openai.APIConnectionError):
            await speak(api, "This part is fine. The rest is broken.")


async def test_speech_streams_and_a_client_that_stops_reading_loses_its_place():
    tts = Tone()
    text = "This is one of very many sentences. " * 110
    body = json.dumps({"input": text, "response_format": "pcm", "speed": 0.25})
    head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}"
    loop = asyncio.get_running_loop()
    async with server(tts=tts, max_requests=1, stall_timeout_s=1) as this:
        with socket.create_connection(("127.0.0.1", this.server.port)) as stalled:
            stalled.setblocking(False)
            stalled.send(f"POST /v1/audio/speech HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            assert b"200 OK" in await loop.sock_recv(stalled, 100)
            await until_answered(lambda: has_room(this))
    assert 0 < len("".join(tts.said)) < len(text) / 2


async def test_a_stalled_upload_is_refused_and_meanwhile_others_are_told_why():
    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    async def is_full():
        response = await this.http.post("/v1/audio/speech", json={})
        return "server.max_requests" in await response.text() and response.status == 429

    async with server(max_requests=1) as this:
        upload = asyncio.ensure_future(this.http.post("/v1/audio/speech", data=stalling()))
        await asyncio.sleep(0.2)
        await until_answered(is_full)
        upload.cancel()
        await until_answered(lambda: has_room(this))
    async with server(stall_timeout_s=1) as this:
        assert (await this.http.post("/v1/audio/speech", data=stalling())).status == 408
