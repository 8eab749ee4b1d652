"""llama-server in a child process of ours, on loopback with a random key."""

import asyncio
import json
import logging
import os
import secrets
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from importlib.metadata import version
from pathlib import Path

import psutil

from voiced import cores, models, paths
from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.cache.snapshots import Snapshots, digest, prefix_key
from voiced.llm.providers.backend import Backend, Prompt, StreamItem, UnreachableError
from voiced.llm.providers.http import BrokenStreamError, HttpClient, StalledError
from voiced.llm.providers.llama_server import FALLBACK_CONTEXT, LlamaServer, read_props
from voiced.text import printable

log = logging.getLogger(__name__)

START_SECONDS = 300
TEMPERATURE_WITH_TOOLS = 0.2  # a small model's second choice of tool or argument is a wrong one
WATCH_SECONDS = 0.5
STOPPED_CHECKS = 3  # in a row; a profiler stops a process too, but only for a moment
EXIT_SECONDS = 0.5  # between a dying child's connections closing and its exit being known
_STOPPED = "The embedded server has stopped; try again."
_TEMPLATES = Path(__file__).with_name("templates")
# The cache for one token, on the large side for models that can keep up with speech.
_TOKEN_BYTES = {"f16": 256 << 10, "q8_0": 136 << 10, "q4_0": 72 << 10}
# OpenMP's threads spin for milliseconds at every barrier by default. While Whisper or Piper has a
# core, that makes each batch take seconds.
_BRIEF_SPINS = {"GOMP_SPINCOUNT": "2000"}


def context_for(free_bytes: int, kv_cache: str) -> int:
    """The largest usual context whose cache takes at most half of the free memory."""
    fits = free_bytes // 2 // _TOKEN_BYTES[kv_cache]
    return next((size for size in (8192, 4096) if size <= fits), 2048)


def check_projector(settings: LlmSettings) -> None:
    if (projector := settings.projector) and not projector.is_file():
        raise UsageError(f"{projector} is not a file; correct llm.projector.")


