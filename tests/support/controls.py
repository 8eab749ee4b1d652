"""Stands where the daemon would, and records what the desktop asks of it."""

import asyncio
import sys
from pathlib import Path

from voiced.events import Bus
from voiced.request import TurnOptions

VOICED = Path(sys.executable).with_name("voiced")


class RecordingControls:
    def __init__(self):
        self.bus = Bus()
        self.calls = []
        self.times = []
        self.requests = []
        self.state = "idle"
        self.last_reply = ""
        self.session = self

    def __getattr__(self, name):
        def record(*arguments):
            self.calls.append(name)
            for argument in arguments:
                (self.requests if isinstance(argument, TurnOptions) else self.times).append(
                    argument
                )
            done = asyncio.get_running_loop().create_future()
            done.set_result(None)
            return done

        return record

    def status(self):
        return {"state": self.state, "mode": "push-to-talk"}


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


async def start_voiced(*arguments, stdin=asyncio.subprocess.DEVNULL):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        VOICED, *arguments, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True
    )


async def run_voiced(*arguments):
    """The exit status, output and errors of the real command."""
    process = await start_voiced(*arguments)
    output, errors = await process.communicate()
    return process.returncode, output.decode(), errors.decode()
