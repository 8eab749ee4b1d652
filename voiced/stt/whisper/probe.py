"""Times Whisper small's encoder without the model, so that only the chosen one is downloaded."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voiced.stt.whisper import graphs
from voiced.stt.whisper.weights import Weights

_WIDTH = graphs.SMALL_HEADS * graphs.HEAD_SIZE
_MELS = 80
_LAYERS = 12
_TIMED_LAYERS = 2
_POSITIONS = 160  # a question of under three seconds
_CACHED_POSITIONS = 130
_RUNS = 5
_SHAPES = {
    "conv1": (_WIDTH, _MELS, 3),
    "conv2": (_WIDTH, _WIDTH, 3),
    "self_attention/linear_0": (3 * _WIDTH, _WIDTH),
    "self_attention/linear_1": (_WIDTH, _WIDTH),
    "ffn/linear_0": (4 * _WIDTH, _WIDTH),
    "ffn/linear_1": (_WIDTH, 4 * _WIDTH),
    "layer_norm": (_WIDTH,),
}


def encoding_cpu_ms() -> float:
    """On one thread. It is CPU time, which other programs lengthen far less than the clock's."""
    session = graphs.encoder_session(_RandomWeights(), threads=1, one_scale=True)
    past = 1, graphs.SMALL_HEADS, _CACHED_POSITIONS, graphs.HEAD_SIZE
    shapes = {
        "mel": (1, _MELS, 2 * _POSITIONS),
        "positions": (_POSITIONS, _WIDTH),
        "bias": (1, 1, _POSITIONS, _CACHED_POSITIONS + _POSITIONS),
        **{f"past_{number}": past for number in range(2 * _TIMED_LAYERS)},
    }
    feed = {name: np.ones(shape, np.float32) for name, shape in shapes.items()}
    seconds = []
    for _ in range(_RUNS):
        began = time.thread_time()
        session.run(None, feed)
        seconds.append(time.thread_time() - began)
    return 1000 * min(seconds) * _LAYERS / _TIMED_LAYERS


class _RandomWeights(Weights):
    """The first layers of an encoder of small's size."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def __contains__(self, name: str) -> bool:
        layers = tuple(f"encoder/layer_{number}/" for number in range(_TIMED_LAYERS))
        return name.startswith(layers) and not name.endswith("_scale")

    def __getitem__(self, name: str) -> NDArray[Any]:
        block, _, kind = name.rpartition("/")
        if kind == "num_heads":
            return np.array(graphs.SMALL_HEADS)
        shape = next(shape for ending, shape in _SHAPES.items() if block.endswith(ending))
        if kind == "weight":
            return self._random.integers(-1, 2, shape, np.int8)
        return np.full(shape[0], 0.01, np.float32)  # more would drive attention into denormals
