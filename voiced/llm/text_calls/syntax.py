"""Parses the forms in which models write tool calls: JSON, tags and `name(arguments)`."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from voiced.llm.providers.backend import RawToolCall
from voiced.llm.providers.http import Json, as_text

Tools = Mapping[str, Json]  # each tool's parameters as a JSON schema, by its name

# Small models also open a call with the tags that they have seen around schemas and results.
TAG = (
    r"<(?:tool|function)[_ ]?calls?>|<tools>|<tool_response>|\[TOOL_(?:CALLS|REQUEST)\]"
    r"|<[|｜](?:python_tag|tool[_▁]call[\w▁]{0,20})[|｜]?>"
)
WRAPPER = r"print\(|functions\.|default_api\."
NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
CALL_KEYS = ("tool_calls", "tool_call", "function_call", "function")
UNKNOWN = "unknown"  # the name of a call that is too broken to have one

_BETWEEN_CALLS = re.compile(
    rf"(?:{TAG}|</(?:tool|function)[\w ]*>|{WRAPPER}|```(?:\w+(?=\s))?|\{{(?=\s*\{{)"
    r"|[\s,;`\[\])}])*"
)
_NAMED = re.compile(r"([\w-]+)(?:(?=\()|(?:\[ARGS\]|:)?\s*(?=\{))")
_FUNCTION_TAG = re.compile(r"<function=([\w-]+)>(.*?)</function>", re.DOTALL)
_PARAMETER_TAG = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_STRING_OR_BRACKET = re.compile(r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[(\[{}\])]""", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


def parse_calls(text: str, tools: Tools) -> list[RawToolCall]:
    """The calls that `text` starts with; at least one. What follows them is ignored.

    A call that cannot be read keeps its text as its arguments, which are then no JSON object.
    """
    calls: list[RawToolCall] = []
    rest = text
    while True:
        between = _BETWEEN_CALLS.match(rest)
        if calls and between and "<tool_response>" in between[0]:
            return calls  # the model goes on to make up the result
        rest = rest[between.end() if between else 0 :]
        named = _NAMED.match(rest)
        if calls and not (rest.startswith(("{", "<function=")) or (named and named[1] in tools)):
            return calls
        try:
            found, length = _first_calls(rest, tools)
        except _UNREADABLE:
            name = next((word for word in re.findall(r"[\w-]+", rest) if word in tools), UNKNOWN)
            return [*calls, RawToolCall("", name, f"<tool_call>{rest}")]
        calls += found
        rest = rest[length:]


def closed_at(text: str, start: int = 0) -> int | None:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for found in _STRING_OR_BRACKET.finditer(text, start):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth == 0:
            return found.end()
    return None


def _first_calls(text: str, tools: Tools) -> tuple[list[RawToolCall], int]:
    """The calls in the first expression, and its length."""
    if tag := _FUNCTION_TAG.match(text):
        return [_call(tag[1], _tagged_arguments(tag[2], tools.get(tag[1], {})))], tag.end()
    named = _NAMED.match(text)
    start = named.end() if named else 0
    if not text.startswith(("{", "("), start) or not (end := closed_at(text, start)):
        raise ValueError("no whole call")
    body = text[start:end]
    if not named:
        return _from_object(_value(body), tools), end
    if body.startswith("{"):
        return [_call(named[1], _value(body))], end
    return [_call(named[1], _python_arguments(body, tools.get(named[1], {})))], end


def _call(name: str, arguments: object) -> RawToolCall:
    return RawToolCall("", name, as_text(arguments))


def _from_object(value: object, tools: Tools) -> list[RawToolCall]:
    if isinstance(value, list) and value:
        return [call for item in value for call in _from_object(item, tools)]
    if not isinstance(value, dict):
        raise TypeError("no call")
    for key in CALL_KEYS:
        if isinstance(value.get(key), dict | list):
            return _from_object(value[key], tools)
    for key in NAME_KEYS:
        if isinstance(name := value.get(key), str):
            if {"description", "parameters"} <= value.keys():
                raise ValueError("a schema that the model has repeated")
            beside = {other: item for other, item in value.items() if other != key}
            return [_call(name, next((value[k] for k in ARGUMENT_KEYS if k in value), beside))]
    ((name, arguments),) = value.items()
    return [_call(name, arguments)] if name in tools else _from_object(arguments, tools)


def _tagged_arguments(body: str, schema: Json) -> object:
    """JSON, as Llama writes it, or a tag for each parameter, as Qwen3-Coder does."""
    if not (parameters := _PARAMETER_TAG.findall(body)):
        return _value(body.strip() or "{}")
    arguments = dict(parameters)
    for name, text in parameters:
        described = schema.get("properties", {}).get(name)
        if isinstance(described, dict) and described.get("type") != "string":
            with suppress(*_UNREADABLE):
                arguments[name] = _value(text)
    return arguments


def _python_arguments(body: str, schema: Json) -> object:
    call = _expression(f"call{body}")
    if not isinstance(call, ast.Call) or not all(keyword.arg for keyword in call.keywords):
        raise ValueError("no plain call")
    arguments = {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
    if not call.args:
        return arguments
    (value,) = map(_literal, call.args)  # schemas are sorted, so several have no known order
    if isinstance(value, dict) and not arguments:
        return value
    candidates = schema.get("required") or schema.get("properties", ())
    (name,) = (each for each in candidates if each not in arguments)
    return {name: value} | arguments


def _value(text: str) -> Any:
    """JSON, or a Python literal."""
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return _literal(_expression(text))


def _expression(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
        return ast.parse(text, mode="eval").body


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id in _CONSTANTS:
        return _CONSTANTS[node.id]
    return ast.literal_eval(node)
