"""A desktop for tests: Xvfb, a private D-Bus session, and stand-ins for the services on it."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest
from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

SESSION_VARIABLES = (
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "JOURNAL_STREAM",
    "KDE_SESSION_VERSION",
    "NOTIFY_SOCKET",
    "WATCHDOG_USEC",
    "WAYLAND_DISPLAY",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
)

# With no service folders, the bus cannot start this machine's real portal.
_BUS_CONFIG = """<busconfig><type>session</type><listen>{address}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@contextmanager
def _server(*command, **options):
    """Runs a server and gives the line that it prints once it listens."""
    require(command[0])
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **options
    ) as process:
        try:
            line = process.stdout.readline().strip()
            assert line, f"{command[0]} did not start"
            yield line
        finally:
            process.terminate()


@contextmanager
def xvfb():
    """An X server on a free display; gives the value for DISPLAY."""
    require("xdotool")
    with _server("Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "64x64x24") as number:
        yield f":{number}"


@contextmanager
def sway():
    """A Wayland compositor with no screen; gives the value for WAYLAND_DISPLAY."""
    require("wl-copy", "wtype", "grim", "wev")
    user = "nobody" if os.getuid() == 0 else None  # sway is not meant to run as root
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config")
        config.write_text("xwayland disable\nswaybg_command -\nexec printenv WAYLAND_DISPLAY\n")
        if user:
            shutil.chown(folder, user)
        environment = {
            "PATH": os.defpath,
            "XDG_RUNTIME_DIR": folder,
            "WLR_BACKENDS": "headless",
            "WLR_RENDERER": "pixman",
        }
        options = {"user": user, "group": 65534} if user else {}
        with _server("sway", "--config", config, env=environment, **options) as name:
            yield f"{folder}/{name}"


def export_to_user_manager(systemctl, **variables):
    """Makes the stand-in `systemctl` show this as the environment of the current login."""
    draft = systemctl.with_suffix(".draft")
    draft.write_text(json.dumps({"PATH": os.environ["PATH"], **variables}))
    draft.replace(systemctl.with_suffix(".answer"))


async def xdotool(display, *arguments):
    environment = {**os.environ, "DISPLAY": display}
    process = await asyncio.create_subprocess_exec("xdotool", *arguments, env=environment)
    assert await process.wait() == 0


@contextmanager
def private_bus():
    """A session bus at its usual place in the test's XDG_RUNTIME_DIR; gives its address."""
    folder = Path(os.environ["XDG_RUNTIME_DIR"])
    address = f"unix:path={folder}/bus"
    config = folder / "bus.conf"
    config.write_text(_BUS_CONFIG.format(address=address))
    with _server("dbus-daemon", f"--config-file={config}", "--print-address"):
        yield address


class StandIn:
    """A D-Bus service. METHODS maps `interface.Member` to (signature, reply signature, method)."""

    @asynccontextmanager
    async def on(self, address):
        self.connection = await MessageBus(address).connect()
        self.connection.add_message_handler(self._answer)
        await self.connection.request_name(self.NAME)
        try:
            yield self
        finally:
            self.connection.disconnect()

    def _answer(self, call):
        known = self.METHODS.get(f"{call.interface}.{call.member}")
        if call.message_type is MessageType.METHOD_CALL and known and known[0] == call.signature:
            try:
                body = getattr(self, known[2])(call.sender, *call.body)
            except DBusError as error:
                return Message.new_error(call, error.type, error.text)
            return Message.new_method_return(call, known[1], body)
        return None


class Portal(StandIn):
    """GlobalShortcuts and Screenshot, answering as the specification says.

    With a registry, it refuses sessions to the unregistered, and registers only a program whose
    desktop entry exists. Without `shortcuts`, it is the portal of GNOME before 48.
    """

    NAME = "org.freedesktop.portal.Desktop"
    PATH = "/org/freedesktop/portal/desktop"
    SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"

    def __init__(self, registry=True, grants=True, shortcuts=True):
        self.METHODS = {
            "org.freedesktop.DBus.Properties.Get": ("ss", "v", "version"),
            f"{self.SHORTCUTS}.ListShortcuts": ("oa{sv}", "o", "list_shortcuts"),
            f"{self.SHORTCUTS}.CreateSession": ("a{sv}", "o", "create"),
            f"{self.SHORTCUTS}.BindShortcuts": ("oa(sa{sv})sa{sv}", "o", "bind"),
            "org.freedesktop.portal.Screenshot.Screenshot": ("sa{sv}", "o", "shoot"),
        }
        if registry:
            self.METHODS["org.freedesktop.host.portal.Registry.Register"] = ("sa{sv}", "", "add")
        self.registry = registry
        self.grants = grants
        self.shortcuts = shortcuts
        self.apps = {}
        self.bound = []  # every trigger that was proposed

    def version(self, sender, interface, name):
        if interface == self.SHORTCUTS and not self.shortcuts:
            complaint = f"No such interface “{interface}”"
            raise DBusError("org.freedesktop.DBus.Error.InvalidArgs", complaint)
        return [Variant("u", 1)]

    def list_shortcuts(self, sender, session, options):
        return self._respond(options, True, shortcuts=Variant("a(sa{sv})", []))

    def add(self, sender, app_id, options):
        if not Path(os.environ["XDG_DATA_HOME"], f"applications/{app_id}.desktop").exists():
            complaint = f"Could not register app ID: App info not found for '{app_id}'"
            raise DBusError("org.freedesktop.portal.Error.Failed", complaint)
        self.apps[sender] = app_id
        return []

    def create(self, sender, options):
        self.client = sender
        self.session = self._handle("session", options["session_handle_token"])
        known = sender in self.apps or not self.registry
        return self._respond(options, known, session_handle=Variant("s", self.session))

    def bind(self, sender, session, shortcuts, parent, options):
        triggers = {name: wish["preferred_trigger"].value for name, wish in shortcuts}
        self.bound.extend(triggers.values())
        granted = self.grants and session == self.session
        listing = Variant("a(sa{sv})", self._listing(triggers))
        return self._respond(options, granted, shortcuts=listing)

    def shoot(self, sender, parent, options):
        self.client = sender
        return self._respond(options, self.grants, uri=Variant("s", self.picture.as_uri()))

    def key(self, member, shortcut="talk", through=None):
        body = [self.session, shortcut, self._timestamp(), {}]
        self._signal(self.PATH, self.SHORTCUTS, member, "osta{sv}", body, through)

    def rebind(self, trigger):
        body = [self.session, self._listing({"talk": trigger})]
        self._signal(self.PATH, self.SHORTCUTS, "ShortcutsChanged", "oa(sa{sv})", body)

    def close_session(self):
        self._signal(self.session, "org.freedesktop.portal.Session", "Closed", "a{sv}", [{}])

    def _timestamp(self):
        return 0

    def _listing(self, triggers):
        return [
            [name, {"trigger_description": Variant("s", key)}] for name, key in triggers.items()
        ]

    def _handle(self, kind, token):
        return f"{self.PATH}/{kind}/{self.client[1:].replace('.', '_')}/{token.value}"

    def _respond(self, options, granted, **results):
        return self._response(options, [0, results] if granted else [1, {}])

    def _response(self, options, body):
        """The response overtakes the method's own reply, as a real one may."""
        request = self._handle("request", options["handle_token"])
        self._signal(request, "org.freedesktop.portal.Request", "Response", "ua{sv}", body)
        return [request]

    def _signal(self, path, interface, member, signature, body, through=None):
        signal = Message.new_signal(path, interface, member, signature, body)
        signal.destination = self.client
        (through or self.connection).send(signal)


class GnomePortal(Portal):
    """Answers as GNOME 48.7 with xdg-desktop-portal 1.20.3 was seen to."""

    def __init__(self, **options):
        super().__init__(**options)
        self.triggers = {}  # remembered by id
        self.dialogs = 0

    def bind(self, sender, session, shortcuts, parent, options):
        if any(name not in self.triggers for name, _ in shortcuts):
            self.dialogs += 1
            if not self.grants:
                return self._response(options, [2, {}])
        self.triggers = {
            name: self.triggers.get(name, self._spelt(wish["preferred_trigger"].value))
            for name, wish in shortcuts
        }
        listing = self._listing(self.triggers)
        self._signal(
            self.PATH, self.SHORTCUTS, "ShortcutsChanged", "oa(sa{sv})", [session, listing]
        )
        return self._response(options, [2, {"shortcuts": Variant("a(sa{sv})", listing)}])

    def shoot(self, sender, parent, options):
        """The permission's dialog is refused to a named program that lacks the focus."""
        if sender in self.apps:
            self.client = sender
            return self._response(options, [2, {}])
        return super().shoot(sender, parent, options)

    def _spelt(self, trigger):
        *modifiers, key = trigger.split("+")
        names = {"CTRL": "<Control>", "ALT": "<Alt>", "SHIFT": "<Shift>", "LOGO": "<Super>"}
        return f"Press {''.join(names[name] for name in modifiers)}{key}"

    def _timestamp(self):
        return int(time.monotonic() * 1000)


class KGlobalAccel(StandIn):
    """KDE 6.3's register of shortcuts. It gives no key to an action whose wish is taken."""

    NAME = "org.kde.kglobalaccel"

    def __init__(self):
        methods = {
            "allMainComponents": ("", "aas", "components"),
            "allActionsForComponent": ("as", "aas", "actions_of"),
            "shortcutKeys": ("as", "a(ai)", "keys_of"),
            "defaultShortcutKeys": ("as", "a(ai)", "wishes_of"),
            "action": ("i", "as", "owner_of"),
            "doRegister": ("as", "", "load_desktop_file"),
            "unregister": ("ss", "b", "unregister"),
        }
        self.METHODS = {f"org.kde.KGlobalAccel.{name}": each for name, each in methods.items()}
        self.titles, self.keys, self.wishes = {}, {}, {}  # by component and action
        self._codes = [""]  # in place of Qt's numbers; 0 is no key
        self.add("kwin", "Window Close", "KWin", "Close Window", "Alt+F4")

    def add(self, component, action, component_title, title, key):
        if (component, action) not in self.titles:
            self.titles[component, action] = [component_title, title]
            self.wishes[component, action] = key
            self.keys[component, action] = "" if key in self.keys.values() else key
            self._codes.append(key)

    def components(self, sender):
        return [[[name, "", "", ""] for name in {component for component, _ in self.titles}]]

    def actions_of(self, sender, component):
        return [[[*id_, *titles] for id_, titles in self.titles.items() if id_[0] == component[0]]]

    def keys_of(self, sender, action):
        return self._numbers(self.keys.get(tuple(action[:2])))

    def wishes_of(self, sender, action):
        return self._numbers(self.wishes.get(tuple(action[:2])))

    def owner_of(self, sender, code):
        owners = [id_ for id_, key in self.keys.items() if key == self._codes[code]]
        return [[*owners[0], *self.titles[owners[0]]] if owners else []]

    def load_desktop_file(self, sender, action):
        text = Path(os.environ["XDG_DATA_HOME"], "kglobalaccel", action[0]).read_text()
        fields = dict(line.split("=", 1) for line in text.splitlines()[1:])
        self.add(action[0], "_launch", fields["Name"], fields["Name"], fields["X-KDE-Shortcuts"])
        return []

    def unregister(self, sender, component, action):
        known = (component, action) in self.titles
        for table in (self.titles, self.keys, self.wishes):
            table.pop((component, action), None)
        return [known]

    def _numbers(self, key):
        return [[] if key is None else [[[self._codes.index(key), 0, 0, 0]]]]


class KdePortal(Portal):
    """Answers as Plasma 6.3.5 with xdg-desktop-portal 1.20.3 was seen to."""

    def __init__(self, accel, **options):
        super().__init__(**options)
        self.accel = accel
        self.settings_opened = 0

    def list_shortcuts(self, sender, session, options):
        return self._respond(options, True, shortcuts=self._of(sender, self.accel.keys))

    def bind(self, sender, session, shortcuts, parent, options):
        """The answer has the proposed key, even if the register refused it."""
        self.settings_opened += 1
        for name, wish in shortcuts:
            key = wish["preferred_trigger"].value.title()
            self.accel.add(self.apps[sender], name, "voiced", wish["description"].value, key)
        return self._respond(options, True, shortcuts=self._of(sender, self.accel.wishes))

    def _of(self, sender, table):
        own = {name: key for (app, name), key in table.items() if app == self.apps[sender]}
        return Variant("a(sa{sv})", self._listing(own))
