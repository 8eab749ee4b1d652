"""Whether this process may use a terminal."""

import os


def in_foreground(terminal: int) -> bool:
    """A background process that touches its terminal is stopped by the kernel."""
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return False
