"""Puts the tool calls of an OpenAI-style stream together from their fragments."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from voiced.llm.providers.backend import RawToolCall
from voiced.llm.providers.http import Json, as_text
from voiced.text import encodable


@dataclass
class _PartialCall:
    index: object
    id: str = ""
    name: str = ""
    arguments: str = ""
    extras: Json = field(default_factory=dict)


class CallCollector:
    """Also collects what the model wants back with its calls. `origin` names it and its server."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._calls: list[_PartialCall] = []
        self._reasoning: Json = {}

    def add(self, delta: Json) -> None:
        if isinstance(text := delta.get("reasoning_content"), str) and text:
            so_far = self._reasoning.get("reasoning_content", "")
            self._reasoning["reasoning_content"] = so_far + text
        for detail in delta.get("reasoning_details") or ():
            _add_detail(self._reasoning.setdefault("reasoning_details", []), detail)
        for fragment in delta.get("tool_calls") or ():
            function = fragment.get("function") or {}
            arguments = as_text(function.get("arguments") or "")
            call = self._call_for(fragment, function.get("name"), arguments)
            call.id = call.id or str(fragment.get("id") or "")
            call.name = call.name or str(function.get("name") or "")
            call.arguments += arguments
            if signature := fragment.get("extra_content"):
                call.extras["extra_content"] = signature

    def calls(self) -> list[RawToolCall]:
        return [RawToolCall(c.id, c.name, c.arguments, self._echo(c)) for c in self._calls]

    def _call_for(self, fragment: Json, name: object, arguments: str) -> _PartialCall:
        """Servers may give all calls one index or one id, or leave either out."""
        index = fragment.get("index")
        call_id = fragment.get("id")
        at_index = [call for call in self._calls if index in (None, call.index)]
        same_id = [call for call in at_index if call_id and call.id == call_id]
        if candidates := same_id or at_index:
            call = candidates[-1]
            other_id = call_id and call.id and not same_id
            follows_whole_call = (arguments or not same_id) and _is_json(call.arguments)
            if not (name and call.name and (other_id or follows_whole_call)):
                return call
        self._calls.append(_PartialCall(index))
        return self._calls[-1]

    def _echo(self, call: _PartialCall) -> str:
        reasoning = self._reasoning if call is self._calls[0] else {}
        if not (call.extras or reasoning):
            return ""
        echo = {"origin": self._origin, "call": call.extras, "message": reasoning}
        return encodable(json.dumps(echo, ensure_ascii=False))


def echoed(call: RawToolCall, origin: str) -> tuple[Json, Json]:
    """The fields to send back in the call and in its message. Other servers would refuse them."""
    with suppress(ValueError, LookupError, TypeError):
        if (echo := json.loads(call.echo))["origin"] == origin:
            return echo["call"], echo["message"]
    return {}, {}


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    if key and details and all(details[-1].get(k) == piece.get(k) for k in ("type", "index")):
        text = (details[-1].get(key) or "") + (piece.get(key) or "")
        details[-1] |= {name: value for name, value in piece.items() if value} | {key: text}
    else:
        details.append(piece)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError, RecursionError:
        return False
    return True
