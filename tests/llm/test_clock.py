import re
import tomllib
from pathlib import Path

import pytest

from tests.support.llm_servers import contents, schema, take_turn
from voiced.llm.context import clock
from voiced.llm.context.clock import note_for
from voiced.models import catalogue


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


async def test_a_model_with_a_tool_for_the_time_is_pointed_to_it(server, chat_on):
    async with chat_on(server, tools=[schema("time_get_current_time")]) as chat:
        reply, _ = await take_turn(chat, "What time is it in Tokyo?")
        await take_turn(chat, "What day is it?")
    *_, hour, _, day = contents(server.questions[-1])
    assert hour.endswith("?\n[For the time now in any place, call time_get_current_time.]")
    assert ("[Now:" in day, reply.used_clock) == (True, True)
    assert clock.without_note(hour) == "What time is it in Tokyo?"


def test_only_the_part_that_is_asked_about_is_sent():
    assert ":" not in note_for("What day is it?").removeprefix("\n[Now:")
    assert "day" not in note_for("What time is it in Tokyo?")
    assert re.search(r"day .* \d\d:\d\d", note_for("How long is it until Easter?"))


@pytest.mark.parametrize(
    "text",
    [
        "Wie spät ist es?",
        "Quel jour sommes-nous ?",
        "Qu’est-ce qu’on fête aujourd’hui ?",
        "¿Cuántos días faltan para Navidad?",
        "Che ore sono?",
        "Который час?",
        "Τι ώρα είναι;",
        "अभी कितने बजे हैं?",
        "كم الساعة؟",
        "いま何時ですか",
        "오늘은 무슨 요일이에요?",
    ],
)
def test_other_languages_get_the_date_and_the_time(text):
    assert re.search(r"day .* \d\d:\d\d", note_for(text))


@pytest.mark.parametrize("text", ["Wer schrieb Faust?", "Расскажи про кошек", "Who is Morgenthau?"])
def test_their_other_questions_are_spared_it(text):
    assert note_for(text) == ""


def test_every_voices_language_has_words():
    table = tomllib.loads(Path(clock.__file__).with_name("clock_words.toml").read_text())
    spoken = {code for (voice,) in catalogue.entries("voice").values() for code in voice.languages}
    assert spoken - table.keys() == {"en", "zh"}
