from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from voiced import skills
from voiced.skills.grammar import Command, parse
from voiced.skills.intents import Intents
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Wording, language_file


def understood(text):
    command = Intents(["en"]).match(text)
    return command and (command.intent, command.name, command.seconds)


def test_lengths_of_time():
    lengths = {
        "five minutes": 300,
        "3 hours and 10 minutes": 11_400,
        "1 hour, 2 minutes and 3 seconds": 3723,
        "twenty-five mins": 1500,
        "a hundred and ten seconds": 110,
        "an hour and a half": 5400,
        "one and a half hours": 5400,
        "2½ minutes": 150,
        "1.5 hours": 5400,
        ".5 hours": 1800,
        "15 hours": 54_000,
        "half an hour": 1800,
        "a half hour": 1800,
        "a quarter of an hour": 900,
        "three quarters of an hour": 2700,
        "an hour and ten": 4200,
        "an hour and half a minute": 3630,
        "a minute": 60,
        "to minutes": 120,
        "for minutes": 240,
    }
    heard = {text: understood(f"Set a timer for {text}.") for text in lengths}
    assert heard == {text: ("set_timer", "", seconds) for text, seconds in lengths.items()}


def test_lengths_of_time_in_mandarin():
    lengths = {
        "五分钟": 300,
        "十五分钟": 900,
        "二十五秒": 25,
        "一百二十秒": 120,
        "一百零五秒": 105,
        "5 分钟": 300,
        "半小时": 1800,
        "半个小时": 1800,
        "一个半小时": 5400,
        "两个小时": 7200,
        "两分半": 150,
        "一刻钟": 900,
        "一小时零五分钟": 3900,
        "1.5小时": 5400,
    }
    for sentence in ("请帮我设置{}的计时器。", "倒计时{}", "定时{}吧"):
        heard = {text: understood(sentence.format(text)) for text in lengths}
        assert heard == {text: ("set_timer", "", seconds) for text, seconds in lengths.items()}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 999), st.integers(1, 7 * 86_400))
def test_any_number_and_any_length_that_it_says_is_understood(count, seconds):
    assert understood(f"start a {num2words(count)} minute timer") == ("set_timer", "", 60 * count)
    for language, sentence in (("en", "timer for {}"), ("zh", "计时{}")):
        text = sentence.format(Wording(language, "alerts").length(seconds))
        assert parse(Sentence(text), "timers") == Command("set_timer", "", seconds)


def test_misheard_small_words_do_not_matter():
    for article in ("a", "it", "the", "at", ""):
        for timer in ("timer", "time", "time are", "timers", "tire", "tiger"):
            for word in ("for", "four", "of"):
                text = f"Set {article} {timer} {word} six minutes."
                assert understood(text) == ("set_timer", "", 360), text


def test_commands():
    commands = {
        "What time is it?": ("time", "", None),
        "Okay, could you tell me the time, please?": ("time", "", None),
        "What’s the date?": ("date", "", None),
        "Time for status.": ("ask_timer", "", None),
        "Timer status": ("ask_timer", "", None),
        "Cancel all timers.": ("cancel_timers", "", None),
        "Cancel all time is.": ("cancel_timers", "", None),
        "Cancel all tires.": ("cancel_timers", "", None),
        "Cancel the timer.": ("cancel_timer", "", None),
        "Pause. Pause.": ("pause", "", None),
        "Set a 10-minute timer": ("set_timer", "", 600),
        "Set a pasta timer for 9 minutes.": ("set_timer", "pasta", 540),
        "Set it green tea timer for 2 minutes.": ("set_timer", "green tea", 120),
        "set a 3 minute egg timer": ("set_timer", "egg", 180),
        "set a second timer for 3 minutes": ("set_timer", "second", 180),
        "Set a timer for an hour called laundry": ("set_timer", "laundry", 3600),
        "set a timer for the rice for 20 minutes": ("set_timer", "rice", 1200),
        "How long is left on the pasta timer?": ("ask_timer", "pasta", None),
        "Stop the five-minute timer.": ("cancel_timer", "", 300),
        "pause my tea timer": ("pause_timer", "tea", None),
        "resume the timer called tea": ("resume_timer", "tea", None),
        "请问现在几点了？": ("time", "", None),
        "今天星期几": ("date", "", None),
        "设置一个十分钟的面条计时器": ("set_timer", "面条", 600),
        "设一个泡茶计时器，三分钟": ("set_timer", "泡茶", 180),
        "面条计时器还剩多久？": ("ask_timer", "面条", None),
        "计时器还有多长时间": ("ask_timer", "", None),
        "暂停记时器": ("pause_timer", "", None),
        "继续计时": ("resume_timer", "", None),
        "把面条的计时器取消了": ("cancel_timer", "面条", None),
        "取消五分钟的计时器": ("cancel_timer", "", 300),
        "取消所有计时器。": ("cancel_timers", "", None),
    }
    assert {text: understood(text) for text in commands} == commands


