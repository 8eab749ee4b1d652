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
from voiced.pcm import Samples
from voiced.tts.base import Piece, Seam, Take, Voice, split_at_words, spread
from voiced.tts.piper import phonemes
from voiced.tts.piper.graph import MOST, Session, load_halves, session
from voiced.tts.words import FULL_STOPS, Chunk, written

# In latent frames, of about 12 ms.
CONTEXT = 11  # how far the vocoder looks to either side
_GLANCE = 3  # the first piece looks no further ahead than this; a cross-fade hides the error
_FIRST_PIECE = 10
_LONGEST_PIECE = 100

# In phoneme ids, two to a phoneme.
_NEIGHBOURS = 6  # context further away shapes the chunk's sound, but is given no frames
_EARLY = 2  # a word's last phoneme already sounds of the next word, so it is left to that chunk


def load_voice(file: Path, stream: bool = True) -> Voice:
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{file}.json").read_bytes()))
        # Only espeak-ng is quick enough to find each word's phonemes.
        if config.phoneme_type == PhonemeType.ESPEAK and (halves := load_halves(file)):
            return SplitPiperTTS(config, *halves, stream=stream)
        return PiperTTS(config, session(file))
    except OSError as error:
        raise VoicedError(
            f"Cannot load the voice {file.name}: {error.strerror} at {error.filename}."
        ) from error
    except Exception as error:  # from json, protobuf or onnxruntime
        raise VoicedError(
            f"{file} with its .json is not a working Piper voice; "
            "download both again, or choose another with speak.voice."
        ) from error


class PiperTTS:
    """Renders each chunk in one run."""

    joins = False

    def __init__(self, config: PiperConfig, model: Session) -> None:
        self._config = config
        self._model = model
        self._piper = PiperVoice(model, config, download_dir=cache_dir())
        speaker = {"sid": np.array([config.default_speaker_id])}
        self._speaker = speaker if config.num_speakers > 1 else {}

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[Piece]:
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


class SplitPiperTTS(PiperTTS):
    """Says a chunk among its neighbours, keeps its own frames, and vocodes them in pieces."""

    joins = True

    def __init__(self, config: PiperConfig, front: Session, vocoder: Session, stream: bool) -> None:
        super().__init__(config, front)
        self._vocoder = vocoder
        self._latent_name = vocoder.get_inputs()[0].name
        self._stream = stream

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[Piece]:
        hop = self._config.hop_length
        latent, bounds = self._frames(chunk, rate, take)
        seam, take.seam = take.seam, None
        if seam:
            latent = np.concatenate([seam.latent, latent[..., bounds[0] :]], axis=2)
            bounds += seam.latent.shape[2] - bounds[0]
        start, end = int(bounds[0]), int(bounds[-1])
        length, ahead = (_FIRST_PIECE, _GLANCE) if self._stream else (end, CONTEXT)
        while start < end:
            stop = end if end - start < 1.3 * length else start + length
            samples = self._vocode(latent[..., : stop + ahead], start, take)
            if seam and len(seam.overlap):
                samples[:hop] += (seam.overlap[:hop] - samples[:hop]) * np.linspace(1, 0, hop)
            samples, rest = np.split(samples, [(stop - start) * hop])
            seam = Seam(latent[..., max(stop - CONTEXT, 0) : stop], rest[: _GLANCE * hop])
            take.seam = seam
            ends = (bounds[1:] - start) * hop
            yield split_at_words(samples, self._config.sample_rate, chunk.words, ends)
            start, length, ahead = stop, min(3 * length, _LONGEST_PIECE), CONTEXT

    def _frames(self, chunk: Chunk, rate: float, take: Take) -> tuple[Samples, NDArray[np.int64]]:
        """The latent frames, and the chunk's bounds among them."""
        said = phonemes.in_context(chunk, self._phonemize)
        # The ids are a start sign and then the symbols, each of them followed by padding.
        widths = [len(self._config.phoneme_id_map[symbol]) + 1 for symbol in said.symbols]
        symbol_starts = np.cumsum([2, *widths])
        count = symbol_starts[-1] + 1
        bounds = symbol_starts[said.bounds]
        bounds[0] = bounds[0] - _EARLY * chunk.runs_on if chunk.before else 1
        bounds[-1] = count if chunk.mark in FULL_STOPS else bounds[-1] - _EARLY * chunk.open
        most = np.zeros(count, np.float32)
        most[max(bounds[0] - _NEIGHBOURS, 0) : bounds[-1] + _NEIGHBOURS] = np.inf
        latent, durations = self._run(said.symbols, rate, take, **{MOST: most})
        return latent, np.cumsum([0, *durations.ravel()]).astype(np.int64)[bounds]

    def _vocode(self, latent: Samples, start: int, take: Take) -> Samples:
        first = max(start - CONTEXT, 0)
        inputs = {self._latent_name: latent[..., first:]} | self._speaker
        samples: Samples = self._vocoder.run(None, inputs, take.options)[0].ravel()
        return samples[(start - first) * self._config.hop_length :]
