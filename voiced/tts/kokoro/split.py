"""Splits Kokoro's published graph into an encoder (phonemes to frames) and a vocoder."""

from pathlib import Path

import numpy as np
import onnx
import onnx.utils
from onnx import helper, numpy_helper

from voiced.tts.kokoro.vocoder_graph import build_vocoder, quantised
from voiced.tts.runtime import save_simplified

_ENCODER_OUTPUTS = {
    "/encoder/Clip_output_0": [1, None],  # each id's duration
    "/encoder/MatMul_1_output_0": [1, None, None],  # features
    "/encoder/Reshape_output_0": [1, None],  # pitch
    "/encoder/Reshape_1_output_0": [1, None],  # energy
}
_MIX = "/decoder/decoder/generator/m_source/l_linear"


def split(file: Path, encoder: Path, vocoder: Path, mix: Path) -> None:
    model = onnx.load(file)
    graph = model.graph
    save_simplified(build_vocoder(graph), vocoder)
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    nodes = {node.name: node for node in graph.node}
    names = nodes[f"{_MIX}/MatMul"].input[1], nodes[f"{_MIX}/Add"].input[0]
    np.save(mix, np.concatenate([numpy_helper.to_array(tensors[name]).ravel() for name in names]))
    graph.value_info.extend(
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in _ENCODER_OUTPUTS.items()
    )
    inputs = [value.name for value in graph.input]
    part = onnx.utils.Extractor(model).extract_model(inputs, list(_ENCODER_OUTPUTS))
    _quantise_bert(part)
    save_simplified(part, encoder)


def _quantise_bert(model: onnx.ModelProto) -> None:
    """Its twelve layers share their weights, and take most of the encoder's time."""
    graph = model.graph
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    done = set()
    for node in graph.node:
        if node.op_type != "MatMul" or "albert" not in node.name or node.input[1] not in tensors:
            continue
        name = node.input[1]
        names = [f"{name}/8-bit", f"{name}/scales"]
        if name not in done:
            small, scales = quantised(numpy_helper.to_array(tensors[name]))
            graph.initializer.append(numpy_helper.from_array(small, names[0]))
            graph.initializer.append(numpy_helper.from_array(scales, names[1]))
            done.add(name)
        node.op_type = "DynamicQuantizeMatMul"
        node.domain = "com.microsoft"
        node.input[1:] = names
