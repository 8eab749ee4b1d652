"""One response, from its request to its last sound, as one cancellable task behind a gate."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace

import numpy as np

from voiced.errors import VoicedError, explained
from voiced.events import Bus, Event, State, StateChanged, Token, Transcript, TurnEnded
from voiced.metrics import stages
from voiced.pcm import RATE, Sound
from voiced.request import Request
from voiced.responses.base import Recording, Response
from voiced.session.agent_turn.approvals import Approval
from voiced.session.agent_turn.gate import Gate
from voiced.session.agent_turn.speech_output import SpeechOutput
from voiced.session.handle import TurnEvents
from voiced.session.inbox import ApprovalNeeded, FirstSound, Inbox, TurnDone
from voiced.tts.base import TruncatedTextError

STALL_S = 4000  # a last resort, longer than any time-out that a server or a tool may be given
_PAUSE_BEFORE_ANNOUNCEMENT = np.zeros(RATE // 5, np.float32)


class AgentTurn:
    """Starts at once, as a speculative turn: until `commit`, it leaves no trace.

    The session's task calls the first group of methods. The second group is `TurnOutput`, which
    the response calls in the turn's own task.
    """

    def __init__(
        self,
        request: Request,
        response: Response,
        events: TurnEvents,
        speech: SpeechOutput,
        bus: Bus,
        inbox: Inbox,
        stage_marks: dict[str, float],
    ) -> None:
        self.id = events.turn_id
        self.request = request
        self.response = response
        self.events = events
        self.reply = ""  # without announcements
        self.has_acted = False
        self.is_delivered = False  # all of it has been played
        self.is_waiting_to_be_final = False
        self._final = asyncio.Event()
        self._final.set()
        self._is_in_tool_call = False
        self.is_silent = request.options.silent or not speech.audio_out
        self._gate = Gate(events, bus, None if self.is_silent else speech.audio_out)
        self._speech = speech
        self._bus = bus
        self._inbox = inbox
        self._shown = ""  # with announcements
        self._captioned = 0  # characters of `_shown`
        self._sounds: list[Sound] = []
        self._marks = dict(stage_marks)
        self._waiting_since = 0.0
        self._ended_by_silence = False
        self._state: State | None = None
        self._stall = asyncio.timeout(None if response.is_played_elsewhere else STALL_S)
        self._task = asyncio.create_task(self._run())
        inbox.post_when_done(self._task, TurnDone(self))

    def commit(self, waiting_since: float) -> None:
        """Open the gate. Latency counts from `waiting_since`."""
        self._waiting_since = waiting_since
        self._mark("end_of_turn")
        self._gate.open()

    def keep_provisional(self) -> None:
        """Until `finalise`, the turn neither ends nor does what `discard` could not undo."""
        self._final.clear()

    def finalise(self) -> None:
        self._final.set()

    def go_on_silently(self) -> None:
        """Give up the speaker, and act without waiting for more of the question."""
        self.is_silent = True
        self._gate.drop_output()
        self._gate.open()
        self.finalise()

    def pause(self) -> None:
        if not self.is_paused:
            self._gate.shut()

    def resume(self) -> None:
        if self.is_paused and not self.is_done:
            self._gate.open()

    def note_ended_by_silence(self) -> None:
        self._ended_by_silence = True

    def note_first_sound(self, at: float) -> None:
        self._marks["output"] = at

    def note_state(self, state: State) -> None:
        """The session's state covers all its turns, so this one goes to the turn's readers only."""
        if state != self._state:
            self._state = state
            self.events.add(StateChanged(state))

    def publish(self, event: Event) -> None:
        self._gate.bypass(event)

    def discard(self) -> None:
        """Stop, and keep nothing."""
        self._cancel()
        self.response.undo()
        self.events.end(self._report(interrupted=True))

    def fail(self, error: VoicedError) -> None:
        self._cancel()
        self.events.end(error)

    def interrupt(self) -> TurnEnded:
        """Stop, and keep what was heard."""
        self._cancel()
        self.events.end(report := self._record(interrupted=not self.is_delivered))
        return report

    def conclude(self) -> TurnEnded | VoicedError:
        """Call this once the task is done."""
        outcome: TurnEnded | VoicedError
        cancelled = VoicedError("A tool or a model cancelled itself; check its code.")
        if error := cancelled if self._task.cancelled() else self._task.exception():
            outcome = explained(error)
            if self.has_sounded or self.has_acted:
                self._record(interrupted=True)
        else:
            outcome = self._record(interrupted=False)
        self.events.end(outcome)
        return outcome

    @property
    def is_ring(self) -> bool:
        """Whether it announces a timer, an alarm or a reminder."""
        return self.request.source == "timer"

    @property
    def is_done(self) -> bool:
        return self._task.done()

    @property
    def is_waiting_for_tool(self) -> bool:
        """Whether a tool is running, and the turn has nothing left to say meanwhile."""
        return self._is_in_tool_call and self._gate.has_played_all

    @property
    def is_waiting_to_act(self) -> bool:
        """Whether it has said nothing, and waits to do what cannot be undone."""
        return self.is_waiting_to_be_final and not (self.is_delivered or self._gate.sent_s)

    @property
    def is_paused(self) -> bool:
        """Whether its gate is shut."""
        return not self._gate.is_open

    @property
    def has_sounded(self) -> bool:
        return "output" in self._marks

    @property
    def first_sound_at(self) -> float | None:
        return self._marks.get("output")

    @property
    def played_s(self) -> float:
        return self._gate.played_s

    async def write(self, text: str | AsyncGenerator[str]) -> None:
        start = len(self.reply)
        truncated = False

        async def tokens() -> AsyncGenerator[str]:
            nonlocal truncated
            try:
                async with aclosing(_streamed(text) if isinstance(text, str) else text) as stream:
                    async for token in stream:
                        self._add_to_reply(token)
                        yield token
            except TruncatedTextError:
                truncated = True
                raise

        await self._speak(tokens(), start, len(self._shown), is_reply=True)
        if truncated and not self.is_silent:  # the TTS has left out the unfinished sentence
            unspoken = self.reply[max(self._gate.characters_sent, start) :]
            self.reply = self.reply.removesuffix(unspoken)
            self._shown = self._shown.removesuffix(unspoken)

    async def announce(self, text: str) -> None:
        """It is synthesised apart, so that no open code fence of the model's can hide it."""
        self._show(f"\n{text}\n" if self._shown else f"{text}\n")
        if self._gate.sent_s:
            self._send(Sound(_PAUSE_BEFORE_ANNOUNCEMENT, RATE, len(self.reply)))
        shown_start = len(self._shown) - len(text) - 1
        await self._speak(_streamed(text), len(self.reply), shown_start, is_reply=False)

    def play(self, recording: Recording) -> None:
        shown_start = len(self._shown)
        if recording.text:
            self._add_to_reply(recording.text)
        for sound in () if self.is_silent else recording.sounds:
            self._send(self._with_caption(sound, shown_start))

    async def wait_until_heard(self) -> None:
        await self._gate.wait_until_heard()

    async def before_acting(self, *, reversible: bool = False) -> None:
        await self._gate.wait_until_open()
        if not reversible:
            await self._wait_until_final()
            await self._gate.wait_until_open()
        self.has_acted = True

    @contextmanager
    def tool_call(self) -> Iterator[None]:
        self._is_in_tool_call = True
        try:
            yield
        finally:
            self._is_in_tool_call = False

    async def request_approval(self, read_back: str) -> bool:
        await self._gate.wait_until_heard()  # nobody can approve what they have not heard
        approval = Approval(self, read_back, asyncio.get_running_loop().create_future())
        self._inbox.post(ApprovalNeeded(approval))
        return await approval.decision

    async def _run(self) -> None:
        if self.request.is_question:
            self._gate.send(Transcript(self.request.text, self.id))
        timing = asyncio.create_task(self._report_first_sound())
        try:
            async with self._stall:
                await self.response.run(self)
                await self._gate.drain()
            self.is_delivered = True
            await self._wait_until_final()
        except Exception as error:
            # What came before the fault is still said, and a speculative turn fails unseen.
            with suppress(VoicedError):
                await self._gate.drain()
            if self._stall.expired():
                raise VoicedError("The reply stalled; run `voiced doctor`.") from error
            raise
        finally:
            timing.cancel()
            self._gate.close()

    async def _wait_until_final(self) -> None:
        self.is_waiting_to_be_final = True
        await self._final.wait()
        self.is_waiting_to_be_final = False

    async def _speak(
        self, tokens: AsyncGenerator[str], start: int, shown_start: int, *, is_reply: bool
    ) -> None:
        """`start` and `shown_start` are where these tokens begin in `reply` and in `_shown`."""
        async with aclosing(tokens):
            if self.is_silent:
                with suppress(TruncatedTextError):
                    async for _ in tokens:
                        pass
                return
            start_s = self._gate.sent_s
            sounds = self._speech.synthesise(
                tokens,
                lambda: self._gate.checked_played_s() - start_s,
                self.response.voice,
                self.request.language,
            )
            async with aclosing(sounds):
                async for sound in sounds:
                    text_end = start + sound.text_end if is_reply else start
                    self._send(replace(self._with_caption(sound, shown_start), text_end=text_end))

    def _with_caption(self, sound: Sound, shown_start: int) -> Sound:
        caption = self._shown[self._captioned : shown_start + sound.text_end]
        self._captioned += len(caption)
        return replace(sound, caption=caption)

    async def _report_first_sound(self) -> None:
        with suppress(VoicedError):  # draining reports it
            self._inbox.post(FirstSound(self, await self._gate.first_sound()))

    def _add_to_reply(self, token: str) -> None:
        self._mark("first_token")
        self.reply += token
        self._show(token)

    def _show(self, text: str) -> None:
        self._shown += text
        self._gate.send(Token(text, self.id))

    def _send(self, sound: Sound) -> None:
        self._mark("first_words")
        self._stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
        self._gate.send(sound)
        if self.response.needs_audio:
            self._sounds.append(sound)

    def _mark(self, stage: str) -> None:
        self._marks.setdefault(stage, asyncio.get_running_loop().time())

    def _cancel(self) -> None:
        self._gate.close()
        self._task.cancel()

    def _record(self, *, interrupted: bool) -> TurnEnded:
        heard = self.reply
        if interrupted and not self.is_silent:
            heard = heard[: self._gate.characters_heard]
        self.response.finish(Recording(heard, self._sounds), interrupted=interrupted)
        report = self._report(interrupted=interrupted)
        self._bus.publish(report)
        return report

    def _report(self, *, interrupted: bool) -> TurnEnded:
        durations = stages.split(self._waiting_since, self._marks)
        details = self.response.details()
        # A spoken question's reply has a proper end even so: it offers to go on.
        lacks_its_end = details.get("truncated", False) and self.request.source == "text"
        return TurnEnded(
            transcript=self.request.text if self.request.is_question else "",
            reply=self._shown.strip(),
            latency_ms=round(sum(durations.values()), 1) if self.has_sounded else None,
            stages=durations,
            interrupted=interrupted or lacks_its_end,
            audio_ms=round(1000 * self.played_s),
            cut_in=self.request.was_cut_in_on if self._ended_by_silence else None,
            turn=self.id,
            source=self.request.source,
            **details,
        )


async def _streamed(text: str) -> AsyncGenerator[str]:
    yield text
