"""Reads the tensors of a CTranslate2 model, which the library itself does not hand out."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from voiced.pcm import Samples

# Another layout or revision might be read without an error, and give wrong words.
_FORMAT_VERSIONS = (4, 5, 6)
_NEWEST_REVISION = 3  # of the architecture
_TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)


class Weights:
    """The variables of a `model.bin`, mapped into memory only while they are in use."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "model.bin"
        self._locations: dict[str, tuple[int, Any, list[int]]] = {}
        with self._file.open("rb") as file:
            _check_header(file)
            for _ in range(_read_number(file, "I")):
                name = _read_name(file)
                shape = [_read_number(file, "I") for _ in range(_read_number(file, "B"))]
                kind = _TYPES[_read_number(file, "B")]
                size = _read_number(file, "I")
                self._locations[name] = (file.tell(), kind, shape)
                file.seek(size, 1)
            for _ in range(_read_number(file, "I")):
                alias = _read_name(file)
                name = _read_name(file)
                for suffix in ("", "_scale"):
                    if name + suffix in self._locations:
                        self._locations[alias + suffix] = self._locations[name + suffix]

    def __contains__(self, name: str) -> bool:
        return name in self._locations

    def __getitem__(self, name: str) -> NDArray[Any]:
        offset, kind, shape = self._locations[name]
        return np.memmap(self._file, kind, "r", offset, tuple(shape))

    def floats(self, name: str) -> Samples:
        return self[name].astype(np.float32)

    def dequantised(self, name: str) -> Samples:
        values: Samples = (self.floats(name).T * self._scales(name)).T
        return values

    def quantised(self, name: str) -> tuple[NDArray[np.int8], Samples]:
        """A matrix as 8-bit rows, and what each row is to be multiplied by."""
        matrix = self[name]
        if matrix.dtype == np.int8:
            return matrix, self._scales(name)
        rows = np.empty(matrix.shape, np.int8)
        scales = np.empty(len(matrix), np.float32)
        for start in range(0, len(rows), 4096):  # in slices, or the vocabulary takes 200 MB
            part = slice(start, start + 4096)
            values = matrix[part].astype(np.float32)
            scales[part] = np.maximum(np.abs(values).max(axis=1), 1e-9) / 127
            rows[part] = np.rint(values / scales[part, None])
        return rows, scales * self._scales(name)

    def _scales(self, name: str) -> Samples:
        scale = f"{name}_scale"
        return np.reciprocal(self.floats(scale)) if scale in self else np.ones(1, np.float32)


def _check_header(file: BinaryIO) -> None:
    if (version := _read_number(file, "I")) not in _FORMAT_VERSIONS:
        raise ValueError(f"model.bin has the unknown format version {version}")
    architecture = _read_name(file)
    revision = _read_number(file, "I")
    if architecture != "WhisperSpec" or revision > _NEWEST_REVISION:
        raise ValueError(f"model.bin holds the unknown revision {revision} of {architecture}")


def _read_number(file: BinaryIO, layout: str) -> int:
    return int(struct.unpack(layout, file.read(struct.calcsize(layout)))[0])


def _read_name(file: BinaryIO) -> str:
    return file.read(_read_number(file, "H"))[:-1].decode()
