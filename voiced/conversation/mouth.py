"""The voice and the speaker that it plays on."""

import asyncio
from contextlib import suppress

from voiced.audio.ports import Playback, Sink
from voiced.errors import VoicedError
from voiced.pcm import Sound
from voiced.speak.narrator import Narrator


class Mouth:
    def __init__(self, narrator: Narrator, sink: Sink) -> None:
        self.narrator = narrator
        self.sink = sink
        self._chimes: set[asyncio.Task[None]] = set()

    def chime(self, sound: Sound) -> None:
        """Play a tone, over whatever else is playing."""
        playback = self.sink.play()
        playback.write(sound)
        task = asyncio.create_task(_finish(playback))
        self._chimes.add(task)
        task.add_done_callback(self._chimes.discard)


async def _finish(playback: Playback) -> None:
    with suppress(VoicedError):  # the sound card reports its own faults
        await playback.drain()
