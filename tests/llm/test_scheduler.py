import asyncio

import pytest

from tests.support.llm_servers import (
    Answer,
    ScriptedServer,
    contents,
    route_of,
    take_turn,
    until,
    warmed,
)
from voiced.config import Settings
from voiced.engine import _beside_voices
from voiced.errors import UsageError, VoicedError
from voiced.events import Failure
from voiced.llm.cache import keep_alive

pytestmark = pytest.mark.slow

LONG = "Be brief. " * 300


async def test_rewarming_leaves_only_the_new_message_to_read(server, chat_on):
    async with chat_on(server, context_tokens=2048) as chat:
        chat.complete("Tell a story.").record("Once upon", interrupted=True)
        await warmed(chat)
        await take_turn(chat, "Go on.")
        assert server.fresh[server.bodies.index(server.questions[0]) - len(server.loads)] <= 4
    assert contents(server.questions[0])[1:] == [
        "Tell a story.\n[I interrupted you after: Once upon]\nGo on."
    ]
    assert {(b["keep_alive"], b["options"]["num_ctx"], b["truncate"]) for b in server.bodies} == {
        (3600, 2048, False)
    }


async def test_a_metered_server_gets_nothing_but_questions(any_server, chat_on, monkeypatch):
    monkeypatch.setattr(keep_alive, "PING_SECONDS", 0)
    async with chat_on(any_server, metered=True, daemon=True) as chat:
        for question in ("One", "Two"):
            chat.prefill(question)
            await asyncio.sleep(0.02)
            await take_turn(chat, question)
    assert any_server.bodies == any_server.questions


async def test_the_latest_prefill_wins(server, chat_on):
    async with chat_on(server) as chat:
        server.warmups.clear()
        server.gate.clear()
        chat.prefill("What")
        await until(lambda: server.warmups)
        chat.prefill("What is")
        chat.prefill("What is the")
        server.gate.set()
        await until(lambda: len(server.warmups) == 2)
    assert [contents(body)[-1] for body in server.warmups] == ["What", "What is the"]


async def test_prefill_stops_where_the_server_cannot_rewind(any_server, chat_on):
    any_server.rewinds = False
    async with chat_on(any_server, system_prompt=LONG) as chat:
        any_server.warmups.clear()
        for count, words in enumerate(("What", "What is"), 1):
            chat.prefill(words)
            await until(lambda count=count: len(any_server.warmups) == count)
        chat.prefill("What is the")
        await until(lambda: not route_of(chat).cache.prefiller.partial_breaker.allows)
        reply, _ = await take_turn(chat, "What is the time?")
        await warmed(chat)
    assert [contents(body)[-1] for body in any_server.warmups] == ["What", "What is", "."]
    assert reply.cache == "miss"


async def test_an_evicted_model_comes_back_in_slices_but_not_in_a_loop(server, chat_on):
    async with chat_on(server, system_prompt=LONG, daemon=True) as chat:
        server.evict()
        server.fresh.clear()
        await until(lambda: server.loaded)
        await warmed(chat)
        assert max(server.fresh) < 100
        server.evict()
        await until(lambda: not route_of(chat).window.client.loaded)
        await asyncio.sleep(0.1)
        assert not server.loaded
        with chat.in_turn():
            await until(lambda: server.loaded)


async def test_a_ping_keeps_the_prefix(server, chat_on, monkeypatch):
    async with chat_on(server, daemon=True) as chat:
        await take_turn(chat, "Hi")
        await warmed(chat)
        count, prefix = len(server.warmups), server.warmups[-1]
        monkeypatch.setattr(keep_alive, "PING_SECONDS", 0.01)
        await until(lambda: len(server.warmups) > count)
    assert server.warmups[count] == prefix


async def test_an_idle_model_is_unloaded_until_the_next_key_press(server, chat_on):
    async with chat_on(server, daemon=True, unload_after_minutes=0.001) as chat:
        await until(lambda: not server.loaded)
        with chat.in_turn():
            await until(lambda: server.loaded)


async def test_the_memory_that_unloading_frees_does_not_load_the_model_again(
    server, chat_on, monkeypatch
):
    async with chat_on(server, daemon=True):
        monkeypatch.setattr(keep_alive, "FRUGAL_IDLE_MINUTES", 0)
        monkeypatch.setattr(keep_alive, "_must_be_frugal", lambda: server.loaded)
        loads = len(server.loads)
        await until(lambda: not server.loaded)
        await asyncio.sleep(1)
        assert (len(server.loads) <= loads + 1, server.loaded) == (True, False)


