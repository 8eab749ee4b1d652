import asyncio

import pytest

from voiced.config.sections.llm import LlmSettings
from voiced.llm.cache import keep_alive
from voiced.llm.cache.keep_alive import KeepAlivePolicy

pytestmark = pytest.mark.looptime


async def test_a_ping_is_due_every_ten_minutes_and_after_a_suspend(monkeypatch):
    monkeypatch.setattr(keep_alive, "_epoch", lambda: "awake")
    policy = KeepAlivePolicy(LlmSettings())
    await asyncio.sleep(599)
    assert not policy.should_ping
    await asyncio.sleep(2)
    assert policy.should_ping
    policy.pinged()
    monkeypatch.setattr(keep_alive, "_epoch", lambda: "resumed")
    assert policy.should_ping


@pytest.mark.parametrize("frugal", [True, False])
async def test_by_default_only_a_frugal_machine_lets_the_model_go(monkeypatch, frugal):
    monkeypatch.setattr(keep_alive, "_must_be_frugal", lambda: frugal)
    policy = KeepAlivePolicy(LlmSettings())
    await asyncio.sleep(119 * 60)
    assert not policy.should_unload
    await asyncio.sleep(2 * 60)
    assert policy.should_unload is frugal
