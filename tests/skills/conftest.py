from datetime import datetime

import pytest

from voiced.skills.builtin import Builtins
from voiced.skills.timers import Timers


class Assistant:
    """The built-in commands, with a clock that stands still and a host that takes notes."""

    def __init__(self):
        self.now = datetime(2031, 3, 4, 14, 5).timestamp()
        self.calls, self.able, self.reply = [], True, ""
        self.restart()

    def restart(self):
        self.timers = Timers(stored=True, clock=lambda: self.now)
        self.builtins = Builtins(["en"], self.timers, self)

    async def hears(self, text):
        return await self.builtins.match(text)()

    def last_reply(self):
        return self.reply

    def change_volume(self, factor):
        return self._note("louder" if factor > 1 else "quieter")

    def change_rate(self, factor):
        return self._note("faster" if factor > 1 else "slower")

    def new_conversation(self):
        self._note("new_conversation")

    async def media(self, action):
        return self._note(action)

    def _note(self, call):
        self.calls.append(call)
        return self.able


@pytest.fixture
def assistant():
    return Assistant()
