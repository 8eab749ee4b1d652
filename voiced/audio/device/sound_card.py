"""The real microphone and speaker."""

import asyncio
import math
from collections.abc import AsyncIterator
from typing import Self

from voiced.audio.aec.canceller import EchoGuard
from voiced.audio.base import AudioInput, AudioOutput, Playback
from voiced.audio.device.microphone import Microphone
from voiced.audio.device.protocol import Device, Job
from voiced.audio.device.speaker import Speaker
from voiced.config.sections.audio import AudioSettings
from voiced.errors import VoicedError
from voiced.events import Bus, Failure
from voiced.pcm import Frame

_RELAX_AFTER_S = 1.0  # changing pace reopens streams, so it is not done for every breath
_BATCH_S, _HANDS_FREE_BATCH_S = 0.25, 0.1  # with no key, the start of speech waits in a batch
_NEW_OUTAGE_S = 10.0  # a fault that lasts is repeated more often than this


class SoundCard(AudioInput, AudioOutput):
    """`listen=False` never opens a microphone. `wait=True` enters even with no device, and waits.

    The microphone starts open, unless `on_key`. Without `wait`, a missing device is a VoicedError.
    """

    def __init__(
        self,
        settings: AudioSettings,
        bus: Bus,
        *,
        listen: bool = True,
        cancel_echo: bool = False,
        wait: bool = False,
    ) -> None:
        self._settings, self._bus, self._wait = settings, bus, wait
        echo = EchoGuard(settings.echo if cancel_echo and listen else "off")
        batch_s = _HANDS_FREE_BATCH_S if cancel_echo else _BATCH_S
        job = Job("output", settings.output, settings.buffer_ms / 1000, batch_s, echo.active)
        self._speaker = Speaker(job, echo, self._complain)
        job = job._replace(direction="input", wanted=settings.input)
        self._microphone = Microphone(job, echo, self._complain, self._wants_microphone)
        self._links = [self._microphone.link] * listen + [self._speaker.link]
        self._tasks: list[asyncio.Task[None]] = []
        self._relaxing: asyncio.TimerHandle | None = None
        self._open: bool | None = None
        self._entered = False
        self._complained_at = -math.inf

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(link.run()) for link in self._links]
        try:
            for link in self._links:
                await link.settled.wait()
            faults = [link.fault for link in self._links if not link.device]
            if faults and not self._wait:
                raise VoicedError(faults[0])
        except BaseException:
            await self.__aexit__()
            raise
        self._entered = True
        for fault in faults:
            self._complain(fault)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._relaxing:
            self._relaxing.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    def frames(self) -> AsyncIterator[Frame]:
        return self._microphone.frames()

    def play(self) -> Playback:
        return self._speaker.play()

    def set_low_latency(self, on: bool) -> None:
        if self._relaxing:
            self._relaxing.cancel()
        if on:
            self._set_pace(True)
        else:
            loop = asyncio.get_running_loop()
            self._relaxing = loop.call_later(_RELAX_AFTER_S, self._set_pace, False)

    def set_open(self, open: bool | None) -> None:
        """Really close the capture stream, or open it. None: open unless `on_key`."""
        self._open = open
        self._microphone.update()

    @property
    def input(self) -> Device | None:
        return self._microphone.link.device

    @property
    def input_fault(self) -> str:
        """Why no frames come, if none do."""
        return self._microphone.link.fault

    @property
    def output(self) -> Device | None:
        return self._speaker.link.device

    @property
    def is_bluetooth(self) -> bool:
        return bool(self.input and self.input.bluetooth)

    @property
    def on_key(self) -> bool:
        """Whether the microphone should be open only while the key is down. Follows the device."""
        choice = self._settings.microphone
        return choice == "on-key" or (choice == "auto" and self.is_bluetooth)

    @property
    def alive(self) -> bool:
        """A driver that hangs is replaced, so this is false only if nothing would replace it."""
        return bool(self._tasks) and not any(task.done() for task in self._tasks)

    def _wants_microphone(self) -> bool:
        return not self.on_key if self._open is None else self._open

    def _set_pace(self, closely: bool) -> None:
        self._microphone.set_low_latency(closely)
        self._speaker.set_low_latency(closely)

    def _complain(self, fault: str) -> None:
        """Once an outage, however many devices it takes away and however often they are tried."""
        now = asyncio.get_running_loop().time()
        if self._entered and now - self._complained_at > _NEW_OUTAGE_S:
            self._bus.publish(Failure(fault))
        if self._entered:
            self._complained_at = now
