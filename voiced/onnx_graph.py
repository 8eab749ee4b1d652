"""Builds an ONNX graph, node by node, and loads it."""

from itertools import count
from typing import Any

import onnx
import onnxruntime
from numpy.typing import NDArray

from voiced.memfd import memory_file

_CONTRIB_OPS = ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MultiHeadAttention")


class GraphBuilder:
    """A value is the name of a tensor in the graph."""

    def __init__(self, name: str) -> None:
        self._names = (f"{name}{n}" for n in count())
        self.model = onnx.helper.make_model(
            onnx.helper.make_graph([], name, [], []),
            ir_version=10,
            opset_imports=[
                onnx.helper.make_opsetid("", 20),
                onnx.helper.make_opsetid("com.microsoft", 1),
            ],
        )

    def input(self, name: str, kind: int = onnx.TensorProto.FLOAT) -> str:
        self.model.graph.input.append(onnx.helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, *values: str) -> None:
        self.model.graph.output.extend(
            onnx.helper.make_tensor_value_info(value, onnx.TensorProto.FLOAT, None)
            for value in values
        )

    def constant(self, value: NDArray[Any]) -> str:
        name = next(self._names)
        self.model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
        return name

    def ops(self, results: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [next(self._names) for _ in range(results)]
        domain = "com.microsoft" if kind in _CONTRIB_OPS else ""
        node = onnx.helper.make_node(kind, inputs, outputs, domain=domain, **attributes)
        self.model.graph.node.append(node)
        return outputs

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]


def small_model_options() -> onnxruntime.SessionOptions:
    """For a published 8-bit model that runs while Whisper or the LLM is at work."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep 30 MB, and saves no time
    # Without VNNI, its sums would overflow.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return options


def session_for(
    model: onnx.ModelProto, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    # Given bytes, a session would keep them for good. A file in memory needs no disk space.
    with memory_file() as file:
        file.write(model.SerializeToString())
        file.flush()
        path = f"/proc/self/fd/{file.fileno()}"
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
