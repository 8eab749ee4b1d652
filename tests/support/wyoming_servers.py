"""Wyoming servers on loopback: the real programs, and one that sends what it is told to."""

import asyncio
import io
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import pytest
from wyoming.event import async_read_event, write_event

from tests.support.llm_servers import free_port


class RealServer:
    def __init__(self, program, *arguments):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
        self._port = free_port()
        self.url = f"tcp://127.0.0.1:{self._port}"
        self._command = [program, "--uri", self.url, *map(str, arguments)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(self._command, env=os.environ | {"HF_HUB_OFFLINE": "1"})
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
                return
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"{self._command[0]} did not start")

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


def encoded(*parts):
    data = io.BytesIO()
    for part in parts:
        write_event(part.event(), data)
    return data.getvalue()


class Script:
    """What a scripted server has received, and how many of its clients have left."""

    def __init__(self):
        self.url, self.events, self.requests, self.hangups = "", [], 0, 0


@asynccontextmanager
async def scripted(answer=b"", *, stall=False):
    """Answers each request with these bytes, and then hangs up or stalls."""
    script = Script()

    async def serve(reader, writer):
        with suppress(ConnectionError):
            while event := await async_read_event(reader):
                script.events.append(event)
                if event.type in ("audio-stop", "synthesize"):
                    script.requests += 1
                    writer.write(answer)
                    if not stall:
                        break
        script.hangups += 1
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        script.url = f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield script
