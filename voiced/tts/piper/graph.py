"""Splits a Piper model's graph into an encoder (phonemes to latent frames) and a vocoder."""

from pathlib import Path
from typing import TYPE_CHECKING

import onnxruntime
from onnxruntime import InferenceSession

from voiced.models import derived
from voiced.tts.runtime import load_session, save_simplified

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto

# Added to the encoder: limits for the duration of each phoneme id.
MIN_FRAMES_INPUT = "least_frames"
MAX_FRAMES_INPUT = "most_frames"

_FORMAT_VERSION = 4  # raise it when the split changes, so that the files on disk are not used
_FILES = ("front.onnx", "vocoder.onnx")


def load_split(file: Path) -> tuple[InferenceSession, InferenceSession]:
    """The encoder, which also gives durations, and the vocoder. Raises if it cannot be split."""
    parts = derived.for_model(file, _FORMAT_VERSION, onnxruntime.__version__)
    parts.ensure(file, lambda folder: _split(file, folder))
    encoder, vocoder = (load_session(parts.folder / name) for name in _FILES)
    return encoder, vocoder


def _split(file: Path, folder: Path) -> None:
    import onnx.utils
    from piper_tts.split_voice_for_streaming import find_latent_tensor

    model = onnx.load(file)
    graph = model.graph
    latent = [find_latent_tensor(model)]
    ceil_nodes = [node for node in graph.node if node.op_type == "Ceil"]
    if len(ceil_nodes) != 1:
        raise ValueError("its graph has another layout")
    durations = list(ceil_nodes[0].output)
    _limit_durations(graph, ceil_nodes[0])
    graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None])
        for name in latent + durations
    )
    inputs = [value.name for value in graph.input]
    speaker = [name for name in inputs if name == "sid"]
    extractor = onnx.utils.Extractor(model)
    parts = (
        extractor.extract_model(inputs, latent + durations),
        extractor.extract_model(latent + speaker, [graph.output[0].name]),
    )
    for name, part in zip(_FILES, parts, strict=True):
        save_simplified(part, folder / name)


def _limit_durations(graph: GraphProto, ceil_node: NodeProto) -> None:
    from onnx import TensorProto, helper

    for operator, name in (("Max", MIN_FRAMES_INPUT), ("Min", MAX_FRAMES_INPUT)):
        graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None]))
        limit = helper.make_node(operator, [ceil_node.input[0], name], [f"within_{name}"])
        graph.node.insert(list(graph.node).index(ceil_node), limit)
        ceil_node.input[0] = limit.output[0]
