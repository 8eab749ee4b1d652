"""One typed turn with no daemon. It loads no Whisper, and no voice if it is silent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import Bus, TurnEnded
from voiced.request import Request
from voiced.service.answering import answering
from voiced.session.turn import Stage, Turn


async def ask(
    request: Request, settings: Settings, bus: Bus, confirm: Callable[[], Awaitable[bool]]
) -> TurnEnded:
    async with AsyncExitStack() as stack:
        card = None
        if not request.silent:
            from voiced.audio.device.sound_card import SoundCard

            card = await stack.enter_async_context(SoundCard(settings.audio, bus, listen=False))
        parts = await stack.enter_async_context(
            answering(settings, bus, card, resident=False, profile=request.profile)
        )
        if card:
            card.set_low_latency(True)
        changed = asyncio.Event()
        stage = Stage(bus, parts.mouth, settings.tools.confirm_s, changed.set)
        turn = Turn(request, parts.responder.answer(request), stage)
        turn.commit(asyncio.get_running_loop().time())

        async def ask_for_consent() -> None:
            while True:
                await changed.wait()
                changed.clear()
                if (consent := turn.consent) and not consent.done():
                    consent.set_result(await confirm())

        stack.callback(asyncio.create_task(ask_for_consent()).cancel)
        report = await turn.task
        if parts.timers.all:
            raise VoicedError("That timer cannot ring, because no daemon runs; start `voiced run`.")
        return report
