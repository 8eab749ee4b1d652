"""What the control socket and the desktop can ask of the daemon."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Sequence

from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.request import DEFAULT_OPTIONS, TurnOptions
from voiced.session.session import Session
from voiced.skills.alerts.model import Alarm, Timer


class Controls(ABC):
    """Forwards to the daemon's session, which a reload replaces. See `Session` for each method."""

    @property
    @abstractmethod
    def session(self) -> Session: ...

    @property
    @abstractmethod
    def settings(self) -> Settings:
        """Those that the session runs on."""

    @abstractmethod
    def status(self) -> dict[str, object]:
        """Values fit for JSON: `state` at least, then `mode`, `backend`, `hotkey` and the like."""

    def page_url(self) -> str:
        """The address of the server's page, with its token."""
        raise VoicedError("This daemon has no server; run `voiced serve`.")

    def press(self, at: float, options: TurnOptions = DEFAULT_OPTIONS) -> Awaitable[None]:
        return self.session.press(at, options)

    def release(self, at: float) -> Awaitable[None]:
        return self.session.release(at)

    def release_unsure(self, at: float) -> Awaitable[None]:
        return self.session.release_unsure(at)

    def approve(self, call_id: str | None = None) -> Awaitable[None]:
        return self.session.approve(call_id)

    def decline(self, call_id: str | None = None) -> Awaitable[None]:
        return self.session.decline(call_id)

    def stop(self) -> Awaitable[None]:
        return self.session.stop()

    def stop_ringing(self, alert_id: str) -> Awaitable[None]:
        return self.session.stop_ringing(alert_id)

    def snooze(self, alert_id: str) -> Awaitable[None]:
        return self.session.snooze(alert_id)

    def reset(self) -> Awaitable[None]:
        return self.session.reset()

    def mute(self) -> Awaitable[None]:
        return self.session.set_muted(True)

    def unmute(self) -> Awaitable[None]:
        return self.session.set_muted(False)

    def timers(self) -> Sequence[Timer]:
        return self.session.timers

    def alarms(self) -> Sequence[Alarm]:
        return self.session.alarms
