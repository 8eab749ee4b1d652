"""voiced doctor: checks the set-up, and gives a remedy for whatever is wrong."""

import argparse
import asyncio
import sys
import textwrap
from collections.abc import AsyncIterator
from contextlib import redirect_stdout
from dataclasses import asdict

from voiced import store
from voiced.cli.output import add_json_option, emit
from voiced.config import Settings, load
from voiced.errors import VoicedError
from voiced.findings import Finding
from voiced.speak.cast import voice_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load(args.config)
    with redirect_stdout(sys.stderr):  # Xlib prints its warnings
        findings = asyncio.run(_examine(settings))
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        line = f"{'ok' if finding.ok else 'FAIL':6}{finding.subject:{width}}  {finding.detail}"
        remedy = textwrap.indent(finding.remedy, " " * (width + 8))
        emit(args, asdict(finding), f"{line}\n{remedy}".rstrip())
    return 0 if all(finding.ok for finding in findings) else 1


def speech_models(settings: Settings) -> list[tuple[store.Role, str]]:
    voices = dict.fromkeys(voice_names(settings.speak, settings.listen.languages).values())
    return [("whisper", settings.listen.model), *(("voice", name) for name in voices if name)]


async def _examine(settings: Settings) -> list[Finding]:
    from voiced.audio.checks import checks as audio
    from voiced.desktop.checks import checks as desktop
    from voiced.llm.checks import checks as llm

    parts = {
        "models": _models(settings),
        "sound": audio(settings.audio),
        "language model": llm(settings.llm),
        "desktop": desktop(settings.desktop),
    }
    findings = []
    for subject, checks in parts.items():
        try:
            async for finding in checks:
                findings.append(finding)
        except VoicedError as error:  # one broken part must not hide the others
            cause, _, remedy = str(error).partition("; ")
            findings.append(Finding(subject, False, cause, remedy))
    return findings


async def _models(settings: Settings) -> AsyncIterator[Finding]:
    for role, name in speech_models(settings):
        if store.is_stored(role, name):
            yield Finding(role, True, name)
        else:
            yield Finding(role, False, f"{name} is not stored", "Run `voiced models pull`.")
