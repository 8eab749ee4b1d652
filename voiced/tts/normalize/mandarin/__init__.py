"""How Mandarin reads numbers and signs."""

from voiced.tts.normalize.mandarin.numbers import QUANTITY, RULES, fraction, number
from voiced.tts.normalize.rules import DECIMAL_COMMA, LanguageRules, Rule, Vocabulary, roman_value
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.units import CURRENCIES, PER

_NAMES = {
    "+": "加",
    "−": "减",
    "×": "乘以",
    "÷": "除以",
    "/": "除以",
    "=": "等于",
    "≠": "不等于",
    "<": "小于",
    ">": "大于",
    "≤": "小于等于",
    "≥": "大于等于",
    "≈": "约等于",
    "±": "正负",
    "√": "根号",
    "∛": "三次根号",
    "^": "的乘方,指数是",
    "–": "到",
    "→": "到",
    "⇒": "推出",
    "⇔": "等价于",
    "↑": "上升",
    "↓": "下降",
    ".": "点",
    "!": "的阶乘",
    "|": "绝对值",
    "%": "百分号",
    "‰": "千分号",
    "°": "度",
    "℃": "摄氏度",
    "&": "和",
    "@": "艾特",
    "#": "井号",
    "§": "章节",
    "★": "星",
    "′": "撇",
    "∞": "无穷大",
    "∑": "求和",
    "∏": "连乘",
    "∫": "积分",
    "∂": "偏",
    "∈": "属于",
    "∪": "并",
    "∩": "交",
    "∝": "正比于",
    "≡": "恒等于",
    "∠": "角",
}


def _power(exponent: str) -> str:
    exponent = exponent.replace(" ", "")
    exponent = f"负{exponent[1:]}" if exponent.startswith("减") else exponent
    return {"二": "的平方", "三": "的立方"}.get(exponent, f"的{exponent}次方")


def _rate(found: Match) -> str:
    unit = found["unit"] or ""
    area = {"²": "平方", "³": "立方"}.get(found["power"], "")
    return f"每{area}{PER[unit].mandarin if unit in PER else unit}"


_VOCABULARY = Vocabulary(
    signs=_NAMES | {sign: unit.mandarin for sign, unit in CURRENCIES.items()},
    number=number,
    fraction=fraction,
    power=_power,
    percent="百分之{}",
    link="网页",
    code_left_out="代码已略去.",
    only_emoji="回复里只有表情符号.",
    and_so_on="等等.",
    in_formula={"∑_": "从", "(−": "负"},
)

_WORDS = [
    QUANTITY,
    Rule(r"Dr\.(?= )", "Doctor"),
    Rule(r"(?<=\d ?)[xX](?= ?\d)", "乘以"),
    Rule(r"(?<=\d)w(?![a-zA-Z])", "万"),
    Rule(r"[a-zA-Z]{1,12}+(?=\d)", lambda found: found[0]),  # its digits are read in Mandarin
    Rule(
        r"(?<![a-zA-Z] )(?:I{2,3}|IV|VI{1,3}|IX|XI{1,3}|XIV|XVI?|[IVX](?=[世期型级类章]))"
        r"(?![a-zA-Z\d])",
        lambda found: number(str(roman_value(found[0]))),
    ),
]

_RESULT = "战胜|击败|获胜|取胜|[大险小战完]胜|领先|落后|不敌|[战打逼]平|[输负惜]|[赢夺]"
_SIGNS = [
    Rule(DECIMAL_COMMA, "点"),
    Rule(
        rf"(?<=\d)[-–](?:(?<=(?:比分|战绩|总分|{_RESULT})[^\d。\n]{{0,8}}"
        r"(?:\d{1,3}[-–]\d{1,3}[、，和]){0,6}\d{1,3}.)(?=\d)"
        rf"(?!\d{{1,3}} ?[个分名场秒%米])|(?=\d{{1,3}} ?(?:{_RESULT}|的比分)))|(?<=\d)[:：](?=\d)"
        r"(?<!\.\d{1,3}\.\d{1,3}:)",
        "比",
    ),
    Rule(r"(?<=localhost|\.\d{1,3}\.\d{1,3}):(?=\d)", "端口"),
    Rule(
        r"(?<=\d ?(?:[万亿公厘毫小个美]?"
        r"[年月日号点时分秒天周岁元米里度个次人克斤升万亿倍级层页]|分钟))"
        r"[-–~—](?=-?\p{Sc}?\d)(?![\d.]{1,9}\p{Han}{0,2} ?=)|(?<=\d)—(?=\d)",
        "到",
    ),
    Rule(r"(?<=\d\p{Han}{1,2})[-−](?=[\d.]{1,9}\p{Han}{1,2} ?=)", "减"),
    Rule(r"(?<=满\d{1,5})-(?=\d)", "减"),
    Rule(r"(?<=周[一二三四五六])[-–~](?=周)", "到"),
    Rule(
        r"(?=[-−–])(?<![a-zA-Z\d%℃°)²³] ?)(?:.(?P<cold>(?=[\d.,]{1,6}(?:[~到至]-?[\d.]{1,6})? ?"
        r"(?:℃|°[CF]|摄氏度|度)))|.(?=\p{Sc}?\.?\d|[a-z√\\](?![a-z])))",
        lambda found: "负" if found["cold"] is None else "零下",
    ),
    Rule(r"(?<!\d[%℃°a-zA-Z]{0,3} ?|~)~(?=\p{Sc}?\d)", "约"),
    Rule(r"(?<=\d[万亿]?)\+(?=\p{Han})", "多"),
    Rule(r"(?<=\d[^\W\d]{0,2})\+(?=[，。、；）])", "以上"),
    Rule(r"(?<!\d\p{Han}{0,2})(?<=\p{Han})\+(?=[\d.]{1,6}[%℃°])", "正"),
    Rule(
        r"/(?<=\p{N} ?(?:/?[\p{L}²³]){0,10}/)"
        r"(?:(?P<unit>[a-zA-Z]{1,5}+|㎡)(?P<power>[²³])?|(?=\p{Han}))",
        _rate,
    ),
    Rule(r"(?<=\d)/|(?<=[a-zA-Z]{2})/(?=\d)", "斜杠"),
]


def rules(_language: str) -> LanguageRules:
    return LanguageRules(_VOCABULARY, [*RULES, QUANTITY], _WORDS, _SIGNS)
