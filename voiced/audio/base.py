"""What the conversation needs from a microphone and a speaker."""

from collections.abc import AsyncIterator
from typing import Protocol

from voiced.pcm import Frame, Sound


class Source(Protocol):
    def frames(self) -> AsyncIterator[Frame]:
        """Every frame, in order. A device's never end; a file's do."""

    def attend(self, closely: bool) -> None:
        """Whether milliseconds matter now. While they do not, frames may come in batches."""


class Playback(Protocol):
    """One reply on its way to the speaker. No method blocks."""

    def write(self, sound: Sound) -> None: ...

    async def started(self) -> float:
        """When the first sample leaves the device, on the event loop's clock."""

    async def drain(self) -> None:
        """Say that nothing more will be written, and wait until the last sample has left."""

    def check(self) -> None:
        """Raise the device's fault, if one has ended this playback."""

    def pause(self) -> None:
        """Fade out quickly, and keep the rest."""

    def resume(self) -> None: ...

    def stop(self) -> None:
        """Fade out quickly, and drop the rest. Harmless at any time."""

    @property
    def played_s(self) -> float:
        """How much of what was written has been handed to the device."""


class Sink(Protocol):
    def play(self) -> Playback:
        """A new playback. Those that overlap, such as a tone and a reply, are mixed."""
