"""What the skills need of a desktop. `voiced.desktop.host` has the real one."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

MediaKey = Literal["pause", "resume", "next", "previous"]
LaunchResult = Literal["opened", "not_started", "no_display"]
LockResult = Literal["locked", "lock_unconfirmed", "not_locked"]


@dataclass(frozen=True)
class Volume:
    percent: int
    muted: bool = False


@dataclass(frozen=True)
class Track:
    title: str  # empty if the player does not say
    artist: str
    is_playing: bool


@dataclass(frozen=True)
class Application:
    name: str
    mandarin_name: str
    command: tuple[str, ...]
    folder: Path | None = None  # to start it in
    other_names: tuple[str, ...] = ()  # translations
    program_names: tuple[str, ...] = ()  # "gimp"
    generic_names: tuple[str, ...] = ()  # "Web Browser"
    keywords: tuple[str, ...] = ()
    needs_terminal: bool = False


@dataclass(frozen=True)
class Battery:
    percent: int
    state: Literal["charging", "discharging", "idle"]


class Desktop(Protocol):
    def volume(self) -> Awaitable[Volume | None]:
        """None if no sound server answers."""

    def set_volume(self, wanted: Volume) -> Awaitable[Volume | None]:
        """Gives the volume as it then is. Calls take effect in their order, awaited or not."""

    async def is_playing(self) -> bool:
        """Whether a program other than voiced is playing sound."""

    async def press(self, key: MediaKey) -> bool:
        """False if no player obeyed."""

    async def track(self) -> Track | None:
        """What is playing, or else what is paused."""

    def applications(self) -> Sequence[Application]:
        """Those that may be opened. It is called while routing, so it must be quick."""

    async def launch(self, application: Application) -> LaunchResult: ...

    async def lock_screen(self) -> LockResult: ...

    async def battery(self) -> Battery | None: ...
