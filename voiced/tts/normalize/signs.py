"""Signs, in every language. One beside a number is spoken unless it is in `MAY_GO`."""

import unicodedata

import regex

from voiced.text import any_of
from voiced.tts.normalize.rules import VULGAR_FRACTION, Rule, Vocabulary, follows, fraction_parts
from voiced.tts.normalize.scanner import Match, before

# These go, or are a pause, where no rule finds a meaning in them.
MAY_GO = (
    r"[\p{Terminal_Punctuation}…、·¡¿|\p{Pd}"  # pauses and hyphens
    r"\p{Ps}\p{Pe}\p{Quotation_Mark}"  # brackets and quotes
    r"*_`~\\•\u2500-\u25ff"  # Markdown, bullets and drawn boxes
    r"\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
)

# Also for a language that has no word of its own for a sign.
ENGLISH = {
    "+": "plus",
    "−": "minus",
    "×": "times",
    "÷": "divided by",
    "/": "over",
    "=": "equals",
    "≠": "is not equal to",
    "<": "less than",
    ">": "greater than",
    "≤": "at most",
    "≥": "at least",
    "≈": "about",
    "±": "plus or minus",
    "√": "the square root of",
    "∛": "the cube root of",
    "^": "to the power of",
    "–": "to",
    "→": "to",
    "⇒": "implies",
    "⇔": "if and only if",
    "↑": "up",
    "↓": "down",
    ".": "point",
    "!": "factorial",
    "|": "the absolute value of",
    "%": "percent",
    "‰": "per mille",
    "°": "degrees",
    "&": "and",
    "@": "at",
    "#": "number",
    "№": "number",
    "§": "section",
    "¶": "paragraph",
    "$": "dollar",
    "★": "stars",
    "′": "prime",
    "∞": "infinity",
    "∑": "the sum",
    "∏": "the product",
    "∫": "the integral",
    "∂": "partial",
    "∆": "delta",
    "∈": "in",
    "∝": "is proportional to",
    "≡": "is equivalent to",
    "≪": "much less than",
    "≫": "much greater than",
    "∠": "angle",
}
_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "!==": "≠", "=/=": "≠", "==": "=", "===": "="}
_SPELLINGS |= {"+/-": "±", "+-": "±", "+/−": "±", "~=": "≈", "&&": "&"}
_SPELLINGS |= {"->": "→", "-->": "→", "=>": "→"}

_VARIANTS = dict(zip("＋－＝＜＞％＄＆＃＠／＊～〜￡٪", "+-=<>%$&#@/*~~£%", strict=True))
_VARIANTS |= dict(zip("‐‑‒﹣➕➖✖✕➗⋅∙∗∕⩽⩾≦≧≃≅∼˚∶", "--–-+−××÷×××/≤≥≤≥≈≈~°:", strict=True))
_VARIANT = regex.compile(rf"(?![ -~])[\d\p{{Zs}}{''.join(_VARIANTS)}]")

_VARIABLE = r"(?<![\p{Latin}'’])[a-zα-ω]"
_LEFT = rf"(?:[\p{{N}}%°)\]}}]|{_VARIABLE})[*`]{{0,2}}"
_RIGHT = r"[*`]{0,2}(?:[-−]?(?:\p{Sc}?\.?\p{N}|[(√π\\])|[a-zα-ω](?![\p{Latin}'’]))"
_AMOUNT = r"[*`]{0,2}\p{Sc}?\.?\p{N}"
# A number with what may cling to it, as in "18°C", "10 a.m." or "5 kg".
_QUANTITY = r"\p{N}(?:[%°℃℉\p{Sc}'\x22]|\p{L}{1,4}| ?°[CF]| [%€]| ?[apAP]\.?[mM]\.?)?[*`]{0,2}"
_BY_AN_AMOUNT = rf"(?:(?<=\d%? ?.)|(?=\ufe0f? ?{_AMOUNT}))"
_MEASURE = r"\d (?:[a-z]{1,2}|[KMGT]B|[kMG]?Hz|min|mph|[a-z]{2,8}s)"
_SUPERSCRIPTS = "[⁰¹²³⁴-⁹⁺⁻ⁿⁱˣ]"

