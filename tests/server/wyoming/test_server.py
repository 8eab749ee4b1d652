import asyncio
import gc
import json
import logging
import random
import sys
import threading
from contextlib import AsyncExitStack, suppress

import psutil
import pytest
from wyoming.audio import AudioStop
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop

from tests.support.llm_servers import until
from tests.support.server import stand_in_server
from tests.support.wyoming_client import (
    START_AUDIO,
    chunks,
    enabled,
    question,
    spoken,
    wyoming_server,
)
from voiced import Session
from voiced.errors import UsageError
from voiced.server.wyoming import server as listening
from voiced.server.wyoming.channel import Channel
from voiced.server.wyoming.recognition import Recognition
from voiced.server.wyoming.speech import Speech

ODD_VALUES = [None, True, -1, 0, 3, 1e308, 2**70, "", "\ud800", "a" * 300, [], [1], {}, {"name": 1}]


def header(**fields):
    return json.dumps(fields).encode() + b"\n"


def raw(event, **changes):
    event = event.event()
    payload = event.payload or b""
    fields = {"type": event.type, "data": event.data, "payload_length": len(payload)}
    return header(**fields | changes) + payload


def some_request(chance):
    text = "Here is a sentence. And here is one more."
    return chance.choice(
        [
            [Describe(), Ping("hi")],
            [*START_AUDIO, *chunks(spoken("hello there.", then_s=0.4)), AudioStop()],
            [Synthesize(text)],
            [SynthesizeStart(), SynthesizeChunk(text), Synthesize(text), SynthesizeStop()],
            [question("Hello.", str(chance.randrange(20)))],
        ]
    )


def connections(this):
    return len(this.server.wyoming._connections)


async def test_it_is_off_unless_turned_on_and_then_says_that_it_has_no_authentication(caplog):
    async with stand_in_server() as this:
        assert not hasattr(this.server, "wyoming")
    async with wyoming_server() as this:
        assert f"tcp://127.0.0.1:{this.server.wyoming.port}, without authentication" in caplog.text


async def test_a_missing_package_and_a_taken_port_are_explained(monkeypatch):
    async with wyoming_server() as this:
        with pytest.raises(UsageError, match=r"server\.wyoming\.port"):
            async with stand_in_server(server=enabled(port=this.server.wyoming.port)):
                pass
    monkeypatch.setitem(sys.modules, "wyoming", None)
    with pytest.raises(UsageError, match=r"voiced\[wyoming\]"):
        async with wyoming_server():
            pass


@pytest.mark.parametrize("detect_end", [True, False])
async def test_describe_tells_what_is_set_up_and_no_folder(detect_end):
    listen = {"language": ["en", "zh"], "model": "/private/tuned"}
    speak = {"voices": {"zh": "/private/lin.onnx"}}
    serving = wyoming_server(detect_end=detect_end, listen=listen, speak=speak)
    async with serving as this, this.connect() as client:
        await client.send(header(type="from-a-later-version"), Describe())
        [event] = await client.until("info")
    info = Info.from_event(event)
    assert "private" not in str(info)
    assert info.asr[0].requires_external_vad is not detect_end
    [stt] = info.asr[0].models
    assert (stt.name, stt.languages) == ("voiced-stt", ["en", "zh"])
    voices = {each.name: each.languages for each in info.tts[0].voices}
    assert voices == {"en_US-ljspeech-medium": ["en"], "lin": ["zh"]}
    assert not info.handle[0].supports_home_control


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (header(type="audio-chunk", payload_length=10**9), "too-large"),
        (header(type="synthesize", data_length=300_000), "too-large"),
        (b"x" * 3_000_000, "too-large"),
        (b"[" * 100_000 + b"\n", "invalid-event"),
        (b"[]\n", "invalid-event"),
        (header(type=["ping"]), "invalid-event"),
        # What a web page can make a browser send.
        (b"POST / HTTP/1.1\r\n\r\n" + raw(question("Hello.")), "invalid-event"),
    ],
    ids=range(7),
)
async def test_what_is_too_large_or_no_event_is_refused_without_waiting_for_more(sent, code):
    async with wyoming_server() as this, this.connect() as client:
        await client.send(sent)
        [error] = await client.until("error")
        assert error.data["code"] == code
        assert await client.read_event() is None
        assert not this.llm.prompts


@pytest.mark.parametrize("sent", [[], [b'{"type": "pi'], START_AUDIO, [SynthesizeStart()]])
async def test_a_silent_client_is_dropped(sent):
    limits = {"stall_timeout_s": 0.2, "idle_timeout_s": 0.3}
    async with wyoming_server(limits) as this, this.connect() as client:
        await client.send(*sent)
        assert (await client.data_of("error"))["code"] == "timeout"


