"""The page in Chromium, against the real server on stand-in models."""

import pytest
from playwright.async_api import expect

from tests.support.browser import open_page, sent_events, type_message, until
from tests.support.scene import REPLY, WORD_S
from tests.support.server import stand_in_server
from voiced.errors import VoicedError

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp;"


async def test_a_typed_question_is_answered_aloud_and_markup_stays_text(page, server, monkeypatch):
    monkeypatch.setattr("tests.support.scene.REPLY", MARKUP)
    await type_message(page, MARKUP)
    await until(page, "loudness() > 0.1")
    await page.locator(".turn[data-state=done]").wait_for()

    assert server.chat.asked == [MARKUP]
    assert await page.locator(".turn .text").all_inner_texts() == [MARKUP, MARKUP]
    assert await page.locator(".words img, .words b").count() == 0
    await expect(page.locator("#announcer")).to_have_text(MARKUP)
    await expect(page.locator(".stages")).to_contain_text("first token")
    await expect(page.locator("#message")).to_be_empty()


async def test_escape_stops_a_reply_and_only_what_was_heard_is_kept(page, server, monkeypatch):
    reply = " ".join(f"word{number}" for number in range(200))
    monkeypatch.setattr("tests.support.scene.REPLY", reply)
    sent = sent_events(page)
    await page.reload()
    await type_message(page, "Count")
    await expect(page.locator(".reply")).to_contain_text("word2")
    await page.keyboard.press("Escape")
    await expect(page.locator(".note")).to_contain_text("Interrupted")
    await until(page, "loudness() === 0")

    shown = (await page.locator(".reply .text").inner_text()).split()
    await type_message(page, "What is 2 plus 2?")
    await expect(page.locator(".reply").last).to_contain_text("4")
    [end_ms] = [event["audio_end_ms"] for event in sent if "audio_end_ms" in event]
    assert end_ms / 1000 / WORD_S == pytest.approx(len(shown), abs=1.5)
    assert server.chat.history[0][2], "the server took it as interrupted"


async def test_a_failed_turn_says_why_and_can_be_asked_again(page, server):
    server.chat.error = VoicedError("The model is <b>down</b>.")
    await type_message(page, "Count")
    await expect(page.locator(".note")).to_contain_text("The model is <b>down</b>.")
    server.chat.error = None
    await page.get_by_role("button", name="Ask again").click()
    await expect(page.locator(".reply").last).to_contain_text("One")


async def test_the_token_leaves_the_address_and_outlasts_a_reload(page, server):
    assert page.url == f"{server.url}/"
    await page.reload()
    await expect(page.get_by_role("status")).to_have_text("Connected")


async def test_a_missing_or_wrong_token_is_named_and_can_be_put_right(browser, server):
    async with open_page(browser, server.url) as page:
        await expect(page.get_by_role("alert")).to_contain_text("needs a token")
        for wrong in ("wrong", "not even, a token%"):
            await page.goto(f"{server.url}/#token={wrong}")
            await expect(page.get_by_role("alert")).to_contain_text("The token is wrong")
        await page.get_by_label("Token").fill(server.token)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("status")).to_have_text("Connected")
        await expect(page.get_by_role("alert")).to_be_empty()


async def test_reconnecting_keeps_the_conversation_the_draft_and_what_was_typed_meanwhile(
    browser, monkeypatch
):
    monkeypatch.setattr("tests.support.scene.REPLY", "Hello.")
    async with open_page(browser, "about:blank") as page:
        sent = sent_events(page)
        async with stand_in_server() as first:
            await page.goto(first.server.page_url)
            await type_message(page, "First")
            await page.locator(".turn[data-state=done]").wait_for()
            first.chat.delay_s = 600
            await type_message(page, "Second")
        await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        await expect(page.get_by_role("button", name="Ask again")).to_be_visible()
        await type_message(page, "Third")
        await page.locator("#message").fill("A draft")
        sent.clear()

        async with stand_in_server(server={"port": first.server.port}) as second:
            await expect(page.locator(".turn").last).to_have_attribute("data-state", "done")
            await expect(page.get_by_role("alert")).to_be_empty()
        assert second.chat.asked == ["Third"]
        told = [event["item"]["content"][0]["text"].strip() for event in sent if "item" in event]
        assert told == ["First", "Hello.", "Third"]
        questions = await page.locator(".question .text").all_inner_texts()
        assert questions == ["First", "Second", "Third"]
        await expect(page.locator("#message")).to_have_value("A draft")


async def test_a_full_server_is_named_and_tried_again(browser):
    async with stand_in_server(server={"max_sessions": 1}) as server:
        url = server.server.page_url
        async with open_page(browser, url) as first, open_page(browser, "about:blank") as second:
            await expect(first.get_by_role("status")).to_have_text("Connected")
            await second.goto(url)
            await expect(second.get_by_role("alert")).to_contain_text("server.max_sessions")
            await first.close()
            await expect(second.get_by_role("status")).to_have_text("Connected")


@pytest.mark.parametrize(("locale", "label"), [("zh-CN", "按住说话"), ("de-DE", "Hold to talk")])
async def test_it_speaks_the_browsers_language_and_fits_a_small_phone(
    browser, server, locale, label
):
    size = {"width": 320, "height": 568}
    async with open_page(browser, server.server.page_url, locale=locale, viewport=size) as page:
        await expect(page.get_by_role("button", name=label)).to_be_in_viewport(ratio=1)
        await type_message(page, "x" * 300)
        await expect(page.locator(".reply")).to_contain_text(REPLY[:3])
        await expect(page.locator(".reply")).to_be_in_viewport()
        too_wide = "(all) => all.filter((element) => element.scrollWidth > innerWidth).length"
        assert await page.locator("html, main, footer").evaluate_all(too_wide) == 0


async def test_both_languages_have_every_string(page):
    english, mandarin = await page.evaluate("""async () => {
        const names = (value, path) => typeof value === "string" ? [path]
            : Object.entries(value).flatMap(([name, part]) => names(part, `${path}.${name}`));
        const { languages } = await import("./page/strings.js");
        return [names(languages.en, ""), names(languages.zh, "")];
    }""")
    assert english == mandarin
