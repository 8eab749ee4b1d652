"""Measures the prompt cache through Chat, on servers that it starts itself. Prints JSON.

python -m benchmarks.llm_cache start --backend ollama
"""

import argparse
import asyncio
import json
import os
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager
from itertools import cycle
from pathlib import Path
from statistics import median

import psutil

from tests.support import mcp_server
from tests.support.llm_servers import (
    TOOL_MODEL,
    TOOL_TEMPLATE,
    RealOllama,
    real_llama_server,
    route_of,
    take_turn,
    warmed,
)
from voiced import models, paths
from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.config.sections.tools import MCPServerSettings, ToolsSettings
from voiced.errors import VoicedError
from voiced.events import Bus
from voiced.llm.base import Usage
from voiced.llm.checks import probe_cache
from voiced.llm.context.history import ChatHistory, Exchange
from voiced.llm.context.prompt import Prefix, render
from voiced.llm.pool import LLMPool
from voiced.llm.providers.backend import PromptMessage
from voiced.llm.providers.discovery import connect
from voiced.tools.toolbox import Toolbox

TOPICS = ("tea", "the moon", "bicycles", "rain", "owls", "bread", "chess", "rivers", "the violin")
FORMS = ("Tell me something about {}.", "What do children ask about {}?", "Why do people like {}?")
QUESTIONS = [form.format(topic) for form in FORMS for topic in TOPICS]
ERRANDS = ("Set the kitchen lamp to level {}.", "Is {} an even number?")


def long_prefix():
    """About 850 tokens that no server has seen."""
    facts = (f"Shelf {n} holds {n * 7 % 50} books about {TOPICS[n % 9]}." for n in range(64))
    return f"You are librarian {os.getpid()}. {' '.join(facts)}"


@asynccontextmanager
async def chat_with(settings, *, daemon=False, schemas=None):
    async with (
        LLMPool(settings, SpeedSettings(), Bus(), keep_alive=daemon) as pool,
        pool.chat(schemas=schemas, persistent=daemon) as chat,
    ):
        yield chat


async def turn(chat, question, run=None):
    reply, _ = await take_turn(chat, question, run)
    milliseconds = round((reply.first_token_at - reply.sent_at) * 1000, 1)
    return {"first_token_ms": milliseconds, "cache": reply.cache, "fresh": reply.fresh_tokens}


async def timed_stream(backend, prompt, max_tokens):
    """Seconds to the first token, tokens a second after it, and the server's own figures."""
    start, stamps = time.monotonic(), []
    async for item in backend.stream(prompt, max_tokens):
        if isinstance(item, Usage):
            usage = item
        elif isinstance(item, str):
            stamps.append(time.monotonic())
    return stamps[0] - start, (len(stamps) - 1) / (stamps[-1] - stamps[0] or 1), usage


async def start(args, settings, ollama):
    """The first question after a start, behind a long prefix, against a full prefill."""
    settings = settings.model_copy(update={"system_prompt": long_prefix()})
    prefix, figures = Prefix.read(settings), {}
    async with aclosing(await connect(settings)) as backend:
        await backend.load()
        prompt = render(prefix, ChatHistory(), Exchange("Hello"))
        seconds, _, usage = await timed_stream(backend, prompt, 2)
        await backend.unload()
    firsts = []
    for question in QUESTIONS[: args.repeats]:
        async with chat_with(settings) as chat:
            firsts.append(await turn(chat, question))
    if not ollama:
        async with aclosing(await connect(settings)) as backend:
            await backend.load()
            began = time.monotonic()
            figures["restored"] = await backend.restore(render(prefix, ChatHistory()))
            figures["restore_ms"] = round((time.monotonic() - began) * 1000, 1)
    return figures | {
        "prefix_tokens": usage.prompt_tokens,
        "full_prefill_ms": round(seconds * 1000),
        "first_questions": firsts,
        "speedup": round(seconds * 1000 / median(f["first_token_ms"] for f in firsts), 1),
    }


