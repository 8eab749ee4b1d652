"""Abbreviations and Roman numerals in English."""

import unicodedata

import regex

from voiced.text import any_of
from voiced.tts.normalize.english.numbers import words
from voiced.tts.normalize.rules import Rule, follows, roman_value, table
from voiced.tts.normalize.scanner import Match

# These stand before something, so their dot ends no sentence.
_TITLES = {
    "Mr": "Mister",
    "Mrs": "Missus",
    "Ms": "Miz",
    "Dr": "Doctor",
    "Prof": "Professor",
    "Mt": "Mount",
    "Gen": "General",
    "Gov": "Governor",
    "Sen": "Senator",
    "Rev": "Reverend",
    "Capt": "Captain",
    "Lt": "Lieutenant",
    "Sgt": "Sergeant",
    "vs": "versus",
    "cf": "compare",
    "approx": "approximately",
    "e.g": "for example",
    "E.g": "For example",
    "i.e": "that is",
}
_BEFORE_NUMBERS = {"No": "number", "Fig": "figure", "Vol": "volume", "p": "page", "pp": "pages"}
_BEFORE_NUMBERS |= {"Apt": "apartment", "Ste": "suite", "ext": "extension", "Ch": "chapter"}
_BEFORE_NUMBERS |= {"c": "circa", "ca": "circa", "Ext": "extension", "Rs": "rupees"}
_ENDINGS = {
    "etc": "et cetera",
    "St": "Street",
    "Ave": "Avenue",
    "Rd": "Road",
    "Blvd": "Boulevard",
    "Inc": "Incorporated",
    "Ltd": "Limited",
    "Corp": "Corporation",
    "Dept": "Department",
    "Jr": "Junior",
    "Sr": "Senior",
    "Ph.D": "PhD",
}
_STREETS = {"St": "Street", "Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Dr": "Drive"}
_STREETS |= {"Ln": "Lane", "Ct": "Court", "Pkwy": "Parkway", "Hwy": "Highway"}
_STREET = any_of([*_STREETS, *_STREETS.values()])
_COMPASS = {"N": "North", "S": "South", "E": "East", "W": "West"}
_WHOLE_WORDS = {"WWI": "World War one", "WWII": "World War two", "w/o": "without", "w/": "with"}
_WHOLE_WORDS |= {"vs": "versus", "and/or": "and or", "Apt": "apartment"}

_RULERS = (
    "Alexander|Alfonso|Benedict|Catherine|Charles|Clement|Constantine|Darius|Edward|Elizabeth"
    "|Felipe|Ferdinand|Francis|Frederick|George|Gregory|Henry|Innocent|Isabella|Ivan|James|John"
    "|Leo|Leopold|Louis|Mary|Mehmed|Napoleon|Nicholas|Otto|Paul|Peter|Philip|Pius|Ramesses|Ramses"
    "|Richard|Thutmose|Urban|Wilhelm|William"
)
_COUNTED = (
    "War|Part|Chapter|Volume|Book|Act|Scene|Phase|Type|Stage|Class|Title|Level|Grade|Section"
    "|Article|Episode|Schedule|Division|Tier|Category|Bowl|Vatican|Factor|Fantasy|Mark"
)
_NUMERAL = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXL])(?![\w&]|['’](?!s)|\.\w)"
_TITLE = r"\b(?:King|Queen|Pope|Emperor|Empress|Tsar|Prince|Pharaoh|Sultan) (?:\p{Lu}\p{Ll}+ ){1,2}"

_is_ruler = follows(rf"(?:\b(?:{_RULERS}) |{_TITLE})")
_is_titled = follows(_TITLE)
_is_counted = follows(rf"(?<!\b[Tt]he )\b(?:{_COUNTED})s? (?:[IVX]+(?:,| and| or| to) )?")
_may_be_counted = follows(rf"\b(?i:{_COUNTED})s? (?:[IVX]+(?:,| and| or| to) )?")
_is_named = follows(r"[\w,] \p{Lu}\p{Ll}+ ")


def _numeral(found: Match) -> str:
    """ "I" is mostly the pronoun, and "IV" or "XL" mostly letters: those need a word before."""
    text = unicodedata.normalize("NFKC", found[0]).upper()
    value = roman_value(text)
    is_certain = not found[0].isascii() or text != "I" or found["noun"]
    if _is_ruler(found) and (is_certain or _is_titled(found) or found["verb"]):
        return f"the {words(value, 'ordinal').capitalize()}"
    if (_is_counted(found) and text != "L") or (_may_be_counted(found) and is_certain):
        return words(value)
    if not found[0].isascii() or "II" in text or (text in ("IV", "VI", "IX") and _is_named(found)):
        return words(value)
    return ".".join(text) if regex.fullmatch("[IVXL]{2,3}", text) else text


NUMERAL = Rule(
    rf"(?:(?:(?<=\w )|(?![IVXL]\b)){_NUMERAL}|[Ⅰ-Ⅻⅰ-ⅻ])"
    r"(?=(?:(?<=(?i:e|r|t|s) I|\p{Lu}\p{Ll}+ I)(?:(?P<noun>[,.;:)]|['’]s| (?:diabetes|trial|error"
    r"|cancer|of|and [IV]))|(?P<verb> (?:was|ruled|reigned|died|became|in|and|is)\b)))?)",
    _numeral,
)

WORDS = [
    table(
        _COMPASS,
        before=r"(?<=\d )",
        after=rf"\.?(?=(?: [\p{{Lu}}\d]\w{{1,15}}){{1,2}} {_STREET}\b)",
    ),
    table(
        _STREETS,
        before=r"(?<=\d\w{0,2} (?:\p{Lu}[\w.]{0,15} ){0,3})(?<![ap]m |[AP]M |\d )"
        r"(?!(?:Dr|St)\. \p{Lu}\p{Ll})",
        after=r"(?:\.(?=[,;:)]| [\p{Ll}\d(]| [NS][EW]\b)|\b)",
    ),
    table(_TITLES, after=r"\.(?!\w)"),
    table(_BEFORE_NUMBERS, before=r"(?<![^ (])", after=r"\.(?= [0-9])"),
    Rule(r"(?<!\b(?:\p{Lu}\p{Ll}{2,20}|\d{1,3}\w\w) )St\.(?= \p{Lu})", "Saint"),
    table(_ENDINGS, after=r"(?:\.(?=[,;:)]| [\p{Ll}\d(])|(?=\.(?!\w)))"),
    table(_WHOLE_WORDS, after=r"(?!\w)"),
    NUMERAL,
]
