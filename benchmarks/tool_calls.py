"""Counts the right tool calls of a model on the embedded server. Prints JSON lines.

python -m benchmarks.tool_calls ~/.local/share/mcp-time/bin/mcp-server-time

The tools are those of mcp-server-time and three declared commands. Each request starts a new
conversation and goes straight to the model, since a built-in skill would take some of them. A
request counts if the model's first round is the one expected call, and that call succeeds.
"""

import argparse
import asyncio
import json
import re
import time
from pathlib import Path

from voiced.config import Settings
from voiced.engine import Engine
from voiced.errors import VoicedError

LIMITS = {"context_tokens": 2048, "max_tokens": 100, "timeout_seconds": 150}  # for a slow CPU
COMMANDS = {
    "find_note": {
        "description": "Search my notes.",
        "run": ["echo", "Note about", "{words}", "- it is in the blue folder."],
        "parameters": {"words": {"description": "What to look for"}},
    },
    "set_lamp": {
        "description": "Turn the lamp in a room on or off.",
        "run": ["echo", "The lamp in the", "{room}", "is now", "{state}"],
        "parameters": {
            "room": {"choices": ["bedroom", "kitchen", "office"]},
            "state": {"choices": ["on", "off"]},
        },
    },
    "disk_space": {"description": "Show the free disk space.", "run": ["df", "-h", "."]},
}
# A request, its tool, and a pattern for each argument.
REQUESTS = [
    ("What time is it in Tokyo?", "time_get_current_time", {"timezone": "Asia/Tokyo"}),
    ("Tell me the time in New York.", "time_get_current_time", {"timezone": "America/New_York"}),
    ("How late is it in Sydney now?", "time_get_current_time", {"timezone": "Australia/Sydney"}),
    (
        "Convert 15:00 in London to the time in Chicago.",
        "time_convert_time",
        {"source_timezone": "Europe/London", "time": "15:00", "target_timezone": "America/Chicago"},
    ),
    ("Search my notes for the dentist.", "find_note", {"words": ".*dentist.*"}),
    ("What do my notes say about the boiler?", "find_note", {"words": ".*boiler.*"}),
    ("Turn on the kitchen lamp.", "set_lamp", {"room": "kitchen", "state": "on"}),
    ("Switch the light off in the bedroom.", "set_lamp", {"room": "bedroom", "state": "off"}),
    ("How much disk space is left?", "disk_space", {}),
    ("Is my disk nearly full?", "disk_space", {}),
]
CHAT = ["Who wrote Hamlet?", "Why is the sky blue?", "Thanks, that is all."]


async def run_call(toolbox, completion, call):
    """Whether it succeeded."""
    try:
        completion.set_result(call.id, await toolbox.prepare(call.name, call.arguments).run())
    except VoicedError as error:
        completion.set_result(call.id, str(error))
        return False
    return True


async def ask(chat, toolbox, text, *, with_reply):
    start = time.monotonic()
    with chat.complete(text, standalone=True) as completion:
        said = "".join([token async for token in completion.stream()])
        calls = completion.tool_calls
        succeeded = all([await run_call(toolbox, completion, call) for call in calls])
        if calls and with_reply:
            said += "".join([token async for token in completion.stream()])
    return {
        "request": text,
        "calls": [[call.name, call.arguments] for call in calls],
        "succeeded": succeeded,
        "said": said,
        "seconds": round(time.monotonic() - start, 1),
    }


def is_right(outcome, tool, patterns):
    if [name for name, _ in outcome["calls"]] != [tool] or not outcome["succeeded"]:
        return False
    arguments = outcome["calls"][0][1]
    return all(re.fullmatch(p, str(arguments.get(k)), re.IGNORECASE) for k, p in patterns.items())


async def measure(args):
    server = {"run": [str(args.server.absolute()), "--local-timezone", "Europe/Berlin"]}
    settings = Settings(
        llm={"backend": "embedded", "model": args.model, **LIMITS},
        tools={"commands": COMMANDS, "servers": {"time": server}},
    )
    async with Engine(settings, keep_alive=False) as engine:
        toolbox = await engine.toolbox()
        if toolbox.problems:
            raise SystemExit(toolbox.problems[0])
        async with (await engine.llm()).chat(schemas=toolbox.schemas, persistent=False) as chat:
            right = without_call = 0
            for text, tool, patterns in REQUESTS:
                outcome = await ask(chat, toolbox, text, with_reply=args.replies)
                outcome["right"] = is_right(outcome, tool, patterns)
                right += outcome["right"]
                print(json.dumps(outcome), flush=True)
            print(json.dumps({"right": right, "of": len(REQUESTS)}), flush=True)
            if args.chat:
                for text in CHAT:
                    outcome = await ask(chat, toolbox, text, with_reply=False)
                    without_call += not outcome["calls"]
                    print(json.dumps(outcome), flush=True)
                print(json.dumps({"without_call": without_call, "of": len(CHAT)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("server", type=Path, help="the program mcp-server-time")
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--replies", action="store_true", help="have the model tell each result")
    parser.add_argument("--chat", action="store_true", help="add requests that need no tool")
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
