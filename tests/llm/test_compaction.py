"""However the history is shortened, what was said before is not lost."""

import asyncio
import json
import logging

import pytest

from tests.support.llm_servers import Answer, contents, rendered, route_of, take_turn, until, warmed
from voiced import paths
from voiced.errors import VoicedError
from voiced.llm.cache import steps
from voiced.llm.context.compaction import REQUEST
from voiced.llm.context.history import ChatHistory, Exchange

FACTS = [f"Fact {number}" for number in range(6)]
SUMMARY = "We counted questions, and each had the same answer."


async def tell_facts(chat):
    for fact in FACTS:
        await take_turn(chat, f"{fact}: {'word ' * 40}")


def crowd(chat, turns=18):
    for number in range(turns):
        chat.complete(f"Question {number}.").record("word " * 25)


def asks_for_summary(body):
    return contents(body)[-1] == REQUEST


@pytest.mark.parametrize("words", [2750, 2900, 3100])
async def test_an_attachment_that_just_fits_pushes_nothing_out(server, chat_on, words):
    server.judge = lambda body: Answer((), end="stall") if asks_for_summary(body) else None
    async with chat_on(server) as chat:
        await tell_facts(chat)
        await take_turn(chat, f"Start {'text ' * words}What is this?")
        await take_turn(chat, "And what did I say?")
    sent = rendered(server.questions[-1])
    assert all(part in sent for part in (*FACTS, "Start text", "text What is this?"))


async def test_an_oversized_attachment_that_is_stopped_at_once_is_not_kept(server, chat_on):
    async with chat_on(server) as chat:
        await tell_facts(chat)
        chat.complete("text " * 9000).record("", interrupted=True)
        await take_turn(chat, "What did I say?")
    assert [text[:6] for text in contents(server.questions[-1])[1::2]] == [*FACTS, "What d"]


async def test_history_that_the_server_finds_too_long_is_shortened_and_not_left_out(
    server, chat_on
):
    too_long = Answer(status=400, error="the input length exceeds the context length")
    async with chat_on(server, metered=True) as chat:
        await tell_facts(chat)
        await take_turn(chat, "1234 " * 1000)
        server.judge = lambda body: too_long if rendered(body).count("1234") > 600 else None
        await take_turn(chat, "What did I say?")
    assert all(fact in rendered(server.questions[-1]) for fact in FACTS)


async def test_an_oversized_message_is_refused_and_the_history_stays(server, chat_on):
    async with chat_on(server) as chat:
        await tell_facts(chat)
        with pytest.raises(VoicedError, match="does not fit"):
            await take_turn(chat, "text " * 9000)
        assert len(route_of(chat).window.history.exchanges) == len(FACTS)


@pytest.mark.parametrize(
    "tokens", [(), (" ", "." * 50), ("<think>Hm.</think>",), ("Okay.",), ("好的。",)]
)
async def test_a_summary_that_says_nothing_replaces_nothing(server, chat_on, caplog, tokens):
    caplog.set_level(logging.INFO)
    server.context = 1024
    server.answers.append(Answer(tokens))
    async with chat_on(server, max_tokens=50) as chat:
        crowd(chat)
        await until(lambda: server.questions and not server.open_connections)
        await asyncio.sleep(0.1)
        assert len(server.questions) == 1  # and it is not asked again and again
        with chat.in_turn():
            chat.complete("One more").record("Yes")
            await take_turn(chat, "Next")
    assert "Question 0." in contents(server.questions[1])
    assert "Summarised" not in caplog.text


async def test_the_first_words_of_a_summary_replace_nothing(server, chat_on):
    server.context = 1024
    server.answers.append(Answer(("We",), end="stall"))
    async with chat_on(server, max_tokens=50, system_prompt="Be brief. " * 17) as chat:
        crowd(chat, 20)
        await until(lambda: server.questions)
        await asyncio.sleep(0.05)
        with chat.in_turn():
            chat.complete("One more").record("Yes")
            await take_turn(chat, "Next")
    assert "Question 0." in contents(server.questions[1])


