import pytest
from playwright.async_api import expect

from tests.support.browser import (
    chromium,
    hold_space,
    open_page,
    record,
    sent_events,
    type_message,
    until,
)
from tests.support.clips import says
from tests.support.server import SMALL_LLM, real_server

pytestmark = pytest.mark.slow

LONG_REPLY = "Count from 1 to 60, with commas."


async def test_it_asks_hears_and_interrupts(needs_chromium, tmp_path):
    microphone = tmp_path / "microphone.wav"
    async with (
        real_server(llm=SMALL_LLM | {"max_tokens": 200}) as server,
        chromium(microphone) as browser,
        open_page(browser, "about:blank") as page,
    ):
        sent = sent_events(page)
        await page.goto(server.server.page_url)
        await expect(page.get_by_role("status")).to_have_text("Connected")
        first, second, third = (page.locator(".turn").nth(index) for index in range(3))

        await hold_space(page, record(microphone, "capital"))
        await until(page, "loudness() > 0.05")
        await expect(first.locator(".reply")).to_contain_text("Paris")
        assert says(await first.locator(".question .text").inner_text(), "capital")
        await page.get_by_role("button", name="Turn microphone off").click()

        await type_message(page, LONG_REPLY)
        await expect(second).to_have_attribute("data-state", "speaking")
        record(microphone, "timer")
        await page.get_by_role("switch", name="Talk freely").check()
        await expect(second).to_have_attribute("data-state", "interrupted")
        await expect(third).to_have_attribute("data-state", "done")
        await expect(third.locator(".reply")).to_contain_text("minutes")
        await expect(third.locator(".stages")).to_contain_text("ms")
        await expect(page.get_by_role("alert")).to_be_empty()

        truncations = [event for event in sent if event["type"] == "conversation.item.truncate"]
        assert truncations[-1]["audio_end_ms"] > 0
