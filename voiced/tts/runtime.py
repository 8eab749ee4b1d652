"""What the engines that run on ONNX Runtime share."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import onnxruntime
from onnxruntime import InferenceSession, RunOptions

from voiced.pcm import Samples
from voiced.tts.base import SynthesisStream

if TYPE_CHECKING:
    from onnx import ModelProto

_PROVIDERS = ["CPUExecutionProvider"]


def load_session(file: Path, threads: int = 1) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures are raised, and a cancelled run is no failure
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return InferenceSession(file, options, providers=_PROVIDERS)


def save_simplified(model: ModelProto, file: Path) -> None:
    """Spares every later start the work of simplifying the graph."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(file)
    options.log_severity_level = 4
    InferenceSession(model.SerializeToString(), options, providers=_PROVIDERS)


def pieces(
    start: int, end: int, length: int, growth: float, longest: int
) -> Iterator[tuple[int, int]]:
    """Ranges of frames to vocode: a short one to start with, then longer and cheaper ones."""
    while start < end:
        stop = end if end - start < 1.3 * length else start + length
        yield start, stop
        start = stop
        length = min(round(growth * length), longest)


def cross_fade(earlier: Samples, samples: Samples) -> None:
    """Changes the start of `samples`, so that it fades in from `earlier`."""
    count = len(earlier)
    samples[:count] += (earlier - samples[:count]) * np.linspace(1, 0, count)


class OnnxStream(SynthesisStream):
    """A stream whose running model stops at its next node when cancelled."""

    def __init__(self) -> None:
        self._options = RunOptions()

    def fork(self) -> Self | None:
        """The copy is shallow, so a subclass replaces its state and never changes it in place."""
        if not self.joins_chunks:
            return None
        fork = copy.copy(self)
        fork._options = RunOptions()
        return fork

    def cancel(self) -> None:
        self._options.log_severity_level = 4  # a cancelled run is no error to log
        self._options.terminate = True
