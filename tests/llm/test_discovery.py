import asyncio

import pytest

from tests.support.llm_servers import ScriptedServer, route_of, take_turn, until, warmed
from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.providers.discovery import choose, ollama_url
from voiced.llm.providers.http import is_private


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
        ("https://example.org/ollama/", "https://example.org:443/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, url):
    assert ollama_url(host) == url


def test_only_public_addresses_count_as_metered():
    private = ("127.0.0.1", "[::1]", "localhost", "192.168.1.9", "100.70.0.1", "box.local")
    assert all(is_private(f"http://{host}:1") for host in private)
    assert not any(
        is_private(f"https://{host}") for host in ("example.org", "[2600::1]", "1.2.3.4")
    )


async def test_without_an_ollama_the_choice_is_the_embedded_server():
    assert await choose(LlmSettings()) == {"backend": "embedded"}


async def test_the_choice_is_a_small_local_chat_model(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    server.models = [
        {"name": "giant:70b", "size": 40e9},
        {"name": "far:latest", "size": 2e9, "remote_host": "https://example.org"},
        {"name": "an-embedder:latest", "size": 2e9},
    ]
    assert await choose(LlmSettings()) == {"backend": "embedded"}
    server.models += [{"name": "tiny:1", "size": 1e8}, {"name": "fair:1", "size": 1e9}]
    pins = await choose(LlmSettings())
    assert pins == {"backend": "ollama", "url": server.url, "model": "fair:1"}
    assert await choose(LlmSettings(**pins)) == pins
    assert await choose(LlmSettings(backend="embedded")) == {"backend": "embedded"}


async def test_the_key_is_not_offered_to_an_ollama_that_was_merely_found(
    server, chat_on, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    async with chat_on(api_key="sk-secret"):
        assert "authorization" not in server.headers[0]


async def test_a_missing_model_says_how_to_get_it(server):
    with pytest.raises(VoicedError, match="ollama pull other"):
        await choose(LlmSettings(url=server.url, model="other"))


@pytest.mark.parametrize("ending", ["", "/v1/"])
async def test_a_server_with_one_model_needs_no_name(ending):
    async with ScriptedServer("openai") as server:
        assert await choose(LlmSettings(url=server.url + ending)) == {"model": "scripted"}


@pytest.mark.parametrize("ending", ["/v1/chat/completions", "/v1/chat/completions/", "/v1/models"])
async def test_an_endpoint_s_address_will_do(openai_server, chat_on, ending):
    async with chat_on(openai_server, url=openai_server.url + ending) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."


async def test_ollama_s_chat_address_will_do(server):
    pins = await choose(LlmSettings(url=f"{server.url}/api/chat"))
    assert (pins["backend"], pins["url"]) == ("ollama", server.url)


@pytest.mark.parametrize("name", ["qwen2.5:3b", "llama3.2", "hf.co/some/model:Q4_K_M"])
async def test_the_daemon_waits_for_ollama_if_the_name_is_ollama_s(chat_on, monkeypatch, name):
    server = ScriptedServer()
    server.models = [{"name": name, "size": 2e9}]
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    assert (await choose(LlmSettings(model=name)))["backend"] == "ollama"
    async with chat_on(model=name, daemon=True) as chat:
        with pytest.raises(VoicedError, match="start Ollama"):
            await take_turn(chat, "Hi")
        async with server:
            await warmed(chat)
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."


async def test_a_misspelt_name_from_the_catalogue_is_not_waited_for(chat_on):
    with pytest.raises(UsageError, match="did you mean 'smollm2-360m'"):
        async with chat_on(model="smollm2-360", daemon=True):
            pass


async def test_a_model_that_always_reasons_is_the_last_choice(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    server.models = [{"name": "ponders:4b", "size": 2.5e9}, {"name": "talks:1b", "size": 1e9}]
    ordinary = {"capabilities": ["completion"]}
    thinking = {"capabilities": ["completion", "thinking"], "template": "assistant\n<think>\n"}
    server.pages["/api/show"] = lambda body: thinking if "ponders" in body["model"] else ordinary
    assert (await choose(LlmSettings()))["model"] == "talks:1b"
    server.models.pop()
    assert (await choose(LlmSettings()))["model"] == "ponders:4b"


PROPS = {"default_generation_settings": {"n_ctx": 4096}, "model_path": "/models/a.gguf"}
ROUTER_PROPS = {
    "role": "router",
    "model_alias": "llama-server",
    "model_path": "none",
    "default_generation_settings": {"n_ctx": 0},
}


@pytest.mark.parametrize("kind", ["router", "router, no name", "llama-swap", "llama-swap, alias"])
async def test_checking_on_a_model_that_was_swapped_out_does_not_load_it(
    openai_server, chat_on, kind
):
    server = openai_server

    def load(_):
        server.loaded = True
        return PROPS

    server.pages["/props?model=scripted"] = load
    if kind.startswith("router"):
        check = "/props?model=scripted&autoload=false"
        server.pages |= {"/props": ROUTER_PROPS, check: lambda _: PROPS if server.loaded else None}
    else:
        check = "/running"
        ours = {"model": "real" if "alias" in kind else "scripted", "state": "ready"}
        other = {"model": "other", "state": "ready"}
        server.pages |= {
            "/api/version": {"version": "200", "commit": "abc", "build_date": "today"},
            "/props?model=scripted&autoload=false": load,
            check: lambda _: {"running": [ours if server.loaded else other]},
        }
    async with chat_on(server, daemon=True, **{"model": None} if "no name" in kind else {}) as chat:
        client = route_of(chat).window.client
        await until(lambda: server.paths.count(check) > 3, 5)
        assert client.loaded
        server.evict()
        await until(lambda: not client.loaded, 5)
        await asyncio.sleep(0.1)
        assert not server.loaded
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."
    assert server.questions[0]["model"] == "scripted"
