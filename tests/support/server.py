"""A real server on a free port of loopback, in this process and in real time."""

import os
import tempfile
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE
from types import SimpleNamespace

import aiohttp
import psutil

from tests.support.daemon import BASE, PROGRAM
from tests.support.llm_servers import SMALL_MODEL
from tests.support.scene import Chat, Recogniser, SmartTurn, StandInEngine, Tools
from voiced.config import Settings
from voiced.engine import Engine
from voiced.server.app import Server

TOKEN = "a-token-for-the-tests"
SMALL_LLM = {"backend": "embedded", "model": SMALL_MODEL, "temperature": 0, "max_tokens": 24}


def server_settings(**sections):
    server = {"port": 0, "token": TOKEN} | sections.get("server", {})
    server["wyoming"] = {"port": 0} | server.get("wyoming", {})
    return Settings(**sections | {"server": server})


@asynccontextmanager
async def serving(engine):
    """Gives `server`, `engine`, `url`, `ws_url`, `token`, and `http`, a client with the token."""
    async with engine, Server(engine) as server:
        headers = {"Authorization": f"Bearer {server.token}"}
        async with aiohttp.ClientSession(server.url, headers=headers) as http:
            yield SimpleNamespace(
                server=server,
                engine=engine,
                url=server.url,
                ws_url=server.url.replace("http", "ws", 1),
                token=server.token,
                http=http,
            )


@asynccontextmanager
async def stand_in_server(**sections):
    """On the stand-ins of scene.py. Also gives `recogniser` and `chat`, which sessions share."""
    recogniser, chat = Recogniser(), Chat()
    engine = StandInEngine(server_settings(**sections), recogniser, SmartTurn(), chat, Tools())
    async with serving(engine) as this:
        this.recogniser, this.chat = recogniser, chat
        yield this


def real_server(models=None, **sections):
    """On real models, but for those in `models`, such as {"llm": YourOwn()}."""
    settings = server_settings(**{"llm": SMALL_LLM} | sections)
    return serving(Engine(settings, sessions=2, **models or {}))


class Served:
    """`with Served(env, *arguments)`: `voiced serve` in a process of its own, once it is ready."""

    def __init__(self, env, *arguments):
        command = [PROGRAM, "serve", "--port", "0", *map(str, arguments)]
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 (closed on leaving)
        env = os.environ | BASE | env
        self.process = psutil.Popen(
            command, env=env, stdin=DEVNULL, stdout=PIPE, stderr=self._log, text=True
        )

    def __enter__(self):
        self.url, _, self.token = self.process.stdout.readline().strip().partition("/#token=")
        assert self.url, self.log
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.communicate()
        self._log.close()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()
