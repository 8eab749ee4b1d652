"""Reads and edits the bullets of a Markdown file, and leaves every other byte as it is."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BULLET = re.compile(r"([ \t]*)([-*+]|\d{1,9}[.)])[ \t]+(\[[ xX]\](?:\s+|$))?(.*)")
_RULE = re.compile(r"\s*([-*])(?:\s*\1){2,}\s*")
_FENCE = re.compile(r"\s*(```|~~~)")
_BOM = "\ufeff"
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Item:
    text: str
    lines: range
    indent: str
    marker: str
    checkbox: str  # empty if it has none


class Document:
    def __init__(self, data: bytes = b"") -> None:
        """Raises UnicodeError if it is not text."""
        self._encoding = _UTF_16.get(data[:2], "utf-8")
        text = data.decode(self._encoding)
        self._bom = _BOM if text.startswith(_BOM) else ""
        self.lines: list[str] = _LINE.findall(text.removeprefix(_BOM))

    def __bytes__(self) -> bytes:
        return (self._bom + "".join(self.lines)).encode(self._encoding)

    @property
    def items(self) -> list[Item]:
        """The bullets that have text and are not ticked."""
        return [item for item in self._bullets() if item.text and "x" not in item.checkbox.lower()]

    def add(self, *texts: str) -> None:
        """After the last item and in its style, or else at the end. Each text is one line."""
        ending = re.search(r"\r\n|\r|\n", self.lines[0]) if self.lines else None
        newline = ending[0] if ending else "\n"
        at, outer = len(self.lines), Item("", range(0), "", "-", "")
        if items := self.items:
            outer = min(reversed(items), key=lambda item: len(item.indent))
            at = items[-1].lines.stop
            while at < len(self.lines) and self.lines[at].startswith(f"{outer.indent}  "):
                at += 1
        if at and not self.lines[at - 1].endswith(("\r", "\n")):
            self.lines[at - 1] += newline
        marker, checkbox = outer.marker, "[ ] " if outer.checkbox else ""
        for line, text in enumerate(texts, at):
            marker = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker)
            # So that no words become a tick, a link, an image or HTML.
            escaped = re.sub(r"([\\\[<])", r"\\\1", text)
            self.lines.insert(line, f"{outer.indent}{marker} {checkbox}{escaped}{newline}")

    def remove(self, items: Iterable[Item]) -> None:
        gone = {number for item in items for number in item.lines}
        self.lines = [line for number, line in enumerate(self.lines) if number not in gone]

    def _bullets(self) -> list[Item]:
        bullets: list[Item] = []
        for number, line in self._prose():
            if _RULE.fullmatch(line):
                continue
            if found := _BULLET.fullmatch(line):
                indent, marker, checkbox, text = found.groups("")
                lines = range(number, number + 1)
                bullets.append(Item(_unescaped(text), lines, indent, marker, checkbox))
            elif bullets and bullets[-1].lines.stop == number and re.match(r"\s+\S", line):
                last = bullets.pop()  # it was wrapped
                text = f"{last.text} {_unescaped(line)}".strip()
                bullets.append(replace(last, text=text, lines=range(last.lines.start, number + 1)))
        return bullets

    def _prose(self) -> Iterator[tuple[int, str]]:
        """The lines outside front matter and code blocks. One that is never closed is none."""
        lines = [line.rstrip("\r\n") for line in self.lines]
        number = lines.index("---", 1) + 1 if lines[:1] == ["---"] and "---" in lines[1:] else 0
        while number < len(lines):
            if fence := _FENCE.match(lines[number]):
                rest = range(number + 1, len(lines))
                number = next((n for n in rest if lines[n].lstrip().startswith(fence[1])), number)
            else:
                yield number, lines[number]
            number += 1


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\\[<])", r"\1", text.strip())
