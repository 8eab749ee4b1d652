"""The tool calls of one round of a completion, and their results so far."""

import json
import secrets
from collections.abc import Collection, Sequence

from voiced.llm.base import ToolCall
from voiced.llm.context.history import Round
from voiced.llm.providers.backend import RawToolCall
from voiced.text import encodable

NOT_RUN = "Not run."
NO_MORE = "\n[No more tool calls for this message. Say what was done and what was not.]"
_QUOTED = 200  # characters of malformed arguments that the model is shown again


class ToolRound:
    """`calls` are the well-formed ones. Each has an id of its own that is not in `taken_ids`."""

    def __init__(
        self, text: str, calls: Sequence[RawToolCall], taken_ids: Collection[str], *, is_last: bool
    ) -> None:
        self.text = text
        self.calls: tuple[ToolCall, ...] = ()
        self._is_last = is_last
        self._stored: list[RawToolCall] = []
        self._results: dict[str, str] = {}
        for call in calls:
            given = encodable(call.id)
            is_unique = given and given not in taken_ids and given not in self._results
            self._add(call, given if is_unique else secrets.token_hex(5)[:9])  # Mistral wants 9

    def set_result(self, call_id: str, result: str) -> None:
        self._results[call_id] = encodable(result)

    def for_history(self) -> Round:
        results = list(self._results.values())
        if self._is_last:
            results[-1] += NO_MORE
        return Round(self.text, tuple(self._stored), tuple(results))

    def _add(self, call: RawToolCall, call_id: str) -> None:
        arguments = _normalised(call.arguments)
        name = encodable(call.name)
        self._stored.append(RawToolCall(call_id, name, arguments or "{}", call.echo))
        if arguments:
            self.calls += (ToolCall(name, json.loads(arguments), call_id),)
            self.set_result(call_id, NOT_RUN)
        else:  # servers refuse a history with broken JSON in it, so the result quotes it
            quoted = call.arguments[:_QUOTED]
            self.set_result(call_id, f"Not run: the arguments are no JSON object: {quoted}")


def _normalised(arguments: str) -> str | None:
    """The arguments as a JSON object that any server takes back."""
    try:
        found = json.loads(arguments.strip() or "{}")
        text = json.dumps(found, ensure_ascii=False, allow_nan=False)
    except ValueError, RecursionError:
        return None
    return encodable(text) if isinstance(found, dict) else None
