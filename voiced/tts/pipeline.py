"""One reply on its way from tokens to sound."""

import asyncio
import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import aclosing, suppress

from voiced.errors import VoicedError
from voiced.tts.base import Piece, Take
from voiced.tts.chunker import FIRST_SIZE, LONGEST_SIZE, Chunker
from voiced.tts.rendering import Rendering
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.silence import SilenceTrimmer
from voiced.tts.voices import VoiceRegistry
from voiced.tts.words import Chunk, size

LONGEST_LEAD_S = 2.0  # no further piece is started beyond this
_SHORTEST_WAIT_S = 0.01


class ReplyPipeline:
    def __init__(
        self,
        chunker: Chunker,
        cast: VoiceRegistry,
        pace: ChunkScheduler,
        thread: Executor,
        played_s: Callable[[], float],
        rate: Callable[[], float],
    ) -> None:
        self._chunker = chunker
        self._cast = cast
        self._pace = pace
        self._thread = thread
        self._played_s = played_s
        self._rate = rate
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Event()
        self._take = Take()
        self._opening: str | None = ""  # the reply's text, while its first chunk can be guessed
        self._guess: Rendering | None = None
        self._tape = SilenceTrimmer()

    async def pieces(self, tokens: AsyncIterator[str]) -> AsyncGenerator[Piece]:
        reading = asyncio.create_task(self._read(tokens))
        failure = None
        try:
            while chunk := await self._next_chunk(reading):
                try:
                    async with aclosing(self._say(chunk)) as pieces:
                        async for piece in pieces:
                            yield piece
                except VoicedError as error:  # one word without a voice must not cost the rest
                    failure = error
            self._drop_guess()
            yield self._break_off() + self._tape.release()
            await reading
            if failure:
                raise failure
        finally:
            self._drop_guess()
            self._take.abandon()
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    @property
    def _lead_s(self) -> float:
        return self._tape.length_s - self._played_s()

    async def _read(self, tokens: AsyncIterator[str]) -> None:
        scanner = self._chunker.script.scanner
        previous = None
        try:
            async for token in tokens:
                now = self._loop.time()
                if previous is not None:
                    self._pace.note_token(now - previous)
                previous = now
                scanner.feed(token)
                if self._opening is not None:
                    text = self._opening + token
                    self._opening = text if len(text) < FIRST_SIZE else None
                self._news.set()
            scanner.closed = True
        finally:
            self._news.set()

    async def _next_chunk(self, reading: asyncio.Task[None]) -> Chunk | None:
        """Waits for a whole sentence, or for the last moment to go on with a part of one."""
        while True:
            self._news.clear()
            words, lead_s = self._chunker.waiting, self._lead_s
            slack_s = self._pace.slack_s(lead_s, size(words))
            at_least = at_most = float(LONGEST_SIZE)  # whole clauses
            if words and self._cast.voice(words[0].language).joins:
                at_least, at_most = self._pace.at_least(lead_s), self._pace.at_most(lead_s)
            if reading.done():
                at_least = 0
            elif slack_s > 0:
                at_least = math.inf
            chunk = self._chunker.cut(at_least, at_most)
            if chunk or reading.done():
                self._opening = None
                return chunk
            if self._opening:
                self._start_guess(self._chunker.guess(self._opening, self._pace.at_least(0)))
            patience_s = max(slack_s, _SHORTEST_WAIT_S) if words and slack_s > 0 else None
            with suppress(TimeoutError):
                async with asyncio.timeout(patience_s):
                    await self._news.wait()

    async def _say(self, chunk: Chunk) -> AsyncGenerator[Piece]:
        if self._guess and self._guess.chunk != chunk:
            self._drop_guess()
        if not chunk.runs_on and not self._guess:
            yield self._break_off()
        if chunk.words[0].text:
            await self._wait_for_room()
            rendering, self._guess = self._guess or self._start(chunk), None
            piece = await rendering.first
            self._pace.note_synthesis(size(chunk.words), rendering.took_s)
            while piece is not None:
                yield self._tape.add(piece)
                await self._wait_for_room()
                piece = await rendering.next_piece()
        if not chunk.open:
            yield self._break_off()
        if chunk.mark:
            yield self._tape.pause(chunk.pause_s, chunk.words[-1].end)

    def _start(self, chunk: Chunk) -> Rendering:
        voice = self._cast.voice(chunk.language)
        return Rendering(chunk, voice.render(chunk, self._rate(), self._take), self._thread)

    def _start_guess(self, chunk: Chunk | None) -> None:
        """Renders the first word while the token that will show it complete is on its way."""
        if self._guess and self._guess.chunk == chunk:
            return
        self._drop_guess()
        if chunk and self._cast.voice(chunk.language).joins:
            self._guess = self._start(chunk)

    def _drop_guess(self) -> None:
        if self._guess:
            self._guess.drop()
            self._take.abandon()
            self._guess, self._take = None, Take()

    def _break_off(self) -> Piece:
        """Lets a voice that was ready to run on die away."""
        seam, self._take.seam = self._take.seam, None
        return self._tape.fade_out(seam.overlap) if seam else []

    async def _wait_for_room(self) -> None:
        while (excess_s := self._lead_s - LONGEST_LEAD_S) > 0:  # noqa: ASYNC110 (nothing signals)
            await asyncio.sleep(max(excess_s, 5 * _SHORTEST_WAIT_S))
