"""An answer's stream, in which calls that were written as text come as calls."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from voiced.llm.answer import StreamEnd
from voiced.llm.providers.backend import Prompt, RawToolCall
from voiced.llm.text_calls.filter import TextCallFilter

Answer = AsyncGenerator[str | RawToolCall | StreamEnd, None]


async def with_text_calls(
    ask: Callable[[Prompt], Answer], prompt: Prompt, *, can_require_call: bool
) -> Answer:
    """With `can_require_call`, a model that starts to write a call of an offered tool is stopped
    and asked again, under a grammar that allows only calls. The prompt is cached by then."""
    written = TextCallFilter(prompt[0].tools)
    is_required = prompt[-1].requires_call
    has_called = False
    async with aclosing(ask(prompt)) as items:
        async for item in items:
            if isinstance(item, RawToolCall):
                has_called = True
                yield item
                continue
            text = written.feed(item) if isinstance(item, str) else written.flush()
            if text and not is_required:  # the words before the call have been passed on already
                yield text
            if isinstance(item, StreamEnd):
                # Text beside native calls repeats them.
                for call in [] if has_called else written.calls():
                    yield call
                yield item
                return
            if can_require_call and written.names_offered_tool:
                break
    again = (*prompt[:-1], replace(prompt[-1], requires_call=True))
    async with aclosing(with_text_calls(ask, again, can_require_call=False)) as items:
        async for item in items:
            if isinstance(item, StreamEnd) and not has_called:
                for call in written.calls():  # unfinished, so the model is told
                    yield call
            has_called = True
            yield item
