"""Numbers, dates, times, codes, units and money, as they are read in Mandarin."""

import regex
from cn2an import an2cn

from voiced.text import any_of
from voiced.tts.normalize.rules import LINE_START, VULGAR_FRACTION, Rule, follows, fraction_parts
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.units import AFTER_NUMBER, CURRENCIES

_NUMBER = r"(?:(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,20}+)(?:\.\d{1,20}+)?+|(?<![\w.])\.\d{1,20}+)"
_COUNTED = (
    "[个位只条本张次天周年岁点件杯种辆台名份块元斤米人倍千万亿片粒颗勺瓶场家克升吨秒篇项套层碗根袋]"
    "|小时|分钟|公[里斤]|[毫厘][克米升]|美元|汤匙|茶匙"
)
_MONTH = "(?P<month>1[0-2]|0?[1-9])"
_DAY = "(?P<day>3[01]|[12][0-9]|0?[1-9])"
_LABEL = (
    r"(?:拨打?|致电|电话|热线|手机号?|号码|[证密代编验件误态]码|邮编|[编尾单账卡工学房]号|分机|\d转|端口"
    r"|QQ|chmod)"
    r"(?:号码?)?[是为]?[ :：*`“]{0,4}"
)
_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_POWERS = {"²": "平方", "^2": "平方", "³": "立方", "^3": "立方"}

_is_rating = follows(r"(?:评分|得分|打分|评价|成绩|评级)[^。\n]{0,8}")
_is_ordinal = follows("第 ?")
_is_shooting = follows("(?:投篮|三分球?|罚球)[为是：: ]?")
_follows_number = follows(r"\d ")


def digits(text: str) -> str:
    return text.translate(_DIGITS)


def number(text: str, *, is_amount: bool = False) -> str:
    """A leading zero marks a code, and so do ten digits that count nothing and are not round."""
    whole, _, decimals = text.partition(".")
    is_long = len(whole) > (16 if is_amount or whole.endswith("00000") else 9)
    if "," not in whole and (is_long or whole[:1] in "0"):
        said = digits(whole or "0")
    elif len(plain := whole.replace(",", "")) > 16:
        said = digits(plain)
    else:
        said = regex.sub("^二(?=[千万亿])|(?<=[万亿零])二(?=千)", "两", str(an2cn(int(plain))))
    return f"{said}点{digits(decimals)}" if decimals else said


def fraction(top: str, bottom: str) -> str:
    return f"{number(bottom)}分之{number(top)}"


def _count(text: str, name: str) -> str:
    if "{}" in name:
        return name.format(number(text))
    return ("两" if text == "2" and "氏" not in name else number(text, is_amount=True)) + name


def _date(found: Match) -> str:
    year = found.groupdict().get("year")
    month, day = (number(found[part].lstrip("0")) for part in ("month", "day"))
    return f"{f'{digits(year)}年' if year else ''}{month}月{day}日"


def _time(found: Match) -> str:
    said = _count(str(int(found[1])), "点")
    for part, name in ((found[2], "分"), (found[3], "秒")):
        if part and int(part):
            said += number(part) + name
    return said


def _duration(found: Match) -> str:
    parts = zip(found.groups(), ("小时", "分", "秒"), strict=True)
    return "".join(_count(str(int(part)), name) for part, name in parts if part)


def _groups(found: Match) -> str:
    return ",".join(map(digits, regex.findall(r"\d+", found[0])))


def _slash(found: Match) -> str:
    top, bottom = fraction_parts(found["fraction"])
    if found["whole"]:
        return f"{number(found['whole'])}又{fraction(top, bottom)}"
    if found["event"] and found[0] == "9/11":
        return "九一一"
    if _is_shooting(found):
        return f"{number(bottom)}中{number(top)}"
    if float(top) <= int(bottom) and (_is_rating(found) or "." in top or found["points"]):
        return f"{number(top)}分,满分{number(bottom)}分"
    if float(top) > int(bottom) >= 40:  # blood pressure
        return f"{number(top)}比{number(bottom)}{found['points'] or ''}"
    return fraction(top, bottom) + (found["points"] or "")


