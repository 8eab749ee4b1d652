import asyncio
import os
import socket
import subprocess
import sys
import time

import pytest

from tests.support.controls import until
from voiced.events import Bus, StateChanged
from voiced.service import systemd


@pytest.fixture(params=["file", "abstract"])
async def heard(request, monkeypatch):
    name = f"{os.environ['XDG_RUNTIME_DIR']}/notify"
    abstract = request.param == "abstract"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}" if abstract else name)
    monkeypatch.setenv("WATCHDOG_USEC", "20000")
    loop, lines = asyncio.get_running_loop(), []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}" if abstract else name)
        loop.add_reader(manager, lambda: lines.extend(manager.recv(4096).decode().split("\n")))
        yield lines
        loop.remove_reader(manager)


async def test_a_services_life(heard, background):
    bus, asked = Bus(), []
    alive = False
    background(systemd.report(bus, lambda: asked.append(1) or alive))
    await until(lambda: heard.count("EXTEND_TIMEOUT_USEC=30000000") >= 2)
    assert "READY=1" not in heard

    bus.publish(StateChanged("idle"))
    await until(lambda: len(asked) >= 3 and "READY=1" in heard)
    assert heard[-2:] == ["STATUS=idle", "READY=1"]
    alive = True
    await until(lambda: heard[-1] == "WATCHDOG=1")

    systemd.reloading()
    systemd.stopping()
    await until(lambda: "STOPPING=1" in heard)
    stamp = int(heard[heard.index("RELOADING=1") + 1].removeprefix("MONOTONIC_USEC="))
    assert 0 <= time.monotonic() - stamp / 1e6 < 600


async def test_outside_a_service_nothing_runs():
    assert await systemd.report(Bus(), pytest.fail) is None


LOGGING = """
import logging
from voiced.service.journal import configure_logging
configure_logging(verbose=False)
logging.getLogger("httpx").setLevel("DEBUG")
logging.getLogger("httpx").warning("chatter")
logging.getLogger("voiced.part").debug("detail")
logging.getLogger("voiced.part").info("fine")
logging.getLogger("voiced.part").error("one\\x1b[2J\\n<0>two")
"""


@pytest.mark.parametrize("journal", [True, False])
def test_lines_carry_priorities_only_in_the_journal(journal, tmp_path, monkeypatch):
    with (tmp_path / "log").open("w+") as stream:
        named = os.fstat(stream.fileno()) if journal else tmp_path.stat()
        monkeypatch.setenv("JOURNAL_STREAM", f"{named.st_dev}:{named.st_ino}")
        subprocess.run([sys.executable, "-c", LOGGING], stderr=stream, check=True)
    lines = (tmp_path / "log").read_text().splitlines()
    if journal:
        assert lines == ["<6>fine", "<3>one[2J", "<3><0>two"]
    else:
        assert [line.split(" ", 1)[-1] for line in lines] == ["fine", "error: one[2J", "<0>two"]
