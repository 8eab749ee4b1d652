"""Where voiced keeps its files."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import PlatformDirs

DAMAGED = ".damaged-"

_DIRS = PlatformDirs("voiced")


def config_file() -> Path:
    return _DIRS.user_config_path / "config.toml"


def cache_dir() -> Path:
    """Models and snapshots: anything here can be made again."""
    return _DIRS.user_cache_path


def snapshots_dir() -> Path:
    return cache_dir() / "snapshots"


def state_dir(*, create: bool = True) -> Path:
    """Conversation and statistics, for their owner alone."""
    folder = _DIRS.user_state_path
    if create:
        with suppress(OSError):  # whoever then uses the folder says why that fails
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def data_dir() -> Path:
    """What the user has had written down: lists, notes and memories."""
    return _DIRS.user_data_path


def bundled(name: str) -> Path:
    """A folder that lies at the top of a checkout and inside the package in a wheel."""
    package = Path(__file__).parent
    root = package / "bundled" if (package / "bundled").is_dir() else package.parent
    return root / name


def executable() -> Path:
    """The `voiced` that is running. A link stays unresolved, since upgrades move its target."""
    return Path(sys.argv[0]).absolute()


def set_aside(file: Path) -> Path:
    """Move a damaged file out of the way, under a name that no other has."""
    return file.rename(file.with_name(f"{file.name}{DAMAGED}{time.time_ns()}"))
