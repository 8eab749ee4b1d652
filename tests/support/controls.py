"""Stands where the daemon would, and records what the desktop asks of it."""

import asyncio
import sys
from pathlib import Path

from voiced.events import Bus, Token, TurnEnded

VOICED = Path(sys.executable).with_name("voiced")


class RecordingControls:
    def __init__(self):
        self.bus = Bus()
        self.calls = []
        self.times = []

    def __getattr__(self, name):
        def record(*at):
            self.calls.append(name)
            self.times.extend(at)

        return record

    def status(self):
        return {"state": "idle", "mode": "push-to-talk"}

    async def ask(self, text, silent):
        for token in ("Quite ", "so."):
            self.bus.publish(Token(token))
        return TurnEnded(text, "Quite so.", None if silent else 3.0, 1.0, {"llm": 3.0})


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


async def start_voiced(*arguments):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(VOICED, *arguments, stdout=pipe, stderr=pipe)


async def run_voiced(*arguments):
    """The exit status, output and errors of the real command."""
    process = await start_voiced(*arguments)
    output, errors = await process.communicate()
    return process.returncode, output.decode(), errors.decode()
