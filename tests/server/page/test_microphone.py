"""Capture, and what the page says when there is no microphone."""

import numpy as np
import pytest
from playwright.async_api import expect

from tests.support.browser import chromium, open_page, type_message

pytestmark = pytest.mark.slow

# A fake device cannot be unplugged, so a test ends its track.
KEEP_TRACK = """() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (constraints) => {
        const stream = await open(constraints);
        [window.track] = stream.getTracks();
        return stream;
    };
}"""
NO_DEVICE = """() => {
    const error = new DOMException("Requested device not found", "NotFoundError");
    navigator.mediaDevices.getUserMedia = () => Promise.reject(error);
}"""


async def test_a_denied_or_absent_microphone_is_named_and_typing_works(needs_chromium, server):
    async with (
        chromium(None, "--deny-permission-prompts") as browser,
        open_page(browser, server.server.page_url, permissions=None) as page,
    ):
        await page.get_by_role("switch").click()
        await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
        await expect(page.get_by_role("switch")).not_to_be_checked()

        await page.evaluate(NO_DEVICE)
        await page.get_by_role("button", name="Hold to talk").click()
        await expect(page.get_by_role("alert")).to_contain_text("No microphone was found")

        await type_message(page, "Count")
        await expect(page.locator(".reply")).to_contain_text("One")


async def test_an_insecure_address_is_named(browser, server):
    async def from_server(route):
        url = route.request.url.replace("http://voiced.test", server.url)
        await route.fulfill(response=await route.fetch(url=url, headers={}))

    def accept(socket):
        socket.send('{"type": "session.created"}')

    # voiced itself serves no such address, but a proxy may.
    async with open_page(browser, "about:blank") as page:
        await page.route("http://voiced.test/**", from_server)
        await page.route_web_socket("ws://voiced.test/**", accept)
        await page.goto("http://voiced.test/#token=any")
        await page.get_by_role("button", name="Hold to talk").click()
        await expect(page.get_by_role("alert")).to_contain_text("through https")


async def test_the_keyboard_alone_starts_and_discards_speech_and_unplugging_is_named(page):
    await page.evaluate(KEEP_TRACK)
    await page.locator("#talk").press("Enter")
    await expect(page.locator("#talk")).to_have_text("Press to send")
    await expect(page.locator(".turn")).to_have_attribute("data-state", "listening")
    assert await page.evaluate("track.getSettings().echoCancellation")
    await page.keyboard.press("Escape")
    await expect(page.locator(".turn")).to_have_count(0)

    await page.keyboard.down("Space")
    await expect(page.locator("#talk")).to_have_text("Let go to send")
    await page.evaluate("track.dispatchEvent(new Event('ended'))")
    await expect(page.get_by_role("alert")).to_contain_text("The microphone has stopped")
    await expect(page.locator("#talk")).to_have_text("Hold to talk")
    assert await page.evaluate("track.readyState") == "ended"


async def test_the_button_sends_from_before_the_press_to_the_end_of_the_word(page):
    sent = await page.evaluate("""async () => {
        const { PushToTalk } = await import("./page/push-to-talk.js");
        const sent = [];
        const button = new PushToTalk({
            interrupt() {},
            beginSpeech() {},
            addSpeech: ([sample]) => sent.push(sample),
            commitSpeech: () => sent.push("commit"),
        });
        const hear = (...samples) => samples.forEach((sample) => button.onFrame([sample]));
        hear(...Array(100).fill(9), ...Array(14).fill(0), 1);
        button.press();
        hear(2);
        button.release(false);
        hear(3, 0, 0, 0, 0, 0);
        return sent;
    }""")
    assert sent == [*[0] * 14, 1, 2, 3, 0, 0, 0, "commit"]


async def test_resampling_keeps_a_tone_and_removes_what_would_alias(page):
    async def resample(hz, source, target):
        tone = np.sin(2 * np.pi * hz * np.arange(source // 10) / source)
        script = """async ([tone, source, target]) => {
            const { Resampler } = await import("./page/resampler.js");
            const resampler = new Resampler(source, target), output = [];
            for (let size = 1; tone.length; size += 7) {
                output.push(...resampler.process(tone.splice(0, size)));
            }
            return output;
        }"""
        return np.array(await page.evaluate(script, [tone.tolist(), source, target]))

    for device in (16_000, 44_100, 48_000):
        for source, target in ((device, 24_000), (24_000, device)):
            output = await resample(3000, source, target)
            assert len(output) == pytest.approx(target / 10, abs=target / 1000)
            expected = np.sin(2 * np.pi * 3000 * np.arange(len(output)) / target)
            assert np.abs(output - expected)[50:].max() < 0.01
    assert np.abs(await resample(15_000, 48_000, 24_000))[50:].max() < 0.01
