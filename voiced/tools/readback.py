"""Puts a call into plain words, so that the user hears all of what they confirm.

Speech leaves out Markdown, code, addresses and most signs. So every sign in a value is given by
its name, and the only punctuation that remains is the sentence's own.
"""

import unicodedata

import regex

from voiced.tools.tool import Json

_NAMES = {
    ".": "dot",
    "/": "slash",
    "\\": "backslash",
    "-": "dash",
    "_": "underscore",
    "@": "at sign",
    "*": "star",
    "#": "hash",
    "`": "backtick",
    "|": "pipe",
    '"': "quote",
    "\n": "new line",
    "\r": "carriage return",
    "\t": "tab",
}
_SIGN = regex.compile(
    r"\p{Default_Ignorable_Code_Point}"
    r"|(?<![\p{L}\p{M}])\p{M}"
    r"|^ | \Z|(?<= ) "
    r"|(?!(?<=\p{L})'\p{Ll})[^\p{L}\p{M}0-9 ]"
)


def read_back(name: str, arguments: Json) -> str:
    return f"Run {_label(name)}, with {_pairs(arguments)}." if arguments else f"Run {_label(name)}."


def _pairs(table: Json) -> str:
    return "; ".join(f"{_label(key)}: {_value(value)}" for key, value in table.items())


def _label(name: str) -> str:
    return _spelt(regex.sub(r"(?<=[^\W_])[_-](?=[^\W_])", " ", name))


def _value(value: object) -> str:
    match value:
        case dict():
            return f"a group of {len(value)} ({_pairs(value)}), end of group"
        case list():
            return f"a list of {len(value)} ({', '.join(map(_value, value))}), end of list"
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return str(value).replace("-", " minus ").strip()
    return "nothing" if value is None else _spelt(str(value))


def _spelt(text: str) -> str:
    return " ".join(_SIGN.sub(lambda sign: f" {_name(sign[0])} ", text).split()) or "empty text"


def _name(sign: str) -> str:
    official = unicodedata.name(sign, f"character {ord(sign)}")
    return _NAMES.get(sign) or official.lower().replace("-", " ")
