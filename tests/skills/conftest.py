from contextlib import ExitStack
from datetime import datetime

import pytest

from voiced.config import Settings
from voiced.pcm import Prosody
from voiced.skills.alerts.model import Boot
from voiced.skills.alerts.store import Alerts
from voiced.skills.assembly import built_in_skills
from voiced.skills.dispatcher import Dispatcher
from voiced.skills.sentence import Sentence


class Assistant:
    """The built-in commands, with a clock that stands still and a session that takes notes."""

    prosody = Prosody(1, 1)
    desktop = None
    boot = Boot(id="first", at=0)

    def __init__(self):
        self.now = datetime(2031, 3, 4, 14, 5).timestamp()
        self.calls, self.able, self.reply = [], True, ""
        self.stores = []
        self.restart()

    def restart(self, *, stored=True, **sections):
        self.alerts = Alerts(stored=stored, clock=lambda: self.now, boot=lambda: self.boot)
        self.alerts.load()
        self.stores.append(self.alerts)
        skills = built_in_skills(Settings(**sections), self, self.alerts, self.desktop)
        self.skills = Dispatcher(skills, self)
        self.follow_up = self.last_topic = None

    async def hears(self, text, topic=None):
        """The reply, or None if the model would answer. `topic` is the classifier's verdict."""
        self._topic = topic
        sentence = Sentence(text, follows_topic=self.last_topic)
        action = self.skills.match(sentence, self.follow_up) or self.skills.interpret(
            sentence, self.follow_up
        )
        self.last_topic = action and action.topic
        if not action:
            return None
        self.undo = ExitStack()
        self.outcome = await action.run(self.undo)
        self.follow_up = self.outcome.follow_up
        return self.outcome.reply

    def topic(self, text, follows=None):
        return self._topic

    @property
    def last_reply(self):
        return self.reply

    async def adjust_voice(self, *, volume=1, rate=1):
        if volume != 1:
            return self._note("louder" if volume > 1 else "quieter")
        return self._note("faster" if rate > 1 else "slower")

    async def clear_history(self):
        self._note("new_conversation")

    def _note(self, call):
        self.calls.append(call)
        return self.able


@pytest.fixture
async def assistant():
    assistant = Assistant()
    yield assistant
    for store in assistant.stores:  # a late write would land in the next test's folder
        await store.aclose()
