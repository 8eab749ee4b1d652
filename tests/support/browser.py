"""Headless Chromium on the web page, with a recording as its microphone."""

import json
import shutil
from contextlib import asynccontextmanager

import soundfile
from playwright.async_api import async_playwright

from tests.support import clips
from voiced.pcm import RATE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# Listens to all that the page sends to the loudspeaker.
_LISTEN = """
const connect = AudioNode.prototype.connect, analysers = [];
AudioNode.prototype.connect = function (target) {
  if (target instanceof AudioDestinationNode) {
    analysers.push(connect.call(this, new AnalyserNode(this.context, { fftSize: 8192 })));
  }
  return connect.call(this, target);
};
window.loudness = () => Math.max(0, ...analysers.map((analyser) => {
  const samples = new Float32Array(analyser.fftSize);
  analyser.getFloatTimeDomainData(samples);
  return Math.max(...samples);
}));
"""


def record(path, name):
    """Makes a clip the microphone's recording, and gives its length in seconds."""
    samples = clips.in_a_room(clips.clip(name), lead_s=0.3, tail_s=0.15)
    soundfile.write(path, samples, RATE, "PCM_16")
    return len(samples) / RATE


@asynccontextmanager
async def chromium(recording=None, *flags):
    """The microphone reads the WAV file `recording` each time it is opened, and plays it once."""
    flags = ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream", *flags]
    flags.append("--autoplay-policy=document-user-activation-required")
    if recording:
        flags.append(f"--use-file-for-fake-audio-capture={recording}%noloop")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser,
    ):
        yield browser


@asynccontextmanager
async def open_page(browser, url, **options):
    """Fails if a script throws, or the page breaks its Content-Security-Policy."""
    faults = []

    def on_console(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            faults.append(message.text)

    options = {"permissions": ["microphone"], "locale": "en-GB"} | options
    async with await browser.new_context(**options) as context:
        context.set_default_timeout(90_000)
        await context.add_init_script(_LISTEN)
        page = await context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", on_console)
        await page.goto(url)
        yield page
    assert not faults


async def until(page, expression):
    """Playwright's own waiting evaluates strings, which the page's policy forbids."""
    for _ in range(1800):
        if await page.evaluate(expression):
            return
        await page.wait_for_timeout(50)
    raise TimeoutError(expression)


async def type_message(page, text):
    await page.locator("#message").fill(text)
    await page.keyboard.press("Enter")


async def hold_space(page, seconds):
    """Holds it from when the microphone is open."""
    await page.locator("#talk").focus()
    await page.keyboard.down("Space")
    await page.locator("#talk[data-live=true]").wait_for()
    await page.wait_for_timeout(1000 * seconds)
    await page.keyboard.up("Space")


def sent_events(page):
    """A list that grows by each event that the page sends, from its next connection on."""
    events = []

    def keep(frame):
        events.append(json.loads(frame))

    page.on("websocket", lambda socket: socket.on("framesent", keep))
    return events
