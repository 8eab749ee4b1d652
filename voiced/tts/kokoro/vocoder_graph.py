"""Kokoro's decoder as a graph that can be run on a few frames at a time, built from its weights.

It differs from the published graph in three ways:

- Instance norm there takes its statistics from the whole utterance. Here they are inputs, which a
  run with `measure` gives once for each voice. Only then does a window sound like the whole.
- Convolutions pad nothing. Each uses up some of the window's margin, so the costly last layers
  compute little more than what is heard.
- Convolutions are 8-bit matrix products, which are about three times as fast.
"""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from numpy.typing import NDArray

from voiced.onnx_graph import GraphBuilder
from voiced.pcm import Samples
from voiced.tts.kokoro.frames import CONTEXT, OVERLAP, SOURCE_CONTEXT, STFT_HOP, STFT_SIZE

_LARGEST_WEIGHT = 64  # with more, sums of products overflow on a processor without VNNI
_WINDOW_SUM = 1.5  # the published graph omits it, and is louder than the PyTorch model
_DILATIONS = (1, 3, 5)
_BLOCK_REACH = 60  # steps that the widest residual block looks to either side
_NOISE_REACH = 36  # and the first stage's block for the source
_LAST_MARGIN = (OVERLAP + STFT_SIZE // 2) // STFT_HOP
_SECOND_MARGIN = _LAST_MARGIN + 3
_FIRST_MARGIN = 16  # the least that leaves the second stage its margin after upsampling


@dataclass(frozen=True, slots=True)
class _Signal:
    """A tensor of steps by channels, with `margin` steps on either side of the window."""

    name: str
    margin: int


def quantised(matrix: Samples) -> tuple[NDArray[np.int8], Samples]:
    """The matrix in 8 bits, and a scale for each column."""
    scales = np.maximum(np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT, 1e-12).astype(np.float32)
    return np.round(matrix / scales).astype(np.int8), scales


def build_vocoder(original: onnx.GraphProto) -> onnx.ModelProto:
    """From a window's frames and source to its samples, followed by each `norm_N`."""
    graph = _Graph(original)
    x = _decode(graph)
    source = _Signal(graph.input("source"), SOURCE_CONTEXT)
    kernel, bias = graph.weights("generator/noise_convs.0")
    strided = graph.product(source.name, kernel.T, [bias], stride=6, exact=True)
    first = _Signal(strided, _FIRST_MARGIN + _BLOCK_REACH + _NOISE_REACH)
    x = _stage(graph, graph.upsample(x, "generator/ups.0"), first, 0, _FIRST_MARGIN)
    x = graph.upsample(x, "generator/ups.1")
    x = _Signal(graph.steps(x.name, 0, -1), x.margin - 1)  # the original delays it by one step
    source = graph.crop(source, _SECOND_MARGIN + 2 * _BLOCK_REACH)
    second = graph.convolve(source, "generator/noise_convs.1", exact=True)
    x = _stage(graph, x, second, 1, _SECOND_MARGIN)
    x = graph.convolve(graph.leaky(x, 0.01), "generator/conv_post", exact=True)
    graph.output(_inverse_stft(graph, x), *graph.norms)
    return graph.model


def _decode(graph: _Graph) -> _Signal:
    """From phoneme features, pitch and energy to the generator's input, at two steps a frame."""
    features = _Signal(graph.input("features"), CONTEXT)
    curves = []
    for name, layer in (("pitch", "F0_conv"), ("energy", "N_conv")):
        column = graph.op("Reshape", graph.input(name), graph.integers(-1, 1))
        kernel, bias = graph.weights(layer)
        halved = graph.product(graph.steps(column, 1, -2), kernel.T, [bias], stride=2, exact=True)
        curves.append(_Signal(halved, CONTEXT - 1))
    x = _decoder_block(graph, graph.join(features, *curves), "encode")
    skip = graph.convolve(features, "asr_res/asr_res.0", exact=True)
    for index in range(4):
        x = _decoder_block(graph, graph.join(x, skip, *curves), f"decode.{index}", index == 3)
    return x


def _decoder_block(graph: _Graph, x: _Signal, block: str, doubles: bool = False) -> _Signal:
    # The shortcut's input is not normalised, and its channels differ too much for 8 bits.
    shortcut = graph.convolve(graph.crop(x, x.margin - 1), f"{block}/conv1x1", exact=True)
    y = graph.leaky(graph.norm(x, f"{block}/norm1"), 0.2)
    if doubles:
        kernel, bias = graph.weights(f"{block}/pool", "ConvTranspose")
        weights = graph.constant(kernel), graph.constant(bias)
        doubled = graph.spread(y.name, *weights, group=len(bias), strides=[2], pads=[2, 1])
        y = _Signal(doubled, 2 * y.margin - 1)
        twice = graph.join(shortcut, shortcut).name
        shortcut = _Signal(graph.op("Reshape", twice, graph.integers(-1, 512)), 2 * shortcut.margin)
    y = graph.norm(graph.convolve(y, f"{block}/conv1"), f"{block}/norm2")
    y = graph.convolve(graph.leaky(y, 0.2), f"{block}/conv2")
    return graph.scale(graph.add(y, shortcut), 0.5**0.5)


def _stage(graph: _Graph, x: _Signal, source: _Signal, index: int, margin: int) -> _Signal:
    source = _snake_block(graph, source, f"generator/noise_res.{index}", margin + _BLOCK_REACH)
    x = graph.add(x, source)
    a, b, c = (
        _snake_block(graph, x, f"generator/resblocks.{3 * index + each}", margin)
        for each in range(3)
    )
    return graph.scale(graph.add(graph.add(a, b), c), 1 / 3)


def _snake_block(graph: _Graph, x: _Signal, block: str, margin: int) -> _Signal:
    reach = graph.weights(f"{block}/convs1.0")[0].shape[2] // 2
    x = graph.crop(x, margin + reach * sum(dilation + 1 for dilation in _DILATIONS))
    for index, dilation in enumerate(_DILATIONS):
        y = _snake_layer(graph, x, block, f"1.{index}", dilation)
        x = graph.add(x, _snake_layer(graph, y, block, f"2.{index}", 1))
    return x


def _snake_layer(graph: _Graph, x: _Signal, block: str, number: str, dilation: int) -> _Signal:
    """Norm, then x + sin²(αx) / α, then a convolution."""
    alpha = graph.tensor(f"decoder.decoder.{block.replace('/', '.')}.alpha{number}").ravel()
    y = graph.norm(x, f"{block}/adain{number}", alpha)
    sine = graph.op("Sin", y.name)
    y = replace(y, name=graph.op("Add", y.name, graph.op("Mul", sine, sine)))
    kernel, bias = graph.weights(f"{block}/convs{number}")
    # A channel that weighs more gets more of the input's 8 bits (SmoothQuant).
    share = np.maximum(np.square(kernel).mean(axis=(0, 2)) ** 0.25, 1e-9)
    y = graph.scale(y, share / alpha)
    product = graph.product(y.name, kernel.T / share[:, None], [bias], dilation=dilation)
    return _Signal(product, y.margin - dilation * (kernel.shape[2] // 2))


def _inverse_stft(graph: _Graph, x: _Signal) -> str:
    """The window's samples, and OVERLAP more."""
    log_size, angle = graph.ops(2, "Split", x.name, axis=1, num_outputs=2)
    size = graph.op("Exp", log_size)
    angle = graph.op("Sin", angle)
    parts = (graph.op("Mul", size, graph.op(kind, angle)) for kind in ("Cos", "Sin"))
    (basis,) = graph.weights("generator/istft/stft", "ConvTranspose")
    return graph.spread(
        graph.op("Concat", *parts, axis=1),
        graph.constant(basis * (STFT_SIZE // STFT_HOP) / _WINDOW_SUM),
        strides=[STFT_HOP],
        pads=[x.margin * STFT_HOP + STFT_SIZE // 2, STFT_SIZE],
    )


class _Graph(GraphBuilder):
    def __init__(self, original: onnx.GraphProto) -> None:
        super().__init__("vocoder")
        self.norms: list[str] = []  # each one's scale and shift
        self._tensors = {tensor.name: tensor for tensor in original.initializer}
        self._nodes = {node.name: node for node in original.node}
        self._style = self.input("style")
        self._measure = self.input("measure", onnx.TensorProto.BOOL)

    def tensor(self, name: str) -> Samples:
        return onnx.numpy_helper.to_array(self._tensors[name])

    def weights(self, layer: str, kind: str = "Conv") -> list[Samples]:
        node = self._nodes[f"/decoder/decoder/{layer}/{kind}"]
        return [self.tensor(name) for name in node.input[1:]]

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values))

    def steps(self, x: str, start: int, stop: int) -> str:
        return self.op("Slice", x, self.integers(start), self.integers(stop), self.integers(0))

    def crop(self, x: _Signal, margin: int) -> _Signal:
        excess = x.margin - margin
        return _Signal(self.steps(x.name, excess, -excess), margin) if excess else x

    def add(self, *signals: _Signal) -> _Signal:
        return self._combine("Add", signals)

    def join(self, *signals: _Signal) -> _Signal:
        return self._combine("Concat", signals, axis=1)

    def scale(self, x: _Signal, factor: float | Samples) -> _Signal:
        constant = self.constant(np.asarray(factor, np.float32))
        return replace(x, name=self.op("Mul", x.name, constant))

    def leaky(self, x: _Signal, slope: float) -> _Signal:
        return replace(x, name=self.op("LeakyRelu", x.name, alpha=slope))

    def convolve(self, x: _Signal, layer: str, *, exact: bool = False) -> _Signal:
        kernel, *bias = self.weights(layer)
        product = self.product(x.name, kernel.T, bias, exact=exact)
        return _Signal(product, x.margin - kernel.shape[2] // 2)

    def upsample(self, x: _Signal, layer: str) -> _Signal:
        """A transposed convolution of twice its stride: each two steps give `stride` new ones."""
        kernel, bias = self.weights(layer, "ConvTranspose")
        inputs, outputs, width = kernel.shape
        stride = width // 2
        taps = kernel.reshape(inputs, outputs, 2, stride).transpose(2, 0, 3, 1)[::-1]
        x = self.leaky(x, 0.1)
        y = self.product(x.name, taps.reshape(2, inputs, -1), [np.tile(bias, stride)])
        y = self.op("Reshape", y, self.integers(-1, outputs))
        return _Signal(y, x.margin * stride - stride // 2)

    def spread(self, x: str, *weights: str, **attributes: int | list[int]) -> str:
        """ONNX's own transposed convolution, which wants channels by steps."""
        x = self.op("Unsqueeze", self.op("Transpose", x), self.integers(0))
        y = self.op("ConvTranspose", x, *weights, **attributes)
        return self.op("Transpose", self.op("Squeeze", y, self.integers(0)))

    def product(
        self,
        x: str,
        kernel: Samples,
        bias: list[Samples],
        *,
        dilation: int = 1,
        stride: int = 1,
        exact: bool = False,
    ) -> str:
        """A convolution whose kernel is taps by inputs by outputs, in 8 bits unless `exact`."""
        matrix = kernel.reshape(-1, kernel.shape[2])
        biases = [self.constant(each) for each in bias]
        if exact:
            rows = self._unfold(x, len(kernel), dilation, stride)
            return self.op("Gemm", rows, self.constant(matrix), *biases)
        x, scale, zero = self.ops(3, "DynamicQuantizeLinear", x)
        rows = self._unfold(x, len(kernel), dilation, stride)
        small, steps = quantised(matrix)
        weights, scales = self.constant(small), self.constant(steps)
        return self.op("MatMulIntegerToFloat", rows, weights, scale, scales, zero, "", *biases)

    def norm(self, x: _Signal, layer: str, gain: float | Samples = 1.0) -> _Signal:
        """Adaptive instance norm, times `gain`, as one scale and one shift for each channel."""
        names = [self.input(f"norm_{len(self.norms) + half}") for half in (0, 1)]
        given = GraphBuilder(f"{layer}/given")
        given.output(*(given.op("Identity", name) for name in names))
        measured = self._measured_norm(x.name, layer, gain)
        branches = {"then_branch": measured, "else_branch": given.model.graph}
        scale, shift = self.ops(2, "If", self._measure, **branches)
        self.norms += [scale, shift]
        return replace(x, name=self.op("Add", self.op("Mul", x.name, scale), shift))

    def _measured_norm(self, x: str, layer: str, gain: float | Samples) -> onnx.GraphProto:
        matrix, bias = self.weights(f"{layer}/fc", "Gemm")
        ones = np.ones(len(bias) // 2, np.float32)
        gains = np.tile(ones * gain, 2)
        bias = bias + np.concatenate([ones, 0 * ones])
        branch = GraphBuilder(f"{layer}/measured")
        weights = branch.constant(matrix.T * gains), branch.constant(bias * gains)
        styled = branch.op("Gemm", self._style, *weights)
        gamma, beta = branch.ops(2, "Split", styled, axis=1, num_outputs=2)
        steps = branch.constant(np.array([0]))
        mean = branch.op("ReduceMean", x, steps)
        centred = branch.op("Sub", x, mean)
        variance = branch.op("ReduceMean", branch.op("Mul", centred, centred), steps)
        variance = branch.op("Add", variance, branch.constant(np.array(1e-5, np.float32)))
        scale = branch.op("Div", gamma, branch.op("Sqrt", variance))
        branch.output(scale, branch.op("Sub", beta, branch.op("Mul", mean, scale)))
        return branch.model.graph

    def _unfold(self, x: str, taps: int, dilation: int, stride: int) -> str:
        """A row for each output step, with all the input steps that it depends on."""
        if taps == 1:
            return x
        zero, reach, step = (self.constant(np.array(n)) for n in (0, (taps - 1) * dilation, stride))
        length = self.op("Squeeze", self.op("Shape", x, end=1))
        starts = self.op("Range", zero, self.op("Sub", length, reach), step)
        starts = self.op("Unsqueeze", starts, self.integers(1))
        indices = self.op("Add", starts, self.constant(np.arange(taps) * dilation))
        return self.op("Flatten", self.op("Gather", x, indices))

    def _combine(self, kind: str, signals: tuple[_Signal, ...], **attributes: int) -> _Signal:
        margin = min(signal.margin for signal in signals)
        names = (self.crop(signal, margin).name for signal in signals)
        return _Signal(self.op(kind, *names, **attributes), margin)
