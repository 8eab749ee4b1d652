import asyncio
import json
import os
import signal
import sys

import psutil
import pytest

from tests.support.controls import until
from tests.support.desktop_session import export_to_user_manager
from tests.support.mcp_server import COMMAND, free_port, over_http
from voiced.config.sections.tools import ToolsSettings
from voiced.errors import UsageError, VoicedError
from voiced.tools.toolbox import Toolbox

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def toolbox(timeout_s=60, **server):
    return Toolbox(ToolsSettings(servers={"home": server}, timeout_s=timeout_s))


async def call(tools, name, **arguments):
    return await tools.prepare(f"home_{name}", arguments).run()


async def behaves(tools, folder):
    assert await call(tools, "add", a=2, b=3) == "5"
    assert len(await call(tools, "echo", text="ab", times=100_000)) < 4100
    with pytest.raises(VoicedError, match="in a, 'two' is not of type 'integer'"):
        await call(tools, "add", a="two", b=3)
    with pytest.raises(VoicedError, match=r"home_fail failed: .*out of paper"):
        await call(tools, "fail")

    file = folder / "waiting"
    waiting = asyncio.create_task(call(tools, "wait", file=str(file)))
    await until(file.exists)
    waiting.cancel()
    await until(lambda: file.read_text() == "stopped")

    with pytest.raises(VoicedError, match="may or may not have taken effect"):
        await call(tools, "crash", file=str(folder / "runs"))
    assert (folder / "runs").read_text() == "ran\n"


async def test_in_the_service_a_server_follows_the_login(systemctl, monkeypatch):
    monkeypatch.setenv("SYSTEMD_EXEC_PID", str(os.getpid()))
    export_to_user_manager(systemctl)
    async with toolbox(run=COMMAND) as tools:
        assert "WAYLAND_DISPLAY" not in await call(tools, "variables")
        export_to_user_manager(systemctl, WAYLAND_DISPLAY="wayland-0")
        assert "WAYLAND_DISPLAY" in await call(tools, "variables")
        assert await call(tools, "pid") == await call(tools, "pid")
    assert "WAYLAND_DISPLAY" not in os.environ


async def test_over_standard_input(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__API_KEY", "secret")
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    async with toolbox(run=COMMAND, trusted=["add"], env={"MINE": "1"}) as tools:
        head = json.dumps(tools.schemas())
        assert tools.prepare("home_add", {"a": 1, "b": 2}).trusted
        assert not tools.prepare("home_pid", {}).trusted
        variables = set((await call(tools, "variables")).split())
        assert variables & {"MINE", "VOICED_LLM__API_KEY", "NOTIFY_SOCKET"} == {"MINE"}
        await behaves(tools, tmp_path)

        killed = int(await call(tools, "pid"))
        os.kill(killed, signal.SIGKILL)
        await until(lambda: not psutil.pid_exists(killed))
        last = int(await call(tools, "pid"))
        assert json.dumps(tools.schemas()) == head
    assert not psutil.pid_exists(last)


async def test_over_http_the_schemas_outlast_the_server(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    with over_http(port, "--many") as process:
        async with toolbox(url=url, trusted=True) as tools:
            head = json.dumps(tools.schemas())
            assert (len(tools.schemas(["home"])), tools.problems) == (31, [])
            await behaves(tools, tmp_path)
            process.wait()
            with pytest.raises(VoicedError, match="its server is not available"):
                await call(tools, "pid")

    async with toolbox(url=url) as tools:
        assert json.dumps(tools.schemas()) == head
        assert "home is not available" in tools.problems[0]
        for _ in range(2):
            with over_http(port, "--many", "--reversed") as process:
                assert await call(tools, "pid") == str(process.pid)
                async with toolbox(url=url) as fresh:
                    assert (json.dumps(fresh.schemas()), fresh.problems) == (head, [])


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (["/no/such/server"], "No such file"),
        (["sh", "-c", "echo no licence >&2"], "it printed: no licence"),
    ],
)
async def test_a_server_that_cannot_start_is_explained(run, cause):
    async with toolbox(run=run) as tools:
        assert tools.schemas() == []
        assert cause in tools.problems[0]


async def test_a_silent_server_is_given_up_and_ended():
    async with toolbox(run=["sleep", "601"], timeout_s=0.2) as tools:
        assert "no answer in time" in tools.problems[0]
    assert ["sleep", "601"] not in [child.cmdline() for child in psutil.Process().children()]


async def test_a_missing_library_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "voiced.tools.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(UsageError, match=r"voiced\[mcp\]"):
        await toolbox(run=COMMAND).__aenter__()
