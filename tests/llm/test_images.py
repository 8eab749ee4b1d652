import base64

import pytest

from tests.support.llm_servers import Answer, rendered, take_turn
from voiced.errors import UsageError
from voiced.llm.context.window import IMAGES_LEFT_OUT

JPEG = b"\xff\xd8" + bytes(range(256)) + b"\xff\xd9"
ENCODED = base64.b64encode(JPEG).decode()


async def test_an_image_is_sent_the_same_after_a_restart(any_server, chat_on):
    async with chat_on(any_server, daemon=True) as chat:
        await take_turn(chat, "What is this?", images=[JPEG])
    async with chat_on(any_server, daemon=True) as chat:
        assert (await take_turn(chat, "Its colour?"))[0].cache == "hit"
    first, second = any_server.questions
    assert rendered(second).startswith(rendered(first))
    message = second["messages"][1]
    if any_server.dialect == "ollama":
        assert message["images"] == [ENCODED]
    else:
        assert message["content"][0]["image_url"]["url"] == f"data:image/jpeg;base64,{ENCODED}"


async def test_images_take_room_in_the_context(server, chat_on):
    server.context = 1024
    async with chat_on(server) as chat:
        for number in range(8):
            await take_turn(chat, f"Picture {number}", images=[JPEG * 3])
    sent = [rendered(body) for body in server.questions]
    first = server.questions[-1]["messages"][1]
    assert first == {"role": "user", "content": f"{IMAGES_LEFT_OUT}Picture 0"}
    assert max(map(len, sent)) // 4 <= server.context


async def test_a_blind_model_gets_no_image_new_or_old(server, chat_on):
    async with chat_on(server, daemon=True) as chat:
        await take_turn(chat, "What is this?", images=[JPEG])
    server.capabilities.remove("vision")
    server.bodies.clear()
    async with chat_on(server, daemon=True) as chat:
        reply = chat.complete("Refused", images=[JPEG])
        with pytest.raises(UsageError, match="scripted cannot see images"):
            await anext(reply.stream())
        reply.record("", interrupted=True)
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."
    assert not any(word in rendered(b) for b in server.bodies for word in (ENCODED, "Refused"))


async def test_a_refusal_of_images_is_put_into_words(any_server, chat_on):
    any_server.answers.append(Answer(status=500, error="image input is not supported"))
    async with chat_on(any_server) as chat:
        with pytest.raises(UsageError, match="cannot see images"):
            await take_turn(chat, "What is this?", images=[JPEG])
