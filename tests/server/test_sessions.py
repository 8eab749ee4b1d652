import pytest

from tests.support.server import real_server, stand_in_server
from voiced.config import Settings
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
