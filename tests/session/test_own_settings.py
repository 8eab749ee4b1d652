"""A session's own settings, and what it is granted of the user's."""

import pytest

from voiced import LLM, Engine, Session, Settings, TurnOptions
from voiced.errors import UsageError

TEXT_ONLY = {"audio_in": None, "audio_out": None}


class Echo(LLM):
    def __init__(self):
        self.requests = []

    async def stream(self, messages, max_tokens):
        self.requests.append((messages[0], max_tokens))
        yield "Heard."


async def test_each_session_has_its_own_prompt_and_token_limit():
    llm = Echo()
    async with Engine(llm=llm) as engine:
        own = engine.settings.changed(llm={"system_prompt": "Be a guide.", "max_tokens": 7})
        async with (
            Session(engine, settings=own, **TEXT_ONLY) as guide,
            Session(engine, **TEXT_ONLY) as usual,
        ):
            await guide.ask("Who was Plato?")
            await usual.ask("Who was Plato?")
    assert [(system.content, limit) for system, limit in llm.requests] == [
        ("Be a guide.", 7),
        (Settings().llm.system_prompt, 300),
    ]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"settings": Settings(listen={"model": "small"})}, "listen.model"),
        ({"settings": Settings(profiles={"work": {}})}, "profiles"),
        ({"grants": ["desktop"]}, "desktop"),
    ],
)
def test_what_needs_another_engine_is_refused(arguments, named):
    with pytest.raises(UsageError, match=named):
        Session(Engine(), **arguments, **TEXT_ONLY)


async def test_a_session_gets_only_what_is_granted(tmp_path):
    (tmp_path / "diary.txt").write_text("A private diary.")
    lamp = {"description": "A lamp.", "run": ["true"], "trusted": True, "phrases": ["lamp on"]}
    settings = Settings(
        llm={"context_files": [tmp_path / "diary.txt"]},
        tools={"commands": {"lamp": lamp}},
        profiles={"home": {"tools": ["lamp"]}},
    )
    llm = Echo()
    async with (
        Engine(settings, llm=llm) as engine,
        Session(engine, **TEXT_ONLY) as owner,
        Session(engine, grants=["profiles", "servers"], **TEXT_ONLY) as guest,
    ):
        await owner.ask("remember that the key is under the mat")
        for session, is_granted in ((owner, True), (guest, False)):
            await session.ask("Who was Plato?", TurnOptions(profile="home"))
            system, _ = llm.requests[-1]
            assert ("diary" in system.content, bool(system.tools)) == (is_granted, is_granted)
            remembered = (await session.ask("what do you remember")).reply
            assert ("mat" in remembered, "not been granted" not in remembered) == (is_granted,) * 2
            assert ("lamp" in (await session.ask("what can you do")).reply) == is_granted


async def test_a_session_that_was_left_is_closed():
    async with Engine(llm=Echo()) as engine:
        session = Session(engine, **TEXT_ONLY)
        states = [session.state]
        async with session:
            states.append(session.state)
    assert [*states, session.state] == ["starting", "idle", "closed"]
    assert not session.is_busy
