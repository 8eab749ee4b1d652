"""What the daemon does unasked: it rings timers, and stores the replies to listed questions."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import NoReturn

from voiced.audio import cues
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import Bus
from voiced.request import Request
from voiced.responses.answer import Answer, Deed
from voiced.service.assembly import Assistant
from voiced.session.conversation import Conversation
from voiced.session.narrator import Narrator

log = logging.getLogger(__name__)

POLITE_S = 15  # for how long a timer lets a turn go on
RETRY_S = 30


async def ring_timers(assistant: Assistant, bus: Bus) -> NoReturn:
    conversation, mouth = assistant.conversation, assistant.answering.mouth
    assert mouth

    async def ring(text: str, language: str) -> None:
        """Returns once it has been heard, since only then is the timer forgotten."""

        async def announce() -> str:
            mouth.chime(cues.ALARM)
            await asyncio.sleep(len(cues.ALARM.samples) / cues.ALARM.rate)
            return text

        while True:
            await _wait_for_a_lull(conversation, bus)
            with suppress(VoicedError):  # the floor reports it
                await conversation.ask(Request(language=language), Deed(announce))
                return
            await asyncio.sleep(RETRY_S)

    await assistant.answering.timers.run(ring)


async def _wait_for_a_lull(conversation: Conversation, bus: Bus) -> None:
    """A long reply may be cut short, but never the user, nor the start of their answer."""
    while conversation.is_busy:
        await bus.until(lambda: not conversation.is_hearing)
        try:
            async with asyncio.timeout(POLITE_S):
                await bus.until(lambda: not conversation.is_busy or conversation.is_hearing)
        except TimeoutError:
            if not conversation.is_hearing:
                return


async def rehearse(assistant: Assistant, settings: Settings, bus: Bus) -> None:
    """Fill the reply cache, one question at a time, and only while no turn is under way."""
    conversation, parts = assistant.conversation, assistant.answering
    assert parts.mouth
    waiting = deque(
        (question, name)
        for name, profile in settings.profiles.items()
        if profile.cache
        for question in profile.cache_questions
    )
    while waiting:
        await bus.until(lambda: not conversation.is_busy)
        answer = parts.responder.rehearsal(*waiting[0])
        recording = asyncio.create_task(_record(answer, parts.mouth.narrators[answer.voice]))
        turn_begun = asyncio.create_task(bus.until(lambda: conversation.is_busy))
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


async def _record(answer: Answer, narrator: Narrator) -> None:
    """A reply that calls a tool is never stored, so it ends there, with the tool not run."""
    text, sounds, length_s = "", [], 0.0

    async def never() -> None:
        raise _NeedsToolError

    async def tokens() -> AsyncIterator[str]:
        yield text

    with suppress(_NeedsToolError):
        async with aclosing(answer.items(never)) as items:
            async for item in items:
                if not isinstance(item, str):  # stored already, or asking for consent
                    return
                text += item
        async with aclosing(narrator.speak(tokens(), lambda: length_s)) as spoken:
            async for sound in spoken:
                sounds.append(sound)
                length_s += len(sound.samples) / sound.rate
        answer.finish(text, sounds, interrupted=False)


class _NeedsToolError(Exception):
    pass
