"""Clients that are careless, slow, silent or gone."""

import asyncio
import gc
import json
import logging
import random
import threading
from collections import Counter
from contextlib import suppress
from functools import lru_cache

import aiohttp
import pytest

from tests.support.llm_servers import until
from tests.support.realtime import MANUAL, WRITTEN, Client, connected, scripted_server, spoken
from voiced.llm.base import ToolCall
from voiced.server.realtime import connection
from voiced.session.session import Session
from voiced.skills.patterns import Patterns

TEXT = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Why?"}]}
TOOL = {"type": "function", "name": "look", "parameters": {"type": "object"}}
DETECTION = {"type": "server_vad", "create_response": False, "interrupt_response": False}
EVENTS = [
    {"type": "session.update", "session": {"instructions": "Be brief.", "tools": [TOOL]}},
    {"type": "session.update", "session": {"max_output_tokens": 5, **WRITTEN}},
    {"type": "session.update", "session": MANUAL},
    {"type": "session.update", "session": {"audio": {"input": {"turn_detection": DETECTION}}}},
    {
        "type": "session.update",
        "session": {"audio": {"output": {"format": {"type": "audio/pcma"}}}},
    },
    {"type": "input_audio_buffer.append", "audio": "AAAA"},
    {"type": "input_audio_buffer.commit"},
    {"type": "input_audio_buffer.clear"},
    {"type": "conversation.item.create", "item": TEXT | {"id": "a"}},
    {"type": "conversation.item.create", "item": TEXT},
    {"type": "conversation.item.create", "item": TEXT | {"role": "assistant", "id": "b"}},
    {
        "type": "conversation.item.create",
        "item": {"type": "function_call", "id": "c", "call_id": "1", "name": "f", "arguments": "{"},
    },
    {
        "type": "conversation.item.create",
        "item": {"type": "function_call_output", "id": "d", "call_id": "1", "output": ""},
    },
    *({"type": "conversation.item.delete", "item_id": name} for name in "abcd"),
    {"type": "conversation.item.retrieve", "item_id": "a"},
    {"type": "conversation.item.truncate", "item_id": "b", "content_index": 0, "audio_end_ms": 1},
    {"type": "response.create"},
    {"type": "response.create", "response": {"metadata": {"a": "b"}, "instructions": "Go."}},
    {"type": "response.cancel"},
]
ODD_VALUES = [None, True, -1, 1.5, 10**30, "", "\ud800", "x" * 600, [], [None], {}, {"type": []}]


