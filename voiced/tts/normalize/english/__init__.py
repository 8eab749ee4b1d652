"""How English reads numbers, signs and abbreviations."""

from voiced.tts.normalize.english import codes, dates, names, quantities
from voiced.tts.normalize.english.numbers import fraction, number, power
from voiced.tts.normalize.rules import (
    DECIMAL_COMMA,
    LINE_START,
    LanguageRules,
    Rule,
    Vocabulary,
    table,
)

_COMPARISONS = {"<": "is less than", ">": "is greater than", "≈": "is about"}
_COMPARISONS |= dict.fromkeys(("≤", "<="), "is less than or equal to")
_COMPARISONS |= dict.fromkeys(("≥", ">="), "is greater than or equal to")

_VOCABULARY = Vocabulary(
    signs={},
    number=number,
    fraction=fraction,
    power=power,
    percent="{} percent",
    link="a page on",
    code_left_out="I have left out the code.",
    only_emoji="The reply is only emoji.",
    and_so_on="and so on.",
    in_formula=_COMPARISONS | {"f(": "of", "∑_": "from"},
)

# Common openings that are taken as they come, with no wait for a token to show that they ended.
_PRONOUNS = "I|You|He|She|It|We|They|That|There|Here|What|Let"
_ANSWERS = "Yes|Sure|Okay|OK|Done|Certainly|Absolutely|Alright|Correct|Hello|Sorry|Thanks"

_OPERAND = r"(?<=(?:(?<!\p{L}{2})\p{N}|[)}]|(?<![\p{L}'’])\p{L}\|?)`? ?)"

_WORDS = [
    Rule(
        rf"(?<=\A\s{{0,8}})(?:(?:{_PRONOUNS})['’](?:m|s|re|ve|ll)|(?:{_ANSWERS})\.)",
        lambda found: found[0].replace("’", "'"),
    ),
    Rule(
        r"[xX](?:(?<=\d{3}.)(?=\d{3})"
        r"|(?<=[1-9].)(?=\d{1,3}(?:[ -](?:inch|cm|ft|f[eo]{2}t|pan|grid)))"
        r"|(?<=\d{3} .)(?= \d{3})(?! \d{3,9} ?=))",
        "by",
    ),
    Rule(
        r"x(?:(?<=[1-9]x|\d0x)(?=\d|/[a-z]{2}| (?:more|less|[a-z]{2,9}er|as|the|a|per|daily)\b)"
        r"|(?<=(?:[\d)%]|\d [a-z]{1,9}(?<! is| and| or| so| if)) x)(?= [\d($]))",
        "times",
    ),
    quantities.QUANTITY,
    *dates.WORDS,
    *names.WORDS,
]

_SIGNS = [
    *codes.SIGNS,
    *dates.SIGNS,
    *quantities.SIGNS,
    names.NUMERAL,
    Rule(DECIMAL_COMMA, "point"),
    table(_COMPARISONS, before=_OPERAND, after="(?![=>])"),
    Rule(r"(?<=\d):(?=\d)|(?<=\d ):(?= \d)", "to"),
    Rule(r"(?<=\d)[-–](?=\d{1,3} record\b)", "and"),
    Rule(r"(?<=[\w)] )%(?= \d)", "modulo"),
    Rule(r"(?<=\b(?:[A-D]|AB|O))-(?=[ ,.)])(?! ?\d)", "minus"),
    Rule(
        r"(?<=[ `])(--?)(?=[a-zA-Z])(?![xyz]\b)", lambda found: " ".join(["dash"] * len(found[1]))
    ),
    Rule(r"\|\|(?<=\w \|\|)(?= \w)", "or"),
    Rule(r"/(?:(?<=\d/)|(?<=\p{L}{2}/)(?=\d)|(?<=(?:[ `~]|/[\w.-]{1,30})/)(?=[\w.]))", "slash"),
    table({"°C": "degrees Celsius", "°F": "degrees Fahrenheit"}),
    Rule(r"(?<=[ `])~(?=/)|(?<=\b[A-Z]{3,9})~(?=\d)", "tilde"),
    Rule(r"(?<=°[CF] ?)/", "slash"),
]


def rules(_language: str) -> LanguageRules:
    list_item = Rule(rf"{LINE_START}([0-9]{{1,3}})[.)] ", lambda found: f"{number(found[1])},")
    numbers = [list_item, *dates.NUMBERS, *codes.NUMBERS, *quantities.NUMBERS]
    return LanguageRules(_VOCABULARY, numbers, _WORDS, _SIGNS)
