"""The whole screen, as a JPEG."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from dbus_fast import Variant
from PIL import ImageGrab

from voiced.desktop import images, portal, programs, x11
from voiced.errors import VoicedError

PORTAL_TIMEOUT = 60.0  # the first time, the desktop asks the user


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
    try:
        async with asyncio.timeout(PORTAL_TIMEOUT), portal.connected("Screenshot") as desktop:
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