def damaged(value, rng):
    """With one part, at any depth, replaced or left out."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.2:
        del copy[key]
    else:
        copy[key] = damaged(copy[key], rng)
    return copy


async def act(client, rng):
    choice = rng.random()
    if choice < 0.2:
        await client.append(spoken(rng.choice(["Who was Plato?", "and", "Stop."])), piece=9600)
    elif choice < 0.3:
        await client.socket.send_bytes(json.dumps(rng.choice(EVENTS)).encode()[: rng.randrange(40)])
    else:
        event = rng.choice(EVENTS)
        await client.socket.send_json(damaged(event, rng) if choice < 0.6 else event)


def census():
    """Memo tables of a fixed size are emptied first: they fill up, but cannot grow."""
    gc.unfreeze()  # a daemon that ran in this process hid what was there by then
    table = type(lru_cache(int))
    for each in gc.get_objects():
        if type(each) is table and each.cache_info().maxsize:
            each.cache_clear()
    gc.collect()
    kinds = (type(each) for each in gc.get_objects())
    own = Counter(kind for kind in kinds if str(kind.__module__).startswith("voiced."))
    del own[Patterns]  # one for each language file, read when it is first needed
    threads = [each for each in threading.enumerate() if not each.name.startswith("asyncio_")]
    return own, len(asyncio.all_tasks()), len(threads)


@pytest.mark.slow
async def test_200_connections_that_drop_at_random_moments_leave_nothing_behind(caplog):
    async def visit(seed):
        rng = random.Random(seed)
        socket = await served.http.ws_connect("/v1/realtime")
        client = Client(socket)
        with suppress(TimeoutError):
            async with asyncio.timeout(rng.choice([0, 0.01, 0.1, 1, 2.5]) * rng.random()):
                await client.append(spoken("Who was Plato?"))
                while True:
                    await asyncio.sleep(rng.expovariate(4))
                    await act(client, rng)
        if seed % 2:
            await socket.close()
        else:
            socket._response.connection.transport.abort()

    async def visits(seeds):
        for start in range(0, len(seeds), 25):
            await asyncio.gather(*map(visit, seeds[start : start + 25]))
        await until(lambda: not served.server.sessions.count)
        async with connected(served) as client:  # it still answers
            assert (await client.ask("Why?"))["status"] == "completed"
        await until(lambda: not served.server.sessions.count)
        served.model.prompts.clear()
        served.model.prefills.clear()

    caplog.set_level(logging.WARNING, "voiced")  # a kept record would keep its session
    async with scripted_server(server={"max_sessions": 100}) as served:
        await visits(range(-25, 0))
        await until(lambda: len(asyncio.all_tasks()) <= 2)  # this one, and the LLM's
        objects, tasks, threads = census()
        await visits(range(200))
        await until(lambda: len(asyncio.all_tasks()) <= tasks)
        objects_after, _, threads_after = census()
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
    assert (objects_after - objects, threads_after) == (Counter(), threads)


async def test_a_turn_that_ends_while_its_session_closes_is_no_failure(served, monkeypatch, caplog):
    async def close_late(session, *error):
        await until(lambda: session.state != "listening")
        states.append(session.state)
        await close(session, *error)

    close, states = Session.__aexit__, []
    monkeypatch.setattr(Session, "__aexit__", close_late)
    async with connected(served) as client:
        await client.append(spoken("Why?"))
        await client.until("input_audio_buffer.speech_started")
    await served.server.sessions.wait_until_closed()
    assert states in (["thinking"], ["speaking"])
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
async def test_malformed_events_get_errors_and_the_session_goes_on(served, client, seed, caplog):
    rng = random.Random(seed)
    served.model.script = [[ToolCall("look")], ["Yes."]] * 10
    for _ in range(400):
        await act(client, rng)
    await client.send("conversation.item.create", item=TEXT | {"id": "last"})
    while (await client.next()).get("item", {}).get("id") != "last":
        pass
    errors = Counter(event["error"]["type"] for event in client.seen("error"))
    assert errors.keys() == {"invalid_request_error"} and errors.total() > 100
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


async def closing(client):
    """The code of the last error, the setting that it names, and the socket's code."""
    error = (await client.until("error"))["error"]
    await client.socket.receive()
    return error["code"], error["message"].split(".")[-2], client.socket.close_code


async def test_each_limit_ends_a_connection_with_its_reason():
    limits = {"max_sessions": 1, "max_events_per_s": 1, "max_message_mb": 0.1}
    async with scripted_server(server=limits) as served:
        async with connected(served) as client, served.http.ws_connect("/v1/realtime") as second:
            assert await closing(Client(second)) == ("rate_limit_exceeded", "max_sessions", 1013)
            with suppress(ConnectionError):
                for _ in range(10 * connection.BURST_S):
                    await client.append(b"\0\0")
            assert await closing(client) == ("rate_limit_exceeded", "max_events_per_s", 1008)
        await until(lambda: not served.server.sessions.count)
        async with connected(served) as client:
            await client.append(bytes(80_000))
            assert (await client.socket.receive()).data == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    async with (
        scripted_server(server={"idle_timeout_s": 0.1}) as served,
        connected(served) as client,
    ):
        assert await closing(client) == ("session_expired", "idle_timeout_s", 1000)


async def test_a_client_that_reads_nothing_is_dropped_and_holds_no_other_up(served, client):
    async with connected(served) as deaf:
        item = await deaf.add("word " * 19_000)
        with suppress(ConnectionError):
            for _ in range(600):
                await deaf.send("conversation.item.retrieve", item_id=item["id"])
        assert (await client.ask("Why?"))["status"] == "completed"
        await until(lambda: served.server.sessions.count == 1)
