import pytest

from tests.support.llm_servers import ScriptedServer
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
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
