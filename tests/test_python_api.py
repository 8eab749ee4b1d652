"""`from voiced import Engine, Session, Settings`, as docs/python.md shows it."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voiced
from tests.support.clips import clip, path, says
from tests.support.llm_servers import SMALL_MODEL, Answer, ScriptedServer, contents, until
from tests.support.sound_server import SoundServer
from voiced import LLM, STT, TTS, Engine, Session, Settings, Transcription, function_tool, paths
from voiced.audio.base import AudioOutput
from voiced.audio.replay import ReplayInput, ReplayOutput
from voiced.errors import UsageError, VoicedError
from voiced.events import ApprovalRequested
from voiced.llm.base import ToolCall

DOCS = Path(__file__).parents[1] / "docs/python.md"
TEXT_ONLY = {"audio_in": None, "audio_out": None}


class Caller(LLM):
    """Calls the tool that the message names, with the JSON after it, and repeats the result."""

    def __init__(self):
        self.prompts = []

    async def stream(self, messages, max_tokens):
        self.prompts.append(messages)
        name, _, arguments = messages[-1].content.partition(" {")
        if messages[-1].role == "user" and arguments:
            yield ToolCall(name, json.loads("{" + arguments))
        else:
            yield f"Got: {messages[-1].content}"


def test_every_public_name_can_be_imported():
    assert [getattr(voiced, name).__name__ for name in voiced.__all__] == voiced.__all__


@pytest.mark.slow
async def test_the_documented_program_holds_a_spoken_conversation():
    program = re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    assert len(list(filter(None, program.splitlines()))) <= 15

    def answer(body):
        if body["messages"][-1]["role"] == "tool":
            return Answer((contents(body)[-1],))
        return Answer((), calls=(("order_coffee", {"size": "large", "milk": True}),))

    with SoundServer() as room, room.record() as speaker:
        async with ScriptedServer("ollama") as server:
            server.answer_with(answer)
            env = os.environ | room.env | {"OLLAMA_HOST": server.url}
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-c", program, env=env, stdout=subprocess.PIPE
            )
            printed = asyncio.create_task(process.stdout.readline())
            try:
                await until(lambda: server.warmups)
                while not (server.questions or printed.done()):  # until Whisper has loaded
                    await asyncio.to_thread(room.say, np.pad(clip("order"), (0, 48_000)))
                    await asyncio.wait([printed], timeout=10)  # speaking again would interrupt it
                _, reply = (await printed).decode().split(" -> ")
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
        speaker.wait_for_sound()
    assert reply == "One large coffee is on its way.\n"
    [tool] = server.questions[0]["tools"]
    assert tool["function"]["description"] == "Order a coffee."
    assert tool["function"]["parameters"]["required"] == ["size"]


@pytest.mark.slow
async def test_two_sessions_hold_different_conversations_at_once_and_both_hit_the_cache():
    llm = {"backend": "embedded", "model": SMALL_MODEL, "temperature": 0, "max_tokens": 20}
    settings = Settings(llm=llm, speak={"cues": False})

    async def converse(session, microphone, recording, name):
        await session.press()
        await microphone.say(clip(recording))
        turns = session.turns()
        await session.release()
        reports = [await (await anext(turns))]
        for text in (f"My name is {name}. Say hello.", "Name one colour.", "What is my name?"):
            reports.append(await session.ask(text, voiced.TurnOptions(silent=True)))
        return reports

    microphones = ReplayInput(), ReplayInput()
    async with (
        Engine(settings, sessions=2) as engine,
        Session(engine, audio_in=microphones[0], audio_out=ReplayOutput()) as first,
        Session(engine, audio_in=microphones[1], audio_out=ReplayOutput()) as second,
    ):
        ones, others = await asyncio.gather(
            converse(first, microphones[0], "capital", "Oscar"),
            converse(second, microphones[1], "weather", "Wendy"),
        )
    assert says(ones[0].transcript, "capital") and says(others[0].transcript, "weather")
    assert [report.cache for report in ones + others] == ["hit"] * 8
    assert ("Oscar" in ones[-1].reply, "Wendy" in others[-1].reply) == (True, True)


async def test_sessions_see_nothing_of_each_other():
    def secret() -> str:
        return "A secret."

    llm, seen = Caller(), []
    async with (
        Engine(llm=llm) as engine,
        Session(engine, tools=[secret], **TEXT_ONLY) as first,
        Session(engine, **TEXT_ONLY) as second,
    ):
        await second.ask("Mine.")
        with second.bus.subscribed(seen.append):
            for text in ("secret {}", "set a timer for an hour", "new conversation"):
                await first.ask(text)
            await first.set_muted(True)
        assert (seen, second.timers, second.muted) == ([], (), False)
        assert second.last_reply == "Got: Mine."
        await second.ask("secret {}")
    assert "no tool" in llm.prompts[-1][-1].content
    assert [message.content for message in llm.prompts[-1]][1:3] == ["Mine.", "Got: Mine."]
    assert not llm.prompts[-1][0].tools
    assert not list(paths.state_dir().iterdir())


@pytest.mark.parametrize(
    ("question", "result"),
    [
        ('name_of {"day": "2027-01-04"}', '{"name_of":"Monday"}'),
        ('halve {"number": 5}', "2.5"),
        ('halve {"number": "five"}', "is not of type 'integer'"),
        ('halve {"number": 0}', "ValueError: There is nothing to halve."),
    ],
)
async def test_a_function_gets_checked_arguments_and_the_model_its_result(question, result):
    def name_of(day: date) -> dict[str, str]:
        return {"name_of": f"{day:%A}"}

    async def halve(number: int) -> float:
        if not number:
            raise ValueError("There is nothing to halve.")
        return number / 2

    llm = Caller()
    async with (
        Engine(llm=llm) as engine,
        Session(engine, tools=[name_of, halve], **TEXT_ONLY) as session,
    ):
        await session.ask(question)
    assert result in llm.prompts[-1][-1].content


@pytest.mark.parametrize("approved", [True, False])
async def test_an_untrusted_function_waits_for_its_call_to_be_approved(approved):
    erased = []

    def erase(name: str, backups: bool = True) -> None:
        erased.append(name)

    tools = [function_tool(erase, trusted=False)]
    async with Engine(llm=Caller()) as engine, Session(engine, tools=tools, **TEXT_ONLY) as session:
        turn = session.ask('erase {"name": "drafts"}')
        async for event in turn.events():
            if isinstance(event, ApprovalRequested):
                assert (event.read_back, erased) == (
                    "Run erase, with backups: yes; name: drafts.",
                    [],
                )
                await (turn.approve if approved else turn.decline)(event.call_id)
    assert erased == (["drafts"] if approved else [])


def test_a_function_that_json_cannot_call_is_refused():
    def plot(values: np.ndarray) -> None: ...

    with pytest.raises(UsageError, match="plot cannot be a tool"):
        function_tool(plot)
    with pytest.raises(UsageError, match="wrap it in a function"):
        function_tool(partial(plot, None))


async def test_a_programs_own_faults_cost_one_turn_each():
    async def give_up() -> None:
        raise asyncio.CancelledError

    class Mute(TTS):
        def synthesize(self, text, language, rate):
            return np.zeros(1, np.float32), 16_000

    class Unplugged(AudioOutput):
        def play(self):
            raise OSError("unplugged")

    silent = voiced.TurnOptions(silent=True)
    async with (
        Engine(llm=Caller(), tts=Mute()) as engine,
        Session(engine, audio_in=None, audio_out=Unplugged(), tools=[give_up]) as session,
    ):
        with pytest.raises(VoicedError, match="cancelled itself"):
            await session.ask("give_up {}", silent)
        with pytest.raises(VoicedError, match="OSError"):
            await session.say("Hello.")
        assert (await session.ask("Still there?", silent)).reply.endswith("Still there?")
    with pytest.raises(VoicedError, match="only once"):
        await engine.__aenter__()


@pytest.mark.slow
async def test_a_program_brings_its_own_stt_llm_and_tts(tmp_path):
    class Lengths(STT):
        async def transcribe(self, samples, hints):
            return Transcription("A long one." if len(samples) > 16_000 else "A short one.")

    class Beep(TTS):
        def synthesize(self, text, language, rate):
            said.append(text)
            return np.sin(np.arange(4000, dtype=np.float32)) / 4, 16_000

    said, microphone = [], ReplayInput()
    async with (
        ReplayOutput(tmp_path / "reply.wav") as speaker,
        Engine(
            Settings(listen={"mode": "open"}), stt=Lengths(), llm=Caller(), tts=Beep()
        ) as engine,
        Session(engine, audio_in=microphone, audio_out=speaker) as session,
    ):
        turns = session.turns()
        await microphone.say(clip("capital"))
        report = await (await anext(turns))
    assert (report.source, report.reply, report.model) == ("speech", "Got: A long one.", "Caller")
    assert said[-1] == "A long one."
    assert soundfile.info(tmp_path / "reply.wav").duration > 0.4


PROCESS_STATE = """
import asyncio, gc, json, locale, logging, os, signal, sys, threading

