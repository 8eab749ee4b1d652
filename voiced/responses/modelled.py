"""The language model's answer, with the tools that it calls."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from voiced.errors import VoicedError
from voiced.llm.base import ToolCall
from voiced.llm.completion import Completion
from voiced.metrics.stages import milliseconds
from voiced.pcm import Sound
from voiced.responses.answer import Answer, Aside, Committed, Item

if TYPE_CHECKING:
    from voiced.tools.calls import Call

SLOW_CALL_S = 1.5
_PHRASES = {
    "en": {
        "confirm": "Tap the key to allow it.",
        "declined": "Not allowed.",
        "slow": "One moment.",
        "failed": "That failed.",
    },
    "zh": {
        "confirm": "按一下按键表示同意。",
        "declined": "未执行。",
        "slow": "请稍等。",
        "failed": "执行失败。",
    },
}


class Modelled(Answer):
    def __init__(
        self, reply: Completion, prepare: Callable[[str, dict[str, Any]], "Call"], language: str
    ) -> None:
        self.reply = reply
        self._prepare = prepare
        self._phrases = _PHRASES.get(language, _PHRASES["en"])

    async def items(self, committed: Committed) -> AsyncGenerator[Item, None]:
        with self.reply:
            while True:
                async with aclosing(self.reply.stream()) as tokens:
                    async for token in tokens:
                        yield token
                if not self.reply.tool_calls:
                    break
                for wish in self.reply.tool_calls:
                    async with aclosing(self._carry_out(wish, committed)) as asides:
                        async for aside in asides:
                            yield aside

    def finish(self, heard: str, sounds: Sequence[Sound], *, interrupted: bool) -> None:
        self.reply.record(heard, interrupted=interrupted)

    def facts(self) -> dict[str, Any]:
        reply = self.reply
        facts: dict[str, Any] = {
            "model": reply.model,
            "cache": reply.cache,
            "cache_cause": reply.cache_cause,
        }
        if reply.sent_at is not None and reply.first_token_at is not None:
            facts["first_token_ms"] = milliseconds(reply.first_token_at - reply.sent_at)
        return facts

    async def _carry_out(self, wish: ToolCall, committed: Committed) -> AsyncGenerator[Aside, None]:
        """The result is true at every moment, since the turn can be cut at any."""
        set_result = partial(self.reply.set_result, wish.id)
        try:
            call = self._prepare(wish.name, wish.arguments)
        except VoicedError as error:
            set_result(str(error))
            return
        set_result("Not run: the user did not allow it.")
        if not call.trusted:
            question = Aside(f"{call.read_back} {self._phrases['confirm']}", needs_consent=True)
            yield question
            if not question.consented:
                yield Aside(self._phrases["declined"])
                return
        await committed()
        self._acted = True
        set_result("Stopped by the user; it may or may not have taken effect.")
        running = asyncio.create_task(_run(call, set_result))
        try:
            await asyncio.wait([running], timeout=SLOW_CALL_S)
            if not running.done():
                yield Aside(self._phrases["slow"])
            if not await running:
                yield Aside(self._phrases["failed"])  # whatever the model then makes of it
        finally:
            running.cancel()


async def _run(call: "Call", set_result: Callable[[str], None]) -> bool:
    try:
        set_result(await call.run())
    except VoicedError as error:
        set_result(str(error))
        return False
    return True
