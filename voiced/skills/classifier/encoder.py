"""all-MiniLM-L6-v2, fine-tuned to give an English sentence one logit for each label.

The published model is downloaded as it is. The package holds only low-rank adapters (LoRA) and an
output layer, and the adapters are added to its graph at each start.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from tokenizers import Tokenizer

from voiced.errors import VoicedError
from voiced.onnx_graph import session_for, small_model_options
from voiced.skills.classifier.heads import Floats, read_weights

_MAX_TOKENS = 48  # bounds the time that a sentence takes


class Encoder:
    def __init__(self, file: Path, weights: Mapping[str, Floats] | None = None) -> None:
        """`weights` take the place of the stored ones."""
        weights = weights or read_weights("encoder")
        weights = {name: each.astype(np.float32) for name, each in weights.items()}
        self._output, self._bias = weights["output"], weights["bias"]
        try:
            self._tokenizer = Tokenizer.from_file(str(file.with_name("tokenizer.json")))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_MAX_TOKENS)
            model = onnx.load(file)
            makers = {output: node for node in model.graph.node for output in node.output}
            for name in weights:
                if (layer := name.removesuffix(".down")) != name:
                    _adapt(model.graph, makers, layer, weights[name], weights[f"{layer}.up"])
            self._session = session_for(model, small_model_options())
            self.logits("warm up")
        except Exception as error:  # no library here raises anything narrower
            raise VoicedError(
                f"{file} does not load ({error}); run `voiced models pull`."
            ) from error

    def logits(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, inputs)[0][0]
        logits: Floats = states.mean(axis=0) @ self._output + self._bias
        return logits


def _adapt(
    graph: onnx.GraphProto,
    makers: Mapping[str, onnx.NodeProto],
    layer: str,
    down: Floats,
    up: Floats,
) -> None:
    """Add `x @ down @ up` to the result of a quantised linear layer, named as in PyTorch.

    `makers` gives the node that makes each value.
    """
    path = "/" + layer.replace(".", "/").replace("layer/", "layer.")
    x = makers[f"{path}/MatMul_output_0_output_quantized"].input[0].removesuffix("_quantized")
    last = makers[result := f"{path}/Add_output_0"]
    last.output[0] = f"{path}/plain"
    graph.initializer.append(onnx.numpy_helper.from_array(down, f"{path}/down"))
    graph.initializer.append(onnx.numpy_helper.from_array(up, f"{path}/up"))
    for kind, inputs, output in (  # ONNX Runtime puts the nodes in order
        ("MatMul", [x, f"{path}/down"], f"{path}/low"),
        ("MatMul", [f"{path}/low", f"{path}/up"], f"{path}/change"),
        ("Add", [f"{path}/plain", f"{path}/change"], result),
    ):
        graph.node.append(onnx.helper.make_node(kind, inputs, [output]))
