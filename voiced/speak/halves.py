"""Splits a Piper model into a front half (phonemes to latent frames) and its vocoder."""

import hashlib
import tempfile
from pathlib import Path

import onnxruntime

from voiced.paths import cache_dir

MASK = "audible"  # a further input of the front half: 1 or 0 for each phoneme id
_VOCODER_START = "/dec/conv_pre/Conv"
_HALVES = ("front.onnx", "vocoder.onnx")
THREADS = 1

Session = onnxruntime.InferenceSession


def session(file: Path) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 4  # failures are raised, and an abandoned run is none
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return Session(file, options, providers=["CPUExecutionProvider"])


def load_halves(file: Path) -> tuple[Session, Session] | None:
    """The front half, which also gives durations, and the vocoder. None if it does not split."""
    stat = file.stat()
    identity = (file.resolve(), stat.st_size, stat.st_mtime_ns, MASK, onnxruntime.__version__)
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
    # A phoneme whose duration is masked shapes its neighbours, but costs no frames.
    mask = onnx.helper.make_node("Mul", [rounders[0].input[0], MASK], ["masked"])
    graph.node.insert(list(graph.node).index(rounders[0]), mask)
    rounders[0].input[0] = "masked"
    graph.input.append(onnx.helper.make_tensor_value_info(MASK, onnx.TensorProto.FLOAT, [None]))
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
