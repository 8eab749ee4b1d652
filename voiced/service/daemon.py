"""The daemon: an assistant on the sound card, with the desktop's ways to control it."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from voiced.audio.device.sound_card import SoundCard
from voiced.config import Settings
from voiced.control.server import ControlServer
from voiced.desktop import hotkeys, media, notifications
from voiced.desktop.environment import is_service
from voiced.desktop.hotkeys import terminal
from voiced.errors import VoicedError
from voiced.events import Bus, Event, Failure, StateChanged, TurnEnded
from voiced.metrics.log import log_turns
from voiced.metrics.statistics import Statistics
from voiced.request import PLAIN, Request
from voiced.service import chores, memory, systemd
from voiced.service.assembly import Assistant, assemble
from voiced.session.conversation import Conversation

log = logging.getLogger(__name__)


class Daemon:
    """Implements `desktop.controls.Controls`. SIGHUP reads the settings again."""

    def __init__(self, load: Callable[[], Settings]) -> None:
        self._load = load
        self._settings = load()
        self._working: Settings | None = None  # the last ones that got as far as being ready
        self._bus = Bus()
        self._assistant: Assistant | None = None
        self._card: SoundCard | None = None
        self._hotkey = ""
        self._muted = False
        self._reloading = asyncio.Event()

    async def run(self) -> None:
        """Until SIGTERM or SIGINT."""
        loop, bus, task = asyncio.get_running_loop(), self._bus, asyncio.current_task()
        assert task
        for ending in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(ending, task.cancel)
        loop.add_signal_handler(signal.SIGHUP, self._reload)
        with (
            suppress(asyncio.CancelledError),
            bus.subscribed(log_turns(lambda: self._settings.log.transcripts)),
            bus.subscribed(self._follow_state),
            Statistics() as statistics,
            bus.subscribed(statistics.observe),
        ):
            try:
                async with ControlServer(self, bus):
                    await _together(systemd.report(bus, self._is_alive), self._serve_for_ever())
            finally:
                systemd.stopping()

    def press(self, at: float, purpose: Request = PLAIN) -> None:
        self._conversation.press(at, purpose)
        self._set_microphone()  # a hold during a confirmation changes no state

    def release(self, at: float) -> None:
        self._conversation.release(at)

    def release_unsure(self, at: float) -> None:
        self._conversation.release(at)

    def toggle(self, at: float, purpose: Request = PLAIN) -> None:
        self._conversation.toggle(at, purpose)

    def attach(self, purpose: Request) -> None:
        self._conversation.attach(purpose)

    def confirm(self) -> None:
        self._conversation.confirm()

    def stop(self) -> None:
        self._conversation.stop()

    def reset(self) -> None:
        self._conversation.stop()
        self._ready.answering.host.new_conversation()

    def last_reply(self) -> str:
        return self._ready.answering.host.last_reply()

    def mute(self) -> None:
        self._set_muted(True)

    def unmute(self) -> None:
        self._set_muted(False)

    def status(self) -> dict[str, object]:
        assistant, card = self._assistant, self._card
        return {
            "state": assistant.conversation.state if assistant else "starting",
            "mode": self._settings.listen.mode,
            "backend": assistant.answering.responder.chat.description if assistant else "",
            "hotkey": self._hotkey,
            "tasks": len(asyncio.all_tasks()),
            "microphone": (card.input.name if card.input else card.input_fault) if card else "",
        }

    async def ask(self, request: Request) -> TurnEnded:
        return await self._conversation.ask(request)

    @property
    def _conversation(self) -> Conversation:
        return self._ready.conversation

    @property
    def _ready(self) -> Assistant:
        if not self._assistant:
            raise VoicedError("The daemon is still loading its models; try again in a moment.")
        return self._assistant

    async def _serve_for_ever(self) -> None:
        while True:
            self._reloading.clear()
            self._bus.publish(StateChanged("starting"))
            settings = self._settings
            try:
                await self._serve(settings)
            except VoicedError as error:
                if self._working is None or self._working is settings:
                    raise
                self._keep_old_settings(error)
                self._settings = self._working
            finally:
                self._card = None

    async def _serve(self, settings: Settings) -> None:
        bus, hands_free = self._bus, settings.listen.mode != "push-to-talk"
        self._card = card = SoundCard(
            settings.audio, bus, cancel_echo=hands_free, wait=is_service()
        )
        self._set_microphone()
        notices = [notifications.notify_failures(bus)] if settings.desktop.notifications else []
        await _together(*notices, self._converse(settings, card))

    async def _converse(self, settings: Settings, card: SoundCard) -> None:
        bus = self._bus
        async with card, assemble(settings, bus, card, card, resident=True) as assistant:
            self._assistant, self._working = assistant, settings
            assistant.conversation.set_muted(self._muted)
            log.info("Ready, in %s mode", settings.listen.mode)
            keys = hotkeys.extra_keys(settings)
            try:
                await _together(
                    assistant.conversation.run(),
                    hotkeys.listen(settings.desktop, self, bus, self._describe_hotkey, keys),
                    terminal.space_bar(self),
                    chores.ring_timers(assistant, bus),
                    chores.rehearse(assistant, settings, bus),
                    memory.tidy_between_turns(assistant.conversation, bus),
                    media.duck_during_turns(bus, settings.tools.duck),
                    self._reloading.wait(),
                )
            finally:
                self._assistant = None

    def _reload(self) -> None:
        systemd.reloading()
        try:
            self._settings = self._load()
            self._reloading.set()
        except VoicedError as error:
            self._keep_old_settings(error)
            if self._assistant:
                self._bus.publish(StateChanged(self._assistant.conversation.state))

    def _keep_old_settings(self, error: VoicedError) -> None:
        self._bus.publish(Failure(f"The old settings stay in force. {error}"))

    def _set_muted(self, muted: bool) -> None:
        self._muted = muted
        if self._assistant:
            self._assistant.conversation.set_muted(muted)
        self._set_microphone()

    def _follow_state(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._set_microphone()

    def _set_microphone(self) -> None:
        if not self._card:
            return
        hearing = bool(self._assistant and self._assistant.conversation.is_hearing)
        needed = hearing or self._settings.listen.mode != "push-to-talk"
        self._card.set_open(False if self._muted else True if needed else None)

    def _describe_hotkey(self, description: str) -> None:
        self._hotkey = description

    def _is_alive(self) -> bool:
        return bool(self._card and self._card.alive)


async def _together(*work: Coroutine[Any, Any, object]) -> None:
    """Run all of it until the last one returns or any one fails."""
    try:
        async with asyncio.TaskGroup() as group:
            *others, last = map(group.create_task, work)
            await last
            for other in others:
                other.cancel()
    except* VoicedError as errors:
        raise errors.exceptions[0] from None
