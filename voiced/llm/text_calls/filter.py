"""Keeps a tool call that is written as text out of a streamed reply."""

import functools
import json
from typing import NamedTuple

import regex

from voiced.llm.providers.backend import RawToolCall
from voiced.llm.text_calls import syntax
from voiced.text import any_of

LOOK_AHEAD = 400  # characters of a JSON object within which it must show itself to be a call
_FENCE = "```"
_AFTER_MENTIONED_TAG = regex.compile(r"""["'`”]|[.,]? [a-z]+[ ,.]""")
_AFTER_MENTIONED_NAME = regex.compile(r"e?s\)")  # as in "your timer(s)"


class _Patterns(NamedTuple):
    tools: syntax.Tools
    start: regex.Pattern[str]  # where a call may start
    offered: regex.Pattern[str]  # JSON that names an offered tool
    shape: regex.Pattern[str]  # JSON that has the keys of a call


@functools.lru_cache(maxsize=16)
def _patterns(schemas: tuple[str, ...]) -> _Patterns:
    functions = [json.loads(schema)["function"] for schema in schemas]
    tools = {function["name"]: function.get("parameters") or {} for function in functions}
    name = any_of(tools)
    forms = [rf"(?P<tag>{syntax.TAG}|<function=)"]
    if tools:  # without any, JSON and code are what the user asked for
        forms.append(r"""(?P<object>\{[\s{]*["'])""")
        forms.append(rf"(?<![\w--\p{{Han}}])(?:{syntax.WRAPPER})*(?P<name>{name})(?:\(|:? ?\{{)")
    start = rf"(?sV1)(?<=.)(?:{_FENCE}[a-z_]*\s*|`)?(?:\[\s*)?(?:{'|'.join(forms)})"

    def key(names: str) -> str:
        return rf"""["']{names}["']\s*:\s*"""

    named = key(any_of(syntax.NAME_KEYS))
    arguments = key(any_of(syntax.ARGUMENT_KEYS))
    offered = rf"""{named}["']{name}["']|^[\s{{]*{key(name)}\{{"""
    first_key = key("(?:arguments|tool_calls?|function_call)")
    shape = rf"""{named}["'][\w.-]+["']\s*,\s*{arguments}["{{]|^[\s{{]*{first_key}[\[{{]"""
    return _Patterns(tools, regex.compile(start), regex.compile(offered), regex.compile(shape))


class TextCallFilter:
    """Holds back only what may be the start of a call, so ordinary words pass as they come.

    Nothing passes once a call has begun: the model wrote it without knowing the result.
    """

    def __init__(self, schemas: tuple[str, ...]) -> None:
        self._patterns = _patterns(schemas)
        self._shown = ""
        self._held = ""
        self._in_call = False
        self._by_name = False

    @property
    def names_offered_tool(self) -> bool:
        """Whether a call has begun, of a tool that there is."""
        offered = self._patterns.offered
        return self._in_call and bool(self._by_name or offered.search(self._held[:LOOK_AHEAD]))

    def feed(self, token: str) -> str:
        """The text that can be shown now. A call may be split between tokens anywhere."""
        self._held += token
        return self._advance(ended=False)

    def flush(self) -> str:
        """What was held back and turned out to be no call."""
        return self._advance(ended=True)

    def calls(self) -> list[RawToolCall]:
        return syntax.parse_calls(self._held, self._patterns.tools) if self._in_call else []

    def _advance(self, *, ended: bool) -> str:
        before = len(self._shown)
        while self._held and not self._in_call:
            text = (self._shown[-1:] or " ") + self._held  # patterns look one character behind
            start = self._patterns.start.search(text, partial=not ended)
            self._show(max(start.start() - 1, 0) if start else len(self._held))
            if start is None or start.partial or (is_call := self._judge(start, ended)) is None:
                break
            if is_call:
                self._in_call = True
                self._by_name = bool(start.groupdict().get("name"))
            else:
                self._show(len(start[0]))
        return self._shown[before:]

    def _judge(self, start: regex.Match[str], ended: bool) -> bool | None:
        """Whether a call starts here; None if more text is needed."""
        if start["tag"]:
            return _is_not_followed_by(_AFTER_MENTIONED_TAG, start, ended)
        if start["name"]:
            in_code = self._shown.count(_FENCE) % 2 or self._shown.endswith("def ")
            return not in_code and _is_not_followed_by(_AFTER_MENTIONED_NAME, start, ended)
        ahead = start.string[start.start("object") :][:LOOK_AHEAD]
        end = syntax.closed_at(ahead)
        if self._patterns.offered.search(ahead[:end]) or self._patterns.shape.search(ahead[:end]):
            return True
        return False if end or ended or len(ahead) == LOOK_AHEAD else None

    def _show(self, length: int) -> None:
        self._shown += self._held[:length]
        self._held = self._held[length:]


def _is_not_followed_by(
    pattern: regex.Pattern[str], start: regex.Match[str], ended: bool
) -> bool | None:
    after = pattern.match(start.string, start.end(), partial=not ended)
    return None if after and after.partial else not after
