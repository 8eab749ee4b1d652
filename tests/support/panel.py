"""Stand-ins for what a desktop's shell offers: the notification server and the tray."""

from dataclasses import dataclass

from dbus_fast import Message, MessageType, Variant

from tests.support.desktop_session import StandIn
from voiced.desktop.dbus import Remote, add_match
from voiced.events import Bus, StateChanged


class DaemonStandIn:
    """As much of `Controls` as the tray and the notifications use."""

    def __init__(self):
        self.bus = Bus()
        self.calls = []
        self.state = "idle"
        self.hotkey = "Ctrl+Alt+Space (portal)"
        self.running_timers = []
        self.set_alarms = []

    def enter(self, state):
        self.state = state
        self.bus.publish(StateChanged(state))

    def status(self):
        return {"state": self.state, "hotkey": self.hotkey, "muted": self.state == "muted"}

    def timers(self):
        return self.running_timers

    def alarms(self):
        return self.set_alarms

    def __getattr__(self, name):
        return lambda *arguments: self.calls.append(" ".join((name, *arguments)))


@dataclass
class Shown:
    summary: str
    body: str
    buttons: dict  # each label's key
    hints: dict


class NotificationServer(StandIn):
    """Like GNOME's, it signals only the notification's sender: the action, then the closing."""

    NAME = "org.freedesktop.Notifications"

    def __init__(self, capabilities=("actions", "body", "body-markup")):
        self.METHODS = {
            f"{self.NAME}.GetCapabilities": ("", "as", "describe"),
            f"{self.NAME}.Notify": ("susssasa{sv}i", "u", "show"),
            f"{self.NAME}.CloseNotification": ("u", "", "withdraw"),
        }
        self.capabilities = list(capabilities)
        self.shown = {}
        self.calls = 0

    @property
    def bodies(self):
        return [shown.body for shown in self.shown.values()]

    def describe(self, sender):
        return [self.capabilities]

    def show(self, sender, app, replaces, icon, summary, body, actions, hints, timeout):
        self.calls += 1
        self.client = sender
        buttons = dict(zip(actions[1::2], actions[::2], strict=True))
        self.shown[replaces or self.calls] = Shown(summary, body, buttons, hints)
        return [replaces or self.calls]

    def withdraw(self, sender, number):
        self.close(number, reason=3)
        return []

    def click(self, number, label):
        self.invoke(number, self.shown[number].buttons[label])
        self.close(number)

    def invoke(self, number, key, through=None):
        self._signal("ActionInvoked", "us", [number, key], through)

    def close(self, number, reason=2):
        if self.shown.pop(number, None):
            self._signal("NotificationClosed", "uu", [number, reason])

    def _signal(self, member, signature, body, through=None):
        path = "/org/freedesktop/Notifications"
        signal = Message.new_signal(path, self.NAME, member, signature, body)
        signal.destination = self.client
        (through or self.connection).send(signal)


class Tray(StandIn):
    """The watcher, and the calls that Plasma makes of an item."""

    NAME = "org.kde.StatusNotifierWatcher"
    ITEM = "org.kde.StatusNotifierItem"
    MENU = "com.canonical.dbusmenu"

    def __init__(self):
        self.METHODS = {f"{self.NAME}.RegisterStatusNotifierItem": ("s", "", "register")}
        self.items = []
        self.signals = []

    def register(self, sender, service):
        self.items.append(service)
        return []

    async def follow_signals(self):
        def collect(message):
            if message.message_type is MessageType.SIGNAL:
                self.signals.append(message.member)

        self.connection.add_message_handler(collect)
        await add_match(self.connection, f"sender='{self.items[-1]}'")

    async def properties(self):
        item = Remote(self.connection, self.items[-1], "/StatusNotifierItem")
        interface = "org.freedesktop.DBus.Properties"
        (properties,) = await item.call("GetAll", "s", self.ITEM, interface=interface)
        return {name: variant.value for name, variant in properties.items()}

    async def open_menu(self):
        """Each entry's id, by its label."""
        await self._call_menu("AboutToShow", "i", 0)
        _, (_, _, children) = await self._call_menu("GetLayout", "iias", 0, 1, [])
        entries = [child.value for child in children]
        return {shown["label"].value: entry for entry, shown, _ in entries if "label" in shown}

    async def send(self, entry, event="clicked"):
        await self._call_menu("Event", "isvu", entry, event, Variant("s", ""), 0)

    async def _call_menu(self, *call):
        menu = Remote(self.connection, self.items[-1], (await self.properties())["Menu"])
        return await menu.call(*call, interface=self.MENU)
