"""A stand-in MPRIS player."""

from dbus_fast import Variant

from tests.support.desktop_session import StandIn

PLAYER = "org.mpris.MediaPlayer2.Player"


class Player(StandIn):
    """While `hung` it answers nothing, and on waking it works through what it was sent."""

    def __init__(self, name, state="Playing", volume=0.8, steps=100):
        self.NAME = f"org.mpris.MediaPlayer2.{name}"
        self.METHODS = {
            "org.freedesktop.DBus.Properties.Get": ("ss", "v", "get"),
            "org.freedesktop.DBus.Properties.Set": ("ssv", "", "set"),
            **{f"{PLAYER}.{key}": ("", "", key.lower()) for key in ("Pause", "Play", "Next")},
            f"{PLAYER}.Previous": ("", "", "previous"),
        }
        self.state, self.volume, self.steps = state, volume, steps
        self.track, self.hung, self.backlog, self.asked = 1, False, [], []
        self.metadata, self.can_skip = {}, True

    def _answer(self, call):
        if self.hung and call.member in ("Get", "Set"):
            self.backlog.append(call)
            return True
        return super()._answer(call)

    def wake(self):
        self.hung = False
        for call in self.backlog:
            self.connection.send(self._answer(call))

    def get(self, sender, interface, name):
        self.asked.append(name)
        if name == "Metadata":
            return [Variant("a{sv}", self.metadata)]
        if name.startswith("CanGo"):
            return [Variant("b", self.can_skip)]
        return [Variant("d", self.volume) if name == "Volume" else Variant("s", self.state)]

    def set(self, sender, interface, name, value):
        assert (interface, name) == (PLAYER, "Volume")
        self.volume = round(value.value * self.steps) / self.steps
        return []

    def pause(self, sender):
        self.state = "Paused"
        return []

    def play(self, sender):
        self.state = "Playing"
        return []

    def next(self, sender):
        self.track += 1
        return []

    def previous(self, sender):
        self.track -= 1
        return []
