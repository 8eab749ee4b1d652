"""The desktop's media players, over MPRIS: controlling them, and turning them down in a turn."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Literal, NoReturn

from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus
from pydantic import BaseModel, FiniteFloat, TypeAdapter

from voiced import paths
from voiced.desktop.dbus import Remote, bus_daemon, session_bus
from voiced.events import AT_REST, Bus, Event, StateChanged
from voiced.skills.desktop.interface import MediaKey, Track
from voiced.statefile import StateFile

log = logging.getLogger(__name__)


TIMEOUT_S = 1.0  # for one player or for the bus
FIRST_RETRY = 1.0
LONGEST_RETRY = 60.0
LONGEST_TITLE = 200

_PLAYER = "org.mpris.MediaPlayer2.Player"
_METHODS = {"pause": "Pause", "resume": "Play", "next": "Next", "previous": "Previous"}
_ABILITIES = {"next": "CanGoNext", "previous": "CanGoPrevious"}
_RESULTS = {"pause": ("Paused", "Stopped"), "resume": ("Playing",)}
_OBEY_S = 2.0  # a stream may have to be fetched first
_POLL_S = 0.05
_FINITE = TypeAdapter(FiniteFloat)
_SAME_VOLUME = 0.006  # players round to whole percents, or to 256ths

_last_paused: set[str] = set()  # of several paused players, these are the ones to resume


async def control(action: MediaKey) -> bool:
    """False if no player did it."""

    async def press(player: Remote) -> bool:
        """A player answers a call that it ignores like one that it obeys."""
        if action in _ABILITIES and await player.property(_PLAYER, _ABILITIES[action]) is False:
            return False
        await player.call(_METHODS[action], interface=_PLAYER)
        while action in _RESULTS and await _state(player) not in _RESULTS[action]:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)
        return True

    with suppress(DBusError, TimeoutError):
        async with asyncio.timeout(4 * TIMEOUT_S), session_bus() as connection:
            states = await _each(await _players(connection), _state)
            playing = [player for player in states if states[player] == "Playing"]
            paused = [player for player in states if states[player] == "Paused"]
            ours = [player for player in paused if player.service in _last_paused]
            if action == "pause" and playing:
                _last_paused.clear()
                _last_paused.update(player.service for player in playing)
                return any((await _each(playing, press, _OBEY_S)).values())
            likeliest = (ours or playing) if action == "resume" else (playing or ours)
            chosen = (likeliest or paused or list(states))[:1]
            return any((await _each(chosen, press, _OBEY_S)).values())
    return False


async def track() -> Track | None:
    """What is playing; or else what is paused, first in the player that `control` would resume."""
    with suppress(DBusError, TimeoutError):
        async with asyncio.timeout(4 * TIMEOUT_S), session_bus() as connection:
            tracks = await _each(await _players(connection), _track)
            ranked = [
                ((each.is_playing, player.service in _last_paused, bool(each.title)), each)
                for player, each in tracks.items()
                if each
            ]
            return max(ranked, key=lambda pair: pair[0])[1] if ranked else None
    return None


async def duck_during_turns(bus: Bus, factor: float) -> NoReturn:
    """Runs until cancelled. Even with a factor of 1 it turns up what a crash left turned down."""
    volumes = _Volumes()
    changed = asyncio.Event()
    in_turn = False

    def follow(event: Event) -> None:
        nonlocal in_turn
        if isinstance(event, StateChanged) and factor < 1:
            was = in_turn
            in_turn = event.state not in AT_REST
            if in_turn != was:
                changed.set()

    retry = FIRST_RETRY
    try:
        with bus.subscribed(follow):
            while True:
                changed.clear()
                await (volumes.lower(factor) if in_turn else volumes.restore())
                try:
                    async with asyncio.timeout(
                        retry if volumes.to_restore and not in_turn else None
                    ):
                        await changed.wait()
                    retry = FIRST_RETRY
                except TimeoutError:
                    retry = min(2 * retry, LONGEST_RETRY)
    finally:
        await volumes.restore()


class _DuckedVolume(BaseModel):
    original: FiniteFloat
    lowered: FiniteFloat


class _StoredVolumes(BaseModel):
    version: Literal[1]
    players: dict[str, _DuckedVolume]


class _Volumes:
    """A player is written down before it is turned down, and stays so until it has answered."""

    def __init__(self) -> None:
        self._file = StateFile(paths.state_dir, "ducked.json", _StoredVolumes)
        stored = self._file.load()
        self.to_restore = stored.players if stored else {}

    async def lower(self, factor: float) -> None:
        with suppress(DBusError):
            async with session_bus() as connection:
                # All are read before any is set, as one player can appear under two names.
                volumes = await _each(await self._present(connection), _volume_if_playing)
                to_duck = {
                    player: _DuckedVolume(original=volume, lowered=round(volume * factor, 2))
                    for player, volume in volumes.items()
                    if volume > _SAME_VOLUME and not self._is_lowered(player, volume)
                }
                self.to_restore |= {player.service: ducked for player, ducked in to_duck.items()}
                if to_duck and await self._store():
                    await _each(to_duck, self._turn_down)

    async def restore(self) -> None:
        if not self.to_restore:
            return
        with suppress(DBusError):
            async with session_bus() as connection:
                players = [
                    p for p in await self._present(connection) if p.service in self.to_restore
                ]
                if await _each(players, self._turn_up):
                    await self._store()

    async def _turn_down(self, player: Remote) -> None:
        ducked = self.to_restore[player.service]
        await _set_volume(player, ducked.lowered)
        taken = await _volume(player)
        if abs(taken - ducked.lowered) >= _SAME_VOLUME and taken < ducked.original:  # coarse steps
            self.to_restore[player.service] = _DuckedVolume(original=ducked.original, lowered=taken)
            await self._store()

    async def _turn_up(self, player: Remote) -> None:
        original = self.to_restore[player.service].original
        volume = await _volume(player)
        # At its old volume it may have yet to obey. Any other volume is the user's choice.
        if self._is_lowered(player, volume) or abs(volume - original) < _SAME_VOLUME:
            await _set_volume(player, original)
        del self.to_restore[player.service]

    def _is_lowered(self, player: Remote, volume: float) -> bool:
        ducked = self.to_restore.get(player.service)
        return ducked is not None and abs(volume - ducked.lowered) < _SAME_VOLUME

    async def _present(self, connection: MessageBus) -> list[Remote]:
        """A player that quit while turned down may come back so, with another instance number."""
        players = await _players(connection)
        names = {player.service for player in players}
        for gone in self.to_restore.keys() - names:
            successors = (
                name for name in names - self.to_restore.keys() if _program(name) == _program(gone)
            )
            if successor := next(successors, None):
                self.to_restore[successor] = self.to_restore.pop(gone)
        return players

    async def _store(self) -> bool:
        content = _StoredVolumes(version=1, players=self.to_restore) if self.to_restore else None
        if failure := await self._file.save(content):
            log.warning("Players are not turned down while volumes cannot be stored: %s", failure)
        return not failure


async def _players(connection: MessageBus) -> list[Remote]:
    (names,) = await bus_daemon(connection).call("ListNames")
    return [
        Remote(connection, name, "/org/mpris/MediaPlayer2")
        for name in sorted(names)
        # playerctld only passes calls on to another player.
        if name.startswith("org.mpris.MediaPlayer2.") and not name.endswith(".playerctld")
    ]


async def _each[T](
    players: Iterable[Remote], ask: Callable[[Remote], Awaitable[T]], timeout_s: float = TIMEOUT_S
) -> dict[Remote, T]:
    """The answers of those that give a usable one in time."""
    answers = {}

    async def attempt(player: Remote) -> None:
        with suppress(DBusError, TimeoutError, ValueError):
            async with asyncio.timeout(timeout_s):
                answers[player] = await ask(player)

    players = list(players)
    await asyncio.gather(*map(attempt, players))
    return {player: answers[player] for player in players if player in answers}


def _program(service: str) -> str:
    return re.sub(r"\.instance.*", "", service)


async def _state(player: Remote) -> str:
    return str(await player.property(_PLAYER, "PlaybackStatus"))


async def _track(player: Remote) -> Track | None:
    state = await _state(player)
    if state not in ("Playing", "Paused"):
        return None
    metadata = None
    with suppress(DBusError):
        metadata = await player.property(_PLAYER, "Metadata")

    def field(name: str) -> str:
        value = metadata[name].value if isinstance(metadata, dict) and name in metadata else ""
        parts = value if isinstance(value, list) else [value]
        text = ", ".join(part for part in parts if part and isinstance(part, str))
        text = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_TITLE])
        return " ".join(text.split())

    return Track(field("xesam:title"), field("xesam:artist"), state == "Playing")


async def _volume(player: Remote) -> float:
    return _FINITE.validate_python(await player.property(_PLAYER, "Volume"))


async def _volume_if_playing(player: Remote) -> float:
    return await _volume(player) if await _state(player) == "Playing" else 0.0


async def _set_volume(player: Remote, volume: float) -> None:
    properties = "org.freedesktop.DBus.Properties"
    await player.call("Set", "ssv", _PLAYER, "Volume", Variant("d", volume), interface=properties)
