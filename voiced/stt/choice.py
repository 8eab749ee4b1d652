"""Chooses the Whisper model for `listen.model = "auto"`: small, if this machine can afford it."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import psutil
from pydantic import BaseModel

from voiced import cores, models, paths
from voiced.config.sections.listen import AUTO, ListenSettings
from voiced.errors import VoicedError
from voiced.findings import Finding
from voiced.statefile import StateFile

log = logging.getLogger(__name__)

CANDIDATES = ("small", "base")
_LONGEST_ENCODING_MS = 200  # for a short question; base takes under a third of small's time
_USEFUL_CORES = 4  # a pass is too short to gain much from more
_LEAST_MEMORY = 3 * 2**30  # in bytes, beside a language model and a desktop


@dataclass(frozen=True)
class Choice:
    name: str
    reason: str = ""  # empty if the settings name the model

    def __str__(self) -> str:
        return f"{self.name} ({self.reason})" if self.reason else self.name


FOR_GPU = Choice("small", "there is a GPU; the log says whether CUDA works")


class _Measurement(BaseModel):
    version: Literal[1] = 1
    encoding_cpu_ms: float


def choose(listen: ListenSettings, *, short_window: bool) -> Choice:
    """Needs no model. The first call on a machine takes about a second."""
    if listen.model != AUTO:
        return Choice(listen.model)
    if listen.device == "cuda" or (listen.device == "auto" and _has_cuda()):
        return FOR_GPU
    if not short_window:
        return Choice("base", "small is too slow without speed.short_window")
    if psutil.virtual_memory().total < _LEAST_MEMORY:
        return Choice("base", "there is too little memory for small")
    milliseconds = _encoding_ms()
    name = "small" if milliseconds <= _LONGEST_ENCODING_MS else "base"
    limit = f"the limit is {_LONGEST_ENCODING_MS}"
    return Choice(name, f"small takes about {milliseconds:.0f} ms here, and {limit}")


def obtain(listen: ListenSettings, *, short_window: bool) -> Choice:
    """Chooses and downloads. If the download fails, the other model serves, if it is stored."""
    choice = choose(listen, short_window=short_window)
    try:
        models.whisper_folder(choice.name)
    except VoicedError as error:
        if not (other := _stand_in(listen, choice)):
            raise
        log.warning("Whisper %s serves until %s is stored. %s", other, choice.name, error)
        return Choice(other, f"{choice.name} is not stored")
    return choice


def finding(listen: ListenSettings, *, short_window: bool) -> Finding:
    """What `voiced doctor` says of the choice."""
    choice = choose(listen, short_window=short_window)
    if models.is_stored("whisper", choice.name):
        return Finding("whisper", True, str(choice))
    other = _stand_in(listen, choice)
    detail = f"{choice.name} is not stored" + (f", so {other} serves" if other else "")
    return Finding("whisper", bool(other), detail, "Run `voiced models pull`.")


def _stand_in(listen: ListenSettings, choice: Choice) -> str | None:
    """The model that was not chosen, if it is stored and the settings name none."""
    others = [name for name in CANDIDATES if name != choice.name and listen.model == AUTO]
    return next((name for name in others if models.is_stored("whisper", name)), None)


def _has_cuda() -> bool:
    import ctranslate2  # slow to import

    return bool(ctranslate2.get_cuda_device_count())


def _encoding_ms() -> float:
    """The best figure so far. One that is too slow may be from a bad moment, so it is not final."""
    threads = min(cores.usable(), _USEFUL_CORES)
    file = StateFile(paths.cache_dir, "whisper-speed.json", _Measurement)
    best = file.load()
    if not best or best.encoding_cpu_ms / threads > _LONGEST_ENCODING_MS:
        from voiced.stt.whisper.probe import encoding_cpu_ms  # slow to import

        measured = encoding_cpu_ms()
        best = _Measurement(
            encoding_cpu_ms=min(measured, best.encoding_cpu_ms if best else measured)
        )
        with suppress(OSError):  # the next start measures again
            file.write(best)
    return best.encoding_cpu_ms / threads
