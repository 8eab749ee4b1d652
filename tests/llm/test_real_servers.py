import asyncio
import logging
import subprocess
import sys

import httpx
import psutil
import pytest

from tests.support.llm_servers import (
    CHATML,
    SMALL_MODEL,
    RealOllama,
    real_llama_server,
    route_of,
    take_turn,
    text_of,
    until,
    warmed,
)
from voiced import cores, models
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.cache import prefill
from voiced.llm.checks import checks
from voiced.llm.providers.http import HttpClient
from voiced.llm.providers.ollama import Ollama

pytestmark = pytest.mark.slow

BRIEF = {"temperature": 0, "max_tokens": 12}


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    """Settings for the embedded server, whose snapshots go under tmp_path."""
    model = str(models.chat_file(SMALL_MODEL))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return BRIEF | {"model": model, "context_tokens": 1024}


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with RealOllama(tmp_path_factory.mktemp("ollama"), OLLAMA_KEEP_ALIVE="1s") as ollama:
        yield ollama


def embedded_children(parent=None):
    living = (p for p in psutil.Process(parent).children() if p.status() != psutil.STATUS_ZOMBIE)
    return [child for child in living if "voiced.llm.providers.embedded_process" in child.cmdline()]


async def test_the_embedded_server_reads_little_and_survives_a_kill(chat_on, embedded):
    async with chat_on(daemon=True, **embedded) as chat:
        _, text = await take_turn(chat, "What is the capital of France?")
        assert "Paris" in text
        (child,) = embedded_children()
        (listener,) = [c.laddr for c in child.net_connections() if c.status == psutil.CONN_LISTEN]
        assert listener.ip == "127.0.0.1"
        assert httpx.get(f"http://127.0.0.1:{listener.port}/props", trust_env=False).is_error
        child.kill()
        await until(lambda: not child.is_running() and embedded_children())
        await warmed(chat)
        reply, text = await take_turn(chat, "What is the capital of Italy?")
        assert "Rome" in text
        assert reply.cache == "hit"
        assert reply.fresh_tokens <= 7 + 16
    assert not embedded_children()


async def test_a_stopped_embedded_server_is_replaced_each_time(chat_on, embedded):
    async with chat_on(daemon=True, **embedded | {"timeout_seconds": 3600}) as chat:
        for _ in range(2):  # at idle
            (child,) = embedded_children()
            child.suspend()
            await until(lambda child=child: not child.is_running() and embedded_children(), 25)
            await warmed(chat)
        (child,) = embedded_children()
        child.suspend()  # under a turn that has no word yet
        assert "Paris" in (await take_turn(chat, "What is the capital of France?"))[1]
        assert not child.is_running()
    assert not embedded_children()


async def test_a_reply_that_a_stop_cuts_short_fails_and_the_next_works(chat_on, embedded):
    settings = embedded | {"timeout_seconds": 3600, "max_tokens": 300}
    async with chat_on(**settings) as chat:
        (child,) = embedded_children()
        tokens = chat.complete("Write a long story about a fox.").stream()
        await anext(tokens)
        child.suspend()
        with pytest.raises(VoicedError, match="embedded server has stopped"):
            async for _ in tokens:
                pass
        assert "Paris" in (await take_turn(chat, "What is the capital of France?"))[1]


async def test_a_long_prefill_is_no_hang(chat_on, embedded, monkeypatch):
    monkeypatch.setattr("voiced.llm.providers.embedded.WATCH_SECONDS", 0.001)
    async with chat_on(**embedded) as chat:
        children = embedded_children()
        text = " ".join(f"Shelf {n} holds {n * 7 % 50} books." for n in range(70))
        assert (await take_turn(chat, text))[1]
        assert embedded_children() == children


@pytest.mark.skipif(cores.usable() < 2, reason="needs two cores")
async def test_a_running_server_follows_the_free_cores(chat_on, embedded, monkeypatch):
    async def threads_that_compute(allowed):
        asked = asyncio.Event()
        monkeypatch.setattr(cores.FreeCores, "threads", lambda _: asked.set() or allowed)
        await asked.wait()
        before = {thread.id: thread.user_time for thread in child.threads()}
        _, text = await take_turn(chat, "Be brief. " * 30 + "What is the capital of France?")
        assert "Paris" in text
        work = [thread.user_time - before.get(thread.id, 0) for thread in child.threads()]
        return sum(each > max(work) / 4 for each in work)

    async with chat_on(**embedded) as chat:
        (child,) = embedded_children()
        assert [await threads_that_compute(allowed) for allowed in (1, 2, 1)] == [1, 2, 1]
        assert embedded_children() == [child]


