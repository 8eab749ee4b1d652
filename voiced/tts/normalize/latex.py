"""LaTeX, read from left to right as it arrives, so that no depth of braces costs anything."""

import regex

from voiced.tts.normalize.rules import Rule, Vocabulary, compiled
from voiced.tts.normalize.scanner import Match, Pattern, before
from voiced.tts.normalize.signs import exponent, name

# Prose has words, so a price is told from a formula at the word after it.
_TERM = (
    r"(?:\\[a-zA-Z]{1,16}+|(?!(?<= )[a-z]{2})[a-zA-Z]{1,2}+(?![a-zA-Z])"
    r"|\\[$%]|[-+*/=<>^_(){}|!.,:\d \\])"
)
OPENING = Pattern(
    r"\\[(\[]"
    r"|(?<!\$)\$\$(?= ?\r?\n|[^$\n]{0,40}?[=^\\_]|[^$\n]{1,80}+(?<![ ,])\$\$(?!\$)"
    rf"|{_TERM}{{1,60}}+(?<=[-+*/<>].{{0,60}})\$\$)"
    r"|(?<![\d\\])\$(?=\\[a-zA-Z$]|[a-zA-Z](?:[$^_(]| ?[=+<>]))"
    rf"|(?<![\p{{Latin}}\d$\\]|\d )\$(?={_TERM}{{1,60}}+(?<![ (-])\$(?!\d)"
    r"|[^\s\d$.`][^$\n`]{0,80}+(?<! )\$(?![a-zA-Z\d])"
    rf"| {_TERM}{{1,60}}+(?<=[=\\^].{{0,60}})\$(?! ?\d))"
)
_CLOSINGS = {"\\(": r"\\\)|(?=\n)", "\\[": r"\\\]|(?=\n\n)", "$$": r"\$\$|(?=\n\n)"}

_SIGNS = {
    command: sign
    for sign, commands in {
        "≤": "le leq leqslant",
        "≥": "ge geq geqslant",
        "<": "lt",
        ">": "gt",
        "≠": "ne neq",
        "≈": "approx sim simeq",
        "≡": "equiv",
        "×": "times cdot ast",
        "÷": "div",
        "±": "pm",
        "√": "sqrt",
        "→": "to rightarrow longrightarrow mapsto",
        "⇒": "Rightarrow implies",
        "⇔": "Leftrightarrow iff",
        "∞": "infty",
        "∑": "sum",
        "∏": "prod",
        "∫": "int",
        "∂": "partial",
        "∈": "in",
        "∝": "propto",
        "∪": "cup",
        "∩": "cap",
        "∠": "angle",
        "°": "circ degree",
    }.items()
    for command in commands.split()
}
_FUNCTIONS = {"sin": "sine", "cos": "cosine", "tan": "tangent", "ln": "natural log", "lim": "limit"}
_LAYOUT = regex.compile(
    r"[dtc]?frac|left|right|[bB]igg?[lr]?|q?quad|boxed|(?:display|text)style|math\w+|text\w*"
    r"|operatorname|[lc]?dots|limits"
)
_NUMBER = r"\d{1,20}+(?:(?:,|\{,\})\d{3}(?!\d)){0,5}+(?:\.\d{1,20}+)?+"


def closing(opening: Match) -> Pattern:
    return compiled(_CLOSINGS.get(opening[0], r"(?<!\\)\$|(?=\n)"))


def commands(vocabulary: Vocabulary) -> list[Rule]:
    """These are also read outside a formula, since models often leave out its delimiters."""

    def command(found: Match) -> str:
        word = found[1]
        if word in _SIGNS:
            return vocabulary.in_formula.get(_SIGNS[word]) or name(_SIGNS[word], vocabulary)
        return "" if _LAYOUT.fullmatch(word) else _FUNCTIONS.get(word, word)

    def over(found: Match) -> str:
        """A pause shows where a numerator of several terms ends."""
        is_long = regex.search(r"[-+ ]", before(found).rpartition("frac{")[2])
        return f"{', ' if is_long else ''}{name('/', vocabulary)}"

    return [
        Rule(
            r"\\[dt]?frac(?:\{(\d{1,9})\}\{(\d{1,9})\}|(\d)(\d))",
            lambda found: vocabulary.fraction(found[1] or found[3], found[2] or found[4]),
        ),
        Rule(r"\}\{(?<=frac\{.{1,90}\}\{)", over),
        Rule(r"\\binom\{(\w{1,9})\}(?=\{)", lambda found: f"{found[1]} choose"),
        Rule(r"\\sqrt\[3\]", name("∛", vocabulary)),
        Rule(r"\^\{?\\circ\}?", name("°", vocabulary)),
        Rule(r"\\(?:begin|end)\{[a-z*]{1,16}\}(?:\{[lcr|]{1,16}\})?"),
        Rule(r"\\([a-zA-Z]{1,20}+)", command),
    ]


def formula(vocabulary: Vocabulary) -> list[Rule]:
    """Inside a formula a dash is a minus, letters are variables, and a number is only a number."""
    signs = {"-": "−", "–": "−", "*": "×", "/": "÷", "!": "!"}

    def number(found: Match) -> str:
        said = vocabulary.number(regex.sub("[{,}]", "", found[1]))
        return vocabulary.percent.format(said) if found[2] else said

    return [
        Rule(rf"({_NUMBER})(\\?%)?", number),
        Rule(r"(?<=\\(?:text|math|operator)[a-z]{0,6}\{[^{}]{0,60})\p{Latin}{1,30}+", _as_it_is),
        Rule(r"[a-zA-Z]{4,30}+|[a-zA-Z]", _as_it_is),
        Rule(
            r"-(?<=(?:[=<>({\[,$]|\\[a-z]{2,6}) ?-)",
            vocabulary.in_formula.get("(−") or name("−", vocabulary),
        ),
        Rule(r"[-–*/!](?<!\\!)", lambda found: name(signs[found[0]], vocabulary)),
        Rule(r"(?<=[\d)])(?:\\left)?\(", name("×", vocabulary)),
        Rule(r"(?<=(?<![a-zA-Z])[fgh]'?)\(", vocabulary.in_formula.get("f(", "")),
        Rule(r"(?<=[a-zA-Z])'", name("′", vocabulary)),
        Rule(r"(?<![\w)}|])\|(?=[^|\n]{1,30}\|)", name("|", vocabulary)),
        Rule(r"(?<=\\(?:sum|prod|int))_", vocabulary.in_formula.get("∑_", "")),
        Rule(
            r"(?<=\\(?:sum|prod|int)_(?:\w|\{[^{}]{1,24}\}))\^",
            name("–", vocabulary),
        ),
        Rule(r"\^(\d)(?=[a-zA-Z])", lambda found: exponent(found[1], vocabulary)),
        Rule(r"\^(?=\{(?!\\circ)(?![^(){}\n]{1,24}\}))|\^(?=\\(?!circ))", name("^", vocabulary)),
        Rule(r"\)(?<=\(\w\))"),
        Rule(r"\\\\", ","),
        Rule(r"\\[,;:! ]|[&~\n]"),
    ]


def _as_it_is(found: Match) -> str:
    return found[0]
