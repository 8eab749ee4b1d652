"""Speech for a client that plays it itself: at one sample rate, and as fast as it is made."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from voiced.audio.convert import Resampler
from voiced.pcm import Samples
from voiced.server.sessions import RemoteSessions
from voiced.tts.pipeline import LONGEST_LEAD_S

RATE = 24_000  # what clients take OpenAI's raw PCM for


async def synthesised(
    sessions: RemoteSessions,
    texts: AsyncIterator[str],
    *,
    voice: str | None = None,
    language: str | None = None,
    speed: float = 1,
) -> AsyncGenerator[Samples]:
    """`voice` is a profile's, as the engine knows it."""
    tts = (await sessions.engine.tts(profiles=voice is not None))[voice]
    settings = sessions.settings.speak
    now = asyncio.get_running_loop().time
    made_s = 0.0
    ends_at = now()  # for a client that plays each sound as it comes

    def played_s() -> float:
        """The lead decides how long words may be waited for. It never makes synthesis wait."""
        return made_s - min(max(ends_at - now(), 0), LONGEST_LEAD_S / 2)

    resampler: Resampler | None = None
    await sessions.priority.wait()
    sounds = tts.speak(
        texts, played_s, language=language, rate=settings.rate * speed, volume=settings.volume
    )
    async with aclosing(sounds):
        async for sound in sounds:
            length_s = len(sound.samples) / sound.rate
            made_s += length_s
            ends_at = max(ends_at, now()) + length_s
            if resampler and resampler.from_rate != sound.rate:  # another language's voice
                yield resampler.flush()
                resampler = None
            if length_s:
                resampler = resampler or Resampler(sound.rate, RATE)
                yield resampler(sound.samples)
    if resampler:
        yield resampler.flush()
