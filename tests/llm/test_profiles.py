import pytest

from tests.support.llm_servers import contents, rendered, schema, take_turn, text_of
from voiced.errors import UsageError
from voiced.llm.context.prompt import NO_INSTRUCTIONS

PROFILES = {"poet": {"instructions": "Rhyme."}, "shell": {"instructions": "Give a command."}}


async def test_profiles_share_prefix_and_history_byte_for_byte(any_server, chat_on):
    async with chat_on(any_server, profiles=PROFILES, system_prompt="Be brief. " * 200) as chat:
        for profile in (None, "poet", "poet", "shell", None):
            assert (await take_turn(chat, "Hi", profile=profile))[0].cache == "hit"
    prompts = [rendered(body).encode() for body in any_server.questions]
    assert all(map(bytes.startswith, prompts[1:], prompts, strict=False))
    assert contents(any_server.questions[-1])[1::2] == [
        "Hi",
        "[Instructions from now on: Rhyme.]\nHi",
        "Hi",
        "[Instructions from now on, in place of earlier ones in brackets: Give a command.]\nHi",
        f"{NO_INSTRUCTIONS}Hi",
    ]


async def test_the_default_instructions_are_read_ahead(server, chat_on):
    async with chat_on(server, profiles={"default": {"instructions": "Rhyme. " * 99}}) as chat:
        assert "Rhyme." in server.cached
        await take_turn(chat, "Hi")
    assert server.fresh[server.bodies.index(server.questions[0]) - len(server.loads)] <= 4


async def test_other_tools_or_models_have_a_history_of_their_own(server, chat_on):
    server.models.append({"name": "coder:latest", "size": 10**9})
    profiles = {"plain": {"tools": []}, "code": {"model": "coder"}}
    options = {"profiles": profiles, "tools": [schema("add")], "daemon": True}
    async with chat_on(server, **options) as chat:
        for profile in (None, "plain", "code"):
            assert not any(body["model"] == "coder" for body in server.bodies)
            await take_turn(chat, f"To {profile}", profile=profile)
    server.questions.clear()
    async with chat_on(server, **options) as chat:
        for profile in (None, "plain", "code"):
            await take_turn(chat, "Again", profile=profile)
    assert [(b["model"], "tools" in b, contents(b)[1::2]) for b in server.questions] == [
        ("scripted", True, ["To None", "Again"]),
        ("scripted", False, ["To plain", "Again"]),
        ("coder", True, ["To code", "Again"]),
    ]


async def test_a_fingerprint_tells_apart_all_that_shapes_a_reply(server, chat_on):
    async with chat_on(server, profiles=PROFILES) as chat:
        new = chat.fingerprint("poet")
        seen = [new, chat.fingerprint("shell"), chat.fingerprint()]
        await take_turn(chat, "Hi")
        seen.append(chat.fingerprint("poet"))
        assert chat.fingerprint("poet", standalone=True) == new
        chat.reset()
        assert (chat.fingerprint("poet"), chat.last_reply) == (new, "")
    for change in ({"system_prompt": "Be rude."}, {"tools": [schema("add")]}):
        async with chat_on(server, profiles=PROFILES, **change) as chat:
            seen.append(chat.fingerprint("poet"))
    assert len(set(seen)) == 6


async def test_a_standalone_completion_neither_sees_nor_changes_history(server, chat_on):
    async with chat_on(server, profiles=PROFILES) as chat:
        chat.complete("Before").record("Yes")
        completion = chat.complete("Hours?", profile="poet", standalone=True)
        completion.record(await text_of(completion))
        assert chat.last_reply == "Yes"
    assert contents(server.questions[0])[1:] == ["[Instructions from now on: Rhyme.]\nHours?"]


async def test_an_unknown_profile_is_named(server, chat_on):
    async with chat_on(server, profiles=PROFILES) as chat:
        with pytest.raises(UsageError, match="no profile 'peot'; choose from default, poet, shell"):
            chat.complete("Hi", profile="peot")
