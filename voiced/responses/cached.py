"""An answer that is replayed from the reply cache if it can be, and stored there if not."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from voiced.pcm import Sound
from voiced.responses.answer import Answer, Committed, Item, Recording
from voiced.responses.modelled import Modelled
from voiced.responses.reply_cache import ReplyCache


class Cached(Answer):
    keeps_sound = True

    def __init__(self, fresh: Modelled, cache: ReplyCache, key: str, ttl_s: float) -> None:
        self._fresh, self._cache, self._key, self._ttl_s = fresh, cache, key, ttl_s
        self._found: Recording | None = None

    @property
    def has_acted(self) -> bool:
        return self._fresh.has_acted

    async def items(self, committed: Committed) -> AsyncGenerator[Item, None]:
        self._found = await self._cache.find(self._key, self._ttl_s)
        if self._found:
            yield self._found
            return
        async with aclosing(self._fresh.items(committed)) as items:
            async for item in items:
                yield item

    def finish(self, heard: str, sounds: Sequence[Sound], *, interrupted: bool) -> None:
        self._fresh.finish(heard, sounds, interrupted=interrupted)
        reply = self._fresh.reply
        if self._found:
            self._cache.note_use(self._key)
        elif sounds and not (interrupted or reply.used_tools or reply.used_clock):
            self._cache.store(self._key, Recording(heard, sounds))

    def facts(self) -> dict[str, Any]:
        return self._fresh.facts() | {"stored": bool(self._found)}
