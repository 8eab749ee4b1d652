"""The daemon's pipeline, with recordings for a microphone."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from voiced.audio.replay import ReplayInput, ReplayOutput
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import Bus, Event, Failure, TurnEnded
from voiced.pcm import Samples
from voiced.service.assembly import assemble
from voiced.session.conversation import Conversation
from voiced.session.keys import TAP_S

_SETTLE_S = 0.2  # for the last frames of a clip to be judged


class Replay:
    def __init__(self, conversation: Conversation, source: ReplayInput, bus: Bus, keyed: bool):
        self._conversation, self._source, self._bus, self._keyed = conversation, source, bus, keyed

    async def say(self, clip: Samples, until_s: float | None = None) -> list[TurnEnded]:
        """Speak a clip, and wait until every answer to it has ended, or lasted `until_s`."""
        loop, conversation = asyncio.get_running_loop(), self._conversation
        events: list[Event] = []
        with self._bus.subscribed(events.append):
            if self._keyed:
                conversation.press(loop.time() - TAP_S)  # however short the clip, this is a hold
            ended_at = await self._source.say(clip)
            if self._keyed:
                conversation.release(ended_at)
            await asyncio.sleep(_SETTLE_S)
            if until_s is not None:
                await self._bus.until(lambda: conversation.state in ("speaking", "idle"))
                await asyncio.sleep(until_s)
                conversation.stop()
            await self._bus.until(lambda: not conversation.is_busy)
        for event in events:
            if isinstance(event, Failure):
                raise VoicedError(event.message)
        return [event for event in events if isinstance(event, TurnEnded)]


@asynccontextmanager
async def replaying(settings: Settings, out: Path | None = None) -> AsyncIterator[Replay]:
    """A conversation of its own. `out` gets the replies, with no tones among them."""
    settings = settings.changed(speak={"cues": False})
    bus, source = Bus(), ReplayInput()
    async with (
        ReplayOutput(out) as sink,
        assemble(settings, bus, source, sink, resident=False) as assistant,
    ):
        task = asyncio.create_task(assistant.conversation.run())
        try:
            keyed = settings.listen.mode == "push-to-talk"
            yield Replay(assistant.conversation, source, bus, keyed)
        finally:
            task.cancel()
            await asyncio.wait([task])
