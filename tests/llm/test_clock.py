import re

import pytest

from tests.support.llm_servers import contents, take_turn
from voiced.llm.context.clock import note_for


@pytest.mark.parametrize(
    "text",
    [
        "What time is it in Tokyo?",
        "How many days are there until Christmas?",
        "Is tomorrow a Friday?",
        "Which year is it?",
        "东京现在几点？",
        "今天星期幾",
        "离春节还有多久",
    ],
)
def test_a_question_about_time_gets_the_time(text):
    assert re.fullmatch(r"\n\[Now:( \w+day \d+ \w+ \d{4})?( \d\d:\d\d \S+)?\]", note_for(text))


@pytest.mark.parametrize(
    "text", ["What is three times four?", "Update me.", "How long is the Nile?", "法国的首都是哪里"]
)
def test_other_questions_are_spared_it(text):
    assert note_for(text) == ""


async def test_the_note_stays_in_history_as_it_was_sent(server, chat_on):
    async with chat_on(server) as chat:
        replies = [(await take_turn(chat, text))[0] for text in ("What day is it?", "Thanks")]
    first, second = map(contents, server.questions)
    assert [reply.used_clock for reply in replies] == [True, False]
    assert first[1].startswith("What day is it?\n[Now: ")
    assert second == [*first, "Hello there.", "Thanks"]


def test_only_the_part_that_is_asked_about_is_sent():
    assert ":" not in note_for("What day is it?").removeprefix("\n[Now:")
    assert "day" not in note_for("What time is it in Tokyo?")
    assert re.search(r"day .* \d\d:\d\d", note_for("How long is it until Easter?"))
