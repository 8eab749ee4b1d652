import asyncio
import json
import os
import random
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.support.controls import run_voiced, until
from tests.support.scene import REPLY
from voiced.cli.control import COMMANDS
from voiced.control import address, client, server
from voiced.control.lock import single_instance
from voiced.control.server import ControlServer
from voiced.errors import UsageError, VoicedError
from voiced.events import Token, TurnEnded
from voiced.request import TurnOptions


def socket_file():
    return Path(address.folder(), "control.sock")


async def send(data):
    connection = socket.socket(socket.AF_UNIX)
    address.connect(connection)
    reader, writer = await asyncio.open_unix_connection(sock=connection)
    writer.write(data)
    return reader, writer


async def state():
    return (await asyncio.to_thread(client.request, "status"))["state"]


async def test_each_command_reaches_the_daemon(daemon):
    before = time.monotonic()
    for command in COMMANDS:
        assert await run_voiced(command) == (0, "", "")
    assert daemon.calls == [each.replace("confirm", "approve") for each in COMMANDS]
    assert before < daemon.times[0] < daemon.times[1] < daemon.times[2] < time.monotonic()


async def test_a_key_command_imports_only_what_it_needs(daemon):
    script = (
        "import os, sys, time; before = set(sys.modules); from voiced.cli import main; main();"
        "print(*(m for m in set(sys.modules) - before if not m.startswith('voiced')))"
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, "release", stdout=asyncio.subprocess.PIPE
    )
    assert (await process.communicate())[0].split() == [b"_socket"]
    assert daemon.calls == ["release"]


async def test_a_command_says_when_no_daemon_runs():
    status, _, errors = await run_voiced("press")
    assert (status, errors) == (1, f"voiced: {client.NoDaemonError()}\n")


async def test_a_refusal_keeps_its_words_and_exit_status(daemon):
    def refuse():
        raise UsageError("Not now.")

    daemon.mute = refuse
    assert await run_voiced("mute") == (2, "", "voiced: Not now.\n")


async def test_a_key_cannot_have_moved_in_the_future(daemon):
    await asyncio.to_thread(client.request, "press", at=1e18)
    assert daemon.times[0] <= time.monotonic()


async def exchange(**request):
    """Every line of the answer."""
    reader, writer = await send(json.dumps(request).encode() + b"\n")
    lines = (await reader.read()).splitlines()
    writer.close()
    return [json.loads(line) for line in lines]


async def test_ask_streams_tokens_and_takes_the_largest_request(served):
    text, images = "😀" * 200_000, (bytes(range(256)) * 4096,) * 4
    fields = client.option_fields(TurnOptions(attachment=2 * text, images=images))
    *events, end = await exchange(command="ask", text=text, silent=True, **fields)
    assert served.chat.asked == [f"{2 * text}\n\n{text}"]
    assert {event["event"] for event in events} == {"StateChanged", "Token"}
    assert "".join(event.get("text", "") for event in events) == f"{REPLY} "
    assert (end["transcript"], end["reply"], end["latency_ms"]) == (text, REPLY, None)


async def test_an_oversized_request_is_refused(daemon):
    text = "a" * 2 * server.MAX_REQUEST_BYTES
    with pytest.raises(UsageError, match="over 16 MiB"):
        await asyncio.to_thread(client.request, "ask", text=text)


async def test_a_turn_is_cancelled_when_its_client_leaves(served):
    _, writer = await send(b'{"command": "ask", "text": "Hello"}\n')
    await until(lambda: served.state == "speaking")
    writer.close()
    await until(lambda: served.state == "idle")
    assert served.seen(TurnEnded)[0].interrupted


async def test_a_wrong_profile_in_an_attachment_is_refused_and_the_turn_goes_on(served):
    await exchange(command="press")
    [refusal] = await exchange(command="attach", profile="typo")
    assert (refusal["exit_status"], "typo" in refusal["error"]) == (2, True)
    await served.say("what is this?")
    await exchange(command="release")
    await until(lambda: served.state == "speaking")


async def test_a_client_of_the_documented_events_can_confirm_its_silent_call(served):
    served.chat.wishes = ["lights"]
    reader, writer = await send(b'{"command": "ask", "text": "Lights", "silent": true}\n')
    while json.loads(await reader.readline()).get("state") != "confirming":
        pass
    assert "No tool call" in (await exchange(command="confirm", call_id="other"))[0]["error"]
    assert await exchange(command="confirm") == [{}]
    assert b"ten." in await reader.read()
    writer.close()
    assert served.toolbox.finished == 1


