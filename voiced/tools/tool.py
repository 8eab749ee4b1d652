"""What declared commands and MCP servers have in common."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

from voiced import login

Json = dict[str, Any]
Run = Callable[[], Awaitable[str]]

SKILLS = "skills"  # the source of the tools that are built-in skills
NO_OUTPUT = "Done, with no output."

# Named one by one, so that no key and none of systemd's sockets can slip through.
_INHERITED = re.compile(
    r"HOME|LOGNAME|USER|PATH|SHELL|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|XDG_\w+"
    r"|DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|KDE_SESSION_VERSION"
)


@dataclass(frozen=True)
class Tool:
    source: str  # the name of the declared command, the server or the function
    name: str
    description: str
    parameters: Json  # a JSON schema
    trusted: bool
    bind: Callable[[Json], tuple[Json, Run]]  # from valid arguments to all of them, and the call


def revealed(secrets: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in secrets.items()}


async def child_environment(further: Mapping[str, SecretStr]) -> dict[str, str]:
    """For a program that starts now. In the service, it changes as the user logs in and out."""
    current = await login.environment()
    inherited = {name: value for name, value in current.items() if _INHERITED.fullmatch(name)}
    return inherited | revealed(further)
