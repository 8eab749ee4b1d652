"""One typed turn with no daemon. It loads no Whisper, and no voice if it is silent."""

import asyncio
from contextlib import AsyncExitStack

from voiced.config import Settings
from voiced.conversation.turn import Turn
from voiced.events import Bus, TurnEnded
from voiced.llm.chat import Chat


async def ask(text: str, silent: bool, settings: Settings, bus: Bus) -> TurnEnded:
    async with AsyncExitStack() as stack:
        mouth = None
        if not silent:
            from voiced.audio.card import SoundCard
            from voiced.conversation.mouth import Mouth
            from voiced.speak.narrator import Narrator

            card = await stack.enter_async_context(SoundCard(settings.audio, bus, listen=False))
            card.attend(True)
            narrator = Narrator(settings.speak, settings.speed, settings.listen.languages)
            mouth = Mouth(await stack.enter_async_context(narrator), card)
        chat = Chat(settings.llm, settings.speed, bus, resident=False)
        turn = Turn(text, await stack.enter_async_context(chat), mouth, bus)
        turn.commit(asyncio.get_running_loop().time())
        return await turn.task
