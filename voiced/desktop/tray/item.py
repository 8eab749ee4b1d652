"""The tray's icon and tooltip."""

import html
from dataclasses import dataclass
from typing import Annotated

from dbus_fast import PropertyAccess
from dbus_fast.annotations import (
    DBusBool,
    DBusObjectPath,
    DBusSignature,
    DBusStr,
)
from dbus_fast.service import ServiceInterface, dbus_property, dbus_signal

from voiced.control.controls import Controls
from voiced.desktop.environment import APP_ID
from voiced.desktop.key_advice import key_advice
from voiced.desktop.tray import icons
from voiced.desktop.tray.menu import MENU_PATH

ITEM_PATH = "/StatusNotifierItem"

_Pixmaps = Annotated[list[icons.Pixmap], DBusSignature("a(iiay)")]
_ToolTip = Annotated[tuple[str, list[icons.Pixmap], str, str], DBusSignature("(sa(iiay)ss)")]


@dataclass(frozen=True)
class _Appearance:
    state: str
    advice: str


class TrayItem(ServiceInterface):
    def __init__(self, controls: Controls) -> None:
        super().__init__("org.kde.StatusNotifierItem")
        self._controls = controls
        self._shown = self._current()

    def refresh(self) -> None:
        current = self._current()
        if current != self._shown:
            self._shown = current
            self.new_icon()
            self.new_tool_tip()

    def _current(self) -> _Appearance:
        status = self._controls.status()
        state = str(status["state"])
        return _Appearance(state, key_advice(str(status["hotkey"])) if state == "idle" else "")

    @dbus_property(PropertyAccess.READ, "Category")
    def category(self) -> DBusStr:
        return "ApplicationStatus"

    @dbus_property(PropertyAccess.READ, "Id")
    def app_id(self) -> DBusStr:
        return APP_ID

    @dbus_property(PropertyAccess.READ, "Title")
    def title(self) -> DBusStr:
        return "voiced"

    @dbus_property(PropertyAccess.READ, "Status")
    def status(self) -> DBusStr:
        return "Active"  # a passive item is hidden

    @dbus_property(PropertyAccess.READ, "IconName")
    def icon_name(self) -> DBusStr:
        return ""  # a name would win over the pixmaps

    @dbus_property(PropertyAccess.READ, "IconPixmap")
    def icon_pixmap(self) -> _Pixmaps:
        return icons.pixmaps(self._shown.state)

    @dbus_property(PropertyAccess.READ, "ToolTip")
    def tool_tip(self) -> _ToolTip:
        markup = html.escape(self._shown.advice, quote=False)
        return "", [], f"voiced: {self._shown.state}", markup

    @dbus_property(PropertyAccess.READ, "ItemIsMenu")
    def item_is_menu(self) -> DBusBool:
        return True

    @dbus_property(PropertyAccess.READ, "Menu")
    def menu(self) -> DBusObjectPath:
        return MENU_PATH

    @dbus_signal("NewIcon")
    def new_icon(self) -> None:
        """Makes the tray ask for the icon again."""

    @dbus_signal("NewToolTip")
    def new_tool_tip(self) -> None:
        """Makes the tray ask for the tooltip again."""
