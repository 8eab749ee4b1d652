"""A desktop for tests: Xvfb, a private D-Bus session, and stand-ins for the services on it."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest
from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

SESSION_VARIABLES = (
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "JOURNAL_STREAM",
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
            body = getattr(self, known[2])(call.sender, *call.body)
            return Message.new_method_return(call, known[1], body)
        return None


class Portal(StandIn):
    """GlobalShortcuts and Screenshot. With a registry, it refuses sessions to the unregistered."""

    NAME = "org.freedesktop.portal.Desktop"
    PATH = "/org/freedesktop/portal/desktop"
    SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"

    def __init__(self, registry=True, grants=True):
        self.METHODS = {
            f"{self.SHORTCUTS}.CreateSession": ("a{sv}", "o", "create"),
            f"{self.SHORTCUTS}.BindShortcuts": ("oa(sa{sv})sa{sv}", "o", "bind"),
            "org.freedesktop.portal.Screenshot.Screenshot": ("sa{sv}", "o", "shoot"),
        }
        if registry:
            self.METHODS["org.freedesktop.host.portal.Registry.Register"] = ("sa{sv}", "", "add")
        self.registry, self.grants = registry, grants
        self.apps, self.bound = {}, []

    def add(self, sender, app_id, options):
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
        body = [self.session, shortcut, 0, {}]
        self._signal(self.PATH, self.SHORTCUTS, member, "osta{sv}", body, through)

    def rebind(self, trigger):
        body = [self.session, self._listing({"talk": trigger})]
        self._signal(self.PATH, self.SHORTCUTS, "ShortcutsChanged", "oa(sa{sv})", body)

    def close_session(self):
        self._signal(self.session, "org.freedesktop.portal.Session", "Closed", "a{sv}", [{}])

    def _listing(self, triggers):
        return [
            [name, {"trigger_description": Variant("s", key)}] for name, key in triggers.items()
        ]

    def _handle(self, kind, token):
        return f"{self.PATH}/{kind}/{self.client[1:].replace('.', '_')}/{token.value}"

    def _respond(self, options, granted, **results):
        """The response overtakes the method's own reply, as a real one may."""
        request = self._handle("request", options["handle_token"])
        body = [0, results] if granted else [1, {}]
        self._signal(request, "org.freedesktop.portal.Request", "Response", "ua{sv}", body)
        return [request]

    def _signal(self, path, interface, member, signature, body, through=None):
        signal = Message.new_signal(path, interface, member, signature, body)
        signal.destination = self.client
        (through or self.connection).send(signal)


class NotificationServer(StandIn):
    NAME = "org.freedesktop.Notifications"

    def __init__(self, capabilities=("body", "body-markup")):
        self.METHODS = {
            f"{self.NAME}.GetCapabilities": ("", "as", "describe"),
            f"{self.NAME}.Notify": ("susssasa{sv}i", "u", "show"),
        }
        self.capabilities = list(capabilities)
        self.shown, self.calls = {}, 0

    def describe(self, sender):
        return [self.capabilities]

    def show(self, sender, app, replaces, icon, summary, body, *_):
        self.calls += 1
        self.shown[replaces or self.calls] = body
        return [replaces or self.calls]


class UserManager(StandIn):
    """As much of systemd as tells the session's environment."""

    NAME = "org.freedesktop.systemd1"

    def __init__(self):
        self.METHODS = {"org.freedesktop.DBus.Properties.Get": ("ss", "v", "get")}
        self.environment = []

    def get(self, sender, interface, name):
        assert (interface, name) == (f"{self.NAME}.Manager", "Environment")
        return [Variant("as", self.environment)]