def state():
    return {
        "environment": dict(os.environ),
        "signals": [str(signal.getsignal(number)) for number in signal.valid_signals()],
        "logging": [str(logging.root.handlers), logging.root.level, logging.root.manager.disable],
        "gc": [gc.get_freeze_count(), gc.isenabled(), gc.get_threshold()],
        "hooks": [id(each) for each in (sys.stdout, sys.stderr, sys.excepthook)],
        "locale": locale.setlocale(locale.LC_ALL),
        "process": [os.getcwd(), os.nice(0), sys.getswitchinterval(), sys.getrecursionlimit()],
        "threads": [thread.name for thread in threading.enumerate()],
    }

async def main():
    from voiced import Engine, Session, Settings
    from voiced.audio import files
    from voiced.audio.replay import ReplayInput, ReplayOutput

    llm = {"backend": "embedded", "model": sys.argv[1], "max_tokens": 8}
    microphone = ReplayInput()
    async with (
        Engine(Settings(listen={"mode": "open"}, llm=llm)) as engine,
        Session(engine, audio_in=microphone, audio_out=ReplayOutput()) as session,
    ):
        turns = session.turns()
        await microphone.say(files.read(sys.argv[2]))
        assert (await (await anext(turns))).reply

before = state()
asyncio.run(main())
print(json.dumps([before, state()]))
"""


@pytest.mark.slow
def test_importing_and_using_it_changes_nothing_process_wide():
    command = [sys.executable, "-c", PROCESS_STATE, SMALL_MODEL, path("capital")]
    before, after = json.loads(subprocess.check_output(command))
    assert after == before
