"""Numbers that name something and are read digit by digit: telephones, codes, addresses."""

import regex

from voiced.tts.normalize.english.numbers import digits, number, words
from voiced.tts.normalize.rules import Rule
from voiced.tts.normalize.scanner import Match

_END = r"(?![\d%]|[.,]\d)"
_CALL = r"(?i:\b(?:call|dial|emergenc|hotline|lifeline|helpline|ambulance)[a-z]{0,4})"
_CONTACT = rf"(?:{_CALL}|(?i:\b(?:text|phone|ring)))"
_EMERGENCY = r"(?:9(?:11|88|99)|11[0129]|[2-8]11|101)"
_LABEL = (
    r"(?i:\b(?:code|pin|otp|pass(?:code|word)|zip|postcode|ext\.?|extension|id|port|tel\.?|fax"
    r"|flight(?-i: [A-Z]{2})?|reference|ending(?: in| with)?|(?:order|ticket|invoice|case) ?#"
    r"|chmod|umask|p\.?o\.? box"
    r"|(?:account|order|tracking|confirmation|reference|ticket|serial|card|phone|routing|policy)"
    r" (?:number|no\.))(?: is| was)?[ :#*`\x22]{0,5})"
)
# "The flight is 500 miles" counts something.
_COUNTS = (
    r"(?<= (?:is|was) \d{3,20})"
    r" (?!(?:and|or|but|so|to|for|on|in|at|by|from|if|when|which|then)\b)[a-z]"
)


def _groups(found: Match) -> str:
    return ", ".join(map(digits, regex.findall(r"\d+", found[0])))


def _ip_address(found: Match) -> str:
    return " dot ".join(map(digits, found[0].split(".")))


NUMBERS = [
    Rule(r"\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)", _ip_address),
    Rule(
        r"(?:(?<=(?<![\w)] )\+|\p{L}{2} \+)\d{1,3}(?:[ -]\(?\d{1,5}\)?){2,5}"
        r"|(?:1[-. ])?(?:\d{3}[-.]|\(\d{3}\) ?)\d{3}[-.]\d{4}"
        r"|(?=[\d-]{9})(?!(?:\d{1,4}0-){2})\d{1,6}(?:-\d{1,8}+){2,5}"
        r"|\d{4}(?: \d{4}){3}|0\d{2,4}(?:[ -]\d{3,8}+){1,2}"
        r"|555-\d{4}"
        r"|\d{3}-(?:0\d{3}|\d{3}[1-46-9](?! (?:[a-z]{2,12}s|[KMG]B|px)\b(?<!is)))"
        r"|1-8\d\d(?=-[A-Z]))"
        rf"{_END}(?! ?=)",
        _groups,
    ),
    Rule(
        rf"{_EMERGENCY}{_END}(?:(?<={_CALL}[^.\n]{{0,60}}|{_CONTACT} \d{{3}})"
        r"(?! [a-z]{3,12}s\b| people)"
        r"|(?<=911)(?= (?:call|operator|dispatch)))",
        _groups,
    ),
    Rule(
        rf"(?=\d{{3}})(?:(?<={_LABEL})\d{{3,20}}+(?:[ -]\d{{3,8}}+){{0,4}}+"
        rf"(?!{_COUNTS})"
        rf"|(?<={_CONTACT}(?: [\w\x22]{{1,8}} (?:to|at|on))? \*{{0,2}})"
        r"\d{3,20}+(?<=\d{5})(?<!000)"
        rf"|(?<=\p{{Ll}},? [A-Z]{{2}} )\d{{5}}(?:-\d{{4}})?){_END}",
        _groups,
    ),
    Rule(r"40([13])\(?([kb])\b\)?", lambda found: f"four oh {digits(found[1])} {found[2].upper()}"),
    Rule(
        r"[45][012]\d(?:(?= (?:error|status))"
        r"|(?<=(?i:HTTP|error|status) ...|(?:return|throw)s? an? ..[1-9])\b(?![-.,%]\w))",
        _groups,
    ),
    # These are read in pairs, as years are: "Form 1099", "1920x1080", "1080p".
    Rule(
        r"[1-9]\d{3}(?:(?<=(?:Form |\d{4}x)\d{4})(?!\d)|(?=x\d{3}|p\b))",
        lambda found: words(found[0], "year"),
    ),
    Rule(r"(49|76)ers\b", lambda found: f"{words(found[1]).removesuffix('e')}ers"),
    Rule(r"(?<=(?:localhost|\.\p{Ll}{2,5}|\.\d{1,3}\.\d{1,3}):)\d{2,5}(?!\d)", _groups),
    Rule(
        r"\d{1,4}(?:\.\d{1,6}+){2,5}",
        lambda found: " point ".join(map(number, found[0].split("."))),
    ),
]

SIGNS = [
    Rule(r"(?<=localhost|\.\p{Ll}{2,5}|\.\d{1,3}\.\d{1,3}):(?=\d)", "port"),
    Rule(r"(?<=\d)\.(?=\p{Ll})|(?<=[ `(/*])\.(?=\p{Ll}{2})", "dot"),
    Rule(r"(?<=[ `])(\.\.?)/", lambda found: f"{'dot ' * len(found[1])}slash"),
]
