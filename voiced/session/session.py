"""One conversation on an engine. Its methods post messages, and `StateMachine` acts on them."""

import asyncio
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Iterable,
    Sequence,
)
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

from voiced.audio.base import AudioInput, AudioOutput
from voiced.config import Settings
from voiced.config.grants import ALL_GRANTS, Grant
from voiced.config.session import for_session
from voiced.engine import Engine
from voiced.errors import UsageError, VoicedError, explained
from voiced.events import AT_REST, Bus, Failure, State
from voiced.pcm import Prosody
from voiced.request import DEFAULT_OPTIONS, Request, TurnOptions
from voiced.responses.base import Response
from voiced.responses.simple import Announcement, Dictate, SpeakerReservation
from voiced.session import inbox as messages
from voiced.session.assembly import Answering, Assembly
from voiced.session.handle import TurnEvents, TurnHandle
from voiced.session.microphone import MicrophoneControl
from voiced.session.precache import precache
from voiced.session.priority import Priority
from voiced.session.ringer import Ringer
from voiced.session.state_machine import StateMachine
from voiced.skills.alerts.descriptions import status_of
from voiced.skills.alerts.model import Alarm, Timer
from voiced.state_folder import StateLock
from voiced.text import encodable
from voiced.tools.functions import function_tool
from voiced.tools.tool import Tool

if TYPE_CHECKING:
    from voiced.audio.device.sound_card import SoundCard
    from voiced.responses.router import Router
    from voiced.session.steering.steering import Steering
    from voiced.skills.desktop.interface import Desktop


