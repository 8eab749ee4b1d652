"""The files behind lists: the user's edits, the trash, and disks that fail."""

import asyncio
import errno
import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.disks import read_only
from voiced import paths
from voiced.skills.lists.folder import MAX_BYTES, Folder
from voiced.skills.lists.markdown import Document
from voiced.skills.sentence import Sentence

EDITED = """\
---
tags:
  - home
---
# Saturday

Some words.
* [x] flour
* [ ] tea
  (the green one)
* [ ] figs

* * *
```
- code
```
The end"""


@pytest.fixture
def file():
    file = paths.data_dir() / "lists" / "shopping.md"
    file.parent.mkdir(parents=True)
    file.write_text("- tea\n")
    return file


def trash(file):
    return sorted(each.read_text() for each in file.parent.glob("trash/*"))


@pytest.mark.parametrize(
    ("start", "newline", "encoding"),
    [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("\ufeff", "\r\n", "utf-16-le")],
)
async def test_the_users_lines_survive(assistant, file, start, newline, encoding):
    def saved(text):
        return (start + text.replace("\n", newline)).encode(encoding)

    file.write_bytes(saved(EDITED))
    reply = await assistant.hears("read our shopping list")
    assert reply == "Your shopping list has 2 items: tea (the green one) and figs."
    await assistant.hears("add flour")
    await assistant.hears("remove figs")
    assert file.read_bytes() == saved(EDITED.replace("figs", "flour"))
    await assistant.hears("clear it")
    kept = EDITED.replace("* [ ] tea\n  (the green one)\n* [ ] figs\n", "")
    assert file.read_bytes() == saved(kept)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff- tea", "\ufeff- tea\n- jam\n"),
        ("9. tea\n", "9. tea\n10. jam\n"),
        ("+ tea\n  - green\n  - [x] black\n", "+ tea\n  - green\n  - [x] black\n+ jam\n"),
        ("# Title", "# Title\n- jam\n"),
    ],
)
async def test_an_item_takes_the_files_style(assistant, file, before, after):
    file.write_text(before)
    await assistant.hears("add jam to my shopping list")
    assert file.read_text() == after


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from([*EDITED.splitlines(), "---", "```", "- ", "\t1) x"]), max_size=8),
    st.text("[]x<\\-*` #", max_size=6),
)
def test_whatever_is_added_is_read_back(lines, marks):
    document = Document("\n".join(lines).encode())
    before = [item.text for item in document.items]
    document.add(text := f"{marks} jam".strip())
    assert [item.text for item in Document(bytes(document)).items] == [*before, text]


async def test_files_are_private_and_the_folder_is_a_setting(assistant, tmp_path):
    assistant.restart(lists={"folder": tmp_path / "mine"})
    await assistant.hears("read our shopping list")
    assert not list(tmp_path.iterdir())
    await assistant.hears("add jam to my shopping list")
    await assistant.hears("take it off")
    made = list(tmp_path.rglob("*"))
    assert len(made) == 4
    assert not [each for each in made if each.stat().st_mode & 0o077]
    assert not paths.data_dir().exists()


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "..", "x" * 41])
async def test_a_name_cannot_leave_the_folder(assistant, tmp_path, name):
    assistant.restart(lists={"folder": tmp_path / "mine"})
    for text in (f"create a list called {name}", f"add jam to a list called {name}"):
        await assistant.hears(text, "list")
        assert not assistant.outcome.succeeded
    assert not list(tmp_path.iterdir())


async def test_all_that_speech_removes_is_in_the_trash(assistant, file):
    for text in (
        "add jam to my shopping list",
        "undo",
        "remove tea",
        "add figs",
        "delete the list",
    ):
        assert await assistant.hears(text)
    assert trash(file) == ["- figs\n", "- jam\n", "- tea\n"]


async def test_undo_spares_a_later_edit(assistant, file):
    await assistant.hears("clear my shopping list")
    file.write_text("- mine\n")
    assert "edited since" in await assistant.hears("undo that")
    assert (file.read_text(), trash(file)) == ("- mine\n", ["- tea\n"])


@pytest.mark.parametrize(
    "text", ["add jam to my picnic list", "clear my shopping list", "delete my shopping list"]
)
async def test_a_sentence_that_goes_on_leaves_no_trace(assistant, file, text):
    await assistant.hears(text)
    assistant.undo.close()
    assert await assistant.hears("which lists are there") == "You have one list: shopping."
    assert (file.read_text(), trash(file)) == ("- tea\n", [])


async def test_a_linked_file_stays_linked(assistant, file, tmp_path):
    file.symlink_to(file.rename(tmp_path / "synced.md"))
    for text in ("add jam to my shopping list", "delete my shopping list", "undo"):
        await assistant.hears(text)
    assert file.is_symlink()
    assert (tmp_path / "synced.md").read_text() == "- tea\n- jam\n"


@pytest.mark.parametrize("text", ["add jam to my shopping list", "clear my shopping list"])
async def test_a_full_disk_gets_a_true_reply(assistant, file, monkeypatch, text):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert await assistant.hears(text) == "The disk is full, so I could not save that."
    assert not assistant.outcome.succeeded
    assert [each.read_text() for each in file.parent.rglob("*.*")] == ["- tea\n"]


async def test_a_folder_that_refuses_writes(assistant, file):
    with read_only(file.parent):
        assert "no permission" in await assistant.hears("remember that the key is in the car")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"- caf\xe9\n", "UTF-8"), (b"x" * (MAX_BYTES + 1), "too large")],
    ids=["latin-1", "large"],
)
async def test_a_file_that_cannot_be_read_is_left_alone(assistant, file, content, cause):
    file.write_bytes(content)
    assert cause in await assistant.hears("add jam to my shopping list")
    assert file.read_bytes() == content


async def test_a_hung_disk_does_not_hold_up_routing(assistant, monkeypatch):
    is_back = threading.Event()
    monkeypatch.setattr(Folder, "_content", lambda *_: is_back.wait(30) and None)
    try:
        assert not assistant.skills.match(Sentence("Where is my key?"))
        reading = asyncio.create_task(assistant.hears("read my notes"))
        await asyncio.sleep(0)
        assert not reading.done()
    finally:
        is_back.set()
    assert await reading == "You have no notes."