_is_in_sum = follows(
    r"(?:(?:[=+×÷*^]|\d [-/]|(?i:what is|what's|calculate|compute)|计算) ?\(?[\d.]{1,20} ?)"
)
_is_score = follows(
    r"(?i:\b(?:w[io]n|los[st]|beat|scor|le?a?d|defeat|final|end|dr[ae]w))[^.\n]{0,40}"
)


def standard(text: str) -> str:
    """The text with plain digits, spaces and signs for their variants, one for one."""
    return text if text.isascii() else _VARIANT.sub(_standard, text)


def _standard(found: Match) -> str:
    return _VARIANTS.get(found[0]) or str(unicodedata.decimal(found[0], " "))


def name(sign: str, vocabulary: Vocabulary) -> str:
    """Every sign has a reading: the language's word, the English one, or its name in Unicode."""
    if known := vocabulary.signs.get(sign) or ENGLISH.get(sign):
        return known
    if regex.match(VULGAR_FRACTION, sign):
        return vocabulary.fraction(*fraction_parts(sign))
    if (value := unicodedata.numeric(sign, -1.0)) >= 0 and value.is_integer():
        return vocabulary.number(str(int(value)))
    return unicodedata.name(sign, "symbol").lower().removesuffix(" sign")


def exponent(text: str, vocabulary: Vocabulary) -> str:
    """Reads a short expression, such as "n+1", as a power."""
    parts = regex.findall(r"\d+(?:\.\d+)?|\\[a-z]+|[^\s(){}]", text.replace("-", "−"))
    return vocabulary.power(" ".join(_term(part, vocabulary) for part in parts))


def _term(part: str, vocabulary: Vocabulary) -> str:
    if part[0].isdecimal():
        return vocabulary.number(part)
    return part.lstrip("\\") if part[-1].isalpha() else name(part, vocabulary)


def _is_subtraction(found: Match) -> bool:
    """Whether a dash between two numbers is a minus, and not a range or a score."""
    if found["result"] or _is_in_sum(found):
        return True
    left = regex.search(r"(?r)(?<![\d:.,])(\d[\d,]*(?:\.\d+)?)( ?)\Z", before(found))
    if not left or not found["right"] or found[0] != "-":
        return False
    falls = float(left[1].replace(",", "")) > float(found["right"].replace(",", ""))
    if _is_score(found):
        return False
    return (
        bool(falls or left[2]) if found["verb"] else falls and bool(left[2]) and not found["word"]
    )


