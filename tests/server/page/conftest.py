import pytest
from playwright.async_api import expect

from tests.support.browser import CHROMIUM, chromium, open_page
from tests.support.server import stand_in_server

expect.set_options(timeout=90_000)


@pytest.fixture
def needs_chromium():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")


@pytest.fixture
async def browser(needs_chromium):
    async with chromium() as browser:
        yield browser


@pytest.fixture
async def server():
    async with stand_in_server() as server:
        yield server


@pytest.fixture
async def page(browser, server):
    async with open_page(browser, server.server.page_url) as page:
        await expect(page.get_by_role("status")).to_have_text("Connected")
        yield page
