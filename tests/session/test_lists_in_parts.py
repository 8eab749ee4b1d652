"""A request for a list or a memory that has a pause in it is stored once, and whole."""

from asyncio import sleep

import pytest

from tests.support.scene import scene
from voiced import paths

pytestmark = pytest.mark.looptime(noop_cycles=1)


@pytest.mark.parametrize(
    ("parts", "name", "content"),
    [
        (["Add jam to my shopping list.", "And figs."], "shopping", "- jam\n- figs\n"),
        (["Remember that the key is.", "In the drawer."], "memory", "- the key is in the drawer\n"),
        (["Remember that I like tea.", "Set a timer for a minute."], "memory", "- I like tea\n"),
        (["Take a note.", "Buy stamps."], "notes", "- Buy stamps\n"),
    ],
)
async def test_a_pause_loses_nothing(parts, name, content):
    async with scene("open") as s:
        [lists] = (each for each in s.session._router._skills.skills if each.name == "lists")
        for part in parts:
            await s.say(part, then=0.7)
            lists._worker.submit(int).result()  # the virtual clock does not wait for the disk
        await sleep(8)
    files = (paths.data_dir() / "lists").rglob("*.md")
    assert {file.stem: file.read_text() for file in files} == {name: content}
