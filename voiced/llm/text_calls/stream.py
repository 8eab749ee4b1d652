"""An answer's stream, in which calls that were written as text come as calls."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from voiced.llm.answer import StreamEnd
from voiced.llm.providers.backend import Prompt, RawToolCall
from voiced.llm.text_calls.filter import TextCallFilter

Answer = AsyncGenerator[str | RawToolCall | StreamEnd]


async def with_text_calls(
    ask: Callable[[Prompt], Answer], prompt: Prompt, *, can_require_call: bool
) -> Answer:
    """With `can_require_call`, a model that starts to write a call of an offered tool is stopped
    and asked again, under a grammar that allows only calls. The prompt is cached by then."""
    written = TextCallFilter(prompt[0].tools)
    native: list[RawToolCall] = []
    async with aclosing(ask(prompt)) as items:
        async for item in items:
            if isinstance(item, RawToolCall):
                native.append(item)
                continue
            if text := written.feed(item) if isinstance(item, str) else written.flush():
                yield text
            if isinstance(item, StreamEnd):
                calls = native or written.calls()  # text beside native calls repeats them
                for call in _distinct(calls) if can_require_call or not native else calls:
                    yield call
                yield item
                return
            if can_require_call and written.names_offered_tool:
                break
    again = (*prompt[:-1], replace(prompt[-1], requires_call=True))
    async with aclosing(with_text_calls(ask, again, can_require_call=False)) as items:
        *answered, end = [item async for item in items]
    calls = [item for item in answered if isinstance(item, RawToolCall)]
    for call in calls or written.calls():  # the latter is unfinished, and the model is told so
        yield call
    yield end


def _distinct(calls: list[RawToolCall]) -> list[RawToolCall]:
    """Small models repeat themselves, and a tool must not run twice for that."""
    return list({(call.name, call.arguments): call for call in calls}.values())
