"""A session with recordings for a microphone, for `replay` and `bench`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from voiced.audio.replay import ReplayInput, ReplayOutput
from voiced.config import Settings
from voiced.desktop.host import HostDesktop
from voiced.engine import Engine
from voiced.errors import VoicedError
from voiced.events import Event, Failure, TurnEnded
from voiced.pcm import Samples
from voiced.service import memory
from voiced.session.push_to_talk import TAP_S
from voiced.session.session import Session

_SETTLE_S = 0.2  # for the last frames of a clip to be judged


class Replayer:
    def __init__(self, session: Session, audio_in: ReplayInput, *, keyed: bool) -> None:
        self._session = session
        self._input = audio_in
        self._keyed = keyed

    async def say(self, clip: Samples, until_s: float | None = None) -> list[TurnEnded]:
        """Speak a clip, and wait until every answer to it has ended, or lasted `until_s`."""
        session = self._session
        events: list[Event] = []
        with session.bus.subscribed(events.append):
            if self._keyed:  # however short the clip, this is a hold
                await session.press(asyncio.get_running_loop().time() - TAP_S)
            ended_at = await self._input.say(clip)
            if self._keyed:
                await session.release(ended_at)
            await asyncio.sleep(_SETTLE_S)
            if until_s is not None:
                await session.bus.until(lambda: session.state in ("speaking", "idle"))
                await asyncio.sleep(until_s)
                await session.stop()
            await session.bus.until(lambda: not session.is_busy)
        for event in events:
            if isinstance(event, Failure):
                raise VoicedError(event.message)
        return [each for each in events if isinstance(each, TurnEnded) and each.source == "speech"]


@asynccontextmanager
async def replaying(settings: Settings, out: Path | None = None) -> AsyncIterator[Replayer]:
    """A conversation of its own. `out` gets the replies, with no tones among them."""
    settings = settings.changed(speak={"cues": False})
    audio_in = ReplayInput()
    async with (
        ReplayOutput(out) as audio_out,
        Engine(settings, keep_alive=False) as engine,
        Session(
            engine, audio_in=audio_in, audio_out=audio_out, desktop=HostDesktop(), bus=engine.bus
        ) as session,
    ):
        memory.collect_after_loading()  # as the daemon does, whose latency this is to show
        yield Replayer(session, audio_in, keyed=settings.listen.mode == "push-to-talk")