def test_anything_else_is_left_to_the_model():
    others = [
        "",
        "...",
        "Thank you.",
        "What time is it in Tokyo?",
        "What's the date of the election?",
        "What's the weather?",
        "Time for lunch.",
        "Tire status.",
        "Cancel all tickets.",
        "It's time for five minutes of rest.",
        "What's next?",
        "Next week",
        "Write my resume.",
        "Continue.",
        "Stop.",
        "Don't set a timer for five minutes.",
        "I set a timer for five minutes.",
        "How do I cancel a timer?",
        "Cancel my order and the timer.",
        "Set a timer for 5 minutes and lock the door.",
        "Set a timer for 5-10 minutes.",
        "Set a timer for one point five hours.",
        "Set a timer for 1,000 seconds.",
        "Set a timer for 1:30 minutes.",
        "Set a timer for duration.",
        "Set the lamp to 50 percent.",
        "Can I get a large latte with a little bit of milk?",
        "Make me a double espresso.",
        "东京现在几点？",
        "不要取消计时器",
        "怎么设置五分钟的计时器",
        "设置三四分钟的计时器",
        "设置一点五小时的计时器",
        "继续",
        "next " * 1000,
    ]
    assert [text for text in others if understood(text)] == []


async def test_time_and_date_come_in_the_language_of_the_question(assistant):
    assert await assistant.hears("what time is it") == "It is 14:05."
    assert await assistant.hears("现在几点") == "现在是14:05。"
    assert await assistant.hears("what day is it") == "It is Tuesday, March 4, 2031."
    both = await assistant.hears("What is the date and time?")
    assert both == "It is 14:05. It is Tuesday, March 4, 2031."
    assert await assistant.hears("今天几号") == "今天是2031年3月4日，星期二。"


@pytest.mark.parametrize(
    ("call", "texts"),
    [
        ("louder", ["A bit louder.", "大声一点"]),
        ("quieter", ["Quieter, please.", "小声点"]),
        ("slower", ["Speak more slowly.", "说慢一点"]),
        ("faster", ["Talk faster!", "说快点儿"]),
    ],
)
async def test_the_host_acts_and_a_refusal_is_told(assistant, call, texts):
    for text in texts:
        assistant.able = True
        done = await assistant.hears(text)
        assistant.able = False
        assert await assistant.hears(text) != done
    assert assistant.calls == [call] * 4


async def test_repeating(assistant):
    assert await assistant.hears("Repeat that.") == "I have not said anything yet."
    assistant.reply = "Paris {0}."
    assert await assistant.hears("再说一遍") == "Paris {0}."


async def test_matching_does_nothing_until_the_command_is_executed(assistant):
    texts = ("New conversation.", "开始新的对话", "set a timer for 1 minute")
    actions = [assistant.skills.match(Sentence(text)) for text in texts]
    assert (assistant.calls, assistant.alerts.timers) == ([], ())
    assistant.now += 30
    for action in actions:
        await action.run(ExitStack())
    assert assistant.calls == ["new_conversation"] * 2
    assert assistant.alerts.timers[0].due == assistant.now + 60


def test_both_languages_have_every_command_and_reply():
    for file in (Path(skills.__file__).parent / "languages/en").iterdir():
        english, mandarin = (language_file(language, file.stem) for language in ("en", "zh"))
        for table in ("sentences", "replies"):
            assert english.get(table, {}).keys() == mandarin.get(table, {}).keys()


def test_the_vocabulary_follows_the_languages():
    assert "timer" in Intents(["en"]).vocabulary
    assert all(word.isascii() for word in Intents(["en"]).vocabulary)
    assert Intents(["de"]).vocabulary == []
