"""The language model's response, with the tools that it calls."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from voiced.errors import VoicedError
from voiced.llm.completion import Completion
from voiced.metrics.stages import milliseconds
from voiced.request import Request
from voiced.responses.base import Recording, Response, TurnOutput
from voiced.tts.base import TruncatedTextError

if TYPE_CHECKING:
    from voiced.tools.calls import PreparedCall

SLOW_CALL_S = 1.5
_PHRASES = {
    "en": {
        "tap": "Tap the key to allow it.",
        "declined": "Not allowed.",
        "slow": "One moment.",
        "failed": "That failed.",
        "truncated": "Shall I go on?",
    },
    "zh": {
        "tap": "按一下按键表示同意。",
        "declined": "未执行。",
        "slow": "请稍等。",
        "failed": "执行失败。",
        "truncated": "要我继续吗？",
    },
}


class LLMResponse(Response):
    is_chat = True

    def __init__(
        self,
        completion: Completion,
        request: Request,
        language: str,
        prepare_call: Callable[[str, dict[str, Any]], "PreparedCall"],
        voice: str | None,
    ) -> None:
        self.voice = voice
        self._completion = completion
        self._request = request
        self._prepare_call = prepare_call
        self._phrases = _PHRASES.get(language, _PHRASES["en"])

    @property
    def is_cacheable(self) -> bool:
        """Whether the reply is whole, and would be as true at another time."""
        completion = self._completion
        return not (completion.truncated or completion.used_tools or completion.used_clock)

    async def run(self, turn: TurnOutput) -> None:
        completion = self._completion
        with completion:
            await turn.write(self._tokens())
            while completion.tool_calls:
                for call in completion.tool_calls:
                    await self._call_tool(turn, call.id, call.name, call.arguments)
                await turn.write(self._tokens())
        if completion.truncated and not turn.is_silent:
            await turn.announce(self._phrases["truncated"])

    def finish(self, heard: Recording, *, interrupted: bool) -> None:
        request = self._request
        unanswered = interrupted and not (heard.text or self._completion.used_tools)
        # Someone who talks on after their own question is adding to it. Typed text and
        # attachments were given up, and the next turn would have to wait for their prefill.
        if unanswered and (request.source == "text" or request.has_attachment):
            return
        self._completion.record(heard.text, interrupted=interrupted)

    def details(self) -> dict[str, Any]:
        completion = self._completion
        details: dict[str, Any] = {
            "model": completion.model,
            "cache": completion.cache,
            "cache_cause": completion.cache_cause,
            "truncated": completion.truncated,
        }
        if completion.sent_at is not None and completion.first_token_at is not None:
            details["first_token_ms"] = milliseconds(completion.first_token_at - completion.sent_at)
        return details

    async def _tokens(self) -> AsyncGenerator[str, None]:
        """One round of the completion."""
        async with aclosing(self._completion.stream()) as tokens:
            async for token in tokens:
                yield token
        if self._completion.truncated and not self._completion.tool_calls:
            raise TruncatedTextError

    async def _call_tool(
        self, turn: TurnOutput, call_id: str, name: str, arguments: dict[str, Any]
    ) -> None:
        """The turn can be cancelled at any await, so the call's result is kept true throughout."""
        completion = self._completion
        try:
            call = self._prepare_call(name, arguments)
        except VoicedError as error:
            completion.set_result(call_id, str(error))
            return
        completion.set_result(call_id, "Not run: the user did not allow it.")
        if not (call.trusted or await self._is_approved(turn, call)):
            await turn.announce(self._phrases["declined"])
            return
        await turn.before_acting()
        completion.set_result(call_id, "Stopped by the user; it may or may not have taken effect.")
        running = asyncio.create_task(self._run_call(call_id, call))
        try:
            with turn.tool_call():
                await asyncio.wait([running], timeout=SLOW_CALL_S)
                if not running.done():
                    await turn.announce(self._phrases["slow"])
                succeeded = await running
            if not succeeded:
                await turn.announce(self._phrases["failed"])  # whatever the model then makes of it
        finally:
            running.cancel()

    async def _is_approved(self, turn: TurnOutput, call: "PreparedCall") -> bool:
        if turn.is_silent:  # the key approves only what was heard
            await turn.announce(call.read_back)
        else:
            await turn.announce(f"{call.read_back} {self._phrases['tap']}")
        return await turn.request_approval(call.read_back)

    async def _run_call(self, call_id: str, call: "PreparedCall") -> bool:
        try:
            self._completion.set_result(call_id, await call.run())
        except VoicedError as error:
            self._completion.set_result(call_id, str(error))
            return False
        return True
