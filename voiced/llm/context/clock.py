"""Adds the date or time to messages that may need it; on others it would only delay the reply."""

import re
from datetime import datetime

_SPAN = r"(\w+ ){0,3}(until|till|since|ago|left|from now)"
_FLAGS = re.IGNORECASE | re.ASCII
_ABOUT_HOUR = re.compile(
    rf"\b((what|the|local|current) time(?! (complexity|signature))|time (is|now|in)|o'?clock"
    rf"|tonight|how late|(long|minutes|hours) {_SPAN})\b"
    r"|[几幾][点點]|[时時][间間]|今晚|[还還]有多久",
    _FLAGS,
)
_ABOUT_DAY = re.compile(
    r"\b(date|today|tomorrow|yesterday|(mon|tues|wednes|thurs|fri|satur|sun)day|weekday|weekend"
    r"|(what|which|this|next|last|current) (day|week|month|year|season)"
    rf"|how old|(long|days|weeks|months|years) {_SPAN})\b"
    r"|[几幾][号號岁歲月]|日期|[今明昨前后後去][天年晚]|星期|[礼禮]拜"
    r"|[周週][几幾末一二三四五六日]|[这這上下][个個]?[周週月]|哪一?[天年]"
    r"|多少天|[还還]有(多久|[几幾]天)",
    _FLAGS,
)


def note_for(text: str) -> str:
    """What to put after `text`; nothing unless it is about time."""
    now = datetime.now().astimezone()
    parts = []
    if _ABOUT_DAY.search(text):
        parts.append(f"{now:%A} {now.day} {now:%B %Y}")
    if _ABOUT_HOUR.search(text):
        parts.append(f"{now:%H:%M %Z}")
    return f"\n[Now: {' '.join(parts)}]" if parts else ""