async def test_a_lone_surrogate_in_a_summary_breaks_no_turn(server, chat_on):
    server.context = 1024
    server.answers.append(Answer((f"\ud83d{SUMMARY}",)))
    async with chat_on(server, max_tokens=50) as chat:
        crowd(chat)
        await until(lambda: route_of(chat).cache.compactor.is_written, 5)
        chat.complete("One more").record("Yes")
        await take_turn(chat, "Next")
    assert contents(server.questions[-1])[1].endswith(SUMMARY)


async def test_a_file_without_the_optional_fields_opens_whole(server, chat_on):
    call = {"id": "x", "name": "add", "arguments": '{"a": 1}'}
    rounds = [{"text": "Wait. ", "calls": [call], "results": ["3"]}]
    first = {"user": "Add", "reply": "3.", "interrupted": False, "instructions": "Be brief."}
    second = {"user": "Go on", "reply": "Once", "interrupted": True, "instructions": ""}
    exchanges = [
        first | {"images": ["anBn"], "rounds": rounds},
        second | {"images": [], "rounds": []},
    ]
    history = {"summary": "We met.", "exchanges": exchanges, "spoken_at": 1700000000.5}
    stored = {"version": 1, "conversations": {"default": history}}
    (paths.state_dir() / "history.json").write_text(json.dumps(stored))
    async with chat_on(server, daemon=True, forget_after_minutes=0) as chat:
        await take_turn(chat, "Well?")
    sent = rendered(server.questions[0])
    kept = ("We met.", "Be brief.", "anBn", "Add", "Wait.", "{'a': 1}", "<tool>\n3", "after: Once")
    assert all(part in sent for part in kept)


async def test_turns_that_had_no_time_for_a_summary_get_one_later(server, chat_on, monkeypatch):
    server.context = 1024
    async with chat_on(server, max_tokens=50, daemon=True) as chat:
        with chat.in_turn():
            crowd(chat, 60)
            await take_turn(chat, "Next")
            assert "Question 59." in contents(server.questions[0])
            assert "Question 0." not in contents(server.questions[0])
    monkeypatch.setattr(steps, "PAUSE_SECONDS", 0)
    server.judge = lambda body: Answer((SUMMARY,)) if asks_for_summary(body) else None
    async with chat_on(server, max_tokens=50, daemon=True) as chat:
        await until(lambda: not route_of(chat).window.history.backlog)
        await warmed(chat)
        await take_turn(chat, "And now?")
    seen = {text for body in server.questions[1:] for text in contents(body)}
    assert {f"Question {number}." for number in range(60)} <= seen
    assert contents(server.questions[-1])[1].endswith(SUMMARY)


@pytest.mark.parametrize(
    ("context", "earlier", "written", "is_taken"),
    [
        (4096, "", "Okay.", False),
        (4096, SUMMARY * 4, SUMMARY, False),
        (4096, SUMMARY, SUMMARY.upper(), True),
        (4096, "", "用户叫小明，住在北京，喜欢喝茶。", True),
        (512, SUMMARY * 8, SUMMARY * 3, True),  # all that the token limit allows
    ],
)
async def test_the_backlog_gives_way_only_to_a_summary_that_is_long_enough(
    server, chat_on, context, earlier, written, is_taken
):
    server.context = context
    server.answers.append(Answer((written,)))
    before = ChatHistory(earlier, backlog=(Exchange("I am Ann.", "Hello."),))
    async with chat_on(server, max_tokens=50) as chat:
        route = route_of(chat)
        route.window.set_history(before)
        await route.cache.compactor.clear_backlog()
        assert route.window.history == (ChatHistory(written) if is_taken else before)
        assert not route.cache.compactor.has_backlog  # so it is not asked again at once
