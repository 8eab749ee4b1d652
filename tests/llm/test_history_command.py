import json
import time
from datetime import datetime

import pytest

from tests.support.llm_servers import Answer, route_of, schema, take_turn, until
from voiced import paths
from voiced.cli.dispatch import dispatch
from voiced.llm.context.history import Exchange, read_stored


def shown(capsys, *options):
    assert dispatch(["history", *options]) == 0
    return capsys.readouterr().out


def store(**conversations):
    for history in conversations.values():
        history["spoken_at"] = time.time()
    text = json.dumps({"version": 1, "conversations": conversations})
    (paths.state_dir() / "history.json").write_text(text)


async def test_it_shows_an_open_chat_with_times_and_calls(server, chat_on, capsys):
    async def look_up(call):
        return "Tuesday"

    server.answers += [Answer(("Wait.",), calls=(("today", {}),)), Answer(("Tuesday.",))]
    start = int(time.time())
    async with chat_on(server, tools=[schema("today")], daemon=True) as chat:
        await take_turn(chat, "What day is it?", look_up)
        await until(lambda: read_stored() == {"default": route_of(chat).window.history})
        entry = json.loads(shown(capsys, "--json"))
    assert start <= datetime.fromisoformat(entry.pop("time")).timestamp() <= time.time()
    assert entry == {
        "conversation": "default",
        "transcript": "What day is it?",
        "images": 0,
        "calls": [{"name": "today", "arguments": "{}", "result": "Tuesday"}],
        "reply": "Wait. Tuesday.",
        "interrupted": False,
    }


def test_a_file_without_times_is_shown_whole(capsys):
    old = {"user": "Hi", "reply": "Hel", "interrupted": True}
    store(default={"summary": "Ann likes tea.", "backlog": [{"user": "Tea?"}], "exchanges": [old]})
    words = "earlier summary Ann likes tea. earlier you Tea? voiced earlier you Hi voiced Hel"
    assert " ".join(shown(capsys).split()) == f"{words} [interrupted]"


def test_conversations_are_merged_by_time(capsys):
    store(
        default={"exchanges": [{"user": "a", "at": 1e9}, {"user": "c", "at": 1e300}]},
        code={"exchanges": [{"user": "b", "at": 2e9}]},
    )
    entries = map(json.loads, shown(capsys, "--json").splitlines())
    assert [entry["transcript"] for entry in entries] == ["a", "b", "c"]


def test_text_stays_text(capsys):
    store(default={"exchanges": [{"user": "\x1b[2J\x9b\u202e{name}", "reply": "a\r  you     b"}]})
    lines = ["earlier", "  you     [2J{name}", "  voiced  a", "            you     b", ""]
    assert shown(capsys).splitlines() == lines


@pytest.mark.parametrize("content", ["{", '{"version": 2}'])
def test_a_file_that_cannot_be_read_is_named(content, capsys):
    (paths.state_dir() / "history.json").write_text(content)
    assert dispatch(["history", "--config", "unused.toml"]) == 1
    assert "history.json is damaged, or comes from a newer voiced" in capsys.readouterr().err


def test_no_conversation_is_no_output(capsys):
    assert shown(capsys, "--json") == ""


def test_the_reply_caches_keys_do_not_depend_on_the_time():
    assert repr(Exchange("Hi", at=1)) == repr(Exchange("Hi", at=2))
