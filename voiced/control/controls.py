"""What the desktop can ask of the daemon."""

from typing import Protocol

from voiced.events import TurnEnded
from voiced.request import PLAIN, Request


class Controls(Protocol):
    """Called on the event loop. `at` is when the key moved, on the monotonic clock.

    Keys arrive as the desktop gives them: repeated, out of order or without their release.
    A `purpose` is a request whose text is yet to be spoken.
    Any call may raise VoicedError, which goes back to whoever asked.
    """

    def press(self, at: float, purpose: Request = PLAIN) -> None: ...

    def release(self, at: float) -> None: ...

    def release_unsure(self, at: float) -> None:
        """The key may have come up at `at`, and if so no release will be reported."""

    def toggle(self, at: float, purpose: Request = PLAIN) -> None: ...

    def attach(self, purpose: Request) -> None:
        """Replace the purpose of the utterance being heard. Raises if there is none."""

    def confirm(self) -> None:
        """Allow the tool call that waits. Raises if there is none; `stop` declines."""

    def stop(self) -> None: ...

    def reset(self) -> None: ...

    def mute(self) -> None: ...

    def unmute(self) -> None: ...

    def status(self) -> dict[str, object]:
        """Values fit for JSON: `state` at least, then `mode`, `backend`, `hotkey` and the like."""

    def last_reply(self) -> str:
        """Empty if there has been none."""

    async def ask(self, request: Request) -> TurnEnded:
        """Run a typed turn. Cancelled if whoever asked goes away."""