async def test_every_request_to_ollama_has_the_same_threads(server, chat_on):
    async with chat_on(server, ollama_threads=1) as chat:
        await take_turn(chat, "Hi")
    assert {body["options"]["num_thread"] for body in server.bodies} == {1}


@pytest.mark.parametrize(
    ("cpus", "cores", "voice", "threads"),
    [
        (2, 2, "af_heart", 1),
        (4, 4, "af_heart", 2),
        (4, 2, "af_heart", None),
        (8, 8, "af_heart", None),
        (2, 2, "en_US-amy-medium", None),
        (2, 2, "no such voice", None),
    ],
)
def test_ollama_leaves_few_cores_to_kokoro(monkeypatch, cpus, cores, voice, threads):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cpus))
    monkeypatch.setattr("voiced.cores.usable", lambda: cores)
    assert _beside_voices(Settings(speak={"voice": voice})).ollama_threads == threads


async def test_the_daemon_waits_for_its_server(chat_on):
    server = ScriptedServer()
    async with chat_on(server, daemon=True) as chat:
        with pytest.raises(VoicedError, match="No language model server answers"):
            await take_turn(chat, "Hi")
        async with server:
            await warmed(chat)
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."
            assert "Ollama" in chat.description


async def test_an_edited_context_file_is_read_between_turns(server, chat_on, tmp_path, events):
    notes = tmp_path / "notes.md"
    notes.write_text("The code is blue.")
    async with chat_on(server, daemon=True, context_files=[notes]) as chat:
        notes.write_text("The code is green.")
        await until(lambda: "green" in server.cached)
        notes.write_text("word " * 9000)
        await until(lambda: events)
        await take_turn(chat, "Which?")
    assert isinstance(events[0], Failure)
    assert "green" in contents(server.questions[0])[0]


@pytest.mark.parametrize("words", [3000, 3500, 90_000])
async def test_too_much_context_is_refused_at_start(server, chat_on, tmp_path, words):
    (tmp_path / "manual.md").write_text("word " * words)
    with pytest.raises(UsageError, match=r"manual.md: \d+; there is room for \d+ .* of 4096"):
        async with chat_on(server, daemon=True, context_files=[tmp_path / "manual.md"]):
            pass


async def test_old_turns_become_a_summary_in_one_step(server, chat_on):
    server.context = 1024
    summary = "We counted questions, and each had the same answer."
    server.answers += [Answer(("Half a",), end="stall"), Answer((summary,))]
    async with chat_on(server, max_tokens=50) as chat:
        for number in range(16):
            chat.complete(f"Question {number}").record("word " * 30)
        await until(lambda: server.questions)
        with chat.in_turn():
            await until(lambda: server.hangups == 1)
        await until(lambda: route_of(chat).cache.compactor.is_written)
        chat.complete("Last question").record("Last answer")
        await warmed(chat)
        reply, _ = await take_turn(chat, "Next")
    _, notes, _, *rest = contents(server.questions[-1])
    assert notes.endswith(summary)
    assert rest == ["Last question", "Last answer", "Next"]
    assert reply.cache == "hit"


async def test_a_newer_draft_is_preferred_if_no_summary_is_ever_finished(server, chat_on):
    server.context = 1024
    drafts = ("An older draft. " * 6, "A newer draft. " * 5)
    server.answers += [Answer((text,), end="stall") for text in drafts]
    async with chat_on(server, max_tokens=50) as chat:
        for number in range(16):
            chat.complete(f"Question {number}").record("word " * 30)
        compactor = route_of(chat).cache.compactor
        await until(lambda: compactor._summary)
        with chat.in_turn():
            await until(lambda: server.hangups == 1)
        await until(lambda: compactor._summary == drafts[1])


@pytest.mark.parametrize("prompt", ["Be brief. " * 20, LONG], ids=["short", "long"])
async def test_the_prefill_speed_is_learnt_whether_or_not_the_prefix_was_cached(
    server, chat_on, prompt
):
    server.overhead_tokens = 30
    for _ in ("new to the server", "cached"):
        async with chat_on(server, system_prompt=prompt) as chat:
            assert 0.004 < route_of(chat).window.client.tracker.seconds_per_token < 0.008
