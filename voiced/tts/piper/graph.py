"""Splits a Piper model into a front half (phonemes to latent frames) and its vocoder."""

import hashlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import onnxruntime

from voiced.paths import cache_dir

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto

MOST = "most_frames"  # a further input of the front half: a limit for each phoneme id

_LAYOUT = 3  # raise it when the halves change, so that those on disk are not used
_VOCODER_START = "/dec/conv_pre/Conv"
_HALVES = ("front.onnx", "vocoder.onnx")
THREADS = 1

Session: TypeAlias = onnxruntime.InferenceSession


def session(file: Path) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 4  # failures are raised, and an abandoned run is none
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Session(file, options, providers=["CPUExecutionProvider"])


def load_halves(file: Path) -> tuple[Session, Session] | None:
    """The front half, which also gives durations, and the vocoder. None if it does not split."""
    stat = file.stat()
    identity = (file.resolve(), stat.st_size, stat.st_mtime_ns, _LAYOUT, onnxruntime.__version__)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    folder = cache_dir() / "split-voices" / digest
    try:
        front, vocoder = (session(folder / name) for name in _HALVES)
    except Exception:  # absent or damaged; onnxruntime's errors share no narrower base
        if not _split(file, folder):
            return None
        front, vocoder = (session(folder / name) for name in _HALVES)
    return front, vocoder


def _split(file: Path, folder: Path) -> bool:
    import onnx.utils

    model = onnx.load(file)
    graph = model.graph
    latent = [node.input[0] for node in graph.node if node.name == _VOCODER_START]
    rounders = [node for node in graph.node if node.op_type == "Ceil"]
    if len(latent) != 1 or len(rounders) != 1:
        return False
    durations = list(rounders[0].output)
    _limit_durations(graph, rounders[0])
    graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None])
        for name in latent + durations
    )
    inputs = [value.name for value in graph.input]
    speaker = [name for name in inputs if name == "sid"]
    extractor = onnx.utils.Extractor(model)
    halves = (
        extractor.extract_model(inputs, latent + durations),
        extractor.extract_model(latent + speaker, [graph.output[0].name]),
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, half in zip(_HALVES, halves, strict=True):
            # Saving the simplified graph spares every later start the work of simplifying it.
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(Path(scratch, name))
            Session(half.SerializeToString(), options, providers=["CPUExecutionProvider"])
            Path(scratch, name).replace(folder / name)
    return True


def _limit_durations(graph: "GraphProto", rounder: "NodeProto") -> None:
    from onnx import TensorProto, helper

    graph.input.append(helper.make_tensor_value_info(MOST, TensorProto.FLOAT, [None]))
    limit = helper.make_node("Min", [rounder.input[0], MOST], ["limited"])
    graph.node.insert(list(graph.node).index(rounder), limit)
    rounder.input[0] = "limited"
