import random
import re
from fractions import Fraction

import pytest
from cn2an import an2cn
from num2words import num2words

from voiced.skills.answers import arithmetic
from voiced.skills.numbers import with_exact_digits
from voiced.skills.sentence import Sentence

SUMS = {
    "Work out five times seven.": "5 times 7 is 35.",
    "What's 15% of 80?": "15% of 80 is 12.",
    "0.1 + 0.2": "0.1 plus 0.2 is 0.3.",
    "What is 2 plus 3 times 4?": "2 plus 3 times 4 is 14.",
    "2 plus 3, then times 4": "2 plus 3, then times 4 is 20.",
    "(2+3)*4": "Open bracket, 2 plus 3, close bracket times 4 is 20.",
    "What's two point five million over a thousand?": "2,500,000 divided by 1,000 is 2,500.",
    "one hundred and five plus two thousand and twenty": "105 plus 2,020 is 2,125.",
    "two and a half times four": "2 and 1/2 times 4 is 10.",
    "half a dozen times 3": "6 times 3 is 18.",
    "What is 5² + 1½?": "5 to the power of 2 plus 1 and 1/2 is 26.5.",
    "two to the tenth power": "2 to the power of 10 is 1,024.",
    "2^100": "2 to the power of 100 is about 1.2677 times 10 to the power of 30.",
    "10 divided by 1/2": "10 divided by 1/2 is 20.",
    "calculate 8/2/2": "8 divided by 2 divided by 2 is 2.",
    "a third plus a quarter": "1/3 plus 1/4 is 7/12, or about 0.5833.",
    "200 divided by 3": "200 divided by 3 is about 66.6667.",
    "square root of 2": "The square root of 2 is about 1.4142.",
    "√2 × √2 − 2": "The square root of 2, times the square root of 2, minus 2 is about 0.",
    "half of 10 plus 2": "1/2 of 10, plus 2 is 7.",
    "Hey Mycroft, what's half of 3/4 cup?": "1/2 of 3/4 is 3/8, or 0.375.",
    "the cube root of minus 27": "The cube root of -27 is -3.",
    "what is 5!": "5 factorial is 120.",
    "17 mod 5": "17 modulo 5 is 2.",
    "take 9 away from 4": "4 minus 9 is -5.",
    "100 plus 10%": "100 plus 10% is 110.",
    "25% off $79.99": "25% off $79.99 is about $59.99.",
    "What's a 20% tip on a $42.50 bill?": (
        "A tip of 20% on $42.50 is $8.50, which makes $51 in all."
    ),
    "split 100 euros between three people": "€100 divided by 3 is about €33.33.",
    "What's the average of 3, 4, and 8?": "The average of 3, 4 and 8 is 5.",
    "average of twenty, five and two": "The average of 20, 5 and 2 is 9.",
    "20 is what percent of 80": "20 out of 80 is 25%.",
    "percentage change from 80 to 60": "The change from 80 to 60 is -25%.",
    "3/8 as a percentage": "3/8 is 37.5%.",
    "0.75 as a fraction": "0.75 is 3/4.",
    "八十的百分之十五是多少？": "80的15%等于12。",
    "一百五加两万五": "150加25000等于25150。",
    "一点五万除以三": "15000除以3等于5000。",
    "三点一四乘以二等于几": "3.14乘以2等于6.28。",
    "两百块打八五折是多少钱": "200元的85%等于170元。",
    "2加3再乘以4": "2加3，再乘以4等于20。",
    "三的平方加十六的平方根": "3的平方加16的平方根等于13。",
    "三分之一加二分之一": "1/3加1/2等于5/6，也就是约0.8333。",
    "100，200和600的平均数": "100、200和600的平均数等于300。",
    "负五加三": "-5加3等于-2。",
    # A follow-up takes the exact result, and not the rounded one.
    "5 times 7 >> And times two?": "35 times 2 is 70.",
    "10 divided by 3 >> multiply that by 3": "About 3.3333 times 3 is 10.",
    "5 times 7 >> minus 5 >> what's 10% of that?": "10% of 30 is 3.",
    "5 times 7 >> 2 plus 2": "2 plus 2 is 4.",
    "5 times 7 >> times have changed": None,
    "五乘七 >> 再除以五呢": "35除以5等于7。",
    "what's the tip on $50 >> 20": "A tip of 20% on $50 is $10, which makes $60 in all.",
    "10 divided by 0": "That divides by zero, so it has no answer.",
    "square root of minus 4": "That has no answer among the real numbers.",
    "0^0": "That is not defined.",
    "9^(9^9)": "That is beyond me. I work with numbers of up to 100 digits.",
    "999999 factorial": "That is beyond me. I work with numbers of up to 100 digits.",
    "1.0000001^99999999": "1.0000001 to the power of 99,999,999 is about 22,026.4526.",
    "1+" * 60 + "1": "That sum is too long for me. Give it to me in parts.",
}


