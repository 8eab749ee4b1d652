"""Tells what an alarm is about from when it is due: "remind me to book a table for 7 at noon"."""

import re
import unicodedata
from collections.abc import Sequence

from voiced.skills.alerts.reading import when
from voiced.skills.alerts.reading.keywords import SLOT
from voiced.skills.alerts.reading.when import Part, When
from voiced.skills.patterns import Patterns, patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import language_file


def name_and_times(
    sentence: Sentence, kind: str, start: int | None = None
) -> tuple[str, tuple[When, ...]]:
    """`start` is where the words after "remind me" begin, if the sentence lacks those."""
    text = sentence.plain
    found = patterns(sentence.language, "alarms")
    parts = when.parts(text, sentence.language)
    masked = when.masked(text, parts)
    trigger = found["trigger"].search(masked) if start is None else None
    if start is None:
        start = trigger.end() if trigger else len(text)
    start = _after(found["lead"], masked, start)
    body = _after(found["connector"], masked, start)
    end = len(text)
    if kind == "alarm" and not found["alarm_connector"].match(masked, start):
        body = end
    if body == end and (named := found[f"{kind}_name_first"].search(masked)):
        body, end = named.span("name")
    used = parts if kind == "alarm" else _times_outside(parts, body, end, text, found)
    pieces = when.masked(text, used)[body:end].split(SLOT)
    space = language_file(sentence.language, "common")["space"]
    pieces = [found["around_name"].sub("", piece.strip()) for piece in pieces]
    name = space.join(as_said(piece, sentence) for piece in pieces if piece)
    if found["vague_name"].fullmatch(Sentence(name).plain):
        name = ""
    return name, _checked(when.combined(used), when.outline(text, used), kind, found)


def as_said(piece: str, sentence: Sentence) -> str:
    """A piece of the plain text, with the capitals and signs that it had."""
    letters = r"[\W_]*".join(map(re.escape, filter(str.isalnum, piece)))
    ending = patterns(sentence.language, "alarms")["kept_ending"].pattern
    pattern = rf"(?<![a-z0-9])[$£€¥#@]?{letters}(?![a-z0-9])[%+]*{ending}?"
    match = re.search(pattern, unicodedata.normalize("NFKC", sentence.text), re.IGNORECASE)
    return " ".join(match[0].split()) if match and letters else piece


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def _times_outside(
    parts: Sequence[Part], start: int, end: int, text: str, found: Patterns
) -> list[Part]:
    """The parts outside a reminder's text, and those in it that must be its time even so."""
    used = [part for part in parts if not start <= part.start < end]
    if any(part.when.seconds is not None for part in used):
        return used
    has_time = any(part.when.has_time for part in used)
    has_day = any(part.when.has_day for part in used)
    runs = _runs([part for part in parts if part not in used], text, found)
    timed = [run for run in runs if any(part.when.has_time for part in run)]
    if len(timed) > 1 and not has_time:  # "call Sam at 5 and Jo at 6"
        return used
    for run in runs:
        if run[-1].end == end or (run in timed and not has_time):
            used += [
                part
                for part in run
                if not (has_time and part.when.has_time) and not (has_day and part.when.has_day)
            ]
    return sorted(used, key=lambda part: part.start)


def _runs(parts: Sequence[Part], text: str, found: Patterns) -> list[list[Part]]:
    """The parts that stand together, less those that the words before them claim."""
    runs: list[list[Part]] = []
    for part in parts:
        if runs and found["joint"].fullmatch(text, runs[-1][-1].end, part.start):
            runs[-1].append(part)
        else:
            runs.append([part])
    for run in runs:
        while run and found["part_of_name"].match(text, run[0].start):
            del run[: len(run) if run[0].when.has_day else 1]
    return list(filter(None, runs))


def _checked(times: tuple[When, ...], rest: str, kind: str, found: Patterns) -> tuple[When, ...]:
    """If words about the time are left over, the time that was read would be the wrong one."""
    if found["other_repeat"].search(rest):
        return (When(problem="when_repeat"),)
    if found["unread_time"].search(rest) or (kind == "alarm" and found["stray"].search(rest)):
        return (when.UNCLEAR,)
    return times
