"""What `voiced doctor` says about the microphone and the speaker."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import numpy as np

from voiced.audio.convert import NO_SAMPLES
from voiced.audio.device.sound_card import SoundCard
from voiced.config.sections.audio import AudioSettings
from voiced.errors import VoicedError
from voiced.events import Bus
from voiced.findings import Finding
from voiced.pcm import RATE, Samples, Sound, level_db

_LISTEN_FRAMES = 100
_TIMEOUT_S = 8
_MUTED = Finding("microphone", True, "muted, and so not tried; `voiced unmute` opens it")


async def checks(settings: AudioSettings, *, muted: bool = False) -> AsyncIterator[Finding]:
    async with SoundCard(settings, Bus(), listen=not muted, wait=True) as card:
        findings = [await _speaker(card), _MUTED if muted else await _microphone(card)]
    for finding in findings:
        yield finding


async def _speaker(card: SoundCard) -> Finding:
    playback = card.play()
    playback.write(Sound(np.zeros(RATE // 10, np.float32), RATE))
    try:
        await playback.drain()
    except VoicedError as error:
        return Finding.fault("speaker", str(error))
    return Finding("speaker", True, card.output.description if card.output else "")


async def _microphone(card: SoundCard) -> Finding:
    device = card.input
    heard = [NO_SAMPLES]
    if device:
        card.set_open(True)
        with suppress(TimeoutError):
            async with asyncio.timeout(_TIMEOUT_S):
                async for frame in card.frames():
                    heard.append(frame.samples)
                    if len(heard) > _LISTEN_FRAMES:
                        break
    if not device or len(heard) <= _LISTEN_FRAMES:
        return Finding.fault("microphone", card.input_fault)
    return _judge_level(device.description, np.concatenate(heard))


def _judge_level(name: str, samples: Samples) -> Finding:
    if not samples.any():
        remedy = "unmute it, or set audio.input to another name from `voiced devices`."
        return Finding("microphone", False, f"{name} gives pure silence", remedy)
    if np.mean(np.abs(samples) > 0.98) > 0.01:
        return Finding("microphone", False, f"{name} is overloaded", "turn its volume down.")
    return Finding("microphone", True, f"{name}, hearing {level_db(samples):.0f} dBFS")