async def test_sums(replies):
    assert await replies(SUMS) == SUMS


@pytest.mark.parametrize(
    "text",
    [
        "what's 5 times 3 in binary",
        "the sine of 30 plus 2",
        "5 miles plus 3 kilometres",
        "$5 plus €3",
        "a million and a half plus 1",
        "twenty twenty plus 1",
        "1,5 plus 2",
        "5'11 plus 2",
        "1e5 + 2",
        "-2^2",
        "2^3^2",
        "6/2(1+2)",
        "2+3!",
        "3:30 plus 2",
        "__import__('os').getpid() + 1",
        "三四加五",
        "三块五加两块",
    ],
)
def test_what_is_not_wholly_understood_gets_no_result(text):
    assert arithmetic.interpret(Sentence(text)) is None


async def test_what_may_be_talk_waits_for_the_classifier(replies):
    sums = {
        "what is 10-3": "10 minus 3 is 7.",
        "what is 9/11": "9/11 is about 0.8182.",
        "the difference between 401 and 403": "The difference between 401 and 403 is 2.",
    }
    assert set((await replies([*sums, "half", "5!"])).values()) == {None}
    assert await replies(sums, "arithmetic") == sums


@pytest.mark.parametrize(("language", "spell"), [("en", num2words), ("zh", an2cn)])
def test_numbers_in_words_come_back_as_they_were(language, spell):
    chance = random.Random(1)
    for _ in range(500):
        digits = [chance.choice("0001123456789") for _ in range(chance.randint(1, 12))]
        number = int("".join(digits))
        words = spell(number).replace(",", "").replace("-", " ")
        assert with_exact_digits(words, language) == str(number), words


OPERATORS = {
    "en": {"+": ["plus", "+"], "-": ["minus"], "*": ["times", "x"], "/": ["divided by", "÷"]},
    "zh": {"+": ["加", "加上"], "-": ["减去"], "*": ["乘以", "乘"], "/": ["除以"]},
}
STRAYS = {
    "en": ["17", "ninety", "plus", "times", "divided by", "percent", "squared", "million", "half"],
    "zh": ["、17、", "加", "乘以", "除以", "%", "的平方", "的一半", "根号", "倍"],
}
STRAYS["en"] += ["square root of", "minus", "of", "point", "factorial", "twice", "log", "thirds"]


def random_sum(chance, language):
    """Its words, and its value as worked out here: products first, then from the left."""
    spell = {"en": lambda n: num2words(n).replace(",", ""), "zh": an2cn}[language]
    words, terms = [], []
    for sign in ["+", *chance.choices("+-*/", k=chance.randint(1, 3))]:
        number = chance.randint(2, chance.choice([9, 99, 2999]))
        words += [chance.choice(OPERATORS[language][sign]), chance.choice([str, spell])(number)]
        if sign in "+-":
            terms.append(Fraction(number if sign == "+" else -number))
        else:
            terms[-1] *= Fraction(number) ** (1 if sign == "*" else -1)
    return words[1:], sum(terms)


def asked(words, language):
    return f"What is {' '.join(words)}?" if language == "en" else f"{''.join(words)}等于多少？"


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_random_sums_are_right_and_say_when_they_are_rounded(replies, language):
    chance = random.Random(2)
    sums = [random_sum(chance, language) for _ in range(300)]
    values = {asked(words, language): value for words, value in sums}
    for text, reply in (await replies(values)).items():
        found = re.search(r"( is about | is |约等于|等于)(-?[\d,.]+)[.。]$", reply)
        if not found:
            assert abs(values[text]) < 1e-8, reply
            continue
        result = Fraction(found[2].replace(",", ""))
        assert (result != values[text]) == (found[1] in (" is about ", "约等于")), reply
        assert abs(result - values[text]) <= Fraction(1, 20_000), reply


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_no_number_or_operator_is_ever_passed_over(assistant, language):
    """With one more word, it is no sum, or the reply shows another sum."""
    chance = random.Random(3)
    answered = 0
    for _ in range(600):
        words, _ = random_sum(chance, language)
        before = await assistant.hears(asked(words, language))
        words.insert(chance.randint(0, len(words)), chance.choice(STRAYS[language]))
        if action := arithmetic.interpret(Sentence(asked(words, language))):
            answered += 1
            assert (await action.run(None)).reply != before, words
    assert 0 < answered < 300
