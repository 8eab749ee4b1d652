"""The date and time, for the messages that may need them: each token delays the reply."""

import re
from datetime import datetime

_ABOUT_TIME = re.compile(
    r"\b(time(?! (complexity|signature))|clock|o'?clock|date|today|tonight|tomorrow|yesterday"
    r"|(mon|tues|wednes|thurs|fri|satur|sun)day|weekday|weekend"
    r"|(what|which|this|next|last|current) (day|week|month|year|season)"
    r"|(long|minutes|hours|days|weeks|months|years) (\w+ ){0,3}(until|till|since|ago|left|from now)"
    r"|how (old|late))\b"
    r"|[几幾][点點号號岁歲月]|[时時][间間]|日期|[今明昨前后後去][天年晚]|星期|[礼禮]拜"
    r"|[周週][几幾末一二三四五六日]|[这這上下][个個]?[周週月]|哪一?[天年]|多少天|[还還]有(多久|[几幾]天)",
    re.IGNORECASE | re.ASCII,
)


def note_for(text: str) -> str:
    """What to put after `text`; nothing unless it is about time."""
    if not _ABOUT_TIME.search(text):
        return ""
    return f"\n[Now: {datetime.now().astimezone():%A %Y-%m-%d %H:%M UTC%z}]"
