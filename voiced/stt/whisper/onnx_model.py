"""Runs Whisper on the speech alone, with the rest of its 30-second window taken from a cache."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from voiced.pcm import RATE, Samples, normalised
from voiced.stt.whisper import graphs
from voiced.stt.whisper.weights import Weights

_POSITIONS = 1500  # in the full window
_POSITION_SAMPLES = 320
_PAD_POSITIONS = 60  # so much silence is computed; with much less, accuracy suffers
_FEWEST_POSITIONS = 170  # one-word commands need more
_POOL = 10  # so many cached positions are averaged into one that counts as many


class Network:
    def __init__(self, folder: Path, mel: Callable[[Samples], Samples], threads: int) -> None:
        weights = Weights(folder)
        self._mel = mel
        self._encoder = graphs.encoder_session(weights, threads)
        self._decoder = graphs.decoder_session(weights, threads)
        self._rows, self._steps = weights.quantised("decoder/embeddings/weight")
        self._sound_positions = weights.floats("encoder/position_encodings/encodings")
        self._token_positions = weights.floats("decoder/position_encodings/encodings")

        # What Whisper makes of the silence after a clip hardly depends on the clip.
        shape = 1, int(weights["encoder/num_heads"]), -1, _POOL, graphs.HEAD_SIZE
        self._encoder_halves = 2 * len(graphs.layers(weights, "encoder"))
        nothing = [np.zeros((*shape[:2], 0, graphs.HEAD_SIZE), np.float32)] * self._encoder_halves
        window = self._encode(_vowel(), _POSITIONS, nothing, onnxruntime.RunOptions())
        self._silence = [half.reshape(shape).mean(axis=3) for half in window]

    def listen(self, samples: Samples, run: onnxruntime.RunOptions) -> "Reading":
        """Encode at most 30 seconds. Setting `run.terminate` stops this and the reading."""
        wanted = max(len(samples) // _POSITION_SAMPLES + _PAD_POSITIONS, _FEWEST_POSITIONS)
        pools = -(-wanted // _POOL)
        positions = min(pools * _POOL, _POSITIONS)
        silence = [half[:, :, pools:] for half in self._silence]
        count = self._encoder_halves
        heard = self._encode(samples, positions, silence[:count], run)[count:]
        memory = [np.concatenate(both, axis=2) for both in zip(silence[count:], heard, strict=True)]
        return Reading(self, memory, positions, run)

    def step(
        self,
        tokens: Sequence[int],
        start: int,
        feed: dict[str, Samples],
        run: onnxruntime.RunOptions,
    ) -> list[Samples]:
        ids = list(tokens)
        embedded = self._rows[ids] * self._steps[ids, None]
        embedded += self._token_positions[start : start + len(ids)]
        return list(self._decoder.run(None, {"tokens": embedded[None], **feed}, run))

    def _encode(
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


class Reading:
    """The decoder's state while it reads one stretch of sound."""

    def __init__(
        self, network: Network, memory: list[Samples], positions: int, run: onnxruntime.RunOptions
    ) -> None:
        self._network = network
        self._run = run
        self._memory = _numbered("memory", memory)
        self._spans = memory[0].shape[2] - positions, positions
        self._past = [half[:, :, :0] for half in memory]
        self._seen: list[int] = []
        self._logits: list[Samples] = []

    def logits(self, tokens: Sequence[int]) -> list[Samples]:
        """What follows each of `tokens`. The start they share with the last pass costs nothing."""
        kept = shared_length(tokens, self._seen)
        if kept < len(tokens):
            feed = {
                "bias": _bias(len(tokens) - kept, *self._spans),
                **_numbered("past", [half[:, :, :kept] for half in self._past]),
                **self._memory,
            }
            fresh, *self._past = self._network.step(tokens[kept:], kept, feed, self._run)
            self._seen, self._logits = list(tokens), [*self._logits[:kept], *fresh[0]]
        return self._logits[: len(tokens)]


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(first), len(second)))


def _vowel() -> Samples:
    """A voice without words. After noise Whisper would doubt all speech; words would leak."""
    time = np.arange(RATE * 3 // 4) / RATE
    phase = 2 * np.pi * (150 - 20 * time) * time
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 25))
    room = np.random.default_rng(0).normal(0, 0.003, len(time))
    return normalised((0.2 * buzz * np.hanning(len(time)) + room).astype(np.float32))


def _bias(queries: int, pooled: int, plain: int) -> Samples:
    bias = np.zeros((1, 1, queries, pooled + plain), np.float32)
    bias[..., :pooled] = np.log(_POOL)
    return bias


def _numbered(kind: str, halves: list[Samples]) -> dict[str, Samples]:
    return {f"{kind}_{n}": half for n, half in enumerate(halves)}
