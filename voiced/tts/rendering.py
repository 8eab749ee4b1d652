"""A chunk being rendered on the voice's thread."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import Executor

from voiced.tts.base import Piece
from voiced.tts.words import Chunk


class Rendering:
    """Starts on its first piece at once; the others are made when asked for."""

    def __init__(self, chunk: Chunk, pieces: Iterator[Piece], thread: Executor) -> None:
        self.chunk = chunk
        self.took_s = 0.0  # for the latest piece
        self._pieces = pieces
        self._thread = thread
        self.first = self.next_piece()

    def next_piece(self) -> asyncio.Future[Piece | None]:
        return asyncio.get_running_loop().run_in_executor(self._thread, self._step)

    def drop(self) -> None:
        if not self.first.cancel():
            self.first.exception()  # nobody needs to hear of a wrong guess's failure

    def _step(self) -> Piece | None:
        began = time.monotonic()
        piece = next(self._pieces, None)
        self.took_s = time.monotonic() - began
        return piece
