"""Fills the reply cache with the answers to the profiles' `cache_questions`."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, NoReturn

from voiced.config import Settings
from voiced.events import Bus
from voiced.pcm import Sound
from voiced.request import Request, TurnOptions
from voiced.responses.base import Recording, Response
from voiced.session.agent_turn.speech_output import SpeechOutput
from voiced.tts.base import TruncatedTextError

if TYPE_CHECKING:
    from voiced.responses.router import Router

log = logging.getLogger(__name__)

RETRY_S = 30


async def precache(
    settings: Settings,
    router: Router,
    speech: SpeechOutput,
    bus: Bus,
    is_busy: Callable[[], bool],
) -> None:
    """One question at a time, and only between turns."""
    waiting = deque(
        Request("text", question, options=TurnOptions(profile=name))
        for name, profile in settings.profiles.items()
        if profile.cache
        for question in profile.cache_questions
    )
    while waiting:
        await bus.until(lambda: not is_busy())
        response = router.route_standalone(waiting[0], speech.prosody)
        recording = asyncio.create_task(_Recorder(response, speech).run())
        turn_begun = asyncio.create_task(bus.until(is_busy))
        try:
            await asyncio.wait([recording, turn_begun], return_when=asyncio.FIRST_COMPLETED)
        finally:
            turn_begun.cancel()
            unfinished = recording.cancel()
        if unfinished:
            continue
        if error := recording.exception():
            log.warning("A reply could not be stored ahead of time. %s", error)
            waiting.rotate(-1)
            await asyncio.sleep(RETRY_S)
        else:
            waiting.popleft()


class _NotCacheableError(Exception):
    pass


class _Recorder:
    """A `TurnOutput` that plays nothing, and gives up on anything but a plain, whole reply."""

    is_silent = False

    def __init__(self, response: Response, speech: SpeechOutput) -> None:
        self._response = response
        self._speech = speech
        self._text = ""

    async def run(self) -> None:
        with suppress(_NotCacheableError, TruncatedTextError):
            await self._response.run(self)
            recording = Recording(self._text, await self._synthesise())
            self._response.finish(recording, interrupted=False)

    async def write(self, text: str | AsyncGenerator[str]) -> None:
        if isinstance(text, str):
            self._text += text
            return
        async with aclosing(text):
            self._text += "".join([token async for token in text])

    def play(self, recording: Recording) -> NoReturn:
        raise _NotCacheableError  # it is stored already

    async def announce(self, text: str) -> NoReturn:
        raise _NotCacheableError

    async def wait_until_heard(self) -> NoReturn:
        raise _NotCacheableError

    async def before_acting(self, *, reversible: bool = False) -> NoReturn:
        raise _NotCacheableError

    def tool_call(self) -> NoReturn:
        raise _NotCacheableError

    async def request_approval(self, read_back: str) -> NoReturn:
        raise _NotCacheableError

    async def _synthesise(self) -> list[Sound]:
        sounds = []
        length_s = 0.0

        async def tokens() -> AsyncGenerator[str]:
            yield self._text

        speech = self._speech.synthesise(tokens(), lambda: length_s, self._response.voice, None)
        async with aclosing(speech):
            async for sound in speech:
                sounds.append(sound)
                length_s += len(sound.samples) / sound.rate
        return sounds