async def test_a_client_that_waits_for_its_answer_is_not_silent():
    async with wyoming_server({"stall_timeout_s": 0.5}) as this, this.connect() as client:
        this.llm.may_answer.clear()
        asyncio.get_running_loop().call_later(1, this.llm.may_answer.set)
        assert await client.ask("Hello.") == "Hello."


async def test_a_client_that_does_not_read_holds_up_nobody_and_is_dropped():
    async with wyoming_server({"stall_timeout_s": 1}) as this, this.connect() as deaf:
        await deaf.send(Synthesize("This sentence is one of many. " * 600))
        async with this.connect() as other:
            await other.send(Synthesize("Hello."))
            await other.until("audio-stop")
        await until(lambda: not connections(this))
        assert len(this.tts.texts) < 600


async def test_past_the_limit_a_client_is_refused_unless_another_is_silent(monkeypatch):
    monkeypatch.setattr(listening, "_SILENT_S", 1000)
    async with wyoming_server() as this, AsyncExitStack() as stack:
        this.llm.may_answer.clear()
        waiting = await stack.enter_async_context(this.connect())
        await waiting.send(question("Hello."))
        count = listening.MAX_CONNECTIONS - 1
        silent = [await stack.enter_async_context(this.connect()) for _ in range(count)]
        await until(lambda: this.llm.running)
        async with this.connect() as late:
            assert (await late.data_of("error"))["code"] == "busy"
        monkeypatch.setattr(listening, "_SILENT_S", 0)
        async with this.connect() as late:
            assert await late.transcribe(spoken("hello.")) == "hello."
        assert await silent[0].read_event() is None
        this.llm.may_answer.set()
        await waiting.until("handled")


async def test_stopping_the_server_ends_every_request():
    tasks = asyncio.all_tasks()
    async with AsyncExitStack() as stack:
        async with wyoming_server() as this:
            this.llm.may_answer.clear()
            for events in (START_AUDIO, [SynthesizeStart()], [question("Hello.")]):
                await (await stack.enter_async_context(this.connect())).send(*events)
            await until(lambda: this.llm.running)
        assert asyncio.all_tasks() == tasks


def dropped(chance):
    whole = b"".join(map(raw, some_request(chance)))
    return whole[: chance.choice([len(whole), chance.randrange(len(whole))])]


def malformed(chance):
    events = some_request(chance)
    parts = list(map(raw, events))
    at = chance.choice([0, chance.randrange(len(events))])
    data, odd = events[at].event().data, chance.choice(ODD_VALUES)
    field = chance.choice(["type", "data", "data_length", "payload_length"])
    parts[at] = chance.choice(
        [
            raw(events[at], **{field: odd}),
            raw(events[at], data=data | {chance.choice([*data, "voice", "context"]): odd}),
            raw(chance.choice(some_request(chance))),
            chance.randbytes(50) + b"\n",
        ]
    )
    return b"".join(parts)


@pytest.mark.slow
@pytest.mark.parametrize("make", [dropped, malformed])
async def test_200_bad_connections_leave_nothing_behind(make, caplog):
    async def visit(seed):
        chance = random.Random(seed)
        _, writer = await asyncio.open_connection("127.0.0.1", this.server.wyoming.port)
        writer.write(make(chance))
        await asyncio.sleep(chance.random() ** 2 * 0.2)
        chance.choice([writer.close, writer.transport.abort])()
        with suppress(ConnectionError):
            await writer.wait_closed()

    async def at_rest():
        async with this.connect() as client:
            assert await client.transcribe(spoken("hello.")) == "hello."
            await client.send(Synthesize("Hello."))
            await client.until("audio-stop")
            await until(lambda: not this.server.sessions.count)
            assert await client.ask("Hello.") == "Hello."
        await until(lambda: not (this.server.wyoming._tasks or this.server.sessions.count))
        await asyncio.sleep(0.01)
        gc.collect()
        kinds = (Channel, Recognition, Speech, Session)
        kept = sum(type(each) in kinds for each in gc.get_objects())
        threads = [each for each in threading.enumerate() if "asyncio" not in each.name]
        return kept, len(asyncio.all_tasks()), len(threads), psutil.Process().num_fds()

    async with wyoming_server({"idle_timeout_s": 0.3}) as this:
        before = await at_rest()
        for first in range(0, 200, 20):
            await asyncio.gather(*map(visit, range(first, first + 20)))
        assert await at_rest() == before
    assert not [each for each in caplog.records if each.levelno >= logging.ERROR]
