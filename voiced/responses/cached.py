"""An LLM response that is replayed from the reply cache if it is there, and stored if not."""

from typing import Any

from voiced.responses.base import Recording, Response, TurnOutput
from voiced.responses.llm import LLMResponse
from voiced.responses.reply_cache import ReplyCache


class CachedResponse(Response):
    is_chat = True
    needs_audio = True

    def __init__(self, fresh: LLMResponse, cache: ReplyCache, key: str, ttl_s: float) -> None:
        self.voice = fresh.voice
        self.is_role_play = fresh.is_role_play
        self._fresh = fresh
        self._cache = cache
        self._key = key
        self._ttl_s = ttl_s
        self._hit = False

    async def run(self, turn: TurnOutput) -> None:
        if recording := await self._cache.find(self._key, self._ttl_s):
            self._hit = True
            turn.play(recording)
        else:
            await self._fresh.run(turn)

    def finish(self, heard: Recording, *, interrupted: bool) -> None:
        self._fresh.finish(heard, interrupted=interrupted)
        if self._hit:
            self._cache.note_use(self._key)
        elif heard.sounds and self._fresh.is_cacheable and not interrupted:
            self._cache.store(self._key, heard)

    def details(self) -> dict[str, Any]:
        return self._fresh.details() | {"stored": self._hit}
