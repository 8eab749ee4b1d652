"""The agent's half of a session: which turns run, which wait, and which has the speaker."""

import asyncio
from typing import TYPE_CHECKING

from voiced.audio import cues
from voiced.errors import NotReadyError, VoicedError, explained
from voiced.events import Bus, Failure, State, TurnEnded
from voiced.pcm import Sound
from voiced.request import Request
from voiced.responses.base import Response
from voiced.session.agent_turn.approvals import Approval, Approvals
from voiced.session.agent_turn.last_reply import LastReply
from voiced.session.agent_turn.speech_output import SpeechOutput
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.handle import TurnEvents, TurnFeed, TurnHandle
from voiced.session.inbox import Decide, Inbox, Submit

if TYPE_CHECKING:
    from voiced.responses.router import Router

TIMER_PATIENCE_S = 8  # for how long a ring waits for a reply, or for speech without the key
_COMMAND_S = 2  # a turn that is this new may be about to cancel the alert
MAX_QUEUED = 100


class TurnScheduler:
    """Audible turns take the speaker one at a time, and silent ones run beside them.

    Typed questions, audible or not, run in the order in which they came. Nothing queued takes the
    speaker while the user talks, except a ring that has waited long: the voice may be a
    television's. A turn that is waiting for a tool holds nothing up.
    """

    def __init__(
        self,
        router: Router | None,
        speech: SpeechOutput,
        last_reply: LastReply,
        approval_timeout_s: float,
        feed: TurnFeed,
        bus: Bus,
        inbox: Inbox,
    ) -> None:
        self._router = router
        self._speech = speech
        self._last_reply = last_reply
        self._approvals = Approvals(approval_timeout_s)
        self._feed = feed
        self._bus = bus
        self._inbox = inbox
        self._now = asyncio.get_running_loop().time
        self._running: list[AgentTurn] = []  # committed, the oldest first
        self._queued: list[tuple[Submit, float]] = []  # each with the time at which it came
        self._foreground_since = 0.0

    @property
    def foreground(self) -> AgentTurn | None:
        """The turn that has the speaker. Any other audible one is paused until this one ends."""
        return next(reversed(self._audible()), None)

    @property
    def running(self) -> list[AgentTurn]:
        return list(self._running)

    @property
    def has_question(self) -> bool:
        """Whether one is being answered or is queued, so that the history is about to change."""
        requests = [turn.request for turn in self._running]
        requests += [submission.request for submission, _ in self._queued]
        return any(request.is_question for request in requests)

    @property
    def awaits_tap(self) -> bool:
        """Whether a tool call waits that was read aloud, so that the key can approve it."""
        return bool(self._approvals.of(self.foreground))

    @property
    def is_played_elsewhere(self) -> bool:
        return any(turn.response.is_played_elsewhere for turn in self._running)

    @property
    def has_deadlines(self) -> bool:
        return bool(self._queued or self._approvals)

    def state_of(self, turn: AgentTurn) -> State:
        if self._approvals.of(turn):
            return "confirming"
        return "speaking" if turn.has_sounded or turn.response.is_played_elsewhere else "thinking"

    def speculate(self, request: Request, stage_marks: dict[str, float]) -> AgentTurn:
        """Start a turn behind its shut gate. The caller either commits or discards it."""
        return self._new_turn(request, self._route(request), TurnEvents(), stage_marks)

    def commit(self, turn: AgentTurn, waiting_since: float) -> None:
        self._running.append(turn)
        if turn is self.foreground:
            self._foreground_since = self._now()
        self._feed.add(TurnHandle(turn.request.source, turn.events, self._inbox))
        try:
            turn.commit(waiting_since)
        except Exception as error:  # from a program's own audio output
            self._remove(turn)
            turn.fail(failure := explained(error))
            self.report(failure, audibly=False)

    def enqueue(self, submission: Submit) -> None:
        if len(self._queued) >= MAX_QUEUED and submission.request.source != "timer":
            raise VoicedError(f"{MAX_QUEUED} turns are waiting already; try again later.")
        position = 0 if submission.request.source == "timer" else len(self._queued)
        self._queued.insert(position, (submission, self._now()))

    def advance(self, *, user_is_talking: bool, user_has_key: bool, keep_paused: bool) -> None:
        """Start the queued turns whose time has come, and resume a paused one."""
        self._approvals.decline_expired()
        question_ahead = any(
            turn.request.source == "text" and not turn.is_waiting_for_tool for turn in self._running
        )
        for entry in list(self._queued):
            submission, submitted_at = entry
            request = submission.request
            is_next = not (request.is_question and question_ahead)
            question_ahead = question_ahead or request.is_question
            may_speak = (self._is_speaker_free() and not user_is_talking) or (
                self._is_overdue_ring(request, submitted_at) and not user_has_key
            )
            if is_next and (request.options.silent or may_speak):
                self._queued.remove(entry)
                self._start(submission, submitted_at)
        if not keep_paused and (turn := self.foreground):
            turn.resume()

    def request_approval(self, approval: Approval) -> None:
        if approval.turn in self._running:
            self._approvals.open(approval)

    def decide(self, decision: Decide) -> None:
        approval = self._approvals.find(decision.call_id, decision.turn_id)
        if not decision.call_id and self.foreground not in (None, approval.turn):
            # Whoever names no call means the one that they hear, which is not this one.
            raise VoicedError("No tool call of the turn being spoken is waiting to be confirmed.")
        self._approvals.decide(approval, approved=decision.approved)

    def approve_by_tap(self) -> None:
        if approval := self._approvals.of(self.foreground):
            self._approvals.decide(approval, approved=True)

    def conclude(self, turn: AgentTurn) -> None:
        """The turn's task is done."""
        self._remove(turn)
        outcome = turn.conclude()
        if isinstance(outcome, TurnEnded):
            self._last_reply.update(turn, outcome)
        else:
            self.report(outcome, audibly=not turn.is_silent)

    def interrupt(self) -> list[AgentTurn]:
        """End the audible turns, and return them."""
        audible = self._audible()
        for turn in audible:
            self.cancel(turn.id)
        return audible

    def retract(self, turn: AgentTurn) -> None:
        """End the turn as if it had never been."""
        self._remove(turn)
        turn.discard()

    def cancel(self, turn_id: int) -> None:
        for turn in [each for each in self._running if each.id == turn_id]:
            if turn.is_done:  # and its message is still in the inbox
                self.conclude(turn)
            else:
                self._remove(turn)
                self._last_reply.update(turn, turn.interrupt())
        for entry in [each for each in self._queued if each[0].events.turn_id == turn_id]:
            self._queued.remove(entry)
            submission, _ = entry
            submission.events.end(_never_started(submission))

    def close(self) -> None:
        for turn in self.running:
            if turn.response.is_played_elsewhere:  # nobody has asked that program to stop
                self._remove(turn)
                turn.fail(NotReadyError("The session has ended."))
        self.cancel_all(keep_timers=False)

    def cancel_all(self, *, keep_timers: bool) -> None:
        """A timer that is still queued has not been heard, so `stop` keeps it."""
        for turn in self.running:
            self.cancel(turn.id)
        for submission, _ in list(self._queued):
            if not (keep_timers and submission.request.source == "timer"):
                self.cancel(submission.events.turn_id)

    def cue(self, tone: Sound) -> None:
        self._speech.cue(tone)

    def report(self, error: VoicedError, *, audibly: bool = True) -> None:
        self._bus.publish(Failure(str(error)))
        if audibly:
            self.cue(cues.FAILURE)

    def _audible(self) -> list[AgentTurn]:
        return [turn for turn in self._running if not turn.is_silent]

    def _is_speaker_free(self) -> bool:
        return not self.foreground or self.foreground.is_waiting_for_tool

    def _is_overdue_ring(self, request: Request, submitted_at: float) -> bool:
        if request.source != "timer" or self.awaits_tap:
            return False
        may_pause = not self.foreground or self._now() - self._foreground_since >= _COMMAND_S
        return may_pause and self._now() - submitted_at >= TIMER_PATIENCE_S

    def _start(self, submission: Submit, submitted_at: float) -> None:
        request = submission.request
        try:
            response = submission.response or self._route(request)
        except Exception as error:
            submission.events.end(explained(error))
            return
        if not request.options.silent and (turn := self.foreground):
            turn.pause()
        self.commit(self._new_turn(request, response, submission.events, {}), submitted_at)

    def _route(self, request: Request) -> Response:
        assert self._router  # the session refuses questions if it has none
        truncated = None if request.options.silent else self._last_reply.truncated
        return self._router.route(request, self._speech.prosody, truncated)

    def _new_turn(
        self, request: Request, response: Response, events: TurnEvents, marks: dict[str, float]
    ) -> AgentTurn:
        return AgentTurn(request, response, events, self._speech, self._bus, self._inbox, marks)

    def _remove(self, turn: AgentTurn) -> None:
        if approval := self._approvals.of(turn):
            self._approvals.decide(approval, approved=False)
        self._running.remove(turn)


def _never_started(submission: Submit) -> TurnEnded:
    request = submission.request
    return TurnEnded(
        transcript=request.text if request.is_question else "",
        reply="",
        latency_ms=None,
        interrupted=True,
        turn=submission.events.turn_id,
        source=request.source,
    )
