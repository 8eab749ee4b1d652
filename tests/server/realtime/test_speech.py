"""Spoken turns over the socket, on stand-in models."""

import asyncio
from itertools import groupby

import pytest

from tests.support.llm_servers import until
from tests.support.realtime import MANUAL, RATE, WRITTEN, connected, said, spoken
from tests.support.scene import REPLY, WORD_S
from voiced.errors import VoicedError

pytestmark = pytest.mark.slow  # speech and its pauses take their real time

QUESTION = "Who was Plato?"
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"
LONG_REPLY = [f"word{number} " for number in range(290)]  # outlasts any wait of a test


async def say_and_pause(client, text):
    await client.append(spoken(text))
    await client.update()  # the server has taken it all
    await asyncio.sleep(0.3)
    await client.append(bytes(2 * round(0.3 * RATE)))


def detection(**keys):
    return {"audio": {"input": {"turn_detection": {"type": "semantic_vad", **keys}}}}


async def test_a_spoken_turn_has_the_events_of_the_protocol_in_their_order(served, client):
    served.model.script = [["A ", "thinker."]] * 3
    await client.append(bytes(RATE * 2) + spoken(QUESTION), piece=777)  # and then nothing more
    response = await client.response()
    deltas = ("transcription.delta", "audio_transcript.delta")
    assert [kind for kind, _ in groupby(k for k in client.kinds if not k.endswith(deltas))] == [
        "session.created",
        "input_audio_buffer.speech_started",
        "input_audio_buffer.speech_stopped",
        "input_audio_buffer.committed",
        "conversation.item.added",
        TRANSCRIBED,
        "conversation.item.done",
        "response.created",
        "response.output_item.added",
        "conversation.item.added",
        "response.content_part.added",
        "response.output_audio.delta",
        "response.output_audio.done",
        "response.output_audio_transcript.done",
        "response.content_part.done",
        "conversation.item.done",
        "response.output_item.done",
        "response.done",
    ]
    assert client.seen(TRANSCRIBED)[0]["transcript"] == QUESTION
    deltas = client.seen("conversation.item.input_audio_transcription.delta")
    assert "".join(event["delta"] for event in deltas) == QUESTION
    [started], [stopped] = (
        client.seen(f"input_audio_buffer.speech_{e}") for e in ("started", "stopped")
    )
    assert (started["audio_start_ms"], stopped["audio_end_ms"]) == pytest.approx(
        (700, 1900), abs=40
    )
    assert (response["status"], said(response)) == ("completed", "A thinker.")
    assert len(client.audio()) / 2 / RATE == pytest.approx(2 * WORD_S, abs=0.01)
    timing = response["voiced"]
    assert sum(timing["stages"].values()) == pytest.approx(timing["latency_ms"], abs=0.1)


async def test_each_word_of_the_transcript_comes_with_the_end_of_its_audio(served, client):
    served.model.script = [["One ", "two ", "three."]]
    await client.add(QUESTION)
    await client.send("response.create")
    for number, word in enumerate(["One", "two", "three."], 1):
        await client.hear(word)
        assert len(client.audio()) / 2 / RATE == pytest.approx(number * WORD_S, abs=0.07)


async def test_a_manual_commit_finds_its_answer_begun_and_nothing_of_it_shown(served):
    async with connected(served, "?extensions=voiced", **MANUAL, **WRITTEN) as client:
        await say_and_pause(client, "Who was the")
        assert (await client.until("voiced.input_audio_transcription.interim"))["text"]
        await say_and_pause(client, "first thinker?")
        await until(lambda: any("thinker" in prompt[-1].content for prompt in served.model.prompts))
        requests = len(served.model.prompts)
        await client.update()
        assert not [kind for kind in client.kinds if kind.startswith(("response", "input_audio"))]
        await client.send("input_audio_buffer.commit")
        assert said(await client.respond()).strip() == REPLY
    assert len(served.model.prompts) == requests
    assert served.model.conversation == [("user", "Who was the first thinker?")]


async def test_cleared_audio_is_not_heard_and_an_empty_buffer_is_refused(served):
    async with connected(served, **MANUAL, **WRITTEN) as client:
        await client.append(spoken("Never mind"))
        await client.send("input_audio_buffer.clear")
        error = await client.refused("input_audio_buffer.commit")
        assert error["code"] == "input_audio_buffer_commit_empty"
        await client.append(bytes(RATE))
        await client.send("input_audio_buffer.commit")
        assert (await client.respond())["output"] == []
        await client.append(spoken(QUESTION))
        await client.send("input_audio_buffer.commit")
        await client.respond()
    assert [event["transcript"] for event in client.seen(TRANSCRIBED)] == ["", QUESTION]
    assert served.model.conversation == [("user", QUESTION)]
    assert not [kind for kind in client.kinds if kind.startswith("voiced.")]


