import asyncio

import pytest

from tests.support.llm_servers import contents, take_turn, text_of, until
from voiced.errors import VoicedError

LONG = "Some words of an attachment. " * 250  # nine seconds for the scripted server


async def test_a_long_message_is_prefilled_in_slices(server, chat_on):
    async with chat_on(server) as chat:
        server.fresh.clear()
        completion, _ = await take_turn(chat, LONG)
    assert contents(server.questions[0])[-1] == LONG.strip()
    assert max(server.fresh) < sum(server.fresh) / 6 < len(LONG) / 4 / 5
    assert completion.cache == "hit"


async def test_no_slice_follows_a_cancellation(server, chat_on):
    async with chat_on(server) as chat:
        server.bodies.clear()
        server.gate.clear()
        task = asyncio.create_task(text_of(chat.complete(LONG)))
        await until(lambda: server.bodies)
        task.cancel()
        server.gate.set()
        await take_turn(chat, "Hi")
    assert max(len(contents(body)[-1]) for body in server.bodies) < len(LONG) / 6


async def test_an_interim_transcript_behind_an_attachment_is_sliced_too(server, chat_on):
    async with chat_on(server) as chat:
        server.fresh.clear()
        chat.prefill(f"{LONG}What")
        await until(lambda: "What" in server.cached)
    assert max(server.fresh) < sum(server.fresh) / 3


@pytest.mark.parametrize(
    ("text", "metered"), [(LONG, True), (LONG[:1000], False)], ids=["metered", "short"]
)
async def test_metered_or_short_messages_go_in_one_request(server, chat_on, text, metered):
    async with chat_on(server, metered=metered) as chat:
        server.bodies.clear()
        await text_of(chat.complete(text))
    assert server.bodies == server.questions


async def test_slicing_stops_where_the_server_cannot_rewind(server, chat_on):
    async with chat_on(server, system_prompt="Be brief. " * 400) as chat:
        server.rewinds = False
        server.warmups.clear()
        completion = chat.complete(LONG)
        await text_of(completion)
        assert (len(server.warmups), completion.cache) == (2, "miss")


async def test_a_message_that_cannot_fit_is_refused_unsliced(server, chat_on):
    async with chat_on(server) as chat:
        server.warmups.clear()
        with pytest.raises(VoicedError, match="does not fit"):
            await take_turn(chat, LONG * 3)
        assert not server.warmups
