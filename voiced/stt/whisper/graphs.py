"""Whisper as two ONNX graphs, built from a faster-whisper model's own weights.

They do two things that CTranslate2 cannot. The encoder attends to cached silence instead of
computing it, and the decoder takes many tokens in one pass, which is what checking a draft needs.
"""

from functools import cache
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from voiced.onnx_graph import GraphBuilder, session_for
from voiced.pcm import Samples
from voiced.stt.whisper.weights import Weights

HEAD_SIZE = 64  # in every size of Whisper
SMALL_HEADS = 12


def encoder_session(
    weights: Weights, threads: int, *, one_scale: bool
) -> onnxruntime.InferenceSession:
    """From `mel` to the keys and values of each encoder layer, then of each decoder layer.

    The encoder also attends to `past_N`, weighted by `bias`; they lead its keys and values.
    `one_scale` quantises all positions alike where none has outliers, which is quicker.
    """
    graph = _Graph(weights, "encoder", one_scale)
    x = graph.convolution(graph.convolution(graph.input("mel"), "conv1", 1), "conv2", 2)
    x = graph.op("Add", graph.op("Transpose", x, perm=[0, 2, 1]), graph.input("positions"))
    bias = graph.input("bias")
    outputs = []
    for index, layer in enumerate(layers(weights, "encoder")):
        x, present = graph.self_attention(x, layer, graph.pair("past", index), bias)
        x = graph.feed_forward(x, layer)
        outputs += present
    states = graph.norm(x, "encoder")
    by_head = np.array([1, -1, graph.heads, HEAD_SIZE])
    outputs += [
        graph.op("Transpose", graph.op("Reshape", half, graph.constant(by_head)), perm=[0, 2, 1, 3])
        for layer in layers(weights, "decoder")
        for half in graph.split(graph.linear(states, f"{layer}/attention/linear_1"), 2)
    ]
    return graph.session(outputs, threads)


def decoder_session(weights: Weights, threads: int) -> onnxruntime.InferenceSession:
    """From embedded `tokens` to their logits and the new `past_N`.

    It attends to the encoder's `memory_N`, weighted by `bias`.
    """
    graph = _Graph(weights, "decoder")
    x = graph.input("tokens")
    bias = graph.input("bias")
    outputs = []
    for index, layer in enumerate(layers(weights, "decoder")):
        x, present = graph.self_attention(x, layer, graph.pair("past", index), unidirectional=1)
        block = f"{layer}/attention"
        inputs = graph.norm_and_project(x, block), *graph.pair("memory", index), "", "", bias
        attended = graph.op("MultiHeadAttention", *inputs, num_heads=graph.heads)
        x = graph.op("Add", x, graph.linear(attended, f"{block}/linear_2"))
        x = graph.feed_forward(x, layer)
        outputs += present
    logits = graph.linear(graph.norm(x, "decoder"), "decoder/projection")
    return graph.session([logits, *outputs], threads)


def layers(weights: Weights, half: str) -> list[str]:
    """The names of the layers of the "encoder" or the "decoder"."""
    names = (f"{half}/layer_{n}" for n in count())
    return list(takewhile(lambda name: f"{name}/ffn/layer_norm/gamma" in weights, names))


def without_saturation(rows: NDArray[np.int8], scales: Samples) -> tuple[NDArray[np.int8], Samples]:
    """Shrinks each row until two neighbours, times an input of up to 255, fit in 16 bits.

    ONNX Runtime's own remedy, `session.x64quantprecision`, takes a third longer to multiply.
    """
    sums = np.abs(np.add(rows[:, 0::2], rows[:, 1::2], dtype=np.int16)).max(axis=1)
    factors = np.float32(127) / np.maximum(sums, 127)  # rounding adds at most 1 to a sum
    shrunk = np.empty(rows.shape, np.int8)
    for start in range(0, len(rows), 256):  # in slices, or the vocabulary takes 300 MB
        part = slice(start, start + 256)
        shrunk[part] = np.rint(rows[part] * factors[part, None])
    return shrunk, np.divide(scales, factors, dtype=np.float32)


@cache
def _products_saturate() -> bool:
    """Without VNNI, an x86 CPU adds each two neighbouring 8-bit products in 16 bits."""
    flags = Path("/proc/cpuinfo").read_text()
    return "sse2" in flags and "vnni" not in flags


class _Graph(GraphBuilder):
    """Builds Whisper's layers from its weights."""

    def __init__(self, weights: Weights, half: str, one_scale: bool = False) -> None:
        super().__init__(half)
        self.heads = int(weights[f"{half}/num_heads"])
        self._weights = weights
        self._one_scale = one_scale

    def pair(self, kind: str, layer: int) -> list[str]:
        """The inputs for one layer's keys and values."""
        return [self.input(f"{kind}_{2 * layer + half}") for half in (0, 1)]

    def split(self, x: str, parts: int) -> list[str]:
        return self.ops(parts, "Split", x, axis=-1, num_outputs=parts)

    def norm(self, x: str, block: str) -> str:
        gamma, beta = (self._parameter(f"{block}/layer_norm/{n}") for n in ("gamma", "beta"))
        return self.op("LayerNormalization", x, gamma, beta)

    def norm_and_project(self, x: str, block: str) -> str:
        return self.linear(self.norm(x, block), f"{block}/linear_0")

    def linear(self, x: str, name: str) -> str:
        rows, scales = self._weights.quantised(f"{name}/weight")
        if _products_saturate():
            rows, scales = without_saturation(rows, scales)
        matrix = self.constant(rows.T), self.constant(scales)
        bias = f"{name}/bias"
        if self._one_scale and not name.endswith("ffn/linear_1"):
            return self.op("DynamicQuantizeMatMul", x, *matrix, "", self._parameter(bias))
        # The operator quantises all tokens on one scale, so bring each to the same peak first.
        peak = self.op("ReduceMax", self.op("Abs", x), self.constant(np.array([-1])))
        y = self.op("DynamicQuantizeMatMul", self.op("Div", x, peak), *matrix)
        y = self.op("Mul", y, peak)
        return self.op("Add", y, self._parameter(bias)) if bias in self._weights else y

    def convolution(self, x: str, name: str, stride: int) -> str:
        kernel = self.constant(self._weights.dequantised(f"encoder/{name}/weight"))
        bias = self._parameter(f"encoder/{name}/bias")
        return self.op("Gelu", self.op("Conv", x, kernel, bias, pads=[1, 1], strides=[stride]))

    def self_attention(
        self, x: str, layer: str, past: list[str], bias: str = "", **attributes: int
    ) -> tuple[str, list[str]]:
        block = f"{layer}/self_attention"
        inputs = *self.split(self.norm_and_project(x, block), 3), "", "", bias, *past
        attended, *present = self.ops(
            3, "MultiHeadAttention", *inputs, num_heads=self.heads, **attributes
        )
        return self.op("Add", x, self.linear(attended, f"{block}/linear_1")), present

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.op("Gelu", self.norm_and_project(x, f"{layer}/ffn"))
        return self.op("Add", x, self.linear(hidden, f"{layer}/ffn/linear_1"))

    def session(self, outputs: list[str], threads: int) -> onnxruntime.InferenceSession:
        self.output(*outputs)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A longer spin starves our other thread when the two share a core. A shorter one sleeps
        # between operators, which makes a pass on idle cores slower.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
        return session_for(self.model, options)

    def _parameter(self, name: str) -> str:
        return self.constant(self._weights.floats(name))
