"""Items, instructions and the client's functions, as the model is given them."""

import json

import pytest

from tests.support.realtime import RATE, WRITTEN, connected, said
from voiced.errors import VoicedError
from voiced.llm.base import ToolCall

WEATHER = {
    "type": "function",
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
}
CALL = ToolCall("weather", {"city": "Oslo"}, "call_0")


async def test_the_client_carries_out_a_call_and_the_reply_goes_on_from_its_output(served):
    model = served.model
    model.script = [["One moment. ", CALL], ["It rains."], [CALL], ["Still."]]
    async with connected(served, tools=[WEATHER], **WRITTEN) as client:
        _, call = (await client.ask("What is the weather in Oslo?"))["output"]
        assert (call["name"], json.loads(call["arguments"])) == ("weather", {"city": "Oslo"})
        assert model.prompts[0][0].tools[0]["function"]["name"] == "weather"
        await client.add(type="function_call_output", call_id=call["call_id"], output="rain")
        assert said(await client.respond()) == "It rains."
        [again] = (await client.ask("And now?"))["output"]
        assert again["call_id"] != call["call_id"]
        await client.add(type="function_call_output", call_id=again["call_id"], output="more")
        await client.respond()
    assert model.conversation == [
        ("user", "What is the weather in Oslo?"),
        ("assistant", "One moment."),
        ("tool", "rain"),
        ("assistant", "It rains."),
        ("user", "And now?"),
        ("assistant", ""),
        ("tool", "more"),
    ]


async def test_an_output_that_comes_after_another_turn_takes_its_place_in_the_history(served):
    served.model.script = [[CALL], ["Hello."]]
    async with connected(served, tools=[WEATHER], **WRITTEN) as client:
        [call] = (await client.ask("Oslo?"))["output"]
        await client.ask("Hi.")
        await client.add(type="function_call_output", call_id=call["call_id"], output="rain")
        await client.respond()
    assert served.model.conversation[2:6] == [
        ("tool", "rain"),
        ("assistant", "..."),
        ("user", "Hi."),
        ("assistant", "Hello."),
    ]


async def test_a_client_can_give_an_earlier_conversation_and_delete_from_it(served, client):
    await client.add("Good day.", "assistant")
    secret = [await client.add("My PIN is 1234."), await client.add("Noted.", "assistant")]
    await client.add("Oslo?")
    await client.add(type="function_call", call_id="c", name="weather", arguments="{}")
    await client.add(type="function_call_output", call_id="c", output="rain")
    await client.add("It rains.", "assistant")
    await client.add("The user is in a hurry.", "system")
    served.model.script = [["Take a coat."]]
    [reply] = (await client.ask("What should I wear?"))["output"]
    assert ("user", "My PIN is 1234.") in served.model.conversation
    for item in (*secret, reply):
        await client.send("conversation.item.delete", item_id=item["id"])
    await client.ask("Tell me again please")
    assert served.model.conversation == [
        ("user", "."),
        ("assistant", "Good day."),
        ("user", "Oslo?"),
        ("assistant", ""),
        ("tool", "rain"),
        ("assistant", "It rains."),
        ("user", "[The user is in a hurry.]\nWhat should I wear?\nTell me again please"),
    ]
    error = await client.refused("conversation.item.retrieve", item_id=reply["id"])
    assert error["code"] == "item_retrieve_invalid_item_id"


async def test_instructions_replace_the_prompt_and_the_skills_until_they_are_cleared(
    served, client
):
    model = served.model
    await client.update(instructions="You sell pizza.", max_output_tokens=3)
    response = await client.ask("what is two plus two")
    assert (model.prompts[0][0].content, model.limits) == ("You sell pizza.", [3])
    assert response["status_details"] == {"type": "incomplete", "reason": "max_output_tokens"}
    await client.update(instructions="")
    assert "4" in said(await client.ask("what is two plus two"))
    assert len(model.prompts) == 1


async def test_a_response_can_open_the_conversation_with_settings_of_its_own(served, client):
    wanted = {"instructions": "Greet.", "max_output_tokens": 50, "metadata": {"topic": "hello"}}
    assert (await client.respond(**wanted, **WRITTEN))["metadata"] == {"topic": "hello"}
    [(_, asked)] = served.model.conversation
    assert "Greet." in asked and served.model.limits == [50]


async def test_speed_and_format_apply_to_the_audio(served, client, monkeypatch):
    from tests.support.scene import Voice

    rates, speak = [], Voice.speak
    monkeypatch.setattr(Voice, "speak", lambda *a, **k: rates.append(k["rate"]) or speak(*a, **k))
    served.model.script = [["Yes."]]
    session = await client.update(
        audio={"output": {"speed": 1.25, "format": {"type": "audio/pcmu"}}}
    )
    assert session["audio"]["input"]["format"] == {"type": "audio/pcm", "rate": RATE}
    await client.respond()
    assert (rates, len(client.audio())) == ([1.25], pytest.approx(0.3 * 8000, abs=20))


async def test_a_cancelled_response_sends_no_more_and_the_next_can_follow_at_once(served, client):
    served.model.script = [["word "] * 290]
    await client.add("Who was Plato?")
    await client.send("response.create")
    await client.until("response.output_audio.delta")
    assert (await client.refused("response.create"))["code"].endswith("has_active_response")
    await client.send("response.cancel")
    await client.send("response.create", response=WRITTEN)
    assert (await client.response())["status_details"]["reason"] == "client_cancelled"
    heard = len(client.audio())
    assert (await client.response())["status"] == "completed"
    assert len(client.audio()) == heard
    assert (await client.refused("response.cancel"))["code"] == "response_cancel_not_active"


async def test_a_failed_response_says_why_and_can_be_tried_again(served, client):
    served.model.script = [[VoicedError("The model is down.")]]
    response = await client.ask("Who was Plato?")
    assert response["status"] == "failed"
    assert "The model is down." in response["status_details"]["error"]["message"]
    await client.respond(**WRITTEN)
    assert served.model.conversation == [("user", "Who was Plato?")]


async def test_what_is_unsupported_or_malformed_is_refused_by_name_and_changes_nothing(client):
    def message(*content):
        return {"item": {"type": "message", "role": "user", "content": list(content)}}

    before = await client.update()
    pcm_16k = {"input": {"format": {"type": "audio/pcm", "rate": 16_000}}}
    for kind, fields, param in [
        ("output_audio_buffer.clear", {}, "type"),
        ("session.update", {}, "session"),
        ("session.update", {"session": {"modalities": ["text"]}}, "session.modalities"),
        ("session.update", {"session": {"type": "transcription"}}, "session.type"),
        ("session.update", {"session": {"audio": pcm_16k}}, "session.audio.input.format"),
        ("session.update", {"session": {"tool_choice": "required"}}, "tool_choice"),
        ("session.update", {"session": {"tools": [{"type": "mcp"}]}}, "tools.type"),
        ("session.update", {"session": {"instructions": "many " * 19_000, **WRITTEN}}, None),
        ("input_audio_buffer.append", {"audio": "não"}, "audio"),
        ("conversation.item.create", message({"type": "input_image"}), "item.content"),
        ("response.create", {"response": {"conversation": "none"}}, "response.conversation"),
        ("response.create", {"response": {"tools": [WEATHER]}}, "response.tools"),
    ]:
        error = await client.refused(kind, **fields)
        assert (error["type"], error["param"]) == ("invalid_request_error", param), error
    assert await client.update(**before) == before
