import asyncio
import gc
import weakref
from contextlib import AsyncExitStack

import pytest

from tests.support.llm_servers import (
    Answer,
    contents,
    offering,
    rendered,
    route_of,
    schema,
    take_turn,
    text_of,
    until,
    warmed,
)
from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError
from voiced.llm.cache import keep_alive, scheduler
from voiced.llm.context.prompt import check_context_files
from voiced.session.priority import Priority


def prefilled(server, text):
    return any(contents(body)[-1] == text for body in server.warmups)


async def test_chats_see_nothing_of_each_other(any_server, pool_on):
    any_server.answers += [Answer(("To Ann.",)), Answer(("To Bob.",))]
    async with pool_on(any_server) as pool, pool.chat(persistent=False) as ann:
        await take_turn(ann, "I am Ann.")
        async with pool.chat(persistent=False, schemas=offering(schema("add"))) as bob:
            assert (bob.last_reply, bob.last_active) == ("", 0)
            await take_turn(bob, "I am Bob.")
            assert (ann.last_reply, bob.last_reply) == ("To Ann.", "To Bob.")
            assert 0 < ann.last_active <= bob.last_active
            bob.prefill("Bob again")
            bob.reset()
        await take_turn(ann, "Who am I?")
    assert [("tools" in body, contents(body)[1:]) for body in any_server.questions] == [
        (False, ["I am Ann."]),
        (True, ["I am Bob."]),
        (False, ["I am Ann.", "To Ann.", "Who am I?"]),
    ]
    assert not any(
        "Ann" in rendered(body) and "Bob" in rendered(body) for body in any_server.bodies
    )


async def test_chats_that_share_a_slot_do_not_fight_over_it(server, pool_on):
    async with pool_on(server, keep_alive=True) as pool, pool.chat(persistent=False) as ann:
        await take_turn(ann, "I am Ann.")
        async with pool.chat(persistent=False) as bob:
            await take_turn(bob, "I am Bob.")
            await warmed(bob)
            sent = len(server.bodies)
            await asyncio.sleep(0.1)
            assert len(server.bodies) == sent
            with ann.in_turn():
                await until(lambda: "Ann" in server.cached)
            await take_turn(bob, "Bye.")
        await until(lambda: "Ann" in server.cached)


async def test_a_reply_that_is_being_spoken_keeps_its_slot_and_holds_no_other_chat_up(
    server, pool_on, monkeypatch
):
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 3600)  # so each step must be woken for
    async with pool_on(server, keep_alive=True) as pool, pool.chat(persistent=False) as ann:
        route_of(ann).window.client.tracker.clear(slots=2)
        async with pool.chat(persistent=False) as bob:
            with ann.complete("Who was") as completion:
                assert [token async for token in completion.stream()]
                ann.prefill("Who was Plato")
                bob.prefill("Bob says")
                await until(lambda: prefilled(server, "Bob says"))
                await asyncio.sleep(0.02)
                assert not prefilled(server, "Who was Plato")
            await until(lambda: prefilled(server, "Who was Plato"))  # as when speculation was wrong


async def test_a_chat_that_gives_way_is_not_prefilled_during_anothers_turn(server, pool_on):
    async with pool_on(server, keep_alive=True) as pool, pool.chat(persistent=False) as desktop:
        route_of(desktop).window.client.tracker.clear(slots=2)
        async with pool.chat(persistent=False, give_way=Priority().wait) as remote:
            await warmed(desktop)
            await warmed(remote)
            with desktop.in_turn():
                remote.prefill("Later")
                desktop.prefill("First")
                await until(lambda: prefilled(server, "First"))
                await asyncio.sleep(0.02)
                assert not prefilled(server, "Later")
            await until(lambda: prefilled(server, "Later"))


async def test_a_chat_closed_during_its_summary_leaves_nothing_behind(server, pool_on):
    server.context = 1024
    server.answers.append(Answer(("A secret. " * 8,), end="stall"))
    async with pool_on(server, keep_alive=True, max_tokens=50) as pool:
        async with pool.chat(persistent=False) as chat:
            for number in range(16):
                chat.complete(f"Secret {number}").record("word " * 30)
            await until(lambda: route_of(chat).cache.compactor._summary)
            window = weakref.ref(route_of(chat).window)
            tracker = window().client.tracker
        chat = None
        await until(lambda: server.hangups == 1)
        await asyncio.sleep(0.01)  # the background task starts afresh
        gc.collect()
        assert window() is None
        assert "Secret" not in repr(vars(tracker))


async def test_a_closed_chats_slot_goes_to_one_that_had_to_share(server, pool_on):
    async with pool_on(server) as pool, AsyncExitStack() as later:
        async with pool.chat(persistent=False) as first:
            route_of(first).window.client.tracker.clear(slots=2)
            chats = [await later.enter_async_context(pool.chat(persistent=False)) for _ in range(2)]
        assert [route_of(chat).window.slot for chat in chats] == [1, 0]


async def test_a_pool_without_chats_keeps_its_model_alive(server, pool_on, monkeypatch):
    async with pool_on(server, keep_alive=True) as pool:
        async with pool.chat(persistent=False):
            pass
        loads = len(server.loads)
        monkeypatch.setattr(keep_alive, "PING_SECONDS", 0.01)
        await until(lambda: len(server.loads) > loads)


async def test_a_chat_that_fails_to_open_leaves_the_pool_usable(server, pool_on):
    large = schema("add", "Adds. " * 9000)
    async with pool_on(server) as pool:
        with pytest.raises(UsageError, match="too long"):
            async with pool.chat(persistent=False, schemas=offering(large)):
                pass
        async with pool.chat(persistent=False) as chat:
            assert route_of(chat).window.slot == 0
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."


async def test_two_completions_of_one_chat_are_both_recorded(server, chat_on):
    async with chat_on(server) as chat:
        spoken, typed = chat.complete("Spoken"), chat.complete("Typed")
        await asyncio.gather(text_of(spoken), text_of(typed))
        typed.record("Hello there.")
        spoken.record("Hello")
        await take_turn(chat, "Next")
    sent = contents(server.questions[-1])
    assert sent[1:] == ["Typed", "Hello there.", "Spoken", "Hello", "Next"]


async def test_a_completion_from_before_a_reset_is_not_recorded(server, chat_on):
    async with chat_on(server) as chat:
        earlier = chat.complete("Before")
        text = await text_of(earlier)
        chat.reset()
        earlier.record(text)
        await take_turn(chat, "After")
    assert contents(server.questions[-1])[1:] == ["After"]


def test_an_unreadable_context_file_is_named(tmp_path):
    settings = LlmSettings(context_files=[tmp_path / "notes.md"])
    with pytest.raises(UsageError, match=r"notes\.md is not a file"):
        check_context_files(settings)
    (tmp_path / "notes.md").write_text("Notes")
    check_context_files(settings)
