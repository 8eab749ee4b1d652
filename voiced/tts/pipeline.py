"""The synthesis of one reply: reads its tokens, cuts chunks in time and has them synthesised."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import aclosing, suppress

from voiced.errors import VoicedError
from voiced.pcm import Sound
from voiced.tts.base import SynthesisStream, TruncatedTextError
from voiced.tts.chunker import LONGEST_SIZE, Chunker
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.silence import SilenceTrimmer
from voiced.tts.voices import VoiceRegistry
from voiced.tts.words import Chunk, size

LONGEST_LEAD_S = 2.0  # no further piece is started while this much audio is unplayed
_SHORTEST_WAIT_S = 0.01


class SynthesisJob:
    """One chunk on the TTS thread. Its first piece starts at once, the others on request."""

    def __init__(
        self, chunk: Chunk, stream: SynthesisStream, rate: float, thread: Executor
    ) -> None:
        self.chunk = chunk
        self.stream = stream
        self.took_s = 0.0  # for the latest piece
        self._pieces = stream.synthesize(chunk, rate)
        self._thread = thread
        self.first_piece = self.next_piece()

    def next_piece(self) -> asyncio.Future[list[Sound] | None]:
        return asyncio.get_running_loop().run_in_executor(self._thread, self._step)

    def discard(self) -> None:
        self.stream.cancel()
        if not self.first_piece.cancel():
            self.first_piece.exception()  # or asyncio would log a failure that no longer matters

    def _step(self) -> list[Sound] | None:
        began = time.monotonic()
        piece = next(self._pieces, None)
        self.took_s = time.monotonic() - began
        return piece


class ReplyPipeline:
    """Speaks one reply. Its lead is the audio that has been made but not yet played."""

    def __init__(
        self,
        chunker: Chunker,
        voices: VoiceRegistry,
        scheduler: ChunkScheduler,
        thread: Executor,
        played_s: Callable[[], float],
        rate: float,
    ) -> None:
        self._chunker = chunker
        self._voices = voices
        self._scheduler = scheduler
        self._thread = thread
        self._played_s = played_s
        self._rate = rate
        self._loop = asyncio.get_running_loop()
        self._text_arrived = asyncio.Event()
        self._streams: dict[str, SynthesisStream] = {}  # by language
        self._speculative: SynthesisJob | None = None
        self._trimmer = SilenceTrimmer()

    async def run(self, tokens: AsyncIterator[str]) -> AsyncGenerator[list[Sound]]:
        reading = asyncio.create_task(self._read(tokens))
        failure = None
        try:
            while chunk := await self._next_chunk(reading):
                try:
                    async with aclosing(self._synthesize(chunk)) as pieces:
                        async for piece in pieces:
                            yield piece
                except VoicedError as error:  # one word without a voice must not cost the rest
                    failure = error
            self._discard_speculative()
            yield self._end_phrase() + self._trimmer.flush()
            await reading
            if failure:
                raise failure
        finally:
            self._discard_speculative()
            for stream in self._streams.values():
                stream.cancel()
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    @property
    def _lead_s(self) -> float:
        return self._trimmer.length_s - self._played_s()

    async def _read(self, tokens: AsyncIterator[str]) -> None:
        previous = None
        try:
            async for token in tokens:
                now = self._loop.time()
                if previous is not None:
                    self._scheduler.record_token(now - previous)
                previous = now
                self._chunker.feed(token)
                self._text_arrived.set()
            self._chunker.close()
        except TruncatedTextError:
            self._chunker.close(truncated=True)
        finally:
            self._text_arrived.set()

    async def _next_chunk(self, reading: asyncio.Task[None]) -> Chunk | None:
        """Waits for a whole sentence, or takes a part of one when the lead is about to run out."""
        while True:
            self._text_arrived.clear()
            words = self._chunker.pending()
            lead_s = self._lead_s
            slack_s = self._scheduler.slack_s(lead_s, size(words))
            at_least = at_most = float(LONGEST_SIZE)  # whole clauses
            if words and self._stream(words[0].language).joins_chunks:
                at_least = self._scheduler.min_size(lead_s)
                at_most = self._scheduler.max_size(lead_s)
            if reading.done() or (self._speculative and self._speculative.chunk.before):
                at_least = 0  # nothing longer will come, or a short chunk is under way already
            elif slack_s > 0:
                at_least = math.inf
            chunk = self._chunker.cut(at_least, at_most)
            if chunk or reading.done():
                return chunk
            if slack_s <= 0:
                self._speculate(self._chunker.predict(self._scheduler.min_size(lead_s)))
            timeout_s = max(slack_s, _SHORTEST_WAIT_S) if words and slack_s > 0 else None
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._text_arrived.wait()

    async def _synthesize(self, chunk: Chunk) -> AsyncGenerator[list[Sound]]:
        if self._speculative and self._speculative.chunk != chunk:
            self._discard_speculative()
        if not chunk.continues_phrase:
            yield self._end_phrase()
        if chunk.words[0].text:
            await self._wait_for_playback()
            job = self._speculative or self._start(chunk, self._stream(chunk.language))
            self._speculative = None
            self._streams[chunk.language] = job.stream
            piece = await job.first_piece
            self._scheduler.record_synthesis(size(chunk.words), job.took_s)
            while piece is not None:
                yield self._trimmer.add(piece)
                await self._wait_for_playback()
                piece = await job.next_piece()
        if not chunk.open_ended:
            yield self._end_phrase()
        if chunk.mark:
            yield self._trimmer.pause(chunk.pause_s, chunk.words[-1].end)

    def _stream(self, language: str) -> SynthesisStream:
        if language not in self._streams:
            self._streams[language] = self._voices.get(language).stream()
        return self._streams[language]

    def _start(self, chunk: Chunk, stream: SynthesisStream) -> SynthesisJob:
        return SynthesisJob(chunk, stream, self._rate, self._thread)

    def _speculate(self, chunk: Chunk | None) -> None:
        """Synthesises a word while the token that confirms it is on its way."""
        if self._speculative and self._speculative.chunk == chunk:
            return
        self._discard_speculative()
        if chunk and (fork := self._stream(chunk.language).fork()):
            self._speculative = self._start(chunk, fork)

    def _discard_speculative(self) -> None:
        if self._speculative:
            self._speculative.discard()
            self._speculative = None

    def _end_phrase(self) -> list[Sound]:
        """Fades out the audio that was kept to join a next chunk to."""
        return [
            sound
            for stream in self._streams.values()
            for sound in self._trimmer.fade_out(stream.flush())
        ]

    async def _wait_for_playback(self) -> None:
        while (excess_s := self._lead_s - LONGEST_LEAD_S) > 0:  # noqa: ASYNC110 (nothing signals)
            await asyncio.sleep(max(excess_s, 5 * _SHORTEST_WAIT_S))
