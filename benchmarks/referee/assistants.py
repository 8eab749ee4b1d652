"""The commands that start voiced and its peers on the same models, server and prompt."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from voiced import models

WHISPER = "base"
VOICE = "en_US-ljspeech-medium"
MAX_TOKENS = 16  # a small model drifts into long sentences at random, which would decide the result


@dataclass(frozen=True)
class Bench:
    """What every assistant gets."""

    keyed: bool
    url: str
    model: str
    prompt: str


@dataclass(frozen=True)
class Assistant:
    """`press` and `release` are shell commands, in which $PID is the assistant's."""

    command: list[str]
    press: str
    release: str


def voiced(bench: Bench, program: str, folder: Path) -> Assistant:
    settings = {
        "listen": {
            "mode": "push-to-talk" if bench.keyed else "open",
            "language": "en",
            "model": WHISPER,
        },
        "llm": {
            "url": bench.url,
            "model": bench.model,
            "system_prompt": bench.prompt,
            "temperature": 0,
            "max_tokens": MAX_TOKENS,
        },
        "speak": {"voice": VOICE, "cues": False},
        "tools": {"builtin": False},  # every clip must go through the language model
    }
    config = folder / "config.toml"
    config.write_text(tomlkit.dumps(settings), encoding="utf-8")
    keys = (shlex.join([program, key]) for key in ("press", "release"))
    return Assistant([program, "run", "--config", str(config)], *keys)


def peer(bench: Bench) -> Assistant:
    """The plain pipeline with a key, or else Pipecat, in an environment of its own."""
    script = Path(__file__).parent / "peers" / f"{'plain' if bench.keyed else 'pipecat'}_peer.py"
    subprocess.run(["uv", "sync", "--quiet", "--script", script], check=True)
    # Run the script's own interpreter, so that signals reach it and not uv.
    python = subprocess.check_output(["uv", "python", "find", "--script", script], text=True)
    options = {
        "whisper": models.whisper_folder(WHISPER),
        "voice": models.obtain("voice", VOICE),
        "url": bench.url,
        "model": bench.model,
        "prompt": bench.prompt,
    }
    command = [python.strip(), str(script), *(f"--{key}={value}" for key, value in options.items())]
    return Assistant(command, "kill -USR1 $PID", "kill -USR2 $PID")