async def test_without_create_response_speech_waits_to_be_answered(served):
    async with connected(served, **detection(create_response=False), **WRITTEN) as client:
        for text in ("I like Greece.", QUESTION):
            await client.append(spoken(text))
            await client.until("conversation.item.done")
        await client.update()
        assert "response.created" not in client.kinds
        await client.respond()
    assert served.model.conversation == [("user", f"I like Greece.\n{QUESTION}")]


async def test_barge_in_cancels_the_response_and_truncating_leaves_what_was_heard(served, client):
    served.model.script = [LONG_REPLY]
    await client.add(QUESTION)
    await client.send("response.create")
    await client.hear("word4")
    await client.append(spoken("Stop."))
    await client.until("input_audio_buffer.speech_started")
    response = await client.response()
    assert response["status_details"] == {"type": "cancelled", "reason": "turn_detected"}
    item_id = response["output"][0]["id"]
    await client.send(
        "conversation.item.truncate", item_id=item_id, content_index=0, audio_end_ms=700
    )
    await client.until("conversation.item.truncated")
    await client.send("conversation.item.retrieve", item_id=item_id)
    item = (await client.until("conversation.item.retrieved"))["item"]
    assert item["content"][0]["transcript"] == "word0 word1"
    await client.ask("Go ahead please")
    assert served.model.conversation == [
        ("user", f"{QUESTION}\n[I interrupted you after: word0 word1]\nGo ahead please")
    ]


@pytest.mark.parametrize(
    ("session", "over"),
    [({}, "Mm-hm."), (MANUAL, "Stop."), (detection(interrupt_response=False), "Stop.")],
)
async def test_the_reply_goes_on_whole_under_speech_that_may_not_interrupt(served, session, over):
    served.model.script = [["One ", "two ", "three ", "four."]]
    async with connected(served, **session) as client:
        await client.add(QUESTION)
        await client.send("response.create")
        await client.until("response.output_audio.delta")
        await client.append(spoken(over))
        assert (await client.response())["status"] == "completed"
    assert len(client.audio()) / 2 / RATE == pytest.approx(4 * WORD_S, abs=0.01)
    assert session or "input_audio_buffer.speech_started" not in client.kinds


async def test_without_interrupt_response_a_question_is_answered_after_the_reply(served):
    served.model.script = [["One ", "two ", "three ", "four ", "five."]]
    async with connected(served, **detection(interrupt_response=False)) as client:
        await client.send("response.create")
        await client.until("response.output_audio.delta")
        await client.append(spoken("Why?"))
        assert (await client.response())["status"] == "completed"
        await client.until("response.output_audio.delta")
    assert served.model.conversation[1:] == [
        ("assistant", "One two three four five."),
        ("user", "Why?"),
    ]


async def test_the_words_so_far_are_prefilled_while_the_client_still_sends(served):
    async with connected(served, **MANUAL) as client:
        await client.update(instructions="You sell pizza.")
        while "Tell me" not in "".join(prompt[-1].content for prompt in served.model.prefills):
            await client.append(spoken("Tell me more of it"), piece=4800)
            await client.update()
    assert served.model.prefills[-1][0].content == "You sell pizza."


async def test_a_question_that_goes_on_after_a_cut_in_is_answered_whole(served, client):
    await client.append(spoken("Tell me about Plato."))
    await client.until("response.created")
    await client.append(spoken("And his teacher."))
    assert (await client.response())["status"] == "cancelled"
    await client.until("response.output_audio.delta")
    transcripts = [event["transcript"] for event in client.seen(TRANSCRIBED)]
    assert transcripts == ["Tell me about Plato.", "And his teacher."]
    assert served.model.conversation == [("user", "Tell me about Plato and his teacher.")]


async def test_speech_interrupts_a_written_reply_too(served):
    async def endless(messages, max_tokens):
        yield "Well"
        await asyncio.Event().wait()

    async with connected(served, **WRITTEN) as client:
        served.model.stream = endless
        await client.add(QUESTION)
        await client.send("response.create")
        await client.until("response.output_text.delta")
        await client.append(spoken("Stop."))
        assert (await client.response())["status"] == "cancelled"


async def test_a_failed_recognition_is_reported_on_its_item(served):
    served.recogniser.error = VoicedError("The STT is down.")
    async with connected(served, **MANUAL) as client:
        await client.append(spoken("Hello."))
        await client.send("input_audio_buffer.commit")
        event = await client.until("conversation.item.input_audio_transcription.failed")
    assert event["error"]["message"] == "The STT is down."


async def test_a_timer_rings_as_a_response_until_that_is_cancelled(served, client):
    await client.ask("set a timer for one second")
    await client.until("response.output_audio.delta")
    await client.send("response.cancel")
    assert (await client.response())["status"] == "cancelled"
    assert "no timer" in said(await client.ask("how long is left on the timer")).lower()
