from datetime import UTC, datetime

import pytest


@pytest.fixture
def assistant(assistant, monkeypatch):
    """It is Tuesday, 4 March 2031, at 14:05 in UTC, in the C locale."""
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("LC_ALL", "C")
    assistant.now = datetime(2031, 3, 4, 14, 5, tzinfo=UTC).timestamp()
    return assistant


@pytest.fixture
def replies(assistant):
    """The last reply to each conversation, whose turns are joined by " >> "."""

    async def replies(conversations, topic=None):
        heard = {}
        for conversation in conversations:
            assistant.follow_up = None
            for text in conversation.split(" >> "):
                heard[conversation] = await assistant.hears(text, topic)
        return heard

    return replies
