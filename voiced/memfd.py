"""Files that exist only in memory, for passing data by descriptor without touching a disk."""

import ctypes
import os
from typing import BinaryIO

_CLOSE_ON_EXEC = 1


def memory_file() -> BinaryIO:
    # Portable builds of Python, which uv installs, lack os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"voiced", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return os.fdopen(descriptor, "w+b")
