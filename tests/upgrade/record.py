"""Has a release write the files that later ones must open, into this folder.

python -m tests.upgrade.record CHECKOUT NAME

CHECKOUT is a checkout of the release. NAME/every-key.toml is written by hand first.
"""

import asyncio
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.controls import until
from tests.support.daemon import Daemon, voiced
from tests.support.desktop_session import private_bus
from tests.support.llm_servers import Answer, ScriptedServer
from tests.support.player import Player
from tests.support.sound_server import SoundServer

MODELS = "tiny", "en_US-ljspeech-medium", "smollm2-135m"
KEPT = "config/*/*", "state/*/*.*", "cache/*/*.sqlite", "cache/*/models/*/*/manifest.json"
CONFIG = """\
[listen]
model = "tiny"

[profiles.desk]
cache = true
tools = []
"""


def converse(env, duck):
    with Daemon(env):
        voiced("ask", "--profile", "desk", "When do you open?", env=env)
        voiced("ask", "--silent", "我叫小明。", env=env)
        voiced("ask", "--silent", "Set a pasta timer for 9 hours", env=env)
        duck()  # and then it is killed, as a crash would leave the music turned down


async def record(checkout, target, home):
    os.environ["PYTHONPATH"] = str(checkout)
    for kind in ("CONFIG", "STATE", "DATA", "CACHE"):
        os.environ[f"XDG_{kind}_HOME"] = str(home / kind.lower())
    os.environ["XDG_RUNTIME_DIR"] = tempfile.mkdtemp(dir=home)
    shown = voiced("config", "show", "--json", "--config", target / "every-key.toml")
    (target / "every-key.json").write_text(shown.stdout)
    voiced("models", "pull", *MODELS)
    (home / "config/voiced").mkdir(parents=True)
    (home / "config/voiced/config.toml").write_text(CONFIG)
    answers = Answer(("At", " nine.")), Answer(("你好，", "小明。"))
    loop = asyncio.get_running_loop()
    with SoundServer() as room, private_bus() as bus:
        async with ScriptedServer("ollama", *answers) as server, Player("music").on(bus) as player:
            env = room.env | {"VOICED_LLM__URL": server.url, "DBUS_SESSION_BUS_ADDRESS": bus}

            def duck():
                voiced("press", env=env)
                ducked = until(lambda: player.volume < 0.5)
                asyncio.run_coroutine_threadsafe(ducked, loop).result()

            await asyncio.to_thread(converse, env, duck)
    for file in home.rglob("*.sqlite"):
        with closing(sqlite3.connect(file)) as database:  # folds its journal in
            database.execute("vacuum")
    for pattern in KEPT:
        for file in home.glob(pattern):
            copy = target / file.relative_to(home)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    shutil.copy(checkout / "systemd/voiced.service", target)


if __name__ == "__main__":
    checkout, name = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record(Path(checkout), Path(__file__).with_name(name), Path(scratch)))
