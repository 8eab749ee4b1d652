"""One model's task between turns. It takes short steps, so that a turn finds all ready."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from voiced.config.sections.speed import SpeedSettings
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure
from voiced.llm.cache.keep_alive import KeepAlivePolicy
from voiced.llm.cache.prefill import Prefiller
from voiced.llm.context.compaction import Compactor
from voiced.llm.context.history import Exchange
from voiced.llm.context.prompt import flatten
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import Backend, ContextFullError, UnreachableError
from voiced.llm.providers.http import BrokenStreamError

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
RETRY_SECONDS = 60.0
LULL_SECONDS = 15.0  # after so long, no turn is likely to come in the next moment
TURNS_TO_FORGIVE = 25  # a busy machine can look like a server that cannot rewind


class BackgroundScheduler:
    """`memories` are those of one model. The one that was used last comes first in everything."""

    def __init__(
        self, memories: Sequence[ContextWindow], speed: SpeedSettings, bus: Bus, resident: bool
    ) -> None:
        self._memory, self._model = memories[0], memories[0].model
        self._tracker = self._model.tracker
        self._speed, self._bus, self._resident = speed, bus, resident
        self._warmers = {memory: Prefiller(memory) for memory in memories}
        self._compactors = {memory: Compactor(memory) for memory in memories}
        self._residency = KeepAlivePolicy(self._model.settings)
        self._now = asyncio.get_running_loop().time
        self._wake = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None
        self._attending = self._paused = self._recorded = 0
        self._partial: tuple[ContextWindow, Exchange] | None = None
        self._complaint = ""
        self._check_at = self._lull_at = 0.0
        self._started = self._wanted = False

    @property
    def _warmer(self) -> Prefiller:
        return self._warmers[self._memory]

    @property
    def _compactor(self) -> Compactor:
        return self._compactors[self._memory]

    async def start(self, memory: ContextWindow) -> None:
        """Warm up. The daemon outlives a server that is not ready, but not a wrong setting."""
        self._memory, self._wanted = memory, True
        try:
            await self._warmer.start()
            self._started = True
        except VoicedError as error:
            if isinstance(error, UsageError) or not self._resident:
                raise
            self._complain(error)

    async def run(self) -> None:
        pause = POLL_SECONDS
        while True:
            self._wake.clear()
            try:
                if not self._paused and await self._step():
                    await asyncio.sleep(0)
                    continue
                self._complaint, pause = "", POLL_SECONDS
            except VoicedError as error:
                self._complain(error)
                absent = isinstance(error, UnreachableError)
                pause = POLL_SECONDS if absent else min(pause * 2, RETRY_SECONDS)
            except Exception:  # turns still work without us, but they would quietly get slow
                log.exception("Keeping the language model warm failed")
                pause = RETRY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wake.wait()

    @contextmanager
    def attending(self) -> Iterator[None]:
        if not self._attending:
            self._forget_if_silent()
            self._check_at = 0.0
        self._attending += 1
        self._stir()
        try:
            yield
        finally:
            self._attending -= 1
            self._partial = None
            self._stir()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused += 1
        self._stop_writing()
        try:
            yield
        finally:
            self._paused -= 1
            self._wake.set()

    @contextmanager
    def replying(self, memory: ContextWindow) -> Iterator[None]:
        self._memory, self._wanted, self._partial = memory, True, None
        for warmer in self._warmers.values():
            warmer.turns += 1
        try:
            with self.paused():
                yield
        finally:
            self._stir()

    def prefill(self, memory: ContextWindow, partial: Exchange) -> None:
        self._partial = (memory, partial) if partial.user else None
        self._wake.set()

    def record(self, memory: ContextWindow, exchange: Exchange) -> None:
        memory.add(exchange)
        self.conversation_changed(memory)

    def conversation_changed(self, memory: ContextWindow) -> None:
        self._memory, self._partial = memory, None
        self._recorded += 1
        if self._recorded % TURNS_TO_FORGIVE == 0:
            for warmer in self._warmers.values():
                warmer.revising.forgive()
                warmer.rewarming.forgive()
        self._compactor.apply()
        self._stir()

    def _forget_if_silent(self) -> None:
        for memory in self._warmers:
            memory.forget_if_silent()

    def _stir(self) -> None:
        self._residency.used()
        self._lull_at = self._now() + LULL_SECONDS
        self._stop_writing()
        self._wake.set()

    def _stop_writing(self) -> None:
        if self._writing:
            self._writing.cancel()

    async def _step(self) -> bool:
        """Do the most urgent thing, if there is any."""
        if not self._attending:
            self._tidy()
        backend = self._model.backend
        if not (backend and self._model.loaded):
            return await self._load()
        if backend.metered:
            return await self._compact()
        if self._now() >= self._check_at and (self._resident or self._attending):
            await self._check(backend)
            return True
        return (
            await self._warm()
            or await self._compact()
            or await self._keep_alive(backend)
            or await self._warm_others()
        )

    def _tidy(self) -> None:
        self._forget_if_silent()
        if self._model.loaded and self._now() >= self._lull_at:
            self._compactor.apply()
        for memory in self._warmers if self._resident else ():
            try:
                memory.follow_files()
            except UsageError as error:
                self._bus.publish(Failure(str(error)))

    async def _load(self) -> bool:
        if not (self._attending or (self._resident and self._wanted and self._residency.may_load)):
            return False
        await self._model.ready()
        self._residency.pinged()
        return True

    async def _check(self, backend: Backend) -> None:
        self._check_at = self._now() + POLL_SECONDS
        try:
            loaded = await backend.is_loaded()
        except UnreachableError:
            self._model.lost()
            raise
        if not loaded:
            log.info("The language model is no longer loaded.")
            self._model.lost()
            self._residency.evicted()

    async def _warm(self) -> bool:
        if await self._read_slice(self._warmer):
            return True
        if self._partial and self._warmer.revising.pays:
            (memory, partial), self._partial = self._partial, None
            prompt = memory.prompt(partial)
            is_new = self._tracker.held(prompt) < len(flatten(prompt))
            if is_new and self._tracker.holds(memory.prefix_prompt()):  # else it is no short step
                with suppress(ContextFullError):  # the turn will say so
                    await self._warmer.revise(prompt)
            return True
        if not (self._started or self._attending):
            await self._warmer.calibrate()
            self._started = True
            return True
        return False

    async def _warm_others(self) -> bool:
        """The prefixes that have a slot to themselves."""
        if self._attending or not self._resident:
            return False
        taken = self._tracker.slot(self._memory.prefix_prompt())
        for memory, warmer in list(self._warmers.items())[: self._tracker.slots]:
            if memory.prefix.slot != taken and await self._read_slice(warmer):
                return True
        return False

    async def _read_slice(self, warmer: Prefiller) -> bool:
        if due := warmer.is_due(history=self._speed.rewarm and warmer.rewarming.pays):
            await warmer.step()
        return due

    async def _compact(self) -> bool:
        if self._attending or not self._compactor.is_due:
            return False
        self._writing = writing = asyncio.create_task(self._compactor.write())
        try:
            await asyncio.wait([writing])
        finally:
            writing.cancel()
        try:
            if not writing.cancelled():
                writing.result()
        except ContextFullError:
            self._memory.shed()
        return True

    async def _keep_alive(self, backend: Backend) -> bool:
        if self._attending or not self._resident:
            return False
        if self._residency.should_rest:
            log.info("Unloading the idle language model.")
            self._model.lost()
            await backend.unload()
            return True
        if self._residency.should_ping:
            self._residency.pinged()
            await self._warmer.ping()
            return True
        return False

    def _complain(self, error: VoicedError) -> None:
        """Say each trouble once. An absent server is no failure until a turn needs it."""
        if str(error) == self._complaint:
            return
        self._complaint = str(error)
        if isinstance(error, UnreachableError | BrokenStreamError):
            log.warning("%s Waiting for it.", error)
        else:
            self._bus.publish(Failure(str(error)))