def operators(vocabulary: Vocabulary) -> list[Rule]:
    """The signs whose meaning depends on what is beside them."""

    def say(sign: str) -> str:
        return name(sign, vocabulary)

    return [
        # After a word, "!" is given at once as the end of a sentence.
        Rule(
            rf"(?!(?<=\p{{L}})(?<!{_VARIABLE})!){any_of(_SPELLINGS)}",
            lambda found: say(_SPELLINGS[found[0]]),
        ),
        Rule(r"(?<=!)==?", say("≠")),
        Rule(
            r"-(?<=(?<![\d\p{Latin}.])\d-)(?:(?=\d-\d)|(?<=\d-\d-))"
            r"(?=\d(?:-\d){0,3}+(?![\d\p{Latin}]| ?[-+=]))",
            ",",
        ),  # 4-3-3
        Rule(rf"[▲△⬆↗🔺🔼📈]{_BY_AN_AMOUNT}", say("↑")),
        Rule(rf"[▼▽⬇↘🔻🔽📉]{_BY_AN_AMOUNT}", say("↓")),
        Rule(rf"(?<={_QUANTITY} ?)[➡↔]{_BY_AN_AMOUNT}", say("→")),
        Rule(r"(?<=\d ?)⭐", say("★")),
        Rule(
            rf"(?=[-–~])(?<!\p{{Latin}}{{2}}[\d.]{{1,6}}|\bx86)"
            rf"(?:(?<={_QUANTITY}|{_MEASURE})(?:(?<![-−][\d.°CF]{{1,8}})--|.)(?=[-−]?{_AMOUNT})"
            rf"|(?<=(?:{_QUANTITY}|\d [a-zA-Z]{{1,2}}) ).(?= [-−]?{_AMOUNT}))"
            r"(?=(?: ?\p{Sc}?(?P<right>\d[\d,]{0,20}+(?:\.\d{1,20}+)?+)%?"
            r"(?:(?P<result>[a-z]?(?:[ \d.+×*/)-]{0,20}=| equals| [+×*÷] |等于))"
            r"|(?P<verb> (?:is|gives|makes|leaves) [-−]?\p{Sc}?\d)|(?P<word> ?\p{L}))?)?)",
            lambda found: say("−" if found[0] != "~" and _is_subtraction(found) else "–"),
        ),
        Rule(
            rf"(?=[-–—])(?:(?<![\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}\d—-][*`]{{0,2}})"
            rf"(?:-|(?<!\w)–|(?<!\S)—)(?:(?={_AMOUNT}|[√π∞]|\(\d)|(?=[xyz](?![\p{{Latin}}-])))"
            rf"|(?<={_LEFT} )[-–](?= {_RIGHT})(?! a )|(?<={_VARIABLE}|[)²³])-(?=\d)"
            r"|(?<=\d)-(?=[xyn](?![\w-])|\(\d)|(?<=[=(] ?)-|(?<=[\dCF]-)-(?=\d))",
            say("−"),
        ),
        Rule(r"(?<!~)~(?= ?[-−]?\p{Sc}?\.?\p{N})", say("≈")),
        Rule(r"(?<=(?<!\*[^*\n]{0,60})\d)\*\*(?=-?\d)|(?<=[\w)] )\*\*(?= [\w(])", say("^")),
        Rule(
            rf"(?=[*·])(?:(?<={_LEFT})(?<!\*[^*\n]{{0,60}}(?<!\d\*[\d.]{{1,20}}))"
            rf".(?!\*)(?={_RIGHT})"
            rf"|(?<=\d).(?=\d)|(?<=[\w)%°][*`]{{0,2}} )\*(?= (?:{_RIGHT}|\w))"
            rf"|(?<={_LEFT} )·(?= {_RIGHT}))",
            say("×"),
        ),
        Rule(
            rf"(?=/)(?:(?<={_LEFT} )//?(?= {_RIGHT})|(?<=\))/|(?<={_VARIABLE})/(?=[\d(]))", say("÷")
        ),
        Rule(r"(?<=[\d)])\((?=-?\w{1,6}(?: ?[+−×*] ?| - )\w)", say("×")),
        Rule(r"(?<=[\d)]|\bn)!(?= ?[=×*/]| is \d)", say("!")),
        Rule(r"(?<!\w)\|(?=[-−]?\w[\w+−-]{0,8}\| ?[=<>≤≥])", say("|")),
        Rule(r"(?<=[\p{Latin}\d])\.(?=\d)", say(".")),
        Rule(
            r"\^(?:([-−]?\d{1,9}+(?:\.\d{1,9}+)?+|-?[a-zA-Z](?![a-zA-Z]))"
            r"|[({]([^(){}\n]{1,24})[)}])",
            lambda found: exponent(found[1] or found[2], vocabulary),
        ),
        Rule(
            rf"(?<=[\d)]|(?<!\p{{Latin}})[\p{{Latin}}\p{{Greek}}]{{1,3}}){_SUPERSCRIPTS}{{1,12}}+",
            lambda found: exponent(unicodedata.normalize("NFKC", found[0]), vocabulary),
        ),
        Rule(
            r"[₀-₉]{1,9}+|[⁰¹²³⁴-⁹]{1,9}+",
            lambda found: vocabulary.number(unicodedata.normalize("NFKC", found[0])),
        ),
        # A path through menus.
        Rule(r"(?<=\p{L}\p{L}[*`\x22]{0,2} )>{1,2}(?= [*`\x22]{0,2}\p{L}{2})", ","),
    ]


def remaining(vocabulary: Vocabulary) -> Rule:
    """The last rule: mathematical signs, currencies and numerals anywhere, others by a number."""
    return Rule(
        rf"[%&°§★]|(?!{MAY_GO})(?:[\p{{Sm}}\p{{Sc}}\p{{N}}]|[\p{{S}}\p{{P}}]"
        rf"(?:(?<=(?:{_QUANTITY}|\d \p{{L}}{{1,3}}) ?.)|(?= ?[-−]?{_AMOUNT})))",
        lambda found: name(found[0], vocabulary),
    )