async def long(args, settings, ollama):
    """Many turns, with compaction."""
    turns = []
    async with chat_with(settings) as chat:
        for _, question in zip(range(args.turns), cycle(QUESTIONS)):
            turns.append(await turn(chat, question) | {"question": question})
            await asyncio.sleep(args.pause)
    times, edge = [turn["first_token_ms"] for turn in turns], min(20, args.turns // 3)
    figures = {
        "cache": Counter(turn["cache"] for turn in turns),
        "first_median_ms": median(times[:edge]),
        "last_median_ms": median(times[-edge:]),
        "ratio": round(median(times[-edge:]) / median(times[:edge]), 2),
        "worst_ms": max(times),
        "first_token_ms": [round(milliseconds) for milliseconds in times],
    }
    if not ollama:
        sizes = await message_sizes(settings)
        figures["most_fresh_beyond_message"] = max(t["fresh"] - sizes[t["question"]] for t in turns)
    return figures


async def message_sizes(settings):
    """Each question's tokens, as the server counts them."""
    async with aclosing(await connect(settings)) as backend:
        await backend.load()
        totals = {}
        for text in ("", *QUESTIONS):
            *_, usage = [item async for item in backend.stream([PromptMessage("user", text)], 1)]
            totals[text] = usage.prompt_tokens
    return {text: total - totals[""] for text, total in totals.items()}


async def recover(args, settings, ollama):
    """The next question after idling, after an unload by another client, and after a kill."""

    def restart():
        ollama.kill()
        ollama.start()

    def kill_child():
        for child in psutil.Process().children():
            child.kill()

    if ollama:
        upsets = {"stop": lambda: ollama.run("stop", ollama.model), "restart": restart}
    else:
        upsets = {"kill": kill_child}
    figures = {}
    settings = settings.model_copy(update={"system_prompt": long_prefix()})
    async with chat_with(settings, daemon=True) as chat:
        for question, (name, upset) in zip(
            cycle(QUESTIONS), ({"idle": time.time} | upsets).items()
        ):
            await asyncio.to_thread(upset)
            await asyncio.sleep(args.wait)
            figures[name] = await turn(chat, question)
    return figures


async def tools(args, settings, ollama):
    """Turns behind some 2,500 tokens of MCP schemas, across a restart of the MCP server."""
    settings = settings.model_copy(update={"timeout_seconds": 300, "max_tokens": 60})
    port, turns = mcp_server.free_port(), []
    server = MCPServerSettings(url=f"http://127.0.0.1:{port}/mcp")
    async with AsyncExitStack() as stack:
        with mcp_server.over_http(port, "--many"):
            toolbox = await stack.enter_async_context(
                Toolbox(ToolsSettings(servers={"home": server}))
            )
            chat = await stack.enter_async_context(chat_with(settings, schemas=toolbox.schemas))
            prefix_tokens = route_of(chat).window.client.usage.prompt_tokens
            turns += await tool_turns(args, chat, toolbox, "before")
        turns += await tool_turns(args, chat, toolbox, "down")
        with mcp_server.over_http(port, "--many", "--reversed"):
            turns += await tool_turns(args, chat, toolbox, "restarted")
    return {
        "prefix_tokens": prefix_tokens,
        "cache": Counter(t["cache"] for t in turns),
        "turns": turns,
    }


async def tool_turns(args, chat, toolbox, phase):
    async def run(call):
        try:
            result = await toolbox.prepare(call.name, call.arguments).run()
        except VoicedError as error:
            result = str(error)
        calls.append({"name": call.name, "arguments": call.arguments, "result": result})
        return result

    turns = []
    for number, question in zip(range(args.turns), cycle(ERRANDS)):
        calls = []
        figures = await turn(chat, question.format(10 * number + len(phase)), run)
        turns.append({"phase": phase, **figures, "calls": calls})
        await warmed(chat)
    return turns


async def doctor(args, settings, ollama):
    """The cache probe on the back end, and on a llama-server with caching on and off."""

    async def probe(settings):
        async with aclosing(await connect(settings)) as backend:
            await backend.load()
            finding = await probe_cache(backend)
        return {"ok": finding.ok, "detail": finding.detail}

    figures = {args.backend: await probe(settings)}
    for name, caching in (("caching_on", True), ("caching_off", False)):
        with real_llama_server(args.scratch, cache_prompt=caching, chat_model=args.model) as url:
            figures[name] = await probe(LlmSettings(url=url))
    return figures


async def kv(args, settings, ollama):
    """The embedded server's cache types: size, prefill and generation speed."""
    figures, prompt = (
        {},
        (PromptMessage("system", long_prefix()), PromptMessage("user", "Tell me a long story.")),
    )
    for kind in ("f16", "q8_0", "q4_0"):
        async with aclosing(
            await connect(settings.model_copy(update={"kv_cache": kind}))
        ) as server:
            await server.load()
            seconds, rate, usage = await timed_stream(server, prompt, 40)
            await server.save(prompt)
        newest = max((paths.cache_dir() / "snapshots").iterdir(), key=os.path.getmtime)
        figures[kind] = {
            "snapshot_mb": round(newest.stat().st_size / 1e6, 1),
            "read_tokens_per_s": round(usage.prompt_tokens / seconds),
            "written_tokens_per_s": round(rate, 1),
        }
    return figures


def main():
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--backend", choices=("embedded", "ollama"), default="embedded")
    common.add_argument("--model", help="a catalogue name or .gguf path")
    common.add_argument("--context", type=int, default=4096)
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure, options in {
        start: {"--repeats": 3},
        long: {"--turns": 200, "--pause": 3.0},
        recover: {"--wait": 60.0},
        tools: {"--turns": 2},
        doctor: {},
        kv: {},
    }.items():
        command = commands.add_parser(measure.__name__, help=measure.__doc__, parents=[common])
        command.set_defaults(measure=measure)
        for name, default in options.items():
            command.add_argument(name, type=type(default), default=default)
    args = parser.parse_args()

    with_tools = args.measure is tools
    args.model = str(models.chat_file(args.model or (TOOL_MODEL if with_tools else "smollm2-360m")))
    template = {"template": TOOL_TEMPLATE} if with_tools else {}
    with ExitStack() as stack:
        args.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # The user's own history and snapshots stay out of this.
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CACHE_HOME"] = str(args.scratch)
        ollama, server = None, {"backend": "embedded", "model": args.model}
        if args.backend == "ollama":
            ollama = stack.enter_context(
                RealOllama(args.scratch, args.model, **template, OLLAMA_KEEP_ALIVE="5s")
            )
            server = {"url": ollama.url, "model": ollama.model}
        settings = LlmSettings(**server, context_tokens=args.context, temperature=0, max_tokens=40)
        print(json.dumps(asyncio.run(args.measure(args, settings, ollama))))


if __name__ == "__main__":
    main()
