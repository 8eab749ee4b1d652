import asyncio

import pytest

from tests.support.llm_servers import schema, take_turn, until
from voiced.errors import VoicedError
from voiced.llm.base import LLM, ChatMessage, ToolCall, Usage
from voiced.llm.cache import keep_alive


class Scripted(LLM):
    """Plays one script for each request, and then says hello."""

    def __init__(self, *scripts):
        self.scripts = list(scripts)
        self.requests = []

    async def stream(self, messages, max_tokens):
        self.requests.append((messages, max_tokens))
        for item in self.scripts.pop(0) if self.scripts else ["Hello", " there."]:
            if isinstance(item, Exception):
                raise item
            yield item


async def test_it_answers_for_every_profile_and_gets_only_turns(server, chat_on, monkeypatch):
    monkeypatch.setattr(keep_alive, "PING_SECONDS", 0)
    llm = Scripted()
    options = {"profiles": {"code": {"model": "coder"}}, "system_prompt": "Be brief."}
    async with chat_on(server, llm=llm, daemon=True, max_tokens=50, **options) as chat:
        assert (chat.description, chat.is_metered(None)) == ("Scripted on this program", False)
        for profile in (None, "code"):
            chat.prefill("H", profile)
            await asyncio.sleep(0.05)
            completion, _ = await take_turn(chat, "Hi", profile=profile)
            assert (completion.model, completion.cache) == ("Scripted", "unknown")
    first = [ChatMessage("system", "Be brief."), ChatMessage("user", "Hi")]
    second = [*first, ChatMessage("assistant", "Hello there."), first[1]]
    assert llm.requests == [(first, 50), (second, 50)]
    assert not server.bodies


async def test_it_can_opt_in_to_prefill(chat_on):
    llm = Scripted()
    llm.prefill = True
    async with chat_on(llm=llm) as chat:
        chat.prefill("What is")
        await until(lambda: llm.requests[-1][0][-1].content == "What is")
    assert {max_tokens for _, max_tokens in llm.requests} == {1}


async def test_tools_images_and_results_arrive_as_plain_values(chat_on):
    call = ToolCall("add", {"a": 1}, "first")
    llm = Scripted([call], ["It is", Usage(truncated=True)])

    async def run(asked):
        assert asked == call
        return "2"

    async with chat_on(llm=llm, tools=[schema("add", a="integer")]) as chat:
        completion, text = await take_turn(chat, "Add", run, images=[b"\xff\xd8"])
    assert (text, completion.truncated) == ("It is", True)
    system, *rest = llm.requests[-1][0]
    assert system.tools == (schema("add", a="integer"),)
    assert rest == [
        ChatMessage("user", "Add", images=(b"\xff\xd8",)),
        ChatMessage("assistant", "", calls=(call,)),
        ChatMessage("tool", "2", result_of=call),
    ]


@pytest.mark.parametrize(("item", "message"), [(KeyError("x"), "KeyError"), (b"Hi", "bytes")])
async def test_its_faults_fail_the_turn_alone(chat_on, item, message):
    async with chat_on(llm=Scripted([item])) as chat:
        with pytest.raises(VoicedError, match=f"Scripted failed .*{message}"):
            await take_turn(chat, "Hi")
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."
