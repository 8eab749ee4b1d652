"""A stand-in for the RemoteDesktop portal, which answers as GNOME 48's and KDE 6.3's do."""

import asyncio
import uuid

from dbus_fast import Message, Variant

from tests.support.desktop_session import StandIn
from voiced.desktop.dbus import Remote

SHIFT, INSERT = 42, 110


class RemoteDesktopPortal(StandIn):
    """Without a valid token, `Start` puts up a dialog, which waits for `answer`."""

    NAME = "org.freedesktop.portal.Desktop"
    PATH = "/org/freedesktop/portal/desktop"
    INTERFACE = "org.freedesktop.portal.RemoteDesktop"

    def __init__(self):
        self.METHODS = {
            "org.freedesktop.host.portal.Registry.Register": ("sa{sv}", "", "register"),
            f"{self.INTERFACE}.CreateSession": ("a{sv}", "o", "create"),
            f"{self.INTERFACE}.SelectDevices": ("oa{sv}", "o", "select"),
            f"{self.INTERFACE}.Start": ("osa{sv}", "o", "start"),
            f"{self.INTERFACE}.NotifyKeyboardKeycode": ("oa{sv}iu", "", "key"),
        }
        self.token = None
        self.dialogs = 0
        self.down = set()
        self.pastes = asyncio.Queue()

    def register(self, sender, app_id, options):
        return []

    def create(self, sender, options):
        self.client = sender
        session = self._handle("session", options["session_handle_token"])
        return self._respond(options, 0, session_handle=Variant("s", session))

    def select(self, sender, session, options):
        self.selected = {name: variant.value for name, variant in options.items()}
        return self._respond(options, 0)

    def start(self, sender, session, parent, options):
        self.starting = options
        if self.token and self.selected.get("restore_token") == self.token:
            self.answer(True)
        else:
            self.dialogs += 1
        return [self._handle("request", options["handle_token"])]

    def answer(self, share):
        if not share:
            self._respond(self.starting, 1)
            return
        results = {"devices": Variant("u", self.selected["types"])}
        if self.selected.get("persist_mode") == 2:
            self.token = str(uuid.uuid4())  # the specification lets each token be used once
            results["restore_token"] = Variant("s", self.token)
        self._respond(self.starting, 0, **results)

    def key(self, sender, session, options, code, down):
        (self.down.add if down else self.down.remove)(code)
        if self.down == {SHIFT, INSERT}:
            self.pastes.put_nowait(None)
        return []

    async def session_ended(self):
        """A session lasts until its client leaves the bus."""
        bus = "org.freedesktop.DBus"
        daemon = Remote(self.connection, bus, "/")
        async with asyncio.timeout(30):
            while await daemon.call("NameHasOwner", "s", self.client) == [True]:
                await asyncio.sleep(0.005)

    def _handle(self, kind, token):
        return f"{self.PATH}/{kind}/{self.client[1:].replace('.', '_')}/{token.value}"

    def _respond(self, options, code, **results):
        request = self._handle("request", options["handle_token"])
        signal = Message.new_signal(
            request, "org.freedesktop.portal.Request", "Response", "ua{sv}", [code, results]
        )
        signal.destination = self.client
        self.connection.send(signal)
        return [request]
