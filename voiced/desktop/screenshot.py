"""The whole screen, as a JPEG."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from dbus_fast import DBusError, Variant
from PIL import ImageGrab

from voiced.desktop import environment, images, portal, programs, x11
from voiced.desktop.dbus import Remote, session_bus
from voiced.errors import VoicedError

PORTAL_TIMEOUT = 60.0  # the first time, the desktop asks the user

_SYSTEMD = "org.freedesktop.systemd1"


async def take() -> bytes:
    if not programs.on_wayland():
        return await _from_x11()
    with suppress(VoicedError):  # grim writes no file, but only some compositors allow it
        png = await programs.run(["grim", "-l", "0", "-"], remedy="")
        return images.convert(png, "The screenshot")
    return await _from_portal()


async def _from_x11() -> bytes:
    grab = asyncio.to_thread(ImageGrab.grab, xdisplay=x11.display_name())
    try:
        return images.as_jpeg(await asyncio.wait_for(grab, programs.TIMEOUT))
    except OSError as error:
        reason = str(error) or "no answer"
        raise VoicedError(f"The screen cannot be read ({reason}); check DISPLAY.") from None


async def _from_portal() -> bytes:
    options = {"interactive": Variant("b", False)}
    # GNOME asks for the permission only on behalf of the focused window, or of a nameless program.
    anonymous = "gnome" in environment.desktop_names()
    if anonymous:
        await _leave_application_scope()
    try:
        async with (
            asyncio.timeout(PORTAL_TIMEOUT),
            portal.connected("Screenshot", anonymous=anonymous) as desktop,
        ):
            results = await desktop.request("Screenshot", "sa{sv}", "", options)
    except TimeoutError:
        results = None
    except VoicedError as error:
        remedy = "install your desktop's portal, or grim on sway and Hyprland."
        raise VoicedError(f"{str(error).removesuffix('.')}; {remedy}") from None
    if not results or "uri" not in results:
        raise VoicedError("The desktop gave no screenshot; allow it in its privacy settings.")
    file = Path(os.fsdecode(unquote_to_bytes(urlsplit(results["uri"].value).path)))
    try:
        return images.read(file)
    finally:
        with suppress(OSError):
            file.unlink()


async def _leave_application_scope() -> None:
    """The portal names a program after its systemd scope, and a key binding gets one of its own."""
    if not _in_application_scope():
        return
    pid = os.getpid()
    scope: tuple[object, ...] = (
        f"voiced-screenshot-{pid}.scope",
        "fail",
        [("PIDs", Variant("au", [pid]))],
        [],
    )
    with suppress(DBusError, TimeoutError):  # the request then fails, with a remedy
        async with asyncio.timeout(programs.TIMEOUT), session_bus() as connection:
            manager = Remote(connection, _SYSTEMD, "/org/freedesktop/systemd1")
            await manager.call(
                "StartTransientUnit", "ssa(sv)a(sa(sv))", *scope, interface=f"{_SYSTEMD}.Manager"
            )
            while _in_application_scope():  # noqa: ASYNC110
                await asyncio.sleep(0.01)


def _in_application_scope() -> bool:
    return bool(re.search(r"(?m)/app-[^/]*\.scope$", Path("/proc/self/cgroup").read_text()))
