"""What `voiced doctor` finds out about the language model."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass

from voiced import models
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.findings import Finding
from voiced.llm.base import Usage
from voiced.llm.client import ModelClient
from voiced.llm.context.prompt import Prefix
from voiced.llm.context.window import UNCALIBRATED_MARGIN, ContextWindow
from voiced.llm.providers.backend import Backend, PromptMessage
from voiced.llm.providers.discovery import connect
from voiced.llm.providers.embedded import EmbeddedServer
from voiced.llm.providers.llama_server import LlamaServer
from voiced.llm.providers.ollama import Ollama

_PREFIX = "This sentence is here only so that the server has something to read. " * 16
_LLAMA_REMEDY = "Start llama-server without --no-cache-prompt, and with --swa-full."
_OTHER_REMEDY = (
    "Turn on the server's prefix caching, turn off speculative decoding, or choose a model "
    "that is not hybrid or sliding-window."
)


@dataclass(frozen=True)
class _TimedRequest:
    seconds: float
    usage: Usage


async def checks(settings: LlmSettings) -> AsyncIterator[Finding]:
    try:
        async with aclosing(await connect(settings)) as backend:
            async for finding in _examine(backend, settings):
                yield finding
    except VoicedError as error:
        yield Finding.fault("language model", str(error))


async def _examine(backend: Backend, settings: LlmSettings) -> AsyncIterator[Finding]:
    prefix = Prefix.read(settings)
    if isinstance(backend, EmbeddedServer) and not models.is_stored("chat", settings.model):
        raise VoicedError("The embedded server's model is not here; run `voiced models pull`.")
    if backend.metered:
        detail = f"{backend.model} on {backend.name} is metered, so its cache was not probed."
        yield Finding("language model", True, detail)
        return
    first_load = await _seconds_to_load(backend)
    window = ContextWindow(ModelClient(settings, backend), prefix)
    window.check_size(prefix, margin=UNCALIBRATED_MARGIN)
    size = f"with a context of {backend.context_tokens} tokens"
    yield Finding("language model", True, f"{backend.model} on {backend.name}, {size}.")
    yield await probe_cache(backend)
    if isinstance(backend, Ollama | EmbeddedServer):
        await backend.unload()
        seconds = max(first_load, await _seconds_to_load(backend))
        # The probe has displaced a running daemon's prefix. An unload makes it warm up again.
        await backend.unload()
        detail = f"Loading the model takes {seconds:.1f} s; the daemon keeps it loaded."
        yield Finding("cold load", True, detail)


async def probe_cache(backend: Backend) -> Finding:
    """Send the same prefix three times and a changed one once."""
    prefix, changed_prefix = (f"{secrets.token_hex(4)} {_PREFIX}" for _ in range(2))
    _, *repeats = [await _probe(backend, prefix, question) for question in ("One", "Two", "Three")]
    changed = await _probe(backend, changed_prefix, "Four")
    best = min(repeats, key=lambda probe: probe.seconds)
    times = f"a repeated prompt took {best.seconds * 1000:.0f} ms "
    times += f"and a changed one {changed.seconds * 1000:.0f} ms"
    if best.usage.fresh_tokens is not None and best.usage.prompt_tokens:
        reuses = best.usage.fresh_tokens < best.usage.prompt_tokens / 2
    else:
        reuses = _prefill_seconds(best) < _prefill_seconds(changed) / 2
    if reuses:
        return Finding("prompt cache", True, f"This server reuses prompts: {times}.")
    remedy = _LLAMA_REMEDY if isinstance(backend, LlamaServer) else _OTHER_REMEDY
    return Finding("prompt cache", False, f"This server reads every prompt anew: {times}.", remedy)


def _prefill_seconds(probe: _TimedRequest) -> float:
    return probe.usage.prefill_seconds or probe.seconds


async def _probe(backend: Backend, prefix: str, question: str) -> _TimedRequest:
    now = asyncio.get_running_loop().time
    prompt = (PromptMessage("system", prefix), PromptMessage("user", question))
    start = now()
    (usage,) = [item async for item in backend.stream(prompt, 1) if isinstance(item, Usage)]
    return _TimedRequest(now() - start, usage)


async def _seconds_to_load(backend: Backend) -> float:
    now = asyncio.get_running_loop().time
    start = now()
    await backend.load()
    return now() - start
