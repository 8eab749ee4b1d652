import asyncio
import email.utils
import logging
import time

import pytest

from tests.support.llm_servers import Answer, contents, take_turn, text_of, until
from voiced.errors import VoicedError


async def test_only_the_answer_is_streamed(any_server, chat_on):
    any_server.answers.append(Answer(("<th", "ink>hm</think> A\u2028", "b"), thought="secret"))
    async with chat_on(any_server) as chat:
        reply, text = await take_turn(chat, "Hi \udcff")
    assert text == "A\u2028b"
    assert reply.sent_at <= reply.first_token_at
    assert (reply.model, reply.cache) == ("scripted", "hit")


async def test_a_cancelled_guess_hangs_up_and_leaves_no_trace(any_server, chat_on):
    any_server.answers.append(Answer(end="stall"))
    async with chat_on(any_server) as chat:
        heard = asyncio.Event()

        async def guess():
            async for _ in chat.complete("A guess").stream():
                heard.set()
                await asyncio.Future()

        task = asyncio.create_task(guess())
        await heard.wait()
        task.cancel()
        await until(lambda: any_server.hangups == 1)
        await take_turn(chat, "The question")
    assert contents(any_server.questions[-1])[1:] == ["The question"]


async def test_a_reply_stops_at_the_limit_even_if_the_server_does_not(server, chat_on):
    server.answers.append(Answer(tuple("abcdef"), end="stall"))
    async with chat_on(server, max_tokens=3) as chat:
        completion, text = await take_turn(chat, "Hi")
    assert (text, completion.truncated) == ("abc", True)


@pytest.mark.parametrize("reason", ["stop", "length"])
async def test_the_server_says_whether_a_full_reply_was_truncated(any_server, chat_on, reason):
    any_server.answers.append(Answer(tuple("abc"), reason=reason))
    async with chat_on(any_server, max_tokens=3) as chat:
        completion, _ = await take_turn(chat, "Hi")
    assert completion.truncated is (reason == "length")


@pytest.mark.parametrize(
    "fault",
    [
        Answer((), end="cut"),
        Answer((), end="error"),
        Answer(status=503),
        Answer(status=429, headers={"retry-after-ms": "10", "retry-after": "600"}),
    ],
)
async def test_a_fault_before_the_first_word_is_retried(server, chat_on, fault):
    server.answers.append(fault)
    async with chat_on(server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."


@pytest.mark.parametrize(
    ("end", "message"), [("cut", "broke off"), ("error", "scripted failure"), ("stall", "stalled")]
)
async def test_a_fault_after_the_first_word_repeats_nothing(any_server, chat_on, end, message):
    any_server.answers.append(Answer(end=end))
    heard = []
    async with chat_on(any_server, timeout_seconds=0.25) as chat:
        with pytest.raises(VoicedError, match=message):
            async for token in chat.complete("Hi").stream():
                heard.append(token)
    assert heard == ["Hello", " there."]
    assert len(any_server.questions) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Answer(status=401), "API key"),
        (Answer(status=402), "out of credit"),
        (Answer(status=429, error="insufficient_quota"), "out of credit"),
        (Answer(status=429, headers={"retry-after": "90"}), "in 90 seconds"),
        (
            Answer(status=429, headers={"retry-after": email.utils.formatdate(time.time() + 9e4)}),
            r"in \d{5} seconds",
        ),
        (Answer(status=307, headers={"location": "/elsewhere"}), "307"),
        (Answer(("<think>on and on",)), "no answer"),
    ],
)
async def test_what_retrying_cannot_mend_is_said_at_once(server, chat_on, fault, message):
    server.answers.append(fault)
    async with chat_on(server) as chat:
        with pytest.raises(VoicedError, match=message):
            await take_turn(chat, "Hi")
    assert len(server.questions) == 1


async def test_the_key_goes_to_the_server_and_nowhere_else(server, chat_on, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfsk-secret\r\n")
    server.answers.append(Answer(status=400, error="bad key sk-secret \x1b[2J"))
    async with chat_on(server, api_key_file=tmp_path / "key") as chat:
        with pytest.raises(VoicedError, match=r"bad key \[key\] \[2J"):
            await take_turn(chat, "Hi")
    assert server.headers[-1]["authorization"] == "Bearer sk-secret"
    assert "sk-secret" not in caplog.text


async def test_a_message_longer_than_the_context_is_refused(server, chat_on):
    async with chat_on(server) as chat:
        with pytest.raises(VoicedError, match="does not fit"):
            await take_turn(chat, "word " * 5000)


async def test_a_miss_names_its_cause(any_server, chat_on):
    async with chat_on(any_server, system_prompt="Be brief. " * 300) as chat:
        any_server.cached = ""
        reply, _ = await take_turn(chat, "Hi")
    assert reply.cache == "miss"
    assert "the server did not reuse" in reply.cache_cause


async def test_a_cold_load_is_told_from_a_miss(server, chat_on):
    async with chat_on(server) as chat:
        server.evict()
        reply = chat.complete("Hi")
        assert await text_of(reply)
    assert reply.cache == "cold"


async def test_cancelling_works_at_every_step_of_a_request(server, chat_on):
    async def guess():
        async for _ in chat.complete("A guess").stream():
            pass

    async with chat_on(server) as chat:
        for steps in range(20):
            server.answers.append(Answer(end="stall"))
            task = asyncio.create_task(guess())
            for _ in range(steps):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task], timeout=5)
            assert task.cancelled(), steps
        await until(lambda: server.open_connections == 0, 5)
    assert server.hangups == len(server.questions) > 0
