"""What commands do to the stored state while no daemon looks after it."""

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from voiced import atomic, paths, state_folder
from voiced.cli.output import complain
from voiced.control.address import ANSWER_TIMEOUT, LostDaemonError, NoDaemonError
from voiced.errors import VoicedError
from voiced.state_folder import StateInUseError, StateLock

_OTHER_SETTINGS = re.compile(r"(?im)^[^#\n]*(--config|EnvironmentFile|VOICED_LLM|XDG_CONFIG_HOME)")
_DONE = {
    "reset": "the stored conversation is erased",
    "mute": "the next one starts muted",
    "unmute": "the next one starts unmuted",
}


def execute(command: str, unanswered: VoicedError, send_again: Callable[[], None]) -> None:
    """`reset`, `mute` or `unmute`, which no daemon has answered."""
    if command == "mute":  # whatever else fails, the next daemon must not listen
        with suppress(VoicedError):
            state_folder.store_muted(True)
    if isinstance(unanswered, LostDaemonError):
        raise unanswered
    # A daemon that has just started holds the lock before it has a socket.
    deadline = time.monotonic() + ANSWER_TIMEOUT
    while not _execute_on_files(command):
        if time.monotonic() > deadline:
            raise VoicedError(
                f"A voiced that does not answer here is using {paths.state_dir()}; "
                "run this command with its XDG_RUNTIME_DIR, or end it."
            )
        with suppress(NoDaemonError):
            send_again()
            return
    print(f"voiced: No daemon is running; {_DONE[command]}.", file=sys.stderr)


def expire_history(config: Path | None) -> None:
    """Erase the stored conversation if llm.forget_after_minutes have passed with no daemon."""
    try:
        if not atomic.namesakes(paths.state_dir(create=False) / state_folder.HISTORY):
            return
        with StateLock(patience_s=0):
            pass  # only a look, since a daemon that starts must not wait for the import
        from voiced.llm.context.history import expire_stored

        with StateLock(patience_s=0):
            expire_stored(lambda: 0 if config else _default_lifetime())
    except StateInUseError, OSError:
        pass
    except VoicedError as error:
        complain(error)


def _default_lifetime() -> float:
    """The default file's llm.forget_after_minutes; 0 if the daemon may have had another."""
    from voiced.config import load
    from voiced.service.unit import UNIT, unit_file

    if "VOICED_LLM__FORGET_AFTER_MINUTES" in map(str.upper, os.environ):
        return 0
    try:
        for file in (unit_file(), *unit_file().with_name(f"{UNIT}.d").glob("*.conf")):
            if file.exists() and _OTHER_SETTINGS.search(file.read_text(errors="replace")):
                return 0
        return load().llm.forget_after_minutes
    except OSError, VoicedError:
        return 0


def _execute_on_files(command: str) -> bool:
    """False if some voiced has them."""
    from voiced.llm.context.history import erase_stored  # slow to import, so before the lock

    try:
        with StateLock(patience_s=0.1):
            if command == "reset":
                erase_stored()
            else:
                state_folder.store_muted(command == "mute")
    except StateInUseError:
        return False
    return True
