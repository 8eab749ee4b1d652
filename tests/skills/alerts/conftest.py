from datetime import datetime
from zoneinfo import ZoneInfo

import pytest


@pytest.fixture
def at(assistant, monkeypatch):
    """Sets the zone, and the clock to a local time in it."""

    def set_clock(local, zone="America/New_York", fold=0):
        monkeypatch.setenv("TZ", zone)
        moment = datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone), fold=fold)
        assistant.now = moment.timestamp()

    return set_clock


@pytest.fixture(autouse=True)
def tuesday_afternoon(at, monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")
    at("2031-03-04 14:05")


@pytest.fixture
def last_reply(assistant):
    """Hears sentences that "|" separates, with the classifier's verdict `topic` on each."""

    async def hear(texts, topic=None):
        assistant.restart(stored=False)
        for text in texts.split("|"):
            reply = await assistant.hears(text, topic)
        return reply

    return hear
