import math
import os
from types import SimpleNamespace

import psutil
import pytest

from voiced import cores


@pytest.mark.parametrize(
    ("physical", "logical", "load", "threads"),
    [
        (2, 2, 0.4, 2),
        (2, 2, 0.9, 1),
        (1, 1, 1.0, 1),
        (8, 8, 3.1, 5),
        (8, 16, 3.1, 8),
        (8, 16, 16.0, 4),
    ],
)
def test_threads_fit_the_free_cores(physical, logical, load, threads):
    assert cores.threads_for(physical, logical, load) == threads


def test_the_least_quota_above_us_counts(tmp_path):
    membership = tmp_path / "cgroup"
    membership.write_text("1:cpu:/other\n0::/user.slice/app.slice/voiced.service\n")
    service = tmp_path / "user.slice/app.slice/voiced.service"
    service.mkdir(parents=True)
    (service / "cpu.max").write_text("max 100000\n")
    assert cores.quota(membership, tmp_path) == math.inf
    (tmp_path / "user.slice/cpu.max").write_text("150000 100000\n")
    (tmp_path / "cpu.max").write_text("400000 100000\n")
    assert cores.quota(membership, tmp_path) == 1.5


@pytest.mark.parametrize(
    ("allowed", "quota", "usable"), [(16, math.inf, 8), (3, math.inf, 3), (16, 2.5, 2), (4, 0.5, 1)]
)
def test_affinity_and_quota_limit_the_cores(monkeypatch, allowed, quota, usable):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)))
    monkeypatch.setattr(cores, "quota", lambda: quota)
    assert cores.usable() == usable


def test_only_lasting_load_of_others_on_our_cpus_takes_a_thread(monkeypatch):
    *cpus, child, daemon = (SimpleNamespace(user=0, nice=0, system=0) for _ in range(5))
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, process_time=lambda: daemon.user)
    monkeypatch.setattr(cores, "time", clock)
    monkeypatch.setattr(cores, "usable", lambda: 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(psutil, "cpu_times", lambda percpu: cpus)
    free = cores.FreeCores(SimpleNamespace(cpu_times=lambda: child))

    def after_a_second(*working):
        clock.now += 1
        for each in working:
            each.user += 1
        return free.threads()

    assert [after_a_second(*cpus, child, daemon) for _ in range(3)] == [2, 2, 2]
    assert [after_a_second(cpus[0]) for _ in range(3)] == [2, 1, 1]
    assert after_a_second() == 2
