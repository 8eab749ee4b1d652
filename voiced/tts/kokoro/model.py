"""Kokoro's encoder and vocoder, which all its voices share."""

import json
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import RunOptions

from voiced import cores
from voiced.models import derived
from voiced.pcm import Samples
from voiced.tts.kokoro.frames import Frames, SourcePosition, source_spectrum
from voiced.tts.runtime import load_session

MAX_SYMBOLS = 510  # in one run; a voice has a style for each count up to this
STYLE_SIZE = 256  # the vocoder's half, then the encoder's
FORMAT_VERSION = 1  # raise it when the graphs or the calibration change

_FILES = ("encoder.onnx", "vocoder.onnx", "mix.npy")
_MAX_THREADS = 4

Norms = dict[str, Samples]
"""What the vocoder's instance norms measured on a sample of one voice."""


class KokoroModel:
    def __init__(self, file: Path) -> None:
        tokenizer = json.loads(file.with_name("tokenizer.json").read_bytes())
        self.vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
        parts = derived.for_model(file, FORMAT_VERSION, onnxruntime.__version__)
        self.version = parts.folder.name
        parts.ensure(file, lambda folder: _split(file, folder))
        encoder, vocoder, mix = (parts.folder / name for name in _FILES)
        usable = cores.usable()  # the LLM needs them too
        threads = min(max(usable // 2, cores.KOKORO_THREADS), _MAX_THREADS, usable)
        self._encoder = load_session(encoder, threads)
        self._vocoder = load_session(vocoder, threads)
        self._mix: Samples = np.load(mix)
        self._norm_names = [
            value.name for value in self._vocoder.get_inputs() if value.name.startswith("norm_")
        ]
        self._samples_name = self._vocoder.get_outputs()[0].name

    def encode(
        self, symbols: list[str], style: Samples, rate: float, options: RunOptions | None = None
    ) -> tuple[Frames, NDArray[np.int64]]:
        """The frames, and the one at which each symbol starts, then the silence after the last."""
        if len(symbols) > MAX_SYMBOLS:
            half = len(symbols) // 2
            first, starts = self.encode(symbols[:half], style, rate, options)
            second, later = self.encode(symbols[half:], style, rate, options)
            return first + second, np.concatenate([starts[:-1], later + len(first)])
        inputs = {
            "input_ids": np.array([[0, *(self.vocabulary[symbol] for symbol in symbols), 0]]),
            "style": style[None],
            "speed": np.array([rate], np.float32),
        }
        durations, features, pitch, energy = self._encoder.run(None, inputs, options)
        frames = Frames(features[0].T, pitch.reshape(-1, 2), energy.reshape(-1, 2))
        return frames, np.cumsum(durations, dtype=np.int64)[:-1]

    def measure(self, window: Frames, style: Samples) -> Norms:
        unknown = dict.fromkeys(self._norm_names, np.zeros((1, 1), np.float32))
        inputs = self._inputs(window, SourcePosition(), style, measure=True)
        _, *norms = self._vocoder.run(None, inputs | unknown)
        return dict(zip(self._norm_names, norms, strict=True))

    def vocode(
        self, window: Frames, position: SourcePosition, norms: Norms, options: RunOptions
    ) -> Samples:
        """The samples of the window without its context, and OVERLAP more."""
        style = np.zeros(STYLE_SIZE, np.float32)  # it is part of the norms
        inputs = self._inputs(window, position, style, measure=False) | norms
        samples: Samples = self._vocoder.run([self._samples_name], inputs, options)[0].ravel()
        return samples

    def _inputs(
        self, window: Frames, position: SourcePosition, style: Samples, *, measure: bool
    ) -> dict[str, Samples | NDArray[np.bool]]:
        return {
            "features": window.features,
            "pitch": window.pitch,
            "energy": window.energy,
            "source": source_spectrum(window, position, self._mix),
            "style": style[None, : STYLE_SIZE // 2],
            "measure": np.array(measure),
        }


_loaded: WeakValueDictionary[Path, KokoroModel] = WeakValueDictionary()


def shared_model(file: Path) -> KokoroModel:
    """It is in memory once, for as long as any voice uses it."""
    return _loaded.get(file) or _loaded.setdefault(file, KokoroModel(file))


def _split(file: Path, folder: Path) -> None:
    from voiced.tts.kokoro.split import split  # onnx is slow to import

    split(file, *(folder / name for name in _FILES))
