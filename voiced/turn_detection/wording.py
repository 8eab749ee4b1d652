"""What the words say about whether more will follow, in English and Mandarin."""

import re
from itertools import takewhile

from voiced.words import words


def _any_of(listing: str) -> str:
    return "|".join(each.replace("_", " ") for each in listing.split())


# The patterns read `words` joined by spaces, so each Chinese character stands alone.
_HANGING = _any_of("""
    a an the and or but with of to for from my your our their some if because um uh er
    at by into than as i i'm i'd i've i'll we it's that's which very also
    和 与 跟 把 在 从 给 或 但 而 是 很 呃 嗯 还_有 然_后 因_为 所_以 如_果 那_个 这_个 一_个 或_者
    的_时_候 的_话
""")
# Each ends like one of those, and is whole.
_NOT_HANGING = _any_of("""
    暖_和 温_和 柔_和 现_在 存_在 实_在 不_在 参_与 要_这_个 要_那_个 ^是 ^不_是
""")
_GREETING = _any_of("""
    hi hey hello ok okay yes yeah no sure well so now please just 请 你_好 麻_烦 那 好_的 好 对
""")
_COMMAND = _any_of("""
    activate add answer ask book bring buy calculate call cancel change check close convert count
    create deactivate decrease define delete increase
    describe dim disable enable explain find get give go help list lock look lower make mute name
    next open order pause play put raise read remember remind remove repeat resume run say search
    send set show skip spell start stop switch take tell translate turn unlock unmute wake write
    i'd_like i_would_like i_want i'll_have
    帮 打_开 关 开 设 定 调 播_放 放 暂_停 停 取_消 告_诉 提_醒 查 讲 说
    给_我 翻_译 解_释 我_要 我_想_要 把
""")
_QUESTION = _any_of("""
    what what's when where where's which who who's whose why how how's
    am is are was were do does did can could will would should may has have
    什_么 为_什_么 怎_么 如_何 谁
""")
# Each begins like a command or a question, and only leads up to one.
_OPENING_CLAUSE = _any_of("""
    when_i when_we when_you when_my 关_于 说_实_话 说_到 说_起
""")
_TAKES_LIST = _any_of("""
    add bring buy call get have include invite like need order pack take use want 买 要 加 带 有
""")
_DIGIT = r"\d|zero|oh|one|two|three|four|five|six|seven|eight|nine|[零〇幺一二三四五六七八九]"
_CLOSING = _any_of("""
    and or please thanks thank too then though sir ma'am ok okay right yes no bye
    和 或 及 还_有 谢_谢 吧
""")
_DETAILS = _any_of("""
    address number code postcode zip email e_mail spell spelt spelled iban password birth
    地_址 号_码 电_话 邮_箱 邮_编 怎_么_写 账_号 密_码
""")

_ENDS_HANGING = re.compile(rf"(^| )({_HANGING})$")
_ENDS_WHOLE = re.compile(rf"(^| )({_NOT_HANGING})$")
_OPENS_REQUEST = re.compile(
    rf"(({_GREETING}) )*(?!({_OPENING_CLAUSE})( |$))({_COMMAND}|{_QUESTION})( |$)"
)
_ASKS_IN_MANDARIN = re.compile(
    r"(吗|呢|什 么|怎 么 样|多 少|几( 点( 了| 钟)?| 号)?|哪 里|哪 儿|是 谁)$"
)
_ASKS_FAVOUR = re.compile(r"(^| )(can|could|would|will) (you|i) ")
_YES_OR_NO = re.compile(r"(yes|yeah|yep|sure|no|nope|好( 的)?|是( 的)?|不( 用)?)( please| thanks)?")
_MAY_BEGIN_LIST = re.compile(rf"(^| )({_TAKES_LIST}) ")
_PART_OF_CODE = re.compile(rf"{_DIGIT}|double|triple|[b-hj-z]|[a-z]*\d[\w,.]*")
_QUANTITY = re.compile(r"\d{1,2}|[1-9][\d,]{0,6}00|(19|20)\d\d|\d+[.:]\d\d?|\d+(st|nd|rd|th|am|pm)")
_NAMES_DETAILS = re.compile(rf"(^| )({_DETAILS})( |$)")
_CLOSES_LIST = re.compile(rf"(^| )({_CLOSING})( |$)")
_SENTENCE_BREAK = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])(?=.)")
_TRAILING_OFF = ("...", "…", "-", "—", ",", "，", "、")
_WHOLE_NUMBERS = (10, 11, 15, 16)  # in digits


def is_hanging(text: str) -> bool:
    """Whether it stops where a sentence seldom does. A question may end on a preposition."""
    if text.endswith(_TRAILING_OFF):
        return True
    if is_question(text) or _ENDS_WHOLE.search(_spaced(text)):
        return False
    return bool(_ENDS_HANGING.search(_spaced(text)))


def is_question(text: str) -> bool:
    """Whether the last sentence is one. Whisper often leaves Mandarin without punctuation."""
    return text.endswith(("?", "？")) or bool(_ASKS_IN_MANDARIN.search(_spaced(text)))


def is_request(text: str) -> bool:
    """Whether it is one sentence, and that a command or a question."""
    if _SENTENCE_BREAK.search(text) or _spaced(text).endswith("的 时 候"):
        return False
    return is_question(text) or bool(_OPENS_REQUEST.match(_spaced(text)))


def is_open_ended(text: str, last_reply: str) -> bool:
    """Whether it is of a kind that people give in groups, each of which sounds finished."""
    if _asks_for_details(last_reply) and not _YES_OR_NO.fullmatch(_spaced(text)):
        return True
    if is_question(text) and not _ASKS_FAVOUR.search(_spaced(text)):
        return False
    return bool(_final_code(text)) or _ends_in_list(text)


def ends_in_whole_number(text: str) -> bool:
    """Whether it ends with as many digits as a telephone or card number has."""
    return len(re.findall(_DIGIT, _final_code(text))) in _WHOLE_NUMBERS


def _final_code(text: str) -> str:
    """Digits or letters given one by one at the end, as opposed to an amount, a time or a year."""
    tail = " ".join(reversed([*takewhile(_PART_OF_CODE.fullmatch, reversed(words(text)))]))
    is_code = " " in tail or (any(map(str.isdigit, tail)) and not _QUANTITY.fullmatch(tail))
    return tail if is_code else ""


def _ends_in_list(text: str) -> bool:
    """A short item after a comma, and no "and" yet to announce the last."""
    first, *items = re.split(r",(?!\d)|[，、]", _SENTENCE_BREAK.split(text)[-1])
    if not items or _CLOSES_LIST.search(_spaced(items[-1])):
        return False
    if len(items) == 1 and not ("、" in text or _MAY_BEGIN_LIST.search(_spaced(first))):
        return False  # "Good morning, Jarvis"
    return len(words(items[-1])) <= (2 if items[-1].isascii() else 4)


def _asks_for_details(reply: str) -> bool:
    sentence = _SENTENCE_BREAK.split(reply.strip())[-1]
    asks = is_question(sentence) or sentence.startswith(("Please", "请"))
    return asks and bool(_NAMES_DETAILS.search(_spaced(sentence)))


def _spaced(text: str) -> str:
    return " ".join(words(text.replace("’", "'")))