class Session:
    """Audio in and out, a history, timers and turns. Enter it with `async with` to start it.

    A method that returns an awaitable takes effect in the order of the calls, awaited or not.
    Awaiting it raises the VoicedError, if the session refused. docs/python.md has the arguments.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        settings: Settings | None = None,
        grants: Collection[Grant] = ALL_GRANTS,
        audio_in: AudioInput | Literal["default"] | None = "default",
        audio_out: AudioOutput | Literal["default"] | None = "default",
        tools: Iterable[Tool | Callable[..., object]] = (),
        muted: bool = False,
        persistent: bool = False,
        state_lock: StateLock | None = None,
        answers: bool = True,
        first_profile: str | None = None,
        dictate: Dictate | None = None,
        desktop: Desktop | None = None,
        relayed: bool = False,
        gives_way_to: Priority | None = None,
        steering: Steering | None = None,
        bus: Bus | None = None,
    ) -> None:
        if any(isinstance(each, str) and each != "default" for each in (audio_in, audio_out)):
            raise UsageError("A session takes no device name; set audio.input or audio.output.")
        if audio_in and not answers:
            raise UsageError("A session that does not answer cannot listen; pass audio_in=None.")
        self.bus = bus or Bus()
        self._settings = for_session(engine.settings, settings, grants)
        own_tools = [each if isinstance(each, Tool) else function_tool(each) for each in tools]
        answering = Answering(
            own_tools, grants, persistent, first_profile, dictate, desktop, relayed, steering
        )
        self._answering = answering if answers else None
        self._persistent = persistent
        self._state_lock = state_lock or StateLock()
        self._cleared_while_loading = False
        hands_free = self._settings.listen.mode != "push-to-talk"
        self._card: SoundCard | None = None
        if "default" in (audio_in, audio_out):
            self._card = self._sound_card(
                listen=audio_in == "default", speak=audio_out == "default", hands_free=hands_free
            )
        self._audio_in = self._card if audio_in == "default" else audio_in
        self._audio_out = self._card if audio_out == "default" else audio_out
        self._microphone = MicrophoneControl(
            self._audio_in, hands_free=hands_free, muted=muted, stored=persistent
        )
        self._parts = Assembly(
            engine, self._settings, self.bus, self._microphone, gives_way_to, persistent=persistent
        )
        self._inbox = self._parts.inbox
        self._feed = self._parts.feed
        self._alerts = self._parts.alerts
        self._router: Router | None = None
        self._machine: StateMachine | None = None

    async def __aenter__(self) -> Self:
        """Opens the devices, and loads and warms whichever models the engine still lacks."""
        if self._machine:
            raise VoicedError("A session starts only once; make a new one.")
        async with AsyncExitStack() as stack:
            stack.callback(self._feed.close)
            if self._persistent:
                stack.enter_context(self._state_lock)
                self._microphone.load()
                self._alerts.load()
                stack.push_async_callback(self._alerts.aclose)
                self._parts.patience.load()
                stack.push_async_callback(self._parts.patience.aclose)
            if self._card:
                await stack.enter_async_context(self._card)
            self._machine = machine = await self._assemble(stack)
            self._inbox.open()
            self._start(stack, self._run(machine))
            self._start(stack, Ringer(self._alerts, self._submit, self.bus).run())
            if self._audio_in:
                self._start(stack, self._read_audio(self._audio_in))
            if self._persistent and self._router and self._audio_out:
                work = precache(
                    self._settings, self._router, machine.speech, self.bus, lambda: self.is_busy
                )
                self._start(stack, work)
            await self.bus.until(lambda: self.state != "starting")
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def state(self) -> State | Literal["closed"]:
        if not self._machine:
            return "starting"
        return self._machine.state if self._inbox.is_open else "closed"

    @property
    def is_busy(self) -> bool:
        return self.state not in (*AT_REST, "closed")

    @property
    def muted(self) -> bool:
        return self._microphone.muted

    @property
    def awaits_tap(self) -> bool:
        """Whether a tap of the key would approve a tool call."""
        return bool(self._machine and self._machine.turns.awaits_tap)

    @property
    def last_reply(self) -> str:
        return self._machine.last_reply.text if self._machine else ""

    @property
    def prosody(self) -> Prosody:
        """The voice's rate and volume."""
        speak = self._settings.speak
        return self._machine.speech.prosody if self._machine else Prosody(speak.rate, speak.volume)

    @property
    def llm_description(self) -> str:
        return self._router.llm_description if self._router else ""

    @property
    def timers(self) -> Sequence[Timer]:
        return self._alerts.timers

    @property
    def alarms(self) -> Sequence[Alarm]:
        """With the reminders, the soonest first."""
        return self._alerts.alarms

    @property
    def alert_status(self) -> dict[str, list[dict[str, object]]]:
        """The timers, alarms and reminders that are set, and those that were missed."""
        return status_of(self._alerts)

    def turns(self) -> AsyncIterator[TurnHandle]:
        """Each turn from now on, as it starts, until the session ends."""
        return self._feed.read()

    def ask(self, text: str, options: TurnOptions = DEFAULT_OPTIONS) -> TurnHandle:
        """Queue a typed question."""
        return self._submit(Request("text", encodable(text), options=options))

    def say(self, text: str) -> TurnHandle:
        """Queue a text to be spoken as it is."""
        request = Request("announcement", encodable(text))
        return self._submit(request, Announcement(request))

    def reserve_speaker(self) -> TurnHandle:
        """Queue a turn for another program's audio. Only the key is heard until it ends."""
        return self._submit(Request("announcement", ""), SpeakerReservation())

    def press(
        self, at: float | None = None, options: TurnOptions = DEFAULT_OPTIONS
    ) -> Awaitable[None]:
        """The push-to-talk key went down. `at` is on the monotonic clock, and defaults to now."""
        return self._inbox.call(messages.KeyMoved("press", _or_now(at), options))

    def release(self, at: float | None = None) -> Awaitable[None]:
        return self._inbox.call(messages.KeyMoved("release", _or_now(at)))

    def release_unsure(self, at: float) -> Awaitable[None]:
        """The key may have come up at `at`, and if so, no release will be reported."""
        return self._inbox.call(messages.KeyMoved("release_unsure", at))

    def toggle(
        self, at: float | None = None, options: TurnOptions = DEFAULT_OPTIONS
    ) -> Awaitable[None]:
        """Start listening, or stop and answer."""
        return self._inbox.call(messages.KeyMoved("toggle", _or_now(at), options))

    def set_options(self, options: TurnOptions) -> Awaitable[None]:
        """Replace the options of the utterance being heard."""
        return self._inbox.call(messages.SetOptions(options))

    def approve(self, call_id: str | None = None) -> Awaitable[None]:
        """Allow a tool call. The id may be left out while only one is waiting."""
        return self._inbox.call(messages.Decide(call_id, approved=True))

    def decline(self, call_id: str | None = None) -> Awaitable[None]:
        return self._inbox.call(messages.Decide(call_id, approved=False))

    def interrupt(self) -> Awaitable[None]:
        """Stop listening and speaking. Silent and queued turns go on."""
        return self._inbox.call(messages.Interrupt())

    def stop(self) -> Awaitable[None]:
        """End every turn, queued ones too, and stop what is ringing."""
        return self._inbox.call(messages.Stop())

    def stop_ringing(self, alert_id: str | None = None) -> Awaitable[None]:
        """Stop the alert that a `RingingStarted` event named, or all that have been heard."""
        return self._inbox.call(messages.StopRinging(alert_id))

    def snooze(self, alert_id: str) -> Awaitable[None]:
        return self._inbox.call(messages.StopRinging(alert_id, snooze=True))

    def reset(self) -> Awaitable[None]:
        """Stop, and start a new conversation."""
        self._inbox.post(messages.Stop())
        return self.clear_history()

    def clear_history(self) -> Awaitable[None]:
        """Fails if a persistent session's conversation is not gone from the disk."""
        if self._inbox.is_open or not self._persistent:
            return self._inbox.call(messages.ClearHistory())
        return messages.outcome_of(self._clear_stored_history)

    def adjust_voice(self, *, volume: float = 1, rate: float = 1) -> Awaitable[bool]:
        """Multiply the volume and the rate. False if they were at their limits."""
        return self._inbox.call(messages.AdjustVoice(volume, rate))

    def set_muted(self, muted: bool) -> Awaitable[None]:
        """A persistent session stores it. If that fails, it takes effect all the same."""
        if self._inbox.is_open:
            return self._inbox.call(messages.SetMuted(muted))
        # No task owns the state yet, and the microphone must not wait for the models to load.
        return messages.outcome_of(lambda: self._microphone.set_muted(muted))

    def _clear_stored_history(self) -> asyncio.Future[None] | None:
        """Like muting, erasing must not wait for the models to load."""
        from voiced.llm.context.history import erase_stored

        if self._router and self._state_lock.is_held:
            return self._router.clear_history()
        self._cleared_while_loading = True  # the chat that is opening may have read the file
        with self._state_lock:
            erase_stored()
        return None

    def _submit(self, request: Request, response: Response | None = None) -> TurnHandle:
        if not self._audio_out:
            request = replace(request, options=replace(request.options, silent=True))
        events = TurnEvents()

        def end_if_refused(outcome: asyncio.Future[Any]) -> None:
            if error := outcome.exception():
                events.end(explained(error))

        outcome = self._inbox.call(messages.Submit(request, events, response))
        outcome.add_done_callback(end_if_refused)
        return TurnHandle(request.source, events, self._inbox)

    async def _run(self, machine: StateMachine) -> None:
        try:
            await machine.run()
        finally:  # however it ends, nobody is left waiting for it
            self._feed.close()
            await self._inbox.close()

    async def _read_audio(self, audio_in: AudioInput) -> None:
        async for frame in audio_in.frames():
            self._inbox.post(frame)

    def _start(self, stack: AsyncExitStack, work: Coroutine[Any, Any, object]) -> None:
        def report(task: asyncio.Task[object]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.bus.publish(Failure(str(explained(error))))

        task = asyncio.create_task(work)
        task.add_done_callback(report)
        stack.push_async_callback(asyncio.wait, [task])
        stack.callback(task.cancel)

    def _sound_card(self, *, listen: bool, speak: bool, hands_free: bool) -> SoundCard:
        from voiced.audio.device.sound_card import SoundCard

        return SoundCard(
            self._settings.audio, self.bus, listen=listen, cancel_echo=speak, hands_free=hands_free
        )

    async def _assemble(self, stack: AsyncExitStack) -> StateMachine:
        parts = self._parts
        monitor = parts.monitor(self._audio_in)  # a wrong wake word need not wait for the models
        if self._answering:
            self._router = await parts.router(stack, self, self._answering)
            if self._cleared_while_loading:
                self.clear_history()
        steering = self._answering.steering if self._answering else None
        return await parts.machine(monitor, self._router, self._audio_out, steering)


def _or_now(at: float | None) -> float:
    return asyncio.get_running_loop().time() if at is None else at
