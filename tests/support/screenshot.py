"""Speaks recordings into the web page, and photographs the conversation."""

import argparse
import asyncio
import io
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from tests.support.browser import chromium, hold_space, open_page, record, until
from tests.support.server import SMALL_LLM, real_server
from voiced.service.memory import collect_after_loading

MODEL = "smollm2-360m"
DESKTOP_WIDTH = 960
PHONE = {"width": 390, "height": 706}
GAP = 48  # in the picture's pixels, as is the next
CORNER = 36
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


async def fitting_window(page):
    """The size of a desktop's window that shows the whole conversation."""
    await page.set_viewport_size({"width": DESKTOP_WIDTH, "height": 500})
    height = await page.locator("main").evaluate(
        "main => innerHeight + main.scrollHeight - main.clientHeight"
    )
    return {"width": DESKTOP_WIDTH, "height": height}


def side_by_side(desktop, phone):
    phone = ImageOps.contain(phone, desktop.size, Image.Resampling.LANCZOS)
    picture = Image.new("RGBA", (desktop.width + GAP + phone.width, desktop.height))
    for screen, left in ((desktop, 0), (phone, desktop.width + GAP)):
        box = (0, 0, screen.width - 1, screen.height - 1)
        ImageDraw.Draw(screen).rounded_rectangle(box, CORNER, outline="#859490", width=2)
        ImageDraw.Draw(mask := Image.new("1", screen.size)).rounded_rectangle(box, CORNER, 1)
        picture.paste(screen, (left, 0), mask)
    return picture


async def main(others):
    with tempfile.NamedTemporaryFile(suffix=".wav") as microphone:
        async with (
            real_server(llm=SMALL_LLM | {"model": MODEL, "max_tokens": 60}) as server,
            chromium(microphone.name) as browser,
            open_page(browser, "about:blank", device_scale_factor=2) as page,
        ):
            await server.server.load_models()
            collect_after_loading()
            await page.goto(server.server.page_url)
            await converse(page, microphone.name)
            sizes = {"desktop": await fitting_window(page), "phone": PHONE}
            pictures = {
                f"{name}-{scheme}": await photograph(page, size, scheme)
                for name, size in sizes.items()
                for scheme in ("light", "dark")
            }
    for name, picture in pictures.items() if others else ():
        picture.save(others / f"{name}.png")
    side_by_side(pictures["desktop-light"], pictures["phone-dark"]).save(PICTURE, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="?", type=Path, help="a folder for both widths and themes")
    asyncio.run(main(parser.parse_args().others))
