"""Loads the parts and joins them into a conversation."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from voiced.audio.base import AudioInput, AudioOutput
from voiced.config import Settings
from voiced.events import Bus
from voiced.service import memory
from voiced.service.answering import Answering, answering
from voiced.session.conversation import Conversation
from voiced.session.ear import Ear
from voiced.stt.loading import load_stt
from voiced.vad.silero import SileroVAD
from voiced.vad.wake_word import WakeWord


@dataclass(frozen=True)
class Assistant:
    conversation: Conversation
    answering: Answering


@asynccontextmanager
async def assemble(
    settings: Settings, bus: Bus, source: AudioInput, sink: AudioOutput, *, resident: bool
) -> AsyncIterator[Assistant]:
    """Every model is warm on entering. The caller runs the conversation."""
    listen = settings.listen
    wake_word = WakeWord(listen.wake_word) if listen.mode == "wake" else None
    async with answering(settings, bus, sink, resident=resident) as parts:
        assert parts.mouth
        recogniser = await asyncio.to_thread(load_stt, listen, settings.speed, parts.commands)
        ear = Ear(SileroVAD(), wake_word, bus)
        memory.tidy_after_loading()
        conversation = Conversation(
            settings, bus, source, ear, recogniser, parts.responder, parts.mouth
        )
        yield Assistant(conversation, parts)
