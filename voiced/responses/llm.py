"""The language model's response, with the tools that it calls."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from voiced.errors import VoicedError
from voiced.llm.completion import Completion
from voiced.metrics.stages import milliseconds
from voiced.request import Request
from voiced.responses.base import Record, Recording, Response, TurnOutput
from voiced.responses.claims import ClaimGuard
from voiced.responses.phrases import phrases_in
from voiced.responses.tool_call import call_tool
from voiced.tts.base import TruncatedTextError

if TYPE_CHECKING:
    from voiced.tools.calls import PreparedCall

# One sentence, and that a question: "Which room?"
_ONLY_ASKS = re.compile(r"[^.!。！\n]{1,200}[?？]")
_SHORTEST_REPEAT = 20  # in characters: "Yes, it is." can rightly answer many questions


class LLMResponse(Response):
    """A model claims to have acted whether it has or not. So its words are withheld after a call
    that did not succeed, and with `needs_tool`, until one has. Otherwise `guard` ends the
    reply at the first claim, and `record` then keeps the turn out of the model's prompt.
    """

    is_chat = True

    def __init__(
        self,
        completion: Completion,
        request: Request,
        language: str,
        prepare_call: Callable[[str, dict[str, Any]], PreparedCall],
        voice: str | None,
        *,
        record: Record,
        needs_tool: bool = False,
        guard: ClaimGuard | None = None,
    ) -> None:
        self.voice = voice
        self._completion = completion
        self._request = request
        self._prepare_call = prepare_call
        self._phrases = phrases_in(language)
        self._may_claim = not needs_tool
        self._has_told_result = False
        self._record = record
        self._guard = guard
        self._is_corrected = False

    @property
    def is_cacheable(self) -> bool:
        """Whether the reply is whole, and would be as true at another time."""
        completion = self._completion
        is_fleeting = completion.used_tools or completion.used_clock
        return self._may_claim and not (completion.truncated or is_fleeting)

    async def run(self, turn: TurnOutput) -> None:
        completion = self._completion
        with completion:
            await self._answer(turn)
            while completion.tool_calls:
                await self._call_tools(turn)
                await self._answer(turn)
        if completion.truncated and self._may_claim and not turn.is_silent:
            await turn.announce(self._phrases["truncated"])

    def finish(self, heard: Recording, *, interrupted: bool) -> None:
        if self._is_corrected or self._would_be_copied(heard.text):
            self._record(heard.text, False)
            return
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
            "truncated": completion.truncated and self._may_claim,
        }
        if completion.sent_at is not None and completion.first_token_at is not None:
            details["first_token_ms"] = milliseconds(completion.first_token_at - completion.sent_at)
        return details

    def _would_be_copied(self, reply: str) -> bool:
        """A small model that sees its own refusal, or one reply twice, gives it to everything."""
        if not self._guard:
            return False
        is_repeat = len(reply) >= _SHORTEST_REPEAT and self._completion.repeats_reply(reply)
        return is_repeat or self._guard.has_declined

    async def _answer(self, turn: TurnOutput) -> None:
        if self._may_claim:
            await turn.write(self._tokens())
            return
        text = "".join([token async for token in self._completion.stream()]).strip()
        if self._completion.tool_calls:
            return
        if _ONLY_ASKS.fullmatch(text):
            await turn.write(text)
        elif not self._has_told_result:
            await turn.write(self._phrases["not_done"])

    async def _tokens(self) -> AsyncGenerator[str]:
        """One round of the completion."""
        completion, guard = self._completion, self._guard
        async with aclosing(completion.stream()) as tokens:
            async for token in tokens:
                for passed in guard.feed(token) if guard else [token]:
                    yield passed
                if guard and guard.kind and not completion.has_tools:
                    break  # with tools, the call may yet follow
        for passed in guard.close() if guard else []:
            yield passed
        if completion.tool_calls:
            return
        if guard and guard.kind:
            self._may_claim, self._is_corrected = False, True
            self.is_chat = False  # the next request cannot be about this reply
            yield guard.correction()
        elif completion.truncated:
            raise TruncatedTextError

    async def _call_tools(self, turn: TurnOutput) -> None:
        self._guard = None  # from here on, the calls' results decide
        results = []
        for call in self._completion.tool_calls:
            set_result = partial(self._completion.set_result, call.id)
            try:
                prepared = self._prepare_call(call.name, call.arguments)
            except VoicedError as error:
                set_result(str(error))
                results.append(False)
                continue
            results.append(await call_tool(turn, prepared, self._phrases, set_result))
            self._has_told_result = True
        self._may_claim = all(results)
