import asyncio
import json
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.controls import until
from voiced.config.loading import parse
from voiced.config.sections.tools import ToolsSettings
from voiced.errors import UsageError, VoicedError
from voiced.tools.toolbox import Toolbox


def toolbox(run, parameters=None, **settings):
    command = {"description": "A test.", "run": run, "parameters": parameters or {}}
    return Toolbox(ToolsSettings(commands={"test": command}, **settings))


async def output_of(run, **settings):
    async with toolbox(run, **settings) as tools:
        return await tools.prepare("test", {}).run()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_value_stays_one_argument():
    parameters = {"text": {}, "count": {"type": "integer", "default": 3}}
    async with toolbox(["printf", "<%s>", "{text}", "--n={count}", "{x}"], parameters) as tools:
        for text in ("a b", "$(echo hi); `id` | *", "{count}", "", 'it\'s "so"', "你好"):
            assert await tools.prepare("test", {"text": text}).run() == f"<{text}><--n=3><{{x}}>"
        assert "--n=-2>" in await tools.prepare("test", {"text": "", "count": -2.0}).run()
        call = tools.prepare("test", {"text": "hi"})
    assert (call.trusted, call.read_back) == (False, "Run test, with count: 3; text: hi.")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"text": "--help"}, "text must not begin with -"),
        ({"text": " -x"}, "must not begin"),
        ({"text": "@file"}, "must not begin"),
        ({"text": "a", "count": -9}, "count must not begin"),
        ({"text": "a\0b"}, "plain text"),
        ({"text": "a\nb"}, "one line"),
        ({"text": "../a"}, "out of its folder"),
        ({"text": "\ud800"}, "valid JSON"),
        ({"text": "a", "count": float("nan")}, "valid JSON"),
        ({"text": "a", "count": 11}, "in count, 11 is greater than the maximum"),
        ({"text": "a", "count": True}, "not of type 'integer'"),
        ({"text": "a", "word": "ab1"}, "does not match"),
        ({"text": ["a", "b"]}, "not of type 'string'"),
        ({"text": "a", "more": 1}, "'more' was unexpected"),
        ({"text": "a" * 3000}, "too long to be read back"),
        ({}, "'text' is a required"),
        ([], "must be an object"),
    ],
)
async def test_bad_arguments_are_explained_to_the_model(arguments, complaint):
    parameters = {
        "text": {},
        "count": {"type": "integer", "maximum": 10, "default": 1},
        "word": {"pattern": "[a-z]+", "default": "a"},
    }
    async with toolbox(
        ["echo", "{text}", "notes/{text}", "{count}", "{word}"], parameters
    ) as tools:
        with pytest.raises(VoicedError, match=f"^test was not run: .*{complaint}"):
            tools.prepare("test", arguments)


@pytest.mark.parametrize(
    "run",
    [
        ["sh", "-c", "echo {x}"],
        ["/usr/bin/bash", "-lc", "{x}"],
        ["kitty", "zsh", "-c", "echo {x}"],
        ["python3.12", "-c", "print('{x}')"],
        ["python3", "{x}"],
        ["env", "A=1", "{x}"],
        ["ssh", "host", "echo", "{x}"],
        ["find", ".", "-exec", "{x}", ";"],
        ["tool", "--eval={x}"],
        ["{x}"],
        ["/usr/bin/{x}"],
        ["ls", "-{x}"],
        ["ls", "--{x}=1"],
        ["ls", "{misspelt}"],
    ],
)
def test_a_configuration_that_would_run_a_value_is_refused(run, tmp_path):
    text = f'[tools.commands.a]\ndescription = "A."\nrun = {json.dumps(run)}\nparameters.x = {{}}'
    with pytest.raises(UsageError, match=r"tools\.commands\.a is wrong"):
        parse(text, tmp_path / "config.toml")


