"""The interfaces of audio input and output."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator

from voiced.pcm import Frame, Sound


class AudioInput(ABC):
    """A microphone, or anything else that gives frames."""

    @abstractmethod
    def frames(self) -> AsyncIterator[Frame]:
        """Every frame, in order. A device's never end; a file's may."""

    def set_low_latency(self, on: bool) -> None:  # noqa: B027
        """On during a turn. While it is off, frames may come in batches, which saves CPU time."""

    def set_open(self, open: bool | None) -> None:  # noqa: B027
        """Start or stop capturing. None returns to the input's own default."""

    @property
    def is_full_duplex(self) -> bool | None:
        """Whether it can now give the user's voice over a reply, without the reply's echo.

        If False, it gives no frames then, or marks them as echo. None if that is not known.
        """
        return None


class Playback(ABC):
    """One reply or cue on its way to an output. No method blocks."""

    @abstractmethod
    def write(self, sound: Sound) -> None:
        """Queue a sound after those already written."""

    @abstractmethod
    async def started(self) -> float:
        """When the first sample leaves the device, on the event loop's clock."""

    @abstractmethod
    async def drain(self) -> None:
        """Say that nothing more will be written, and wait until the last sample has left."""

    def check(self) -> None:  # noqa: B027
        """Raise the device's fault, if one has ended this playback."""

    @abstractmethod
    def pause(self) -> None:
        """Fade out quickly, and keep the rest."""

    @abstractmethod
    def resume(self) -> None:
        """Go on after `pause`."""

    @abstractmethod
    def stop(self) -> None:
        """Fade out quickly, and drop the rest. Harmless at any time."""

    @property
    @abstractmethod
    def played_s(self) -> float:
        """How much of what was written has been handed to the device."""


class AudioOutput(ABC):
    """A speaker, or anything else that takes sound."""

    @abstractmethod
    def play(self) -> Playback:
        """Start a playback. Those that overlap, such as a cue and a reply, are mixed."""

    def play_turn(self, turn_id: int) -> Playback:
        """As `play`, for an output that keeps the turns' audio apart."""
        return self.play()