async def test_words_are_prefilled_without_the_tokens_that_close_the_message(chat_on, embedded):
    async with chat_on(**embedded) as chat:
        client = route_of(chat).window.client
        usage = client.usage
        chat.prefill("What is the capital of France")
        await until(lambda: client.usage is not usage)
        assert client.usage.fresh_tokens == 6
        reply, text = await take_turn(chat, "What is the capital of France?")
        assert "Paris" in text
        assert reply.fresh_tokens == 1 + 2 + 4


async def test_a_snapshot_is_restored_and_a_damaged_one_rebuilt(
    chat_on, embedded, tmp_path, caplog
):
    caplog.set_level(logging.INFO)

    async def starts_from_snapshot():
        caplog.clear()
        async with chat_on(kv_cache="q8_0", **embedded):
            return "from a snapshot" in caplog.text

    assert not await starts_from_snapshot()
    (snapshot,) = tmp_path.glob("voiced/snapshots/*")
    snapshot.write_bytes(snapshot.read_bytes()[:-1000] + bytes(1000))
    assert not await starts_from_snapshot()
    assert await starts_from_snapshot()


async def test_a_file_that_is_no_model_is_named(chat_on, embedded, tmp_path):
    with open(embedded["model"], "rb") as whole:  # noqa: PTH123
        (tmp_path / "cut.gguf").write_bytes(whole.read(4_000_000))
    with pytest.raises(VoicedError, match=r"cut\.gguf"):
        async with chat_on(model=str(tmp_path / "cut.gguf")) as chat:
            await take_turn(chat, "Hi")


