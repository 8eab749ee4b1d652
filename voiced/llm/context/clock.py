"""Adds the date or time to messages that may need it; on others it would only delay the reply."""

import re
import time
import tomllib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import regex

_SPAN = r"(\w+ ){0,3}(until|till|since|ago|left|from now)"
_FLAGS = re.IGNORECASE | re.ASCII
_ABOUT_HOUR = re.compile(
    rf"\b((what|the|local|current) time(?! (complexity|signature))|time (is|now|in)|o'?clock"
    r"|this (morning|afternoon|evening)|is it (still |too |already )?(late|early|morning|night)"
    rf"|tonight|how late|(long|minutes|hours) {_SPAN})\b"
    r"|[几幾][点點]|[时時][间間]|[现現]在.{0,4}(早|晚|[上下中]午|[时時]候)|今晚|[还還]有多久",
    _FLAGS,
)
_ABOUT_DAY = re.compile(
    r"\b(date|today|tomorrow|yesterday|(mon|tues|wednes|thurs|fri|satur|sun)day|weekday|weekend"
    r"|(what|which|this|next|last|current) (day|week|month|year|season)"
    r"|leap year|my age|day of the (week|month|year)"
    rf"|how old|(long|days|weeks|months|years) {_SPAN})\b"
    r"|[几幾][号號岁歲月]|日期|[今明昨前后後去][天年晚]|星期|[礼禮]拜"
    r"|[周週][几幾末一二三四五六日]|[这這上下][个個]?[周週月]|哪一?[天年]"
    r"|多少天|多大(了|年[纪紀龄齡])|[闰閏]年|[还還]有(多久|[几幾]天)",
    _FLAGS,
)
_CLOCK_TOOL = re.compile(r'"name": "([\w-]*get_current_time)"')  # in a schema
_NOTE = re.compile(r"(\n\[(Now:|For the time now) [^\]\n]*\]){1,2}\Z")
_WORD = regex.compile(r"[\w']+")  # unlike in `re`, with the vowel signs of Indian scripts
_LONGEST = 2000  # characters searched at each end: the question is beside an attachment


def _phrases() -> tuple[str, ...]:
    """Those of the other languages, with a space at each end that must be the end of a word."""
    table = tomllib.loads(Path(__file__).with_name("clock_words.toml").read_text(encoding="utf-8"))
    phrases = {phrase.casefold() for line in table.values() for phrase in line.split(", ")}
    return tuple(f" {phrase} ".removeprefix(" *").removesuffix("* ") for phrase in phrases)


_PHRASES = _phrases()


def _is_about_time_in_other_language(text: str) -> bool:
    ends = text if len(text) <= 2 * _LONGEST else f"{text[:_LONGEST]} {text[-_LONGEST:]}"
    words = " ".join(["", *_WORD.findall(ends.casefold().replace("’", "'")), ""])
    return any(phrase in words for phrase in _PHRASES)


def without_note(message: str) -> str:
    return _NOTE.sub("", message)


def note_for(text: str, tools: Sequence[str] = ()) -> str:
    """What to put after `text`; nothing unless it is about time.

    A model with a tool for the time of day is pointed to that. Unprompted, a small one takes a
    tool that converts times, and makes up its arguments.
    """
    time.tzset()  # the C library reads the zone again only when told to
    now = datetime.now().astimezone()
    parts = []
    pointer = ""
    wants_both = _is_about_time_in_other_language(text)
    if wants_both or _ABOUT_DAY.search(text):
        parts.append(f"{now:%A} {now.day} {now:%B %Y}")
    if wants_both or _ABOUT_HOUR.search(text):
        if tool := next(filter(None, map(_CLOCK_TOOL.search, tools)), None):
            pointer = f"\n[For the time now in any place, call {tool[1]}.]"
        else:
            parts.append(f"{now:%H:%M %Z}")
    return (f"\n[Now: {' '.join(parts)}]" if parts else "") + pointer
