"""English words for numbers."""

from num2words import num2words

NUMBER = r"(?:(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,20}+)(?:\.\d{1,20}+)?+|(?<![\w.])\.\d{1,20}+)"


def words(value: int | str, form: str = "cardinal") -> str:
    return str(num2words(int(value), to=form)).replace(",", "")


_DIGITS = {str(digit): words(digit) for digit in range(10)}


def digits(text: str) -> str:
    return " ".join(_DIGITS[digit] for digit in text if digit in _DIGITS)


def number(text: str) -> str:
    """A leading zero marks a code, and so do ten digits that are not a round number."""
    whole, _, decimals = text.partition(".")
    is_long = len(whole) > (15 if whole.endswith("0000") else 9)
    is_code = "," not in whole and (is_long or whole[:1] in "0")
    said = digits(whole) if is_code else words(whole.replace(",", ""))
    return f"{said} point {digits(decimals)}".strip() if decimals else said


def noun(name: str, *, plural: bool) -> str:
    """`name` is "foot|feet", or has its plural's ending in brackets."""
    one, _, many = name.partition("|")
    return (many or one.replace("(s)", "s")) if plural else one.replace("(s)", "")


def count(text: str, name: str) -> str:
    return f"{number(text)} {noun(name, plural=text != '1')}"


def fraction(top: str, bottom: str) -> str:
    if not 0 < int(top) < int(bottom) or (int(bottom) > 20 and int(bottom) not in (32, 64, 100)):
        return f"{number(top)} over {number(bottom)}"
    name = {2: "half", 4: "quarter", 100: "hundredth"}.get(int(bottom)) or words(bottom, "ordinal")
    return count(top, f"{name}(s)")


def power(exponent: str) -> str:
    return {"two": "squared", "three": "cubed"}.get(exponent, f"to the power of {exponent}")
