"""Every other language: signs from a table, units and dates from CLDR, digits from espeak-ng.

espeak-ng drops most signs in most languages, and often the decimal mark, so none is left to it.
"""

import tomllib
from datetime import date
from decimal import Decimal
from importlib.resources import files

import regex
from babel import Locale, localedata
from babel.dates import format_date
from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit
from num2words import num2words

from voiced.text import any_of
from voiced.tts.normalize.rules import (
    LINE_START,
    LanguageRules,
    Rule,
    Vocabulary,
    follows,
    table,
)
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.signs import ENGLISH, exponent, name, standard
from voiced.tts.normalize.units import AFTER_NUMBER, CURRENCIES

_DATA = tomllib.loads(files(__name__).joinpath("words.toml").read_text("utf-8"))
_FALLBACK = ENGLISH | {",": "comma", "or": "or", "half": "one half", "doctor": "", "link": "link"}
_FALLBACK |= {"code": "Code left out", "emoji": "Only emoji"}

_ORDINAL_DOT = {"cs", "da", "de", "fi", "hu", "is", "lb", "lv", "no", "pl", "sk", "sl", "tr"}
_ORDINALS = {"da", "de", "fi", "hu", "no", "pl", "tr"}  # as far as num2words has them

_UNITS = {sign: unit for sign, unit in AFTER_NUMBER.items() if unit.cldr}
_GERMAN_ARTICLE = r"\b(?i:de[rmns]|die|das|am|im|vom|zu[mr]|beim|[ms]eine?[mnr]?|ihre?[mnr]?) "
# Nouns have capitals too, so an ordinal is told from the end of a sentence by these.
_GERMAN_OPENING = (
    r"(?:D(?:a\w{0,5}|e[rmnr]\w{0,4}|ie\w{0,3}|u|och|ort)|E[rs]|Ein\w{0,2}|I(?:ch|hr|[mn])|Sie|So"
    r"|W(?:ir|enn|as|ie|er)|A(?:ber|ls|lso|[mn]|uch|uf)|Und|Man|Mit|Für|Bei|Nach|Nun|Jetzt|Hier)\b"
)
_is_inflected = follows(r"\b(?i:de[mns]|am|im|vom|zu[mr]|beim|\w+e[mn]|(?:in|an|auf) der|bis|ab) ")
_follows_article = follows(_GERMAN_ARTICLE)


