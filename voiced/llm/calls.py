"""The tool calls of one reply: what its consumer is handed, and what history keeps."""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from voiced.llm.context.history import Round
from voiced.llm.context.prompt import encodable
from voiced.llm.providers.backend import RawToolCall

CUT_SHORT = "The call was cut short; whether it took effect is unknown."
NO_MORE = "\n[No more tool calls for this message. Say what was done and what was not.]"
_QUOTED = 200  # characters of malformed arguments that the model is shown again


@dataclass
class ToolCall:
    """Set `result` before asking the reply for its next item."""

    name: str
    arguments: dict[str, Any]
    result: str = CUT_SHORT


@dataclass
class OpenRound:
    """Holds only the calls handed out so far, so it is true whenever the turn is cut."""

    text: str
    is_last: bool
    _calls: list[tuple[RawToolCall, ToolCall]] = field(default_factory=list)

    def hand_out(self, calls: Sequence[RawToolCall]) -> Iterator[ToolCall]:
        for call in calls:
            call = replace(call, id=call.id or secrets.token_hex(5)[:9])  # Mistral wants nine
            if (arguments := _parsed(call.arguments)) is None:
                # Servers refuse a history with broken JSON in it, so the result quotes it.
                fault = f"Not run: the arguments are no JSON object: {call.arguments[:_QUOTED]}"
                self._calls.append((replace(call, arguments="{}"), ToolCall(call.name, {}, fault)))
                continue
            handed = ToolCall(call.name, json.loads(arguments))
            self._calls.append((replace(call, arguments=arguments), handed))
            yield handed

    def closed(self) -> Round:
        results = [encodable(handed.result) for _, handed in self._calls]
        results[-1] += NO_MORE if self.is_last else ""
        return Round(self.text, tuple(call for call, _ in self._calls), tuple(results))


def _parsed(arguments: str) -> str | None:
    """The arguments as a JSON object that any server takes back."""
    try:
        found = json.loads(arguments.strip() or "{}")
        text = json.dumps(found, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return encodable(text) if isinstance(found, dict) else None