class EmbeddedServer(Backend):
    prefills_by_word = True
    can_require_call = True

    def __init__(self, settings: LlmSettings, slots: int = 1) -> None:
        model = settings.model or "the default model"
        super().__init__("the embedded server", model, FALLBACK_CONTEXT, metered=False)
        self.slots = slots
        self.pins = {"backend": "embedded"}
        self._settings = settings
        self._snapshots = Snapshots(paths.snapshots_dir(), settings.snapshots_mb << 20)
        self._identity: object = None
        self._child: Process | None = None
        self._log_reader: asyncio.Task[str] | None = None
        self._watchdog: asyncio.Task[None] | None = None
        self._thread_fitter: asyncio.Task[None] | None = None
        self._hung = False  # whether we killed the child for that
        self._server: LlamaServer | None = None

    async def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[StreamItem]:
        server = self._running()
        child = self._child
        assert child
        if self.reasons:
            server.expect_reasoning()
        try:
            if prompt[-1].interim and not any(message.images for message in prompt):
                yield await server.prefill_interim(prompt)
                return
            async with aclosing(server.stream(prompt, max_tokens)) as items:
                async for item in items:
                    yield item
        except StalledError:
            self._kill_hung(child)
            await child.wait()
            raise UnreachableError(
                "The embedded server has stalled; try again or raise llm.timeout_seconds."
            ) from None
        except BrokenStreamError, UnreachableError:
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), EXIT_SECONDS)
                raise UnreachableError(_STOPPED) from None
            raise

    async def is_loaded(self) -> bool:
        if self._hung:  # no eviction, so there is no reason to wait before loading it again
            raise UnreachableError(_STOPPED)
        return self._is_running

    async def load(self) -> None:
        if self._is_running:
            return
        await self.unload()
        check_projector(self._settings)
        file = await asyncio.to_thread(models.chat_file, self._settings.model)
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._start(file)
        except TimeoutError:
            raise VoicedError(f"{file} took too long to load; choose a smaller model.") from None
        except VoicedError:
            if self._hung:
                raise UnreachableError(_STOPPED) from None
            raise

    async def unload(self) -> None:
        child = self._child
        server = self._server
        self._child = self._server = None
        self._hung = False
        for task in (self._watchdog, self._thread_fitter):
            if task:
                task.cancel()
        if child:
            with suppress(ProcessLookupError):
                child.kill()  # it has nothing to save, and would finish its batch first
            await child.wait()
        if self._log_reader:
            await asyncio.wait([self._log_reader])
        if server:
            await server.aclose()

    async def aclose(self) -> None:
        await self.unload()

    async def restore(self, prefix: Prompt) -> bool:
        if not self._settings.snapshots_mb:
            return False
        name = await asyncio.to_thread(self._snapshots.find, self._key(prefix))
        return name is not None and await self._running().slot("restore", prefix, name)

    async def save(self, prefix: Prompt) -> None:
        if not self._settings.snapshots_mb:
            return
        try:
            if await self._running().slot("save", prefix, self._snapshots.draft.name):
                await asyncio.to_thread(self._snapshots.keep_draft, self._key(prefix))
            self._snapshots.draft.unlink(missing_ok=True)
        except OSError as error:
            log.warning("The snapshot was not saved: %s", error)

    def _key(self, prefix: Prompt) -> str:
        return digest(self._identity, prefix_key(prefix))

    @property
    def _is_running(self) -> bool:
        alive = self._child is not None and self._child.returncode is None
        return alive and self._server is not None and not self._hung

    def _running(self) -> LlamaServer:
        if not (self._server and self._is_running):
            raise UnreachableError(_STOPPED)
        return self._server

    async def _watch(self, child: Process) -> None:
        """Kill the child if it stays stopped. Requests that wait for it then fail and are retried.

        This goes by the process's state, so that a long prefill is never taken for a hang.
        """
        stopped = 0
        with suppress(psutil.Error):
            process = psutil.Process(child.pid)
            while stopped < STOPPED_CHECKS:
                await asyncio.sleep(WATCH_SECONDS)
                is_stopped = process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
                stopped = stopped + 1 if is_stopped else 0
            self._kill_hung(child)

    def _kill_hung(self, child: Process) -> None:
        if child is self._child:
            log.warning("The embedded server hangs; replacing it.")
            self._hung = True
            with suppress(ProcessLookupError):
                child.kill()

    async def _start(self, file: Path) -> None:
        settings = self._settings
        stat = file.stat()
        key = secrets.token_urlsafe()
        free = (psutil.virtual_memory().available - stat.st_size) // self.slots
        with suppress(OSError):  # then there are no snapshots, and nothing else is lost
            self._snapshots.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        options = {
            "model": str(file),
            "projector": str(settings.projector or ""),
            "template": _template(file),
            "slots": self.slots,
            "key": key,
            "context_tokens": settings.context_tokens or context_for(free, settings.kv_cache),
            "kv_cache": settings.kv_cache,
            "snapshots": f"{self._snapshots.folder}/",
        }
        self._child = child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "voiced.llm.providers.embedded_process"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=_BRIEF_SPINS | dict(os.environ),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        assert child.stdin and child.stdout and child.stderr
        self._watchdog = asyncio.create_task(self._watch(child))
        self._log_reader = asyncio.create_task(_first_error(child.stderr))
        child.stdin.write(json.dumps(options).encode() + b"\n")
        if not (line := await child.stdout.readline()):
            raise VoicedError(
                f"The embedded server could not load {file} ({await self._log_reader}); "
                "check llm.model, llm.projector and the free memory."
            )
        self._thread_fitter = asyncio.create_task(_fit_threads(child.pid, child.stdin))
        started = json.loads(line)
        http = HttpClient(started["url"], key, settings.timeout_seconds)
        props = await read_props(http, None)
        self.name = f"the embedded server ({started['device']})"
        stored_as = file.parent.name.rpartition("-")[0]
        self.model = Path(settings.model).name if settings.model else stored_as
        with_tools = TEMPERATURE_WITH_TOOLS if settings.temperature is None else None
        self._server = LlamaServer(
            http, self.model, settings, props, metered=False, temperature_with_tools=with_tools
        )
        self.context_tokens = self._server.context_tokens
        self.lacks = self._server.lacks
        self.reasons |= self._server.reasons
        self.reply_start = self._server.reply_start
        build = (version("xllamacpp"), started["device"], settings.kv_cache, self.slots)
        self._identity = (str(file), stat.st_size, stat.st_mtime_ns, build, options["template"])


async def _fit_threads(pid: int, to_child: asyncio.StreamWriter) -> None:
    """Leave out the cores that other programs have: all threads wait for the slowest one."""
    threads = cores.usable()
    with suppress(psutil.Error):
        free = cores.FreeCores(psutil.Process(pid))
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if (fitting := free.threads()) != threads:
                threads = fitting
                log.debug("The embedded server's threads: %d", threads)
                to_child.write(b"%d\n" % threads)


def _template(model: Path) -> str:
    """Our chat template, for a model that can call tools although its own template cannot."""
    ours = (file for file in _TEMPLATES.iterdir() if file.stem.lower() in model.name.lower())
    return next((file.read_text() for file in ours), "")


async def _first_error(stream: asyncio.StreamReader) -> str:
    """The first line of the child's log. Later ones may quote a conversation, so are dropped."""
    first = (await stream.readline()).decode(errors="replace")
    while await stream.read(1 << 16):
        pass
    return printable(first).partition(": ")[2].strip()[:200] or "it ended without a word"