class _Reader:
    def __init__(self, language: str) -> None:
        row = _DATA["rows"].get(language)
        columns = _DATA["columns"].split("|")
        self.words = dict(zip(columns, row.split("|"), strict=True)) if row else _FALLBACK
        self.language = language
        self.locale = Locale.parse(language if localedata.exists(language) else "en")
        self.has_decimal_comma = get_decimal_symbol(self.locale) == ","
        self.vocabulary = self._vocabulary()

    def _vocabulary(self) -> Vocabulary:
        words = self.words
        signs = {sign: word for sign, word in words.items() if len(sign) == 1}
        signs |= {"/": words["÷"], "→": words["–"], "±": f"{words['+']} {words['−']}"}
        for sign, strict in ("≤<", "≥>"):
            signs[sign] = f"{words[strict]} {words['or']} {words['=']}"
        for sign, currency in CURRENCIES.items():
            signs[sign] = get_currency_name(currency.cldr or currency.english, locale=self.locale)
        return Vocabulary(
            signs=signs,
            number=self.decimal,
            fraction=self.fraction,
            power=lambda said: f"{words['^']} {said}",
            percent=f"{{}} {words['%']}",
            link=words["link"],
            code_left_out=f"{words['code']}.",
            only_emoji=f"{words['emoji']}.",
        )

    def whole(self, digits: str) -> str:
        is_code = len(digits) > 1 and (digits[0] == "0" or len(digits) > 12)
        return self.digits(digits) if is_code else digits

    def digits(self, text: str) -> str:
        return " ".join(text)

    def decimal(self, text: str, mark: str = "") -> str:
        whole, _, decimals = text.partition(".")
        word = self.words[mark or ("," if self.has_decimal_comma else ".")]
        after = self.whole(decimals) if len(decimals) == 2 else self.digits(decimals)
        return f"{self.whole(whole)} {word} {after}" if decimals else self.whole(whole)

    def fraction(self, top: str, bottom: str) -> str:
        if (top, bottom) == ("1", "2"):
            return str(self.words["half"])
        return f"{self.whole(top)} {self.words['÷']} {self.whole(bottom)}"

    def numbers_in(self, text: str, between: str) -> str:
        return between.join(map(self.whole, regex.findall(r"\d+", text)))

    def quantity(self, found: Match) -> str:
        text = regex.sub(r"\D", "", found["whole"]) + (f".{found['part']}" if found["part"] else "")
        said = self.decimal(text, found["mark"] or "")
        if found["currency"]:
            said = self._with_unit(said, Decimal(text), found["currency"], "")
        if found["unit"]:
            said = self._with_unit(said, Decimal(text), found["unit"], found["power"] or "")
        return said

    def _with_unit(self, said: str, value: Decimal, sign: str, power: str) -> str:
        raised = exponent({"²": "2", "³": "3"}[power], self.vocabulary) if power else ""
        code = (CURRENCIES.get(sign) or _UNITS[sign]).cldr
        if code.isupper() or not code:
            currency = get_currency_name(code or "bitcoin", value, self.locale)
            return f"{said} {currency} {raised}".strip()
        if power and sign in ("m", "cm", "km"):
            code = f"{'square' if power == '²' else 'cubic'}-{code.removeprefix('length-')}"
            raised = ""
        # Past a million, only the last digits decide the plural.
        value = value if value < 10**9 else value % 10**6 + 10**6
        phrase = standard(format_unit(value, code, format="0.###", locale=self.locale))
        phrase = regex.sub(r"\d[\d.,]*", f" {said} ", phrase, count=1)
        # Where CLDR has no name, it gives the sign back.
        phrase = regex.sub(
            r"[%\p{S}‰²³/]", lambda left: f" {name(left[0], self.vocabulary)} ", phrase
        )
        return " ".join([*phrase.split(), *raised.split()])

    def ordinal(self, digits: str, *, inflected: bool = True) -> str:
        if self.language not in _ORDINALS or not int(digits):
            return self.whole(digits)
        said = str(num2words(int(digits), lang=self.language, to="ordinal"))
        return f"{said}n" if self.language == "de" and inflected else said

    def dotted(self, found: Match) -> str:
        said = self.ordinal(found[1], inflected=_is_inflected(found))
        return (
            f"{said}r"
            if self.language == "de" and said[-1] == "e" and not _follows_article(found)
            else said
        )

    def date(self, found: Match) -> str:
        year, day = found.groupdict().get("year"), int(found["day"])
        form = "long" if year else self.locale.datetime_skeletons["MMMMd"].pattern
        try:
            written = format_date(
                date(int(year or 2000), int(found["month"]), day), form, self.locale
            )
        except ValueError:
            return self.numbers_in(found[0], ", ")
        if self.language == "de":
            written = written.replace(
                f"{day}.", self.ordinal(str(day), inflected=_is_inflected(found))
            )
        written = regex.sub(r"\s[гр]\.$|\.", "", written)
        return regex.sub(r"\d+", lambda digits: self.whole(digits[0]), written)


