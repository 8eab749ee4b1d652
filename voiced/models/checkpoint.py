"""Reads a model as Hugging Face's transformers saves it, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Weights = NDArray[np.float32]


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = sorted(folder.glob("*.safetensors"))
        shards: list[Any] = [safe_open(file, "numpy") for file in files]
        self._shard_of = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118
        self.config = self.json("config.json")

    @property
    def names(self) -> list[str]:
        return list(self._shard_of)

    def __getitem__(self, name: str) -> Weights:
        return np.asarray(self._shard_of[name].get_tensor(name), dtype=np.float32)

    def json(self, name: str) -> Any:
        return read_json(self.folder / name)


def read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def tokens_by_id(tokenizer: dict[str, Any]) -> dict[int, str]:
    """The vocabulary of a tokenizer.json, added tokens included."""
    tokens = {index: token for token, index in tokenizer["model"]["vocab"].items()}
    return tokens | {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
