"""The real microphone and speaker."""

import asyncio
import math
from collections.abc import AsyncIterator
from typing import Self

from voiced.audio.aec.canceller import EchoFilter
from voiced.audio.base import AudioInput, AudioOutput, Playback
from voiced.audio.device.microphone import Microphone
from voiced.audio.device.protocol import Device, DriverConfig
from voiced.audio.device.speaker import Speaker
from voiced.config.sections.audio import AudioSettings
from voiced.errors import VoicedError
from voiced.events import Bus, Failure
from voiced.pcm import Frame

_LOW_LATENCY_LINGER_S = 1.0  # switching reopens streams, so it is not done at every short break
_BATCH_S = 0.25
_HANDS_FREE_BATCH_S = 0.1  # with no key, the start of speech waits in a batch
_NEW_OUTAGE_S = 10.0  # a fault that lasts is repeated more often than this


class SoundCard(AudioInput, AudioOutput):
    """The microphone and the speaker, running inside `async with`.

    `listen=False` never opens a microphone; otherwise it starts open, unless `on_key`. A missing
    device is a VoicedError on entering, or with `wait=True` a failure event, and is waited for.
    """

    def __init__(
        self,
        settings: AudioSettings,
        bus: Bus,
        *,
        listen: bool = True,
        cancel_echo: bool = False,
        hands_free: bool = False,
        wait: bool = False,
    ) -> None:
        self._bus = bus
        self._wait = wait
        self._hands_free = hands_free
        echo = EchoFilter(settings.echo if cancel_echo and listen else "off")
        self._echo = echo if cancel_echo else None
        batch_s = _HANDS_FREE_BATCH_S if hands_free else _BATCH_S
        config = DriverConfig(
            "output", settings.output, settings.buffer_ms / 1000, batch_s, echo.active
        )
        self._speaker = Speaker(config, echo, self._report_fault)
        config = config._replace(direction="input", wanted=settings.input)
        self._microphone = Microphone(config, echo, self._report_fault, settings.microphone)
        self._drivers = [self._speaker.driver]
        if listen:
            self._drivers.insert(0, self._microphone.driver)
        self._tasks: list[asyncio.Task[None]] = []
        self._low_latency_timer: asyncio.TimerHandle | None = None
        self._entered = False
        self._fault_at = -math.inf

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(driver.run()) for driver in self._drivers]
        try:
            for driver in self._drivers:
                await driver.ready.wait()
            faults = [driver.fault for driver in self._drivers if not driver.device]
            if faults and not self._wait:
                raise VoicedError(faults[0])
        except BaseException:
            await self.__aexit__()
            raise
        self._entered = True
        for fault in faults:
            self._report_fault(fault)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._low_latency_timer:
            self._low_latency_timer.cancel()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    def frames(self) -> AsyncIterator[Frame]:
        return self._microphone.frames()

    def play(self) -> Playback:
        return self._speaker.play()

    def set_low_latency(self, on: bool) -> None:
        if self._low_latency_timer:
            self._low_latency_timer.cancel()
        if on:
            self._apply_low_latency(True)
        else:
            loop = asyncio.get_running_loop()
            self._low_latency_timer = loop.call_later(
                _LOW_LATENCY_LINGER_S, self._apply_low_latency, False
            )

    def set_open(self, open: bool | None) -> None:
        """Really close the capture stream, or open it. None: open unless `on_key`."""
        self._microphone.set_open(open)

    @property
    def is_full_duplex(self) -> bool | None:
        if self.on_key and not self._hands_free:
            return False
        return self._echo.passes_double_talk if self._echo else None

    @property
    def input(self) -> Device | None:
        return self._microphone.driver.device

    @property
    def input_fault(self) -> str:
        """Why no frames come, if none do."""
        return self._microphone.driver.fault

    @property
    def output(self) -> Device | None:
        return self._speaker.driver.device

    @property
    def on_key(self) -> bool:
        """Whether the microphone should be open only while the key is down. Follows the device."""
        return self._microphone.on_key

    @property
    def alive(self) -> bool:
        """A driver that hangs is replaced, so this is false only if nothing would replace it."""
        return bool(self._tasks) and not any(task.done() for task in self._tasks)

    def _apply_low_latency(self, low_latency: bool) -> None:
        self._microphone.set_low_latency(low_latency)
        self._speaker.set_low_latency(low_latency)

    def _report_fault(self, fault: str) -> None:
        """Publish one failure for an outage, however many devices and retries it involves."""
        if not self._entered:
            return
        now = asyncio.get_running_loop().time()
        if now - self._fault_at > _NEW_OUTAGE_S:
            self._bus.publish(Failure(fault))
        self._fault_at = now
