"""The voices and the speaker that they play on."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from voiced.audio.base import AudioOutput, Playback
from voiced.errors import VoicedError
from voiced.pcm import Sound

if TYPE_CHECKING:  # a silent turn is spared the time that voices take to import
    from voiced.session.narrator import Narrator


class Mouth:
    """`narrators` has the usual voice under None, and profiles' voices under their names."""

    def __init__(self, narrators: Mapping[str | None, "Narrator"], sink: AudioOutput) -> None:
        self.narrators = narrators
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