async def test_the_child_dies_with_a_killed_parent(embedded):
    program = """
import asyncio, sys
from voiced.config.sections.llm import LlmSettings
from voiced.llm.providers.embedded import EmbeddedServer
async def main():
    server = EmbeddedServer(LlmSettings(model=sys.argv[1], context_tokens=512))
    await server.load()
    print(flush=True)
    await asyncio.Future()
asyncio.run(main())
"""
    command = [sys.executable, "-c", program, embedded["model"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = embedded_children(parent.pid)
        parent.kill()
    (child,) = children
    await until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


async def test_ollama_is_warm_again_after_a_stop_and_a_restart(chat_on, ollama):
    async with chat_on(ollama, daemon=True, system_prompt="Be brief.", **BRIEF) as chat:
        model = route_of(chat).window.client
        assert "Paris" in (await take_turn(chat, "What is the capital of France?"))[1]
        await warmed(chat)
        ollama.run("stop", ollama.model)
        await until(lambda: not model.loaded)
        await warmed(chat)
        ollama.kill()
        with pytest.raises(VoicedError, match="No language model server answers"):
            await take_turn(chat, "Anyone there?")
        await asyncio.to_thread(ollama.start)
        await warmed(chat)
        assert "Rome" in (await take_turn(chat, "What is the capital of Italy?"))[1]
        with pytest.raises(VoicedError, match="does not fit"):
            await take_turn(chat, "word " * 5000)


async def test_ollama_keeps_the_model_when_another_client_takes_a_turn(chat_on, ollama):
    other = {"model": ollama.model, "prompt": "Hi", "stream": False, "keep_alive": 60}
    async with chat_on(ollama, **BRIEF) as chat, httpx.AsyncClient(trust_env=False) as client:
        (runner,) = ollama.runners()
        for _ in range(2):
            body = other | {"options": {"num_predict": 1}}
            answer = await client.post(f"{ollama.url}/api/generate", json=body, timeout=60)
            assert answer.is_success
            await take_turn(chat, "Hi")
        assert ollama.runners() == [runner]


async def test_ollama_is_asked_to_set_apart_reasoning_that_the_template_opens(chat_on, tmp_path):
    earlier = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}"
    template = CHATML.replace("{{ .Content }}", earlier) + "<think>\n"
    with RealOllama(tmp_path, template=template) as ollama:
        async with chat_on(ollama, context_tokens=512, **BRIEF) as chat:
            # This model never closes the tag, so all that it writes is reasoning.
            with pytest.raises(VoicedError, match="gave no answer"):
                await take_turn(chat, "What is the capital of France?")


@pytest.fixture(params=["embedded", "ollama"])
def real_server(request):
    """Settings for each of the real servers."""
    if request.param == "embedded":
        return request.getfixturevalue("embedded")
    ollama = request.getfixturevalue("ollama")
    return BRIEF | {"url": ollama.url, "model": ollama.model}


async def test_a_reply_is_truncated_only_if_it_did_not_end_by_itself(chat_on, real_server):
    async def answer(max_tokens):
        async with chat_on(**real_server | {"max_tokens": max_tokens}) as chat:
            with chat.complete("What is the capital of France?") as completion:
                return [token async for token in completion.stream()], completion.truncated

    whole, truncated = await answer(100)
    assert not truncated
    assert await answer(len(whole) - 1) == (whole[:-1], True)
    assert await answer(len(whole) + 1) == (whole, False)  # its last token is the end mark


async def test_the_embedded_server_stops_a_cancelled_prefill(chat_on, embedded, monkeypatch):
    text = " ".join(f"Shelf {n} holds {n * 7 % 50} books." for n in range(70))
    parse = HttpClient._parse

    def cancel_on_progress(http, data):
        event = parse(http, data)
        if "prompt_progress" in event:
            task.cancel()
        return event

    async with chat_on(**embedded) as chat:
        monkeypatch.setattr(HttpClient, "_parse", cancel_on_progress)
        task = asyncio.create_task(text_of(chat.complete(text)))
        await asyncio.wait([task])
        assert task.cancelled()
        again, _ = await take_turn(chat, text)
        assert again.fresh_tokens > route_of(chat).window.client.usage.prompt_tokens / 2


async def test_ollama_answers_a_message_that_it_got_in_slices(chat_on, ollama, monkeypatch):
    # The smallest slices, whatever speed was measured.
    monkeypatch.setattr(prefill, "MESSAGE_SLICE_SECONDS", 0)
    text = " ".join(f"Shelf {n} holds {n * 7 % 50} books." for n in range(30))
    sent = []
    stream = Ollama.stream

    def noting(backend, prompt, max_tokens):
        sent.append(prompt[-1].content)
        return stream(backend, prompt, max_tokens)

    async with chat_on(ollama, **BRIEF) as chat:
        monkeypatch.setattr(Ollama, "stream", noting)
        assert await text_of(chat.complete(text))
    assert len(sent[0]) < len(text) / 2
    assert sent[-1] == text
    assert all(map(str.startswith, sent[1:], sent, strict=False))


async def test_two_chats_talk_at_once_and_each_hits_the_cache(pool_on, embedded, caplog):
    caplog.set_level(logging.INFO)

    async def talk(chat, countries):
        for country, capital in countries.items():
            completion, text = await take_turn(chat, f"What is the capital of {country}?")
            assert capital in text
            assert completion.cache == "hit"
            assert completion.fresh_tokens <= 24

    async with pool_on(sessions=2, **embedded) as pool, pool.chat(persistent=False) as ann:
        async with pool.chat(persistent=False) as bob:
            assert "from a snapshot" in caplog.text  # which the first chat saved from its slot
            await asyncio.gather(
                talk(ann, {"France": "Paris", "Italy": "Rome", "Spain": "Madrid"}),
                talk(bob, {"Japan": "Tokyo", "Germany": "Berlin", "Russia": "Moscow"}),
            )
        async with pool.chat(persistent=False) as cid:
            await talk(cid, {"Japan": "Tokyo"})
            await talk(ann, {"Germany": "Berlin"})


@pytest.mark.parametrize("caching", [True, False])
async def test_doctor_tells_whether_llama_server_caches(tmp_path, caching):
    with real_llama_server(tmp_path, cache_prompt=caching) as url:
        findings = {f.subject: f.ok async for f in checks(LlmSettings(url=url))}
    assert findings == {"language model": True, "prompt cache": caching}


async def test_llama_server_keeps_a_snapshot_too(chat_on, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with real_llama_server(tmp_path) as url:
        for prompt in ("Be kind. " * 20, "Be brief. " * 20, "Be brief. " * 20):
            assert "from a snapshot" not in caplog.text
            async with chat_on(url=url, system_prompt=prompt):
                pass
    assert "from a snapshot" in caplog.text


async def test_the_projector_reaches_the_embedded_server(chat_on, embedded, tmp_path):
    projector = tmp_path / "mmproj.gguf"
    for message in ("is not a file", "could not load.*llm.projector"):
        with pytest.raises(VoicedError, match=message):
            async with chat_on(projector=projector, **embedded) as chat:
                await take_turn(chat, "Hi")
        projector.write_bytes(b"no projector")
