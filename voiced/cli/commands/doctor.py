"""voiced doctor: checks the set-up, and gives a remedy for whatever is wrong."""

import argparse
import asyncio
import os
import shutil
import sys
import textwrap
from collections.abc import AsyncIterator
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from voiced import models, state_folder
from voiced.cli.needs import chooses_whisper, needed_models
from voiced.cli.output import add_json_option, emit
from voiced.config import Settings, load
from voiced.config.sections.tools import ToolsSettings
from voiced.control import client
from voiced.errors import VoicedError
from voiced.findings import Finding
from voiced.stt import choice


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


async def _examine(settings: Settings) -> list[Finding]:
    from voiced.audio.device.checks import checks as audio
    from voiced.desktop.checks import checks as desktop
    from voiced.desktop.hotkeys import extra_keys
    from voiced.llm.checks import checks as llm
    from voiced.server.checks import checks as server
    from voiced.service.checks import checks as service

    status = await asyncio.to_thread(client.status_if_running)
    # The daemon is asked too, since it may have failed to store its mute.
    muted = bool(status.get("muted")) or state_folder.is_muted()
    parts = {
        "models": _models(settings),
        "sound": audio(settings.audio, muted=muted),
        "language model": llm(settings.llm),
        "tools": _tools(settings.tools),
        "desktop": desktop(settings.desktop, extra_keys(settings)),
        "server": server(settings.server, status),
        "service": service(),
    }
    findings = []
    for subject, checks in parts.items():
        try:
            async for finding in checks:
                findings.append(finding)
        except VoicedError as error:  # one broken part must not hide the others
            findings.append(Finding.fault(subject, str(error)))
    return findings


async def _tools(settings: ToolsSettings) -> AsyncIterator[Finding]:
    """Servers are started and asked what they offer. No tool is called."""
    from voiced.tools.tool import child_environment
    from voiced.tools.toolbox import Toolbox

    async with Toolbox(settings) as toolbox:
        problems = toolbox.problems
        offered = len(toolbox.schemas())
    for name, command in settings.commands.items():
        program = command.run[0]
        path = (await child_environment(command.env)).get("PATH", os.defpath)
        if not shutil.which(Path.home() / program if "/" in program else program, path=path):
            problems.append(f"{name} cannot start {program}; correct tools.commands.{name}.run.")
    for problem in problems:
        yield Finding.fault("tools", problem)
    if offered and not problems:
        yield Finding("tools", True, f"{offered} on offer")


async def _models(settings: Settings) -> AsyncIterator[Finding]:
    if chooses_whisper(settings):
        yield choice.finding(settings.listen, short_window=settings.speed.short_window)
    for role, name in needed_models(settings, {}):  # the back end checks its own
        if models.is_stored(role, name):
            yield Finding(role, True, name)
        elif role in models.WITHOUT:
            remedy = f"{models.WITHOUT[role]} Run `voiced models pull`."
            yield Finding(role, True, f"{name} is not stored", remedy)
        else:
            yield Finding(role, False, f"{name} is not stored", "Run `voiced models pull`.")