def _numbers(reader: _Reader) -> list[Rule]:
    group = "[ .'’]" if reader.has_decimal_comma else "[,٬]"
    lakhs = "" if reader.has_decimal_comma else r"(?:,\d\d(?=,\d)){0,3}"
    months = any_of(reader.locale.months["format"]["wide"].values())
    after_article = (
        rf"|(?! {_GERMAN_OPENING})(?<!\n\d{{1,3}}\.|\A\d{{1,3}}\.)"
        if reader.language in ("de", "lb")
        else ""
    )
    ordinal = Rule(rf"(\d{{1,3}})\.(?= )(?:(?= \p{{Ll}}){after_article})", reader.dotted)
    day = Rule(r"(?P<day>[0-3]?\d)\.(?P<month>[01]?\d)\.(?= \p{Ll}|,)", reader.date)
    return [
        Rule(rf"(\d\d?)\.(?= {months}\b)", reader.dotted),
        *([ordinal, day] if reader.language in _ORDINAL_DOT else []),
        Rule(rf"{LINE_START}(\d{{1,3}})[.)] ", lambda found: f"{reader.whole(found[1])},"),
        Rule(
            r"(?:(?P<day>[0-3]?\d)[./](?P<month>[01]?\d)[./](?P<year>[12]\d{3})"
            r"|(?P<year>[12]\d{3})[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d))(?!\d)",
            reader.date,
        ),
        Rule(
            r"([0-2]?\d)[.:]([0-5]\d) Uhr\b",
            lambda found: f"{int(found[1])} Uhr {int(found[2]) or ''}".strip(),
        ),
        Rule(r"[0-2]?\d:[0-5]\d(?!\d)", lambda found: found[0]),
        Rule(
            r"(?:0\d{1,4}(?:[ /-]\d{2,8}+){1,5}|(?=[\d-]{9})\d{1,6}(?:-\d{1,8}+){2,5})(?!\d)",
            lambda found: ", ".join(map(reader.digits, regex.findall(r"\d+", found[0]))),
        ),
        Rule(
            r"(?!\d{1,3}(?:\.\d{3}){2,5}(?!\.?\d))\d{1,4}(?:\.\d{1,6}+){2,5}",
            lambda found: reader.numbers_in(found[0], f" {reader.words['.']} "),
        ),
        Rule(
            r"(\d{1,4})/(\d{1,4})(?![\d/]|[.,]\d)", lambda found: reader.fraction(*found.groups())
        ),
        # An ending that espeak-ng reads with its number, as in "1er" or "2º".
        Rule(r"\d{1,4}(?:er|re|ème|e|de|ste|[ºª])(?!\w)", lambda found: found[0]),
        Rule(
            rf"(?:(?P<currency>{any_of(CURRENCIES)}) ?)?"
            rf"(?P<whole>[1-9]\d{{0,2}}{lakhs}(?:{group}\d{{3}}(?!\d)){{1,4}}|\d{{1,20}}+)"
            r"(?:(?:(?P<mark>[.,])|٫)(?P<part>\d{1,20}+))?"
            rf"(?: ?(?P<unit>{any_of(_UNITS)})(?P<power>[²³])?"
            r"(?!(?<=\p{L})[\p{L}'’]|(?<=[%\p{Sc}])\d))?",
            reader.quantity,
        ),
    ]


def rules(language: str) -> LanguageRules:
    reader = _Reader(language)
    doctor = reader.words["doctor"] or "Doctor"  # Latin letters then go to the English voice
    titles = {"Dr": doctor, "dr": doctor, "Prof": "Prof", "prof": "prof"}
    titles |= _DATA["abbreviations"].get(language, {})
    words = [
        table(titles, after=r"\.(?= )"),
        Rule(r"(?<=\d ?)x(?= ?\d)", reader.words["×"]),
        Rule(r"(\p{Ll})\.(?= ?\p{L}\.)", lambda found: found[1]),
    ]
    signs = [
        # A sentence does not start in lower case.
        Rule(r"(?<=\b\p{L}{1,5})\.(?= \p{Ll})|(?<=\b\p{Ll})\.(?= \d)"),
        Rule(r"(?<=\d ?\p{L}{0,4})/(?=\p{L})", reader.words["÷"]),
        Rule(r"[°℃]", lambda found: _degrees(reader, found[0])),
    ]
    if subtract := _DATA["subtract"].get(language):
        signs.append(Rule(r"(?<=\d ?)−|(?<=\d )-(?= [\d.,]{1,20} ?=)", subtract))
    return LanguageRules(reader.vocabulary, _numbers(reader), words, signs)


def _degrees(reader: _Reader, sign: str) -> str:
    phrase = format_unit(5, _UNITS[sign].cldr, locale=reader.locale).replace("5", "").strip()
    return phrase.replace("°", " degrees ").strip()
