"""Loads the parts and joins them into a conversation."""

import asyncio
import ctypes
import gc
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from voiced.audio.ports import Sink, Source
from voiced.config import Settings
from voiced.conversation.conversation import Conversation
from voiced.conversation.ear import Ear
from voiced.conversation.mouth import Mouth
from voiced.events import Bus
from voiced.listen.activity import VoiceDetector
from voiced.listen.wake import WakeWord
from voiced.listen.whisper import Whisper
from voiced.llm.chat import Chat
from voiced.speak.narrator import Narrator

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assistant:
    conversation: Conversation
    chat: Chat


@asynccontextmanager
async def assemble(
    settings: Settings, bus: Bus, source: Source, sink: Sink, *, resident: bool
) -> AsyncIterator[Assistant]:
    """Every model is warm on entering. The caller runs the conversation."""
    listen, speed = settings.listen, settings.speed
    wake_word = WakeWord(listen.wake_word) if listen.mode == "wake" else None
    async with AsyncExitStack() as stack:
        chat = await stack.enter_async_context(Chat(settings.llm, speed, bus, resident=resident))
        whisper = await asyncio.to_thread(Whisper, listen, short_window=speed.short_window)
        log.info("Whisper %s runs on the %s", listen.model, whisper.device.upper())
        narrator = await stack.enter_async_context(
            Narrator(settings.speak, speed, listen.languages)
        )
        ear = Ear(VoiceDetector(), wake_word, bus)
        mouth = Mouth(narrator, sink)
        _tidy_memory()
        yield Assistant(Conversation(settings, bus, source, ear, whisper, chat, mouth), chat)


def _tidy_memory() -> None:
    """Give back what loading took, and spare turns a collection that walks every import."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    ctypes.CDLL(None).malloc_trim(0)
