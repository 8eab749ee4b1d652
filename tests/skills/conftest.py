from datetime import datetime

import pytest

from voiced.pcm import Prosody
from voiced.skills.intents import Intents
from voiced.skills.skills import Skills
from voiced.skills.timers import Timers


class Assistant:
    """The built-in commands, with a clock that stands still and a session that takes notes."""

    prosody = Prosody(1, 1)

    def __init__(self):
        self.now = datetime(2031, 3, 4, 14, 5).timestamp()
        self.calls, self.able, self.reply = [], True, ""
        self.restart()

    def restart(self):
        self.timers = Timers(stored=True, clock=lambda: self.now)
        self.timers.load()
        self.intents = Intents(["en"])
        self.skills = Skills(self.timers, self, self.media)

    async def hears(self, text):
        return await self.skills.prepare(self.intents.match(text)).execute()

    @property
    def last_reply(self):
        return self.reply

    async def adjust_voice(self, *, volume=1, rate=1):
        if volume != 1:
            return self._note("louder" if volume > 1 else "quieter")
        return self._note("faster" if rate > 1 else "slower")

    async def clear_history(self):
        self._note("new_conversation")

    async def media(self, action):
        return self._note(action)

    def _note(self, call):
        self.calls.append(call)
        return self.able


@pytest.fixture
def assistant():
    return Assistant()
