import pytest

from tests.support.llm_servers import ScriptedServer, closed_url, offering
from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import Profile
from voiced.config.sections.speed import SpeedSettings
from voiced.events import Bus
from voiced.llm import completion
from voiced.llm.cache import scheduler
from voiced.llm.chat import Chat


@pytest.fixture(autouse=True)
def no_local_ollama(monkeypatch):
    with closed_url() as url:
        monkeypatch.setenv("OLLAMA_HOST", url)
        yield


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 0.03)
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
def events():
    return []


@pytest.fixture
def chat_on(events):
    bus = Bus()

    def make(server=None, *, resident=False, speed=None, profiles=None, tools=(), **settings):
        where = {"url": server.url, "model": server.model} if server else {}
        speed = SpeedSettings(**speed or {})
        return Chat(
            LlmSettings(**where | settings),
            speed,
            bus,
            resident=resident,
            profiles={name: Profile(**keys) for name, keys in (profiles or {}).items()},
            schemas=offering(*tools),
        )

    with bus.subscribed(events.append):
        yield make
