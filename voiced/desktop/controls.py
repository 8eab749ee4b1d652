"""What the desktop can ask of the daemon."""

from typing import Protocol

from voiced.events import TurnEnded


class Controls(Protocol):
    """Called on the event loop. `at` is when the key moved, on the monotonic clock.

    Keys arrive as the desktop gives them: repeated, out of order or without their release.
    Any call may raise VoicedError, which goes back to whoever asked.
    """

    def press(self, at: float) -> None: ...

    def release(self, at: float) -> None: ...

    def toggle(self, at: float) -> None: ...

    def stop(self) -> None: ...

    def reset(self) -> None: ...

    def mute(self) -> None: ...

    def unmute(self) -> None: ...

    def status(self) -> dict[str, object]:
        """Values fit for JSON: `state` at least, then `mode`, `backend`, `hotkey` and the like."""

    async def ask(self, text: str, silent: bool) -> TurnEnded:
        """Run a typed turn. Cancelled if whoever asked goes away."""
