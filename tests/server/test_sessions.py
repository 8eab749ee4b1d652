import asyncio
import io

import pytest
from wyoming.tts import Synthesize

from tests.support import clips
from tests.support.server import real_server, stand_in_server
from tests.support.wyoming_client import spoken, wyoming_server
from voiced.config import Settings
from voiced.events import StateChanged
from voiced.llm.base import LLM
from voiced.server.checks import checks
from voiced.server.sessions import BusyError
from voiced.session.session import Session


class Recorder(LLM):
    def __init__(self):
        self.prompts = []

    async def stream(self, messages, max_tokens):
        self.prompts.append(str(messages))
        yield "Because."


async def test_a_session_past_the_limit_is_refused_until_one_ends():
    async with stand_in_server(server={"max_sessions": 1}) as this:
        sessions = this.server.sessions
        async with sessions.open(audio_in=None, audio_out=None):
            with pytest.raises(BusyError, match=r"server\.max_sessions"):
                async with sessions.open(audio_in=None, audio_out=None):
                    pass
        async with sessions.open(audio_in=None, audio_out=None) as session:
            assert (await session.ask("Why?")).reply


async def test_every_service_waits_for_the_desktops_turn(monkeypatch):
    async def over_wyoming(request):
        async with this.connect() as client:
            return await request(client)

    async def speak(client):
        await client.send(Synthesize("Hello."))
        return await client.until("audio-stop")

    monkeypatch.setattr("voiced.session.priority.LONGEST_WAIT_S", 1000)
    async with wyoming_server() as this:
        this.server.sessions.priority.observe(StateChanged("listening"))
        recording = {"file": io.BytesIO(clips.path("yes").read_bytes())}
        answers = asyncio.gather(
            this.http.post("/v1/audio/transcriptions", data=recording),
            this.http.post("/v1/audio/speech", json={"input": "Hello."}),
            over_wyoming(lambda client: client.transcribe(spoken("hello."))),
            over_wyoming(lambda client: client.ask("Hello.")),
            over_wyoming(speak),
        )
        await asyncio.sleep(0.3)
        assert not (this.stt.passes or this.llm.prompts or this.tts.texts)
        this.server.sessions.priority.observe(StateChanged("idle"))
        transcription, speech, heard, reply, _ = await answers
        assert (transcription.status, speech.status) == (200, 200)
        assert (heard, reply) == ("hello.", "Hello.")
        await speech.read()


@pytest.mark.slow
async def test_a_remote_session_gets_what_is_granted_and_nothing_else(tmp_path):
    (file := tmp_path / "about.txt").write_text("PRIVATE_context_files")
    own = {
        "llm": {"system_prompt": "PRIVATE_system_prompt", "context_files": [file]},
        "profiles": {"default": {"instructions": "PRIVATE_profiles"}},
        "tools": {"commands": {"lamp": {"description": "PRIVATE_commands", "run": ["true"]}}},
    }
    every = ["system_prompt", "context_files", "profiles", "commands", "lists"]
    for grants, granted in [([], True), (every, True), (every, False)]:
        llm = Recorder()
        async with real_server({"llm": llm}, server={"grants": grants}, **own) as this:
            async with Session(this.engine, audio_in=None, audio_out=None) as desktop:
                await desktop.ask("Add PRIVATE_lists to my shopping list.")
            opening = this.server.sessions.open(audio_in=None, audio_out=None, granted=granted)
            async with opening as remote:
                listed = await remote.ask("What is on my shopping list?")
                await remote.ask("Why is the sky blue?")
        seen = (listed.reply + llm.prompts[-1]).lower()
        assert [each for each in every if f"private_{each}" in seen] == (grants if granted else [])


async def test_the_doctor_finds_an_open_token_file_and_a_server_that_did_not_start(tmp_path):
    async def faults(status):
        settings = Settings(server={"enabled": True, "token_file": file}).server
        return [finding.detail async for finding in checks(settings, status) if not finding.ok]

    (file := tmp_path / "token").write_text("a-token")
    file.chmod(0o644)
    assert await faults({}) == [f"anyone can read {file}"]
    file.chmod(0o600)
    assert await faults({}) == []
    assert await faults({"server_fault": "Cannot listen; change it."}) == ["Cannot listen"]
