"""How many threads a model should compute on: the cores that we may use, less those in use."""

import math
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_TAKEN = 0.6  # the share of a core from which another program counts as having it
_SMOOTHING = 0.5  # so that one short burst changes nothing
_FEW_CPUS = 4
KOKORO_THREADS = 2  # at least: one, on a core that it shares with the LLM, falls behind the speaker


def usable() -> int:
    """The physical cores, as far as the affinity mask and the cgroup's quota allow."""
    allowed = len(os.sched_getaffinity(0))
    physical = psutil.cpu_count(logical=False) or allowed
    return max(1, int(min(allowed, physical, quota())))


def beside_kokoro() -> int | None:
    """The threads for a server that spins while it waits; None if it can have all cores."""
    cpus = len(os.sched_getaffinity(0))
    left = max(cpus - KOKORO_THREADS, 1)
    return left if cpus <= _FEW_CPUS and left < usable() else None


def quota(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> float:
    """The least CPU quota of our cgroup (v2) and of those above it, in cores."""
    least = math.inf
    with suppress(OSError):
        group = Path(membership.read_text().partition("0::/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # it has no CPU controller, or its quota is "max"
                allowed, period = (root / folder / "cpu.max").read_text().split()
                least = min(least, int(allowed) / int(period))
    return least


def threads_for(cores: int, cpus: int, load: float) -> int:
    """The threads to run on `cores` cores with `cpus` hardware threads, beside others' `load`.

    Never fewer than half of the cores, which is our fair share against one other program.
    """
    free = cpus - math.floor(load + 1 - _TAKEN)
    return max(min(cores, free), math.ceil(cores / 2))


class FreeCores:
    """Follows the load that other programs put on our CPUs: all but this one and `child`."""

    def __init__(self, child: psutil.Process) -> None:
        self._cores = usable()
        self._child = child
        self._load = 0.0
        self._measured_at = time.monotonic()
        self._others_s = self._others_cpu_s()

    def threads(self) -> int:
        """Measure the load since the last call, and give the number of threads that fits it."""
        now = time.monotonic()
        others_s = self._others_cpu_s()
        load = max(0.0, (others_s - self._others_s) / (now - self._measured_at))
        self._load = _SMOOTHING * self._load + (1 - _SMOOTHING) * load
        self._measured_at = now
        self._others_s = others_s
        return threads_for(self._cores, len(os.sched_getaffinity(0)), self._load)

    def _others_cpu_s(self) -> float:
        allowed = os.sched_getaffinity(0)
        cpus = (cpu for index, cpu in enumerate(psutil.cpu_times(percpu=True)) if index in allowed)
        all_s = sum(cpu.user + cpu.nice + cpu.system for cpu in cpus)
        child = self._child.cpu_times()
        return all_s - time.process_time() - child.user - child.system
