"""Runs Whisper on the speech alone, with the rest of its 30-second window taken from a cache."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from voiced.models import derived
from voiced.pcm import RATE, Samples, normalised
from voiced.stt.whisper import graphs
from voiced.stt.whisper.weights import Weights

_POSITIONS = 1500  # in the full window
_POSITION_SAMPLES = 320
_POOL = 10  # cached positions are averaged in groups of this many
_FORMAT_VERSION = 1  # raise it when the encoder or `_vowel` changes, or the stored silence is used
_SILENCE_FILE = "silence.npy"


@dataclass(frozen=True)
class _Tuning:
    """How much work a model can be spared before its accuracy suffers."""

    pad_positions: int = 60  # of silence are computed after the speech
    fewest_positions: int = 170  # one-word commands need more
    one_scale: bool = False  # see `graphs.encoder_session`


_SMALL_TUNING = _Tuning(pad_positions=30, fewest_positions=120, one_scale=True)


class ShortWindowModel:
    """Whisper's encoder and decoder on ONNX Runtime."""

    def __init__(self, folder: Path, mel: Callable[[Samples], Samples], threads: int) -> None:
        weights = Weights(folder)
        heads = int(weights["encoder/num_heads"])
        self.is_small = heads == graphs.SMALL_HEADS  # a folder or a repository can have any name
        self._mel = mel
        self._tuning = tuning = _SMALL_TUNING if self.is_small else _Tuning()
        self._encoder = graphs.encoder_session(weights, threads, one_scale=tuning.one_scale)
        self._decoder = graphs.decoder_session(weights, threads)
        self._embeddings, self._embedding_scales = weights.quantised("decoder/embeddings/weight")
        self._sound_positions = weights.floats("encoder/position_encodings/encodings")
        self._token_positions = weights.floats("decoder/position_encodings/encodings")
        self._encoder_tensors = 2 * len(graphs.layers(weights, "encoder"))
        self._silence = _stored(folder / "model.bin", cache(lambda: self._encode_silence(heads)))

    def encode(self, samples: Samples, run: onnxruntime.RunOptions) -> DecoderState:
        """Encode at most 30 seconds. Setting `run.terminate` stops this and the decoding."""
        tuning = self._tuning
        wanted = max(
            len(samples) // _POSITION_SAMPLES + tuning.pad_positions, tuning.fewest_positions
        )
        pools = math.ceil(wanted / _POOL)
        positions = min(pools * _POOL, _POSITIONS)
        silence = [tensor[:, :, pools:] for tensor in self._silence]
        count = self._encoder_tensors
        encoded = self._run_encoder(samples, positions, silence[:count], run)[count:]
        memory = [
            np.concatenate(both, axis=2) for both in zip(silence[count:], encoded, strict=True)
        ]
        return DecoderState(self, memory, positions, run)

    def run_decoder(
        self,
        tokens: Sequence[int],
        start: int,
        feed: dict[str, Samples],
        run: onnxruntime.RunOptions,
    ) -> list[Samples]:
        """The logits of `tokens`, which begin at position `start`, then the keys and values."""
        ids = list(tokens)
        embedded = self._embeddings[ids] * self._embedding_scales[ids, None]
        embedded += self._token_positions[start : start + len(ids)]
        return list(self._decoder.run(None, {"tokens": embedded[None], **feed}, run))

    def _encode_silence(self, heads: int) -> Samples:
        """What Whisper makes of the silence after a clip hardly depends on the clip."""
        no_past = [np.zeros((1, heads, 0, graphs.HEAD_SIZE), np.float32)] * self._encoder_tensors
        window = self._run_encoder(_vowel(), _POSITIONS, no_past, onnxruntime.RunOptions())
        if not all(np.isfinite(tensor).all() for tensor in window):
            raise ValueError("its encoder gives NaN")
        shape = 1, heads, -1, _POOL, graphs.HEAD_SIZE
        return np.stack([tensor.reshape(shape).mean(axis=3) for tensor in window])

    def _run_encoder(
        self, samples: Samples, positions: int, past: list[Samples], run: onnxruntime.RunOptions
    ) -> list[Samples]:
        padded = np.pad(samples, (0, positions * _POSITION_SAMPLES - len(samples)))
        feed = {
            "mel": self._mel(padded)[None],
            "positions": self._sound_positions[:positions],
            "bias": _bias(positions, past[0].shape[2], positions),
            **_numbered("past", past),
        }
        return list(self._encoder.run(None, feed, run))


class DecoderState:
    """The decoder's key-value cache for one encoded segment."""

    def __init__(
        self,
        model: ShortWindowModel,
        memory: list[Samples],
        positions: int,
        run: onnxruntime.RunOptions,
    ) -> None:
        self._model = model
        self._run = run
        self._memory = _numbered("memory", memory)
        self._pooled = memory[0].shape[2] - positions
        self._positions = positions
        self._past = [tensor[:, :, :0] for tensor in memory]
        self._seen: list[int] = []
        self._logits: list[Samples] = []

    def has_seen(self, tokens: Sequence[int]) -> bool:
        return _shared_length(tokens, self._seen) == len(tokens)

    def logits(self, tokens: Sequence[int]) -> list[Samples]:
        """The logits after each of `tokens`. A prefix shared with the last call is reused."""
        kept = _shared_length(tokens, self._seen)
        if kept < len(tokens):
            feed = {
                "bias": _bias(len(tokens) - kept, self._pooled, self._positions),
                **_numbered("past", [tensor[:, :, :kept] for tensor in self._past]),
                **self._memory,
            }
            fresh, *self._past = self._model.run_decoder(tokens[kept:], kept, feed, self._run)
            self._seen = list(tokens)
            self._logits = [*self._logits[:kept], *fresh[0]]
        return self._logits[: len(tokens)]


def _stored(model: Path, silence: Callable[[], Samples]) -> Samples:
    """The silence is kept on disk, since it takes seconds to compute. A full disk is no failure."""
    files = derived.for_model(model, _FORMAT_VERSION, onnxruntime.__version__)
    try:
        files.ensure(model, lambda folder: np.save(folder / _SILENCE_FILE, silence()))
        stored: Samples = np.load(files.folder / _SILENCE_FILE)
    except OSError:
        return silence()
    return stored


def _shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(first), len(second)))


def _vowel() -> Samples:
    """The clip whose trailing silence is cached: a voice without words.

    After noise Whisper would doubt all speech, and words would leak into transcripts.
    """
    time = np.arange(RATE * 3 // 4) / RATE
    phase = 2 * np.pi * (150 - 20 * time) * time
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 25))
    room = np.random.default_rng(0).normal(0, 0.003, len(time))
    return normalised((0.2 * buzz * np.hanning(len(time)) + room).astype(np.float32))


def _bias(queries: int, pooled: int, plain: int) -> Samples:
    """The attention bias that makes each pooled position weigh as much as those it stands for."""
    bias = np.zeros((1, 1, queries, pooled + plain), np.float32)
    bias[..., :pooled] = np.log(_POOL)
    return bias


def _numbered(kind: str, tensors: list[Samples]) -> dict[str, Samples]:
    return {f"{kind}_{n}": tensor for n, tensor in enumerate(tensors)}
