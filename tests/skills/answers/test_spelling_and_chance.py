import random
import re

import pytest

from voiced.skills.answers import chance
from voiced.skills.sentence import Sentence
from voiced.tts.normalize.normalizer import TextNormalizer

SPELLINGS = {
    "How do you spell rhythm?": "rhythm: R, H, Y, T, H, M.",
    "Spell O'Neil.": "O'Neil: O, apostrophe, N, E, I, L.",
    "spell the word that": "that: T, H, A, T.",
    "spell lamp backwards": "lamp, backwards: P, M, A, L.",
    "How many r's are in strawberry?": "strawberry has 3 of the letter R.",
    "how many letters are in the word café": "café has 4 letters.",
    "apple怎么拼？": "apple：A, P, P, L, E。",
    "spell " + "a" * 61: "I can spell up to 60 letters.",
    "Spell it out for me.": None,
    "spell out the plan": None,
    "how do you spell cat in French": None,
    "how many letters are in the alphabet": None,
}


async def test_spelling(replies):
    assert await replies(SPELLINGS) == SPELLINGS


async def test_a_missing_word_is_asked_for(replies):
    expected = {
        "how do you spell that": "Which word?",
        "how do you spell that >> Gnu.": "Gnu: G, N, U.",
        "I never remember how to spell New York": "New York: N, E, W, space, Y, O, R, K.",
    }
    assert await replies(expected, "spelling") == expected


async def test_tts_gets_each_letter_alone(assistant):
    normalizer = TextNormalizer(["en"], {})
    normalizer.feed(await assistant.hears("spell maxim"))
    normalizer.close()
    words = [word.text for word in iter(normalizer.next_word, None) if word.text]
    assert words == ["maxim", *"MAXIM"]


@pytest.mark.parametrize(
    ("text", "pattern", "results"),
    [
        ("Flip a coin.", r"(\w+)\.", ["Heads", "Tails"]),
        ("flip two coins", r"Of 2 coins, (\d) came up heads and \d tails\.", range(3)),
        ("Roll a die >> again", r"I rolled (\d) on a die with 6 sides\.", range(1, 7)),
        ("roll 2d2+3", r"I rolled 2 dice with 2 sides: .* Plus 3 is (\d)\.", range(5, 8)),
        ("pick a number from -1 to two", r"Between -1 and 2, I picked (.+)\.", range(-1, 3)),
        ("抛个硬币 >> 再来一次", "(.)面。", "正反"),
        ("掷一个四面的骰子", r"4面的骰子掷出了(\d)点。", range(1, 5)),
        ("给我一个一到三的随机数", r"在1到3之间，我选了(\d)。", range(1, 4)),
    ],
)
async def test_every_result_comes_up_and_no_other(replies, monkeypatch, text, pattern, results):
    monkeypatch.setattr(chance, "_random", random.Random(4))
    drawn = {re.fullmatch(pattern, (await replies([text]))[text])[1] for _ in range(40)}
    assert drawn == set(map(str, results))


def test_nothing_is_drawn_before_the_action_runs(monkeypatch):
    monkeypatch.setattr(chance, "_random", random.Random(4))
    assert chance.match(Sentence("roll three dice"))
    assert chance._random.getstate() == random.Random(4).getstate()


async def test_limits(replies):
    expected = {
        "roll 5000 dice": "I can throw from 1 to 100 at a time.",
        "roll a 1-sided die": "A die can have from 2 to 1,000 sides.",
        "pick a number between 1 and 9 trillion": "I can pick numbers up to a trillion.",
    }
    assert await replies(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "what are the odds of rolling two sixes with two dice",
        "how do I dice an onion",
        "pick a random even number",
        "roll 4 dice and drop 1",
        "掷骰子的概率是多少",
    ],
)
def test_a_draw_that_was_not_asked_for_is_not_made(text):
    assert chance.interpret(Sentence(text)) is None
