"""Speaks recordings into the web page, and photographs the conversation."""

import argparse
import asyncio
import io
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from tests.support.browser import chromium, hold_space, open_page, record, until
from tests.support.server import SMALL_LLM, real_server

DESKTOP = {"width": 1000, "height": 630}
PHONE = {"width": 390, "height": 780}
ALL_HEARD = "document.querySelector('#stop').hidden"
PICTURE = Path(__file__).parents[2] / "docs/page.png"


async def converse(page, microphone):
    async def ask(name):
        await hold_space(page, record(microphone, name))
        await page.locator(".turn[data-state=speaking]").wait_for()
        await page.locator("#close-microphone").click()  # so that it reads the next recording

    await page.locator("#connection[data-state=open]").wait_for()
    await ask("capital")
    await until(page, ALL_HEARD)
    await ask("weather")
    await until(
        page, f"{ALL_HEARD} || document.querySelector('.turn + .turn .reply').innerText.length > 88"
    )
    await ask("timer")
    await until(page, ALL_HEARD)
    await page.evaluate("document.activeElement.blur()")


async def photograph(page, size, scheme):
    await page.set_viewport_size(size)
    await page.emulate_media(color_scheme=scheme)
    return Image.open(io.BytesIO(await page.screenshot(animations="disabled")))


async def main(others):
    with tempfile.NamedTemporaryFile(suffix=".wav") as microphone:
        async with (
            real_server(llm=SMALL_LLM | {"max_tokens": 60}) as server,
            chromium(microphone.name) as browser,
            open_page(browser, server.server.page_url, device_scale_factor=2) as page,
        ):
            await converse(page, microphone.name)
            picture = await photograph(page, DESKTOP, "light")
            ImageOps.expand(picture, 2, "#dde4e2").save(PICTURE, optimize=True)
            for name, size in {"desktop": DESKTOP, "phone": PHONE}.items() if others else ():
                for scheme in ("light", "dark"):
                    picture = await photograph(page, size, scheme)
                    picture.save(others / f"{name}-{scheme}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="?", type=Path, help="a folder for both widths and themes")
    asyncio.run(main(parser.parse_args().others))
