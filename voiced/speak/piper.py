"""Piper voices. Those that split are streamed, and can break off in mid-sentence."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from piper import PiperConfig, PiperVoice
from piper.config import PhonemeType

from voiced.errors import VoicedError
from voiced.paths import cache_dir
from voiced.pcm import Samples, Sound
from voiced.speak import phonemes
from voiced.speak.halves import MASK, Session, load_halves, session
from voiced.speak.voice import Seam, Take, Voice, split_at_words, spread
from voiced.speak.words import FULL_STOPS, Chunk, written

# In latent frames, of about 12 ms.
CONTEXT = 10  # how far the vocoder looks to either side
_GLANCE = 2  # the first piece looks no further ahead than this; a cross-fade hides the error
_FIRST_PIECE = 10
_LONGEST_PIECE = 100

_NEIGHBOURS = 2  # phonemes on either side of a chunk that are given frames


def load(file: Path, stream: bool = True) -> Voice:
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{file}.json").read_bytes()))
        # Only espeak-ng is quick enough to find each word's phonemes.
        if config.phoneme_type == PhonemeType.ESPEAK and (halves := load_halves(file)):
            return SplitVoice(config, *halves, stream=stream)
        return WholeVoice(config, session(file))
    except OSError as error:
        raise VoicedError(
            f"Cannot load the voice {file.name}: {error.strerror} at {error.filename}."
        ) from error
    except Exception as error:  # from json, protobuf or onnxruntime
        raise VoicedError(
            f"{file} with its .json is not a working Piper voice; "
            "download both again, or choose another with speak.voice."
        ) from error


class WholeVoice:
    """Renders each chunk in one run."""

    joins = False

    def __init__(self, config: PiperConfig, model: Session) -> None:
        self._config = config
        self._model = model
        self._piper = PiperVoice(model, config, download_dir=cache_dir())
        speaker = {"sid": np.array([config.default_speaker_id])}
        self._speaker = speaker if config.num_speakers > 1 else {}

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[list[Sound]]:
        if symbols := self._phonemize(written(chunk.words)):
            samples = self._run(symbols, rate, take)[0].ravel()
            yield spread(samples, self._config.sample_rate, chunk.words)

    def _phonemize(self, text: str) -> list[str]:
        config = self._config
        symbols = [symbol for part in self._piper.phonemize(text) for symbol in (*part, " ")]
        if config.phoneme_type != PhonemeType.ESPEAK:
            return symbols[:-1]
        while symbols and symbols[-1] == " ":
            symbols.pop()
        return [symbol for symbol in symbols if symbol in config.phoneme_id_map]

    def _run(self, symbols: list[str], rate: float, take: Take, **more: Samples) -> list[Samples]:
        config = self._config
        ids = self._piper.phonemes_to_ids(symbols)
        scales = [config.noise_scale, config.length_scale / rate, config.noise_w_scale]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
        }
        return list(self._model.run(None, inputs | self._speaker | more, take.options))


class SplitVoice(WholeVoice):
    """Says a chunk among its neighbours, keeps its own frames, and vocodes them in pieces."""

    joins = True

    def __init__(self, config: PiperConfig, front: Session, vocoder: Session, stream: bool) -> None:
        super().__init__(config, front)
        self._vocoder = vocoder
        self._latent_name = vocoder.get_inputs()[0].name
        self._stream = stream

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[list[Sound]]:
        hop = self._config.hop_length
        latent, bounds = self._frames(chunk, rate, take)
        overlap = None
        if take.seam:
            overlap = take.seam.overlap
            latent = np.concatenate([take.seam.latent, latent[..., bounds[0] :]], axis=2)
            bounds += take.seam.latent.shape[2] - bounds[0]
        start, end = int(bounds[0]), int(bounds[-1])
        length, ahead = (_FIRST_PIECE, _GLANCE) if self._stream else (end, CONTEXT)
        take.seam = None
        while start < end:
            stop = end if end - start < 1.3 * length else start + length
            samples = self._vocode(latent[..., : stop + 1 + ahead], start, stop + 1, take)
            if overlap is not None and len(overlap) == hop:
                samples[:hop] += (overlap - samples[:hop]) * np.linspace(1, 0, hop)
            samples, overlap = np.split(samples, [(stop - start) * hop])
            take.seam = Seam(latent[..., max(stop - CONTEXT, 0) : stop], overlap)
            ends = (bounds[1:] - start) * hop
            yield split_at_words(samples, self._config.sample_rate, chunk.words, ends)
            start, length, ahead = stop, min(3 * length, _LONGEST_PIECE), CONTEXT

    def _frames(self, chunk: Chunk, rate: float, take: Take) -> tuple[Samples, NDArray[np.int64]]:
        """The latent frames, and the chunk's bounds among them."""
        said = phonemes.in_context(chunk, self._phonemize)
        # The ids are a start sign and then the symbols, each of them followed by padding.
        widths = [len(self._config.phoneme_id_map[symbol]) + 1 for symbol in said.symbols]
        symbol_starts = np.cumsum([2, *widths])
        mask = np.zeros(symbol_starts[-1] + 1, np.float32)
        first, last = said.bounds[0] - _NEIGHBOURS, said.bounds[-1] + _NEIGHBOURS
        start = symbol_starts[first] if first > 0 else 0
        mask[start : symbol_starts[last] if last < len(widths) else None] = 1
        latent, durations = self._run(said.symbols, rate, take, **{MASK: mask})
        id_starts = np.cumsum([0, *durations.ravel()]).astype(np.int64)
        bounds = id_starts[symbol_starts[said.bounds]]
        if not chunk.before:
            bounds[0] = id_starts[1]
        if chunk.mark in FULL_STOPS:
            bounds[-1] = latent.shape[2]
        return latent, bounds

    def _vocode(self, latent: Samples, start: int, stop: int, take: Take) -> Samples:
        first = max(start - CONTEXT, 0)
        inputs = {self._latent_name: latent[..., first:]} | self._speaker
        samples: Samples = self._vocoder.run(None, inputs, take.options)[0].ravel()
        hop = self._config.hop_length
        return samples[(start - first) * hop : (stop - first) * hop]
