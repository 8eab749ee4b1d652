import re
from importlib.resources import files

import aiohttp

from tests.support.server import stand_in_server
from voiced.metrics.stages import STAGES

STATIC = files("voiced.server.page") / "static"


async def test_every_file_is_served_without_a_token_under_a_strict_policy():
    async with stand_in_server() as served, aiohttp.ClientSession(served.url) as http:
        for file in STATIC.iterdir():
            path = "/" if file.name == "index.html" else f"/page/{file.name}"
            async with http.get(path) as response:
                assert await response.read() == file.read_bytes()
                policy = response.headers["Content-Security-Policy"]
                assert "default-src 'none'" in policy
                assert "unsafe" not in policy
        async with http.get("/page/__init__.py") as response:
            assert response.status in (401, 404)


def test_nothing_is_fetched_from_elsewhere():
    text = "".join(file.read_text("utf-8") for file in STATIC.iterdir())
    assert set(re.findall(r"\w+://[^\s\"']+", text)) == {"http://www.w3.org/2000/svg"}


def test_every_stage_has_a_colour_and_a_name_in_both_languages():
    for stage in STAGES:
        assert f"--{stage}: #" in (STATIC / "base.css").read_text("utf-8")
        assert (STATIC / "strings.js").read_text("utf-8").count(f' {stage}: "') == 2
