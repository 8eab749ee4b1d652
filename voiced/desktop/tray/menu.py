"""The tray item's menu, in the dbusmenu protocol."""

from collections.abc import Callable
from datetime import timedelta
from math import ceil
from typing import Annotated

from dbus_fast import DBusError, ErrorType, PropertyAccess, Variant
from dbus_fast.annotations import (
    DBusBool,
    DBusInt32,
    DBusSignature,
    DBusStr,
    DBusUInt32,
    DBusVariant,
)
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property, dbus_signal

from voiced.control.controls import Controls
from voiced.skills.alerts.descriptions import MAX_LISTED, Descriptions
from voiced.skills.alerts.model import Timer
from voiced.skills.alerts.store import now_by
from voiced.text import printable

MENU_PATH = "/MenuBar"

# Mute and Unmute have an id each, so that a click in an outdated menu does what it says.
_ROOT, _MUTE, _UNMUTE, _STOP, _RESET, _SEPARATOR, _FIRST_ALERT = range(7)

_Properties = dict[str, Variant]
_Ids = Annotated[list[int], DBusSignature("ai")]
_Names = Annotated[list[str], DBusSignature("as")]
_Layout = Annotated[
    tuple[int, tuple[int, _Properties, list[Variant]]], DBusSignature("u(ia{sv}av)")
]
_Group = Annotated[list[tuple[int, _Properties]], DBusSignature("a(ia{sv})")]
_Events = Annotated[list[tuple[int, str, Variant, int]], DBusSignature("a(isvu)")]
_TwoIdLists = Annotated[tuple[list[int], list[int]], DBusSignature("aiai")]
_Revision = Annotated[tuple[int, int], DBusSignature("ui")]


class TrayMenu(ServiceInterface):
    def __init__(self, controls: Controls) -> None:
        super().__init__("com.canonical.dbusmenu")
        self._controls = controls
        self._revision = 1
        self._entries = self._current()

    def refresh(self) -> bool:
        """Whether anything changed."""
        current = self._current()
        if current == self._entries:
            return False
        self._entries = current
        self._revision += 1
        self.layout_updated()
        return True

    def _current(self) -> dict[int, _Properties]:
        entries = {_ROOT: {"children-display": Variant("s", "submenu")}}
        if self._controls.status()["muted"]:
            entries[_UNMUTE] = _entry("Unmute")
        else:
            entries[_MUTE] = _entry("Mute")
        entries[_STOP] = _entry("Stop")
        entries[_RESET] = _entry("New conversation")
        now = now_by()
        timers = sorted(self._controls.timers(), key=lambda timer: timer.left(now.time))
        labels = [_describe(timer, now.time) for timer in timers]
        for alarm in self._controls.alarms()[:MAX_LISTED]:
            labels.append(f"{alarm.kind.capitalize()}: {Descriptions('en', now).entry(alarm)}")
        if labels:
            entries[_SEPARATOR] = {"type": Variant("s", "separator")}
        for number, label in enumerate(labels, _FIRST_ALERT):
            entries[number] = _entry(label, enabled=False)
        return entries

    def _properties(self, entry: int, names: list[str]) -> _Properties:
        """No names means all."""
        if entry not in self._entries:
            raise DBusError(ErrorType.INVALID_ARGS, f"The menu has no entry {entry}.")
        properties = self._entries[entry]
        return {name: value for name, value in properties.items() if not names or name in names}

    def _handle(self, entry: int, event: str) -> None:
        actions: dict[int, Callable[[], object]] = {
            _MUTE: self._controls.mute,
            _UNMUTE: self._controls.unmute,
            _STOP: self._controls.stop,
            _RESET: self._controls.reset,
        }
        if event == "clicked" and entry in actions:
            actions[entry]()
        self.refresh()

    @dbus_property(PropertyAccess.READ, "Version")
    def version(self) -> DBusUInt32:
        return 3

    @dbus_property(PropertyAccess.READ, "Status")
    def status(self) -> DBusStr:
        return "normal"

    @dbus_method("GetLayout")
    def get_layout(self, parent: DBusInt32, depth: DBusInt32, names: _Names) -> _Layout:
        children = [
            entry for entry in self._entries if entry != _ROOT and parent == _ROOT and depth
        ]
        nodes = [
            Variant("(ia{sv}av)", (entry, self._properties(entry, names), [])) for entry in children
        ]
        return self._revision, (parent, self._properties(parent, names), nodes)

    @dbus_method("GetGroupProperties")
    def get_group_properties(self, entries: _Ids, names: _Names) -> _Group:
        known = [entry for entry in self._entries if not entries or entry in entries]
        return [(entry, self._properties(entry, names)) for entry in known]

    @dbus_method("Event")
    def event(self, entry: DBusInt32, event: DBusStr, data: DBusVariant, at: DBusUInt32) -> None:
        self._handle(entry, event)

    @dbus_method("EventGroup")
    def event_group(self, events: _Events) -> _Ids:
        for entry, event, _, _ in events:
            self._handle(entry, event)
        return []

    @dbus_method("AboutToShow")
    def about_to_show(self, entry: DBusInt32) -> DBusBool:
        return self.refresh()

    @dbus_method("AboutToShowGroup")
    def about_to_show_group(self, entries: _Ids) -> _TwoIdLists:
        return [_ROOT] if self.refresh() else [], []

    @dbus_signal("LayoutUpdated")
    def layout_updated(self) -> _Revision:
        return self._revision, _ROOT


def _entry(label: str, *, enabled: bool = True) -> _Properties:
    """A single underscore would mark a mnemonic."""
    text = " ".join(printable(label).split()).replace("_", "__")
    return {"label": Variant("s", text), "enabled": Variant("b", enabled)}


def _describe(timer: Timer, now: float) -> str:
    left = str(timedelta(seconds=max(0, ceil(timer.left(now))))).removeprefix("0:")
    return f"{timer.name or 'Timer'}: {left} left{', paused' if timer.paused else ''}"