def test_a_script_is_found_beside_the_configuration(tmp_path):
    text = '[tools.commands.a]\ndescription = "A."\nrun = ["python3", "./a.py", "{x}"]\n'
    settings = parse(text + "parameters.x = {}", tmp_path / "config.toml")
    assert settings.tools.commands["a"].run == ("python3", f"{tmp_path}/a.py", "{x}")


async def test_a_child_inherits_no_secret(monkeypatch):
    for name in ("VOICED_LLM__API_KEY", "OPENAI_API_KEY", "NOTIFY_SOCKET"):
        monkeypatch.setenv(name, "secret")
    variables = await output_of(["env"], max_output=100_000)
    assert "PATH=" in variables
    assert "secret" not in variables


async def test_output_is_bounded_and_plain():
    flood = await output_of(["seq", "200000"], max_output=100)
    assert flood.startswith("1\n2\n") and flood.endswith("cut off.]") and len(flood) < 130
    assert await output_of(["printf", r"\033a\377"]) == "a\ufffd"
    assert await output_of(["true"]) == "Done, with no output."


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (["sh", "-c", "echo no paper >&2; exit 3"], r"no paper \(exit status 3\)"),
        (["sh", "-c", "kill -9 $$"], "killed by signal 9"),
        (["/no/such/program"], "could not be started.*No such file"),
    ],
)
async def test_a_failure_gives_its_cause(run, cause):
    with pytest.raises(VoicedError, match=cause):
        await output_of(run)


async def test_a_slow_command_is_stopped():
    with pytest.raises(VoicedError, match=r"stopped after 0\.05 seconds"):
        await output_of(["sleep", "600"], timeout_s=0.05)


@pytest.mark.parametrize("loop_steps", [2, 3, 4, 50])
async def test_cancelling_kills_the_whole_group_even_while_it_starts(tmp_path, loop_steps):
    file = tmp_path / "pid"
    async with toolbox(["sh", "-c", f"sleep 600 & echo $! > {file}; wait"]) as tools:
        task = asyncio.create_task(tools.prepare("test", {}).run())
        for _ in range(loop_steps):
            await asyncio.sleep(0)
        deadline = time.monotonic() + 30
        while not (file.exists() and file.read_text()):  # with the event loop held still
            assert time.monotonic() < deadline
            time.sleep(0.002)
        task.cancel()
        await until(lambda: task.cancelled() and is_gone(int(file.read_text())))


async def test_what_a_command_launches_lives_on():
    pid = int(await output_of(["sh", "-c", "sleep 600 & echo $!"]))
    assert not is_gone(pid)
    psutil.Process(pid).kill()
    await until(lambda: is_gone(pid))
    await asyncio.sleep(0.01)


async def test_schemas_do_not_depend_on_the_order_of_the_configuration():
    async def serialised(order):
        parameters = {name: {} for name in order}
        command = {"description": "A.", "run": ["echo", "{a}{b}"], "parameters": parameters}
        async with Toolbox(ToolsSettings(commands=dict.fromkeys(order, command))) as tools:
            tools.schemas()[0]["function"]["parameters"].clear()
            assert [schema["function"]["name"] for schema in tools.schemas(["b"])] == ["b"]
            with pytest.raises(VoicedError, match="no tool named 'a'; choose from b"):
                tools.prepare("a", {}, ["b"])
            with pytest.raises(UsageError, match="no tool c"):
                tools.schemas(["c"])
            return json.dumps(tools.schemas())

    assert await serialised("ab") == await serialised("ba")
    assert '"required": ["a", "b"]' in await serialised("ba")


@pytest.mark.slow
def test_without_tools_no_library_is_loaded():
    program = """
import asyncio, sys
from voiced.config.sections.tools import ToolsSettings
from voiced.tools.toolbox import Toolbox
async def main():
    async with Toolbox(ToolsSettings()) as tools:
        print(tools.schemas(), {"mcp", "jsonschema", "regex", "hassil"} & set(sys.modules))
asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] set()\n"
