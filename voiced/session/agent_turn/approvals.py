"""The tool calls that wait for the user's approval."""

import asyncio
import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voiced.errors import VoicedError
from voiced.events import ApprovalEnded, ApprovalRequested

if TYPE_CHECKING:
    from voiced.session.agent_turn.turn import AgentTurn


@dataclass(frozen=True, eq=False)
class Approval:
    turn: AgentTurn
    read_back: str
    decision: asyncio.Future[bool]
    # Random, so that an answer to an older call, even of an earlier daemon, matches no new one.
    call_id: str = field(default_factory=lambda: secrets.token_hex(4))


class Approvals:
    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._deadlines: dict[Approval, float] = {}

    def __bool__(self) -> bool:
        return bool(self._deadlines)

    def of(self, turn: AgentTurn | None) -> Approval | None:
        return next((each for each in self._deadlines if each.turn is turn), None)

    def find(self, call_id: str | None, turn_id: int | None) -> Approval:
        """The only one that fits. None fits any."""
        found = [
            each
            for each in self._deadlines
            if call_id in (None, each.call_id) and turn_id in (None, each.turn.id)
        ]
        if not found:
            raise VoicedError("No tool call is waiting to be confirmed.")
        if len(found) > 1:
            ids = " or ".join(each.call_id for each in found)
            raise VoicedError(f"Several tool calls are waiting; name the one you mean: {ids}.")
        return found[0]

    def open(self, approval: Approval) -> None:
        self._deadlines[approval] = asyncio.get_running_loop().time() + self._timeout_s
        turn = approval.turn
        turn.publish(ApprovalRequested(approval.call_id, approval.read_back, turn.id))

    def decide(self, approval: Approval, *, approved: bool) -> None:
        del self._deadlines[approval]
        if not approval.decision.done():  # its turn may have been cancelled
            approval.decision.set_result(approved)
        approval.turn.publish(ApprovalEnded(approval.call_id, approved, approval.turn.id))

    def decline_expired(self) -> None:
        now = asyncio.get_running_loop().time()
        for approval in [each for each, deadline in self._deadlines.items() if deadline <= now]:
            self.decide(approval, approved=False)
