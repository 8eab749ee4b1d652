import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading import assert_readings, said, words
from voiced.tts.normalize.scanner import Scanner

ENGLISH = {
    "$5 million": "five million dollars",
    "$1 million": "one million dollars",
    "$3.50": "three dollars and fifty cents",
    "$1, $0.05, £1.01": "one dollar five cents one pound and one penny",
    "$5 millionaires": "five dollars millionaires",
    "14:05": "fourteen oh five",
    "9:00 or 5 p.m. today": "nine o'clock or five P.M today",
    "Jan. 5, 2024": "January fifth twenty twenty-four",
    "2024-03-05": "March fifth, twenty twenty-four",
    "25/12/1999": "December twenty-fifth, nineteen ninety-nine",
    "on 3 May": "on the third of May",
    "the 1990s": "the nineteen nineties",
    "21st": "twenty-first",
    "-5°C": "minus five degrees Celsius",
    "3-4 km, 1 ft, 6 ft": "three to four kilometers one foot six feet",
    "3.14 and .5": "three point one four and point five",
    "1,200,000": "one million two hundred thousand",
    "3/4 cup": "three quarters of a cup",
    "5 - 3 = 2": "five minus three equals two",
    "555-123-4567": "five five five, one two three, four five six seven",
    "a 5-year-old": "a five year-old",
    "Dr. Lee of St. Louis": "Doctor Lee of Saint Louis",
    "Main St. is near": "Main Street is near",
    "# Title\n**bold** *it* `code` ~~old~~ snake_case": "Title bold it code old snake case",
    "**Paris**'s": "Paris's",
    "- one\n* two\n3. go\n> - [x] done": "one two three go done",
    "see [the docs](https://example.org/a_b) now[1]": "see the docs now",
    "at https://example.org/a?b=1, or www.example.org.": "at a page on example.org or example.org",
    "Run:\n```sh\nrm -r x\n```\nDone": "Run Done",
    "Run:\n````\n```\nstill code\n````\nDone": "Run Done",
    "Look\n```\nnever closed": "Look never closed",
    "Look\n```sh\nrm -r x": "Look I have left out the code",
    "Type ``` to open one. Go on": "Type to open one Go on",
    "Use ```ls``` here": "Use ls here",
    "It opens with <!-- and goes on": "It opens with and goes on",
    "```python\nprint(1)\n```": "I have left out the code",
    "👍 🎉": "The reply is only emoji",
    "<think>Never closed": "",
    "<think>Let me see. 2 < 3</think>Yes": "Yes",
    "The <think> tag opens it. More follows": "The tag opens it More follows",
    "<think> is a tag. More follows": "is a tag More follows",
    "It writes:\n<think>\nand goes on": "It writes and goes on",
    "<b>bold</b><!-- note --> &nbsp;&amp; cafe\u0301": "bold and café",
    "Good 👍🏽 job ❤️ :) 🇫🇷": "Good job",
    "[[h@loU]] \x1b\0 ok": "h@loU ok",
    "| A | B |\n|---|:-:|\n| x | y |": "A B x y",
}
MANDARIN = {
    "今天是2024年3月5日": "今天是二零二四年三月五日",
    "在14:05出发，2:00到": "在十四点零五分出发两点到",
    "气温-5℃到12℃": "气温零下五摄氏度到十二摄氏度",
    "花了¥5,999，涨了50%": "花了五千九百九十九元涨了百分之五十",
    "有2个，第2个是3.14": "有两个第二个是三点一四",
    "大约1/3": "大约三分之一",
    "打13800138000": "打一三八零零一三八零零零",
    "３个": "三个",
    "见https://example.org了解": "见example.org了解",
}


def test_english():
    assert_readings(ENGLISH)


def test_mandarin_where_english_is_the_first_language():
    assert_readings(MANDARIN, between="")


def test_a_long_table_is_cut_short():
    text = "| Name |\n|---|\n" + "| row |\n" * 50 + "\nAfter"
    assert said(text) == "Name " + "row " * 8 + "and so on After"


def test_pronunciations_match_whole_words_and_capitals_exactly():
    pronounce = {"nginx": "engine x", "US": "you ess", "new york": "the city", "行长": "航掌"}
    text = "Nginx nginxes US us New York 银行长"
    assert said(text, pronounce=pronounce) == "engine x nginxes you ess us the city 银 航掌"


def test_a_word_is_held_while_its_reading_may_change():
    for text in ["$5", "$5 ", "$5 mil", "Dr.", "3.", "14:", "don", "5 k", "<thi"]:
        assert words([text], close=False) == [], text


def test_a_plain_first_word_is_not_held():
    for text in ["The c", "I a", "A c", "May I", "No,", "Sure!", "**Yes** i"]:
        assert words([text], close=False)[0].text == text.split()[0].strip("*,!")


@pytest.mark.parametrize("mark", ",!?")
def test_a_mark_comes_with_its_word(mark):
    assert [word.mark for word in words(["Sure", mark], close=False)] == ["", mark]


@pytest.mark.parametrize(
    ("languages", "expected"),
    [(["en"], ["en", "zh", "ru", "en"]), (["de", "uk", "ja"], ["de", "ja", "uk", "de"])],
)
def test_language_follows_script(languages, expected):
    assert [word.language for word in words(["Hallo 好 Привіт ok"], languages)] == expected


PIECES = [*ENGLISH, *MANDARIN, *" \n.,:!?-|*`<>[]()$%/'#&~0123456789", "I", "U.S.", "```", "The "]
PIECES += [
    "<!--",
    "\\frac{",
    "}{",
    "^",
    "\\(",
    "$$",
    "–",
    "²",
    "½",
    "call ",
    "Part ",
    "Ⅶ",
    "年",
    '"',
]


@pytest.mark.slow
@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join),
    st.integers(1, 6),
    st.sampled_from(["en", "zh", "de"]),
)
def test_any_text_reads_the_same_however_it_is_cut(text, step, language):
    tokens = [text[start : start + step] for start in range(0, len(text), step)]
    whole = words([text], [language], {"the us": "them"})
    assert words(tokens, [language], {"the us": "them"}) == whole
    ends = [word.end for word in whole]
    assert ends == sorted(ends)


RUNS = [*"a9[ |", "1,", "1.", "1-", "<a ", "http://", "<think>", "$1+", "\\frac{", "^{"]


@pytest.mark.parametrize("unit", RUNS)
def test_endless_runs_are_never_held_whole(unit, monkeypatch):
    """Every token rescans what is held, so holding more and more would take quadratic time."""
    held, read = [], Scanner._read
    monkeypatch.setattr(Scanner, "_read", lambda self: (held.append(len(self._text)), read(self)))
    words([unit * 10] * (150 // len(unit)))
    assert max(held) < 600
