"""Writes a recording's timed text as prose or as subtitles."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

import regex

from voiced.stt.segments import join_text
from voiced.stt.timing import TimedText

_PARAGRAPH_PAUSE_S = 2.0
_LONG_PARAGRAPH = 500  # characters, after which a breath is enough
_BREATH_S = 0.5
_ENDS_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}…]\p{Quotation_Mark}?$")
_LINGER_S = 0.2  # the VAD ends a little before the last consonant does


def as_line(parts: Sequence[TimedText]) -> str:
    return reduce(join_text, (part.text for part in parts), "")


def as_paragraphs(parts: Sequence[TimedText]) -> str:
    """A paragraph ends with a sentence after which the speaker paused."""
    paragraphs = [""]
    end = 0.0
    for part in parts:
        needed = _BREATH_S if len(paragraphs[-1]) > _LONG_PARAGRAPH else _PARAGRAPH_PAUSE_S
        if part.start - end >= needed and _ENDS_SENTENCE.search(paragraphs[-1][-2:]):
            paragraphs.append("")
        paragraphs[-1] = join_text(paragraphs[-1], part.text)
        end = part.end
    return "\n\n".join(paragraphs)


def as_srt(parts: Sequence[TimedText]) -> str:
    cues = enumerate(_cues(parts, ","), 1)
    return "\n".join(f"{number}\n{times}\n{text}\n" for number, (times, text) in cues)


def as_vtt(parts: Sequence[TimedText]) -> str:
    cues = (f"{times}\n{html.escape(text, quote=False)}\n" for times, text in _cues(parts, "."))
    return "\n".join(["WEBVTT\n", *cues])


def main_language(parts: Sequence[TimedText]) -> str:
    """The language that was spoken longest; empty if none is known."""
    milliseconds = Counter[str]()
    for part in parts:
        milliseconds[part.language] += round(1000 * (part.end - part.start))
    return max(milliseconds, key=milliseconds.__getitem__, default="")


def _cues(parts: Sequence[TimedText], decimal: str) -> Iterator[tuple[str, str]]:
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        end = part.end + _LINGER_S
        end = min(end, following.start) if following else end
        times = f"{_clock(part.start, decimal)} --> {_clock(end, decimal)}"
        yield times, " ".join(part.text.split())  # an empty line would end the cue


def _clock(seconds: float, decimal: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal}{milliseconds:03}"