def _name(found: Match) -> str:
    name = AFTER_NUMBER[found["unit"]].mandarin
    power = _POWERS.get(found["power"], "")
    return name.replace("每", f"每{power}") if "每" in name else power + name


def _quantity(found: Match) -> str:
    text, high = found["number"], found["high"]
    if not found["unit"]:
        if found["counted"] and not _is_ordinal(found):
            return _count(text, "")
        return number(text)
    name = _name(found)
    if not text:
        return name
    if high:
        low = _count(text, name) if "{}" in name else number(text)
        return f"{low}到{_count(high, name)}"
    return _count(text, (found["scale"] or "") + name)


def _apart(found: Match) -> str:
    """Without a pause, the numbers of "D3 400IU" would be heard as one."""
    return f"{',' if found['number'] and _follows_number(found) else ''}{_quantity(found)}"


def _money(found: Match) -> str:
    start = f"{number(found['low'])}到" if found["low"] else ""
    amount = regex.sub(r"\.00$", "", found["amount"])
    scale = {"k": "千", "K": "千", "M": "百万"}.get(found["scale"], found["scale"])
    return start + _count(amount, scale + CURRENCIES[found["currency"]].mandarin)


RULES = [
    Rule(rf"{LINE_START}(\d{{1,3}})(?:[.)](?!\d)|、)", lambda found: f"{number(found[1])},"),
    Rule(rf"(?P<year>[12]\d{{3}})[-/.·]{_MONTH}[-/.·]{_DAY}(?!\d)日?", _date),
    Rule(rf"(?:{_MONTH}/{_DAY}|{_DAY}/{_MONTH})/(?P<year>[12]\d{{3}}|\d\d)(?![\d/])", _date),
    Rule(
        rf"(?<=(?:日期|截止|截至|定于|生日)[是为到：: ]{{0,2}}){_MONTH}/{_DAY}(?![\d/])日?", _date
    ),
    # A round number of years is a length of time if the words around it say so.
    Rule(
        r"(?<=(?:[有约近达今]|(?<!到)了|超过) ?)[12]\d00(?= ?年(?!\d|代))"
        r"|[12]\d00(?= ?年(?:的?(?:历史|文明|时间)|之久|以?前(?![后往来夕])|以上))",
        lambda found: number(found[0]),
    ),
    Rule(
        r"(?:1\d|20)\d\d(?=(?:[-–—~至到/]\d{2,4})? ?(?:[年届]|赛季|[学财]年))"
        r"|(?<=公元前?)\d{3,4}(?=年)"
        r"|(?<=[（(])[12]\d{3}(?=[-–—][12]\d{3}[）)])|(?<=[（(][12]\d{3}[-–—])[12]\d{3}(?=[）)])"
        r"|[05-9]0(?=后)|985(?=[高大院工、/和])|211(?=[高大院工])"
        r"|(?<=\d{4}[-–/])\d\d(?=赛季|[学财]年)|(?<=[GDKZTC])\d{2,4}(?=次)"
        r"|(?<=\d秒)\d\d(?![\d\p{Latin}]|\.\d|[米次个毫])|(?<=\p{Han}[（(])\d{6}(?=[）)][^人个元]|\.[A-Z])",
        _groups,
    ),
    Rule(r"0([1-9])(?=[月日号])", lambda found: number(found[1])),
    Rule(
        r"(?<=(?:成绩|用时|纪录|马拉松|耗时|时长)[是为：]? ?)(?:(\d\d?):)?(\d\d?):([0-5]\d)(?!\d)",
        _duration,
    ),
    Rule(
        r"(?<!(?:比分|比例|比例尺)[是为]? ?|[以按])(2[0-4]|[01]?\d)[:：]([0-5]\d)(?::([0-5]\d))?"
        r"(?!\d|的?比例|战胜|击败|获胜)",
        _time,
    ),
    Rule(r"\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)", lambda found: digits(found[0]).replace(".", "点")),
    Rule(r"\d{1,4}(?:\.\d{1,6}+){2,5}", lambda found: "点".join(map(number, found[0].split(".")))),
    Rule(
        r"(?:(?:0\d{2,3}[- ]|\(0\d\d\) ?)\d{3,8}+(?:[- ]\d{4})?|1\d\d[- ]\d{4}[- ]\d{4}"
        r"|(?=[\d-]{9})\d{1,6}(?:-\d{1,8}+){2,5}|(?<=(?<!\d ?)\+)\d{1,3}(?=[ -]\d{3})"
        rf"|(?<={_LABEL})(?=[\d-]{{3}})\d{{1,20}}+(?:-\d{{1,8}}+){{0,3}}+"
        rf"(?! ?(?:{_COUNTED}|[a-zA-Z]))|(?<=[A-Z]{{2}})\d{{3,4}}(?=航班)"
        r"|(?<=(?:localhost|\.\d{1,3}\.\d{1,3}):)\d{2,5}"
        r"|\d{3,4}(?=室|房间|号房|办公室|会议室|教室)|\d{3,5}(?= ?(?:错误|状态码|端口))"
        rf"|(?:11[0249]|12[02]|12\d{{3}})(?:(?<=(?:打|报警|急救|火警)[^。\n]{{0,16}})"
        rf"(?! ?(?:{_COUNTED}|[a-z分度]))"
        r"|(?=急救|报警|热线|网站)))(?![\d%]|\.\d)",
        _groups,
    ),
    Rule(
        rf"(?:(?P<whole>\d{{1,3}})(?: (?=\d/\d(?!\d))| ?(?={VULGAR_FRACTION})))?"
        rf"(?P<fraction>{VULGAR_FRACTION}|(?<!\d/)\d{{1,3}}(?:\.\d{{1,2}})?/[1-9]\d{{0,3}}"
        r"(?![\d/]|\.\d))(?:(?<!\d ?\D|\d \d/\d)(?P<points>分)(?!钟))?"
        r"(?=(?P<event>事件|恐|袭)?)",
        _slash,
    ),
    Rule(
        rf"(?P<currency>{any_of(CURRENCIES)}) ?(?:(?P<low>{_NUMBER})[-–~](?=\d))?"
        rf"(?P<amount>{_NUMBER})(?P<scale>[kKM](?![a-zA-Z])|[万亿]{{0,2}})(?:美?元)?",
        _money,
    ),
    Rule(
        r"(\d(?:\.\d{1,20})?)[eE](?:(-)|\+?)(\d{1,3})(?![\da-zA-Z])",
        lambda found: f"{number(found[1])}乘以十的{'负' if found[2] else ''}{number(found[3])}次方",
    ),
    Rule(
        r"(\d)['′](1[01]|\d)[\x22″]",
        lambda found: f"{number(found[1])}英尺{number(found[2])}英寸",
    ),
]

# It also reads a unit alone, after a fraction.
QUANTITY = Rule(
    rf"(?:(?P<number>{_NUMBER})|(?<=(?:/\d{{1,4}}|{VULGAR_FRACTION}) ?)(?=\p{{L}}))"
    rf"(?:(?:[-–~](?P<high>{_NUMBER})|(?P<scale>[万亿])(?!%))? ?(?P<unit>{any_of(AFTER_NUMBER)})"
    r"(?P<power>[²³]|\^[23])?(?!(?<=\p{L})[a-zA-Z]|(?<=\p{Sc})\d)"
    rf"|(?<=\d)(?=(?P<counted> ?(?!年级|层|次方)(?:{_COUNTED}))?)(?(number)|(?!)))",
    _apart,
)
