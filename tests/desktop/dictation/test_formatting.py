import pytest

from voiced.desktop.dictation.formatting import separator, written

COMMANDS = [
    # As Whisper base wrote them
    (
        "Buy milk, new line, buy eggs, new line, call the bank.",
        "Buy milk\nBuy eggs\nCall the bank.",
    ),
    ("See you tomorrow, period.", "See you tomorrow."),
    ("New Line.", "\n"),
    (
        "Thanks for the parcel, period. New paragraph. See you soon, exclamation mark.",
        "Thanks for the parcel.\n\nSee you soon!",
    ),
    (
        "That is all for today, full stop new paragraph. Next, we look at costs, colon rent.",
        "That is all for today.\n\nNext, we look at costs: rent.",
    ),
    # Variations
    ("Hello comma how are you question mark?", "Hello, how are you?"),
    ("Hello, comma. How are you? Question mark.", "Hello, how are you?"),
    ("Hello, comma, Anna.", "Hello, Anna."),
    ("Dear Anna, comma, new line, thanks.", "Dear Anna,\nThanks."),
    ("I came home period.", "I came home."),
    ("I like that a lot too period", "I like that a lot too."),
    ("It works. New line. iPhones do not.", "It works.\niPhones do not."),
    ("buy milk new line buy eggs", "buy milk\nBuy eggs"),
    ("I went to the shop comma then home full-stop", "I went to the shop, then home."),
    ("It rained semicolon we stayed in.", "It rained; we stayed in."),
    ("It was the Jurassic period, period.", "It was the Jurassic period."),
    ("Comma.", ","),
    ("Um, I think, uh, we should go.", "I think we should go."),
    ("Well, um, no. Uh... maybe, umm.", "Well, no. Maybe."),
    ("It is um quite uh good", "It is quite good"),
    ("Um.", ""),
    ("one\r\ntwo\tthree\x1b\u2028four", "one two three four"),
]
WORDS = [
    "We launched a new line of products in the Jurassic Period.",
    "Put a comma there.",
    "Have you seen our exciting new line?",
    "New line managers start on Monday.",
    "They sell new line of credit plans.",
    "Start a new paragraph here.",
    "The trial period ends today.",
    "We agreed on a long cooling period.",
    "Dinosaurs, Cretaceous period.",
    "She likes period dramas.",
    "Period pain is common.",
    "Colon cancer runs in families.",
    "He studies stomach and colon surgery.",
    "I never use the Oxford comma.",
    "Export it as comma separated values, or comma-delimited.",
    "The car came to a complete full stop.",
    "There is a big question mark over it.",
    'How do you spell "comma"?',
    "Commas and periods are commands.",
    "Uh-huh, the umbrella is at UM. Uh oh.",
    "The gap is 5 um wide.",
]
MANDARIN = [
    ("你好逗号今天天气怎么样问号", "你好，今天天气怎么样？"),
    ("我明天到,句号,换行,请等我,感叹号。", "我明天到。\n请等我！"),
    ("我吃完了句号另起一段明天见", "我吃完了。\n\n明天见"),
    ("苹果顿号香蕉", "苹果、香蕉"),
    ("呃,我觉得,嗯,可以。", "我觉得,可以。"),
]
MANDARIN_WORDS = [
    "这里加一个逗号。",
    "为比赛画上了句号。",
    "逗号和句号的区别。",
    "部分号码打不通。",
    "他想换行业。",
    "我们要更换行程。",
    "删掉换行符。",
    "嗯。",
]


@pytest.mark.parametrize(("said", "typed"), [*COMMANDS, *zip(WORDS, WORDS, strict=True)])
def test_english(said, typed):
    assert written(said, "en") == typed


@pytest.mark.parametrize(
    ("said", "typed"), [*MANDARIN, *zip(MANDARIN_WORDS, MANDARIN_WORDS, strict=True)]
)
def test_mandarin(said, typed):
    assert written(said, "zh") == typed


def test_um_is_a_word_in_german():
    assert written("Um acht Uhr geht es um Geld.", "de") == "Um acht Uhr geht es um Geld."


@pytest.mark.parametrize(
    ("earlier", "later", "between"),
    [
        ("One.", "Two.", " "),
        ("Раз", "два", " "),
        ("안녕", "친구", " "),
        ("Hello.", "你好", " "),
        ("", "One.", ""),
        ("你好。", "再见", ""),
        ("你好?", "再见", ""),
        ("你好。", "Python", ""),
        ("One.\n", "Two.", ""),
        ("One.", "\nTwo.", ""),
        ("One", ", two", ""),
        ("One (", "two", ""),
    ],
)
def test_what_goes_between_two_dictations(earlier, later, between):
    assert separator(earlier, later) == between
