"""Checks that a declared command's parameters stand only where their values cannot be run."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePath

PLACEHOLDER = re.compile(r"\{(\w+)\}")

_SHELL = re.compile(r"(r?ba|da|a|z|m?k|t?c|fi|ya|xon|pw|elvi)?sh[\d.]*|nu|busybox")
_INTERPRETER = re.compile(r"(python|pypy|perl|ruby|node|nodejs|php|lua|luajit|tclsh|Rscript)[\d.]*")
# These take a program, or a program's text, among their arguments.
_LAUNCHER = re.compile(
    r"env|sudo|doas|su|runuser|run0|pkexec|ssh|xargs|parallel|timeout|time|watch|nice|ionice|chrt"
    r"|taskset|nohup|setsid|stdbuf|flock|chroot|unshare|nsenter|bwrap|firejail|script|strace|tmux"
    r"|screen|systemd-run|systemd-inhibit|flatpak-spawn|swaymsg|i3-msg|xterm|[gmn]?awk|sed|sqlite3"
)
_CODE_FOLLOWS = re.compile(r"(-{0,2}exec|-execdir|-ok|-okdir|--eval|--command)([= ].*)?")


def check(arguments: Sequence[str], parameters: Collection[str]) -> None:
    """Raises ValueError if a value could become code, a program's name or an option."""
    places = [
        (index, found)
        for index, argument in enumerate(arguments)
        for found in PLACEHOLDER.finditer(argument)
        if found[1] in parameters
    ]
    if unused := sorted(set(parameters) - {found[1] for _, found in places}):
        raise ValueError(f"put {{{unused[0]}}} into run, or remove that parameter")
    for index, found in places:
        before = found.string[: found.start()]
        if index == 0:
            raise ValueError("name the program itself, not a parameter, first in run")
        if before.startswith("-") and "=" not in before:
            raise ValueError(f"{found[0]} could become an option; write --option={found[0]}")
        if runner := _runner([*arguments[:index], before]):
            raise ValueError(
                f"{runner} could run {found[0]} as code; name the program itself, or an "
                "executable script of yours that takes the value as an argument"
            )


def _runner(leading: Sequence[str]) -> str | None:
    """The program or option, among the arguments before a value, that might run it as code."""
    names = [PurePath(argument).name for argument in leading[:-1]]
    if _LAUNCHER.fullmatch(names[0]):
        return names[0]
    for index, name in enumerate(names):
        if _SHELL.fullmatch(name):
            return name
        if _INTERPRETER.fullmatch(name) and not _names_script(leading[index + 1 : -1]):
            return name
    return next((found[1] for found in map(_CODE_FOLLOWS.fullmatch, leading) if found), None)


def _names_script(arguments: Sequence[str]) -> bool:
    return bool(arguments) and not arguments[0].startswith("-")