@pytest.mark.parametrize(
    "rubbish",
    [
        b"",
        b"\xff\xfe",
        b"[]",
        b"[" * 50_000,
        b'{"command": "__init__"}',
        b'{"command": "press", "at": NaN}',
        b'{"command": "ask", "text": 3}',
        b'{"command": "attach", "images": ["a"]}',
        b'{"command": "press", "text": "Hello"}',
    ],
    ids=lambda rubbish: repr(rubbish[:30]),
)
async def test_rubbish_gets_an_error_and_does_nothing(daemon, rubbish):
    reader, writer = await send(rubbish + b"\n")
    assert "cannot read" in json.loads(await reader.readline())["error"]
    writer.close()
    assert daemon.calls == []
    assert await state() == "idle"


async def test_a_silent_client_is_sent_away(daemon, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_TIMEOUT", 0.01)
    reader, writer = await send(b'{"comm')
    assert b"No request came" in await reader.read()
    writer.close()


async def test_a_follower_that_stops_reading_is_dropped(daemon):
    reader, writer = await send(b'{"command": "follow"}\n')
    await reader.readline()
    for _ in range(12):
        daemon.bus.publish(Token("a" * 2**20))
    assert await state() == "idle"
    assert len(await reader.read()) < server.MAX_UNREAD_BYTES
    writer.close()


async def test_only_the_owner_can_open_the_socket(daemon):
    assert socket_file().stat().st_mode & 0o777 == 0o600
    assert socket_file().parent.stat().st_mode & 0o777 == 0o700


async def test_a_second_daemon_is_refused(daemon):
    with pytest.raises(VoicedError, match="already running"), single_instance():
        pass
    assert await state() == "idle"


async def test_a_stale_socket_in_a_deep_folder_is_no_obstacle(controls, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / ("deep" * 40)))
    with single_instance(), socket.socket(socket.AF_UNIX) as stale:
        monkeypatch.chdir(address.folder())
        stale.bind("control.sock")
        with pytest.raises(client.NoDaemonError):
            await state()
        async with ControlServer(controls, controls.bus):
            assert await state() == "idle"
    assert not socket_file().exists()


@pytest.mark.parametrize("flaw", ["open to others", "a link"])
def test_a_folder_that_others_could_have_prepared_is_refused(flaw, tmp_path):
    folder = Path(address.folder())
    if flaw == "a link":
        folder.symlink_to(tmp_path)
    else:
        folder.mkdir()
        folder.chmod(0o777)
    with pytest.raises(VoicedError, match="yours alone"), single_instance():
        pass
    with pytest.raises(VoicedError, match="yours alone"):
        client.request("status")


def test_without_a_runtime_folder_each_user_has_their_own(monkeypatch):
    monkeypatch.delenv("XDG_RUNTIME_DIR")
    assert address.folder() == f"/tmp/voiced-{os.getuid()}"


async def test_no_request_gets_anything_but_an_answer(served, caplog):
    chance = random.Random(0)
    keys = ["at", "text", "images", "profile", "dictate", "silent", "only", "attachment", "\0"]
    keys += ["call_id", "settings", "reason"]
    values = [
        None,
        True,
        -1,
        1e308,
        -1e308,
        "",
        "\ud800",
        "x" * 999,
        [],
        [[]],
        ["aGk="],
        {"a": "b"},
    ]
    commands = [*COMMANDS, "ask", "attach", "follow", "status", "say", "decline", "abandon", 7]
    for _ in range(400):
        request = {key: chance.choice(values) for key in chance.sample(keys, chance.randint(0, 2))}
        request["command"] = chance.choice(commands)
        line = bytearray(json.dumps(request).encode())
        if chance.random() < 0.3:
            line[chance.randrange(len(line))] = chance.choice(b'\xff"{}[]\\,0')
        reader, writer = await send(line + b"\n")
        if request["command"] in ("ask", "say"):  # it would wait while the key is down
            await served.stop()
        assert isinstance(json.loads(await reader.readline()), dict), line
        writer.close()
    assert not [record for record in caplog.records if record.levelname != "INFO"]
    assert (await exchange(command="ask", text="Still there?", silent=True))[-1]["reply"] == REPLY
