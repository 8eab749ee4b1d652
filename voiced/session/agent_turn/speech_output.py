"""A session's voice: the engine's TTS, at the session's own rate and volume."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress

from voiced.audio.base import AudioOutput
from voiced.config.sections.speak import SpeakSettings
from voiced.engine import Voices
from voiced.errors import VoicedError
from voiced.pcm import Prosody, Sound

_VOLUME_RANGE = 0.1, 2.0
_RATE_RANGE = 0.5, 2.0


class SpeechOutput:
    """With no `audio_out`, every turn of the session is silent."""

    def __init__(
        self, settings: SpeakSettings, voices: Voices, audio_out: AudioOutput | None
    ) -> None:
        self.audio_out = audio_out
        self.prosody = Prosody(settings.rate, settings.volume)
        self._voices = voices
        self._plays_cues = settings.cues
        self._cues: set[asyncio.Task[None]] = set()

    def synthesise(
        self,
        tokens: AsyncIterator[str],
        played_s: Callable[[], float],
        voice: str | None,
        language: str | None,
    ) -> AsyncGenerator[Sound]:
        prosody = self.prosody
        return self._voices[voice].speak(
            tokens, played_s, language=language, rate=prosody.rate, volume=prosody.volume
        )

    def adjust(self, *, volume: float, rate: float) -> bool:
        """Multiply the volume and the rate. False if they were at their limits."""
        before = self.prosody
        self.prosody = Prosody(
            _scaled(before.rate, rate, *_RATE_RANGE), _scaled(before.volume, volume, *_VOLUME_RANGE)
        )
        return self.prosody != before

    def cue(self, tone: Sound) -> None:
        """Play a tone over whatever else is playing."""
        if not (self._plays_cues and self.audio_out):
            return
        task = asyncio.create_task(_play(self.audio_out, tone))
        self._cues.add(task)
        task.add_done_callback(self._cues.discard)

    def close(self) -> None:
        for task in self._cues:
            task.cancel()


def _scaled(value: float, factor: float, least: float, most: float) -> float:
    """A configured value outside the range is not pulled into it."""
    return min(max(value * factor, min(least, value)), max(most, value))


async def _play(audio_out: AudioOutput, tone: Sound) -> None:
    with suppress(VoicedError):  # the sound card reports its own faults
        playback = audio_out.play()
        playback.write(tone)
        await playback.drain()
