"""Folders that really refuse writes, for root too."""

import os
import subprocess
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def read_only(folder):
    """Nothing can be made, renamed or removed in it."""
    if os.getuid():
        folder.chmod(0o500)
    elif subprocess.run(["chattr", "+i", folder], capture_output=True).returncode:
        pytest.skip("root ignores a folder's mode, and this one cannot be made immutable")
    try:
        yield
    finally:
        if os.getuid():
            folder.chmod(0o700)
        else:
            subprocess.run(["chattr", "-i", folder], check=True)


@contextmanager
def no_space(process):
    """The psutil process can add no byte to any file, as on a full disk."""
    soft, hard = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, hard))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))
