"""Presses keys through the RemoteDesktop portal, as on GNOME and KDE."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from dbus_fast import Variant
from pydantic import BaseModel

from voiced import paths
from voiced.desktop.portal import Portal, connected
from voiced.errors import VoicedError
from voiced.statefile import StateFile

log = logging.getLogger(__name__)

DIALOG_TIMEOUT = 120.0
DIALOG_CLOSING_TIME = 0.7  # until the window under it has the focus again

_QUICKEST_ANSWER = 0.5  # a slower start means that the user was asked
_KEYBOARD = 1
_UNTIL_REVOKED = 2
# Linux key codes, which are the same in every layout
_SHIFT = 42
_INSERT = 110
_UNKNOWN = 240


class _Permission(BaseModel):
    version: Literal[1]
    restore_token: str


class RemoteKeyboard:
    def __init__(self, portal: Portal, session: str) -> None:
        self._portal = portal
        self._session = session

    async def plug_in(self) -> None:
        """GNOME creates the keyboard at its first key, so this presses one that means nothing."""
        await self._press(_UNKNOWN)

    async def press_paste(self) -> None:
        """Shift+Insert pastes in terminals too, which Ctrl+V does not."""
        await self._press(_SHIFT, _INSERT)

    async def _press(self, *keys: int) -> None:
        for key, down in [*((key, 1) for key in keys), *((key, 0) for key in reversed(keys))]:
            await self._portal.call(
                "NotifyKeyboardKeycode", "oa{sv}iu", self._session, {}, key, down
            )


class RemoteDesktop:
    """Remembers a permission across restarts, and a refusal until the next restart."""

    def __init__(self) -> None:
        self._file = StateFile(paths.state_dir, "remote-desktop.json", _Permission)
        self._declined = False

    @asynccontextmanager
    async def keyboard(self) -> AsyncIterator[RemoteKeyboard]:
        """The session, and the desktop's indicator of it, end with the block."""
        if not self._declined:
            async with connected("RemoteDesktop") as portal:
                session = await self._create_session(portal)
                if await self._start(portal, session):
                    yield RemoteKeyboard(portal, session)
                    return
            self._declined = True
        raise VoicedError(
            "The desktop did not allow typing; restart voiced to be asked again, "
            "and allow remote interaction."
        )

    async def _create_session(self, portal: Portal) -> str:
        refusal = VoicedError("The desktop offers no remote control; check its portal.")
        created = await portal.request(
            "CreateSession", "a{sv}", {"session_handle_token": Variant("s", "dictation")}
        )
        if created is None:
            raise refusal
        session = str(created["session_handle"].value)
        options = {"types": Variant("u", _KEYBOARD), "persist_mode": Variant("u", _UNTIL_REVOKED)}
        if permission := self._file.load():
            options["restore_token"] = Variant("s", permission.restore_token)
        if await portal.request("SelectDevices", "oa{sv}", session, options) is None:
            raise refusal
        return session

    async def _start(self, portal: Portal, session: str) -> bool:
        """Whether the keyboard was granted."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(DIALOG_TIMEOUT):
                results = await portal.request("Start", "osa{sv}", session, "", {})
        except TimeoutError:
            raise VoicedError("Nobody answered the desktop's dialog; dictate again.") from None
        if time.monotonic() - began > _QUICKEST_ANSWER:
            await asyncio.sleep(DIALOG_CLOSING_TIME)
        granted = {name: variant.value for name, variant in (results or {}).items()}
        # A token is good for one start, which gives the next.
        token = granted.get("restore_token")
        if error := await self._file.save(
            _Permission(version=1, restore_token=token) if token else None
        ):
            log.warning("The permission to type could not be stored: %s", error)
        return bool(granted.get("devices", 0) & _KEYBOARD)
