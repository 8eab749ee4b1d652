from contextlib import asynccontextmanager

import pytest

from tests.support.llm_servers import ScriptedServer, closed_url, offering
from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import Profile
from voiced.config.sections.speed import SpeedSettings
from voiced.events import Bus
from voiced.llm import completion
from voiced.llm.cache import keep_alive, scheduler
from voiced.llm.pool import LLMPool


@pytest.fixture(autouse=True)
def no_local_ollama(monkeypatch):
    with closed_url() as url:
        monkeypatch.setenv("OLLAMA_HOST", url)
        yield


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 0.03)
    monkeypatch.setattr(keep_alive, "CHECK_SECONDS", 0.03)
    monkeypatch.setattr(completion, "RETRY_PAUSE", 0.01)


@pytest.fixture
async def server():
    async with ScriptedServer() as server:
        yield server


@pytest.fixture(params=["ollama", "openai"])
async def any_server(request):
    async with ScriptedServer(request.param) as server:
        yield server


@pytest.fixture
async def openai_server():
    async with ScriptedServer("openai") as server:
        yield server


@pytest.fixture
def events():
    return []


@pytest.fixture
def pool_on(events):
    bus = Bus()

    def make(server=None, *, keep_alive=False, speed=None, llm=None, sessions=1, **settings):
        where = {"url": server.url, "model": server.model} if server else {}
        return LLMPool(
            LlmSettings(**where | settings),
            SpeedSettings(**speed or {}),
            bus,
            llm=llm,
            sessions=sessions,
            keep_alive=keep_alive,
        )

    with bus.subscribed(events.append):
        yield make


@pytest.fixture
def chat_on(pool_on):
    """A pool with one chat. With `daemon`, it is kept alive and its history is stored."""

    @asynccontextmanager
    async def open_chat(server=None, *, daemon=False, profiles=None, tools=(), **settings):
        profiles = {name: Profile(**keys) for name, keys in (profiles or {}).items()}
        async with (
            pool_on(server, keep_alive=daemon, **settings) as pool,
            pool.chat(profiles=profiles, schemas=offering(*tools), persistent=daemon) as chat,
        ):
            yield chat

    return open_chat
