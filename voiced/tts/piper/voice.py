"""Piper voices. One whose graph can be split is streamed, and joins chunks in mid-sentence."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, RunOptions
from piper_tts import PiperConfig, PiperVoice
from piper_tts.config import PhonemeType

from voiced.errors import VoicedError
from voiced.paths import cache_dir
from voiced.pcm import Samples, Sound
from voiced.tts import phonemes
from voiced.tts.alignment import split_at_words, split_by_word_size
from voiced.tts.base import IncrementalTTS, SynthesisStream
from voiced.tts.piper.graph import MAX_FRAMES_INPUT, MIN_FRAMES_INPUT, load_split
from voiced.tts.piper.letters import letters, without_digits
from voiced.tts.runtime import OnnxStream, cross_fade, load_session, pieces
from voiced.tts.words import FULL_STOPS, Chunk, Word, is_short_start

log = logging.getLogger(__name__)

# In latent frames, of about 12 ms.
_VOCODER_CONTEXT = 11  # how far the vocoder looks to either side
_FIRST_LOOKAHEAD = 3  # the first piece looks no further ahead; a cross-fade hides the error
_FIRST_PIECE = 10
_LONGEST_PIECE = 100
_GROWTH = 3
_SHORT_START_FRAMES = 2  # at least, for each id of a short first word, to last until the next

# In phoneme ids, two to a phoneme.
_CONTEXT_IDS = 6  # context further away shapes the chunk's sound, but is given no frames
_JOIN_IDS = 2  # a word's last phoneme already sounds of the next word, so it is left to that chunk
_SHORT_START_JOIN_IDS = 1  # "The" or "I" would be left with no vowel

_KEPT_OPENINGS = 128  # about 50 kB each

# The extra of piper-tts that a phonemiser needs, and the modules that it brings.
_EXTRAS = {
    PhonemeType.PINYIN: ("zh", ["g2pw", "transformers", "sentence_stream", "unicode_rbnf"]),
    PhonemeType.JAPANESE: ("ja", ["pyopenjtalk"]),
    PhonemeType.THAI: ("th", ["tltk", "unicode_rbnf"]),
}


def load_voice(file: Path, stream_vocoder: bool = True) -> PiperTTS:
    """The voice, warmed up. One whose split does not work is run whole, as Piper runs it."""
    try:
        config = PiperConfig.from_dict(json.loads(Path(f"{file}.json").read_bytes()))
        _require_extra(file, config)
        if config.phoneme_type != PhonemeType.ESPEAK:  # too slow to find each word's phonemes
            return _tried(PiperTTS(config, load_session(file)))
        try:
            return _tried(SplitPiperTTS(config, *load_split(file), stream_vocoder=stream_vocoder))
        except Exception as error:  # onnx's and onnxruntime's errors share no narrower base
            whole = _tried(PiperTTS(config, load_session(file)))
            log.warning(
                "The voice %s starts later, because it cannot be split: %s", file.name, error
            )
            return whole
    except VoicedError:
        raise
    except OSError as error:
        raise VoicedError(
            f"Cannot load the voice {file.name}: {error.strerror} at {error.filename}."
        ) from error
    except Exception as error:  # from json, protobuf or onnxruntime
        raise VoicedError(
            f"{file} with its .json is not a working Piper voice; "
            "run `voiced models verify`, or choose another with speak.voice."
        ) from error


def _require_extra(file: Path, config: PiperConfig) -> None:
    """Piper imports these modules only as it needs them, some in the middle of a reply."""
    extra, modules = _EXTRAS.get(config.phoneme_type, ("", []))
    if not all(map(find_spec, modules)):
        raise VoicedError(
            f"The voice {file.stem} needs piper-tts[{extra}]; install that beside voiced "
            f"(`uv tool install --with 'piper-tts[{extra}]' .`), or choose another voice."
        )


def _tried(voice: PiperTTS) -> PiperTTS:
    """A model with damaged weights loads and runs, but gives silence or NaN."""
    samples, _ = voice.synthesize("1.", "", 1.0)
    reads_digits = voice.config.phoneme_type == PhonemeType.ESPEAK
    if not np.isfinite(samples).all() or (reads_digits and not samples.any()):
        raise ValueError("it gives no sound")
    return voice


def _join_ids(words: Sequence[Word]) -> int:
    """How many ids are left to the next chunk, after these words of a sentence."""
    return _SHORT_START_JOIN_IDS if is_short_start(words) else _JOIN_IDS


class PiperTTS(IncrementalTTS):
    """Synthesises each chunk in one run of the whole model."""

    def __init__(self, config: PiperConfig, model: InferenceSession) -> None:
        self.config = config
        self._model = model
        self._piper = PiperVoice(model, config, download_dir=cache_dir())
        speaker = {"sid": np.array([config.default_speaker_id])}
        self._speaker = speaker if config.num_speakers > 1 else {}
        phonemes.start_phonemizer(self._piper)

    def stream(self) -> SynthesisStream:
        return _WholeModelStream(self)

    def phonemize(self, text: str) -> list[str]:
        config = self.config
        language = config.espeak_voice.partition("-")[0]
        if config.phoneme_type == PhonemeType.TEXT:
            return letters(text, config.phoneme_id_map, language)
        if config.phoneme_type in (PhonemeType.RULES, PhonemeType.HEBREW):  # they drop digits
            text = without_digits(text, language)
        symbols = phonemes.symbols_of(self._piper, text)
        if config.phoneme_type != PhonemeType.ESPEAK:
            return symbols
        return [symbol for symbol in symbols if symbol in config.phoneme_id_map]

    def run(
        self,
        symbols: list[str],
        rate: float,
        options: RunOptions,
        noise: float = 1.0,
        **more_inputs: Samples,
    ) -> list[Samples]:
        """`noise` is the share of the voice's own random variation to use."""
        config = self.config
        ids = self._piper.phonemes_to_ids(symbols)
        scales = [
            noise * config.noise_scale,
            config.length_scale / rate,
            noise * config.noise_w_scale,
        ]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
        }
        return list(self._model.run(None, inputs | self._speaker | more_inputs, options))


@dataclass(frozen=True, slots=True)
class _Encoded:
    latent: Samples
    bounds: NDArray[np.int64]  # the frames at which the chunk starts and each word ends
    vocoded: dict[int, Samples] = field(default_factory=dict)  # its pieces, by their first frame


class SplitPiperTTS(PiperTTS):
    """Encodes a chunk together with the words around it, and vocodes only its own frames."""

    keeps_openings = True

    def __init__(
        self,
        config: PiperConfig,
        encoder: InferenceSession,
        vocoder: InferenceSession,
        stream_vocoder: bool,
    ) -> None:
        super().__init__(config, encoder)
        self._vocoder = vocoder
        self._latent_name = vocoder.get_inputs()[0].name
        self._stream_vocoder = stream_vocoder
        self._opening = lru_cache(_KEPT_OPENINGS)(partial(self._encode, options=RunOptions()))

    def stream(self) -> SynthesisStream:
        return _SplitModelStream(self, self._stream_vocoder)

    def encode(self, chunk: Chunk, rate: float, options: RunOptions) -> _Encoded:
        """A lone first word is kept, since most replies begin with one of a few."""
        if len(chunk.words) > 1 or chunk.before or chunk.after or chunk.mark in FULL_STOPS:
            return self._encode(chunk, rate, options)
        word = replace(chunk.words[0], end=0)
        return self._opening(replace(chunk, words=(word,), before=(), after=(), pause_s=0), rate)

    def _encode(self, chunk: Chunk, rate: float, options: RunOptions) -> _Encoded:
        phonemized = phonemes.in_context(chunk, self.phonemize)
        # The ids are a start sign and then the symbols, each of them followed by padding.
        widths = [len(self.config.phoneme_id_map[symbol]) + 1 for symbol in phonemized.symbols]
        symbol_starts = np.cumsum([2, *widths])
        id_count = symbol_starts[-1] + 1
        bounds = symbol_starts[phonemized.bounds]
        if not chunk.before:
            bounds[0] = 1
        elif chunk.continues_phrase:
            bounds[0] -= _join_ids(chunk.before)
        if chunk.mark in FULL_STOPS:
            bounds[-1] = id_count
        elif chunk.open_ended:
            bounds[-1] -= _join_ids([*chunk.before, *chunk.words])
        min_frames = np.zeros(id_count, np.float32)
        noise = 1.0
        if chunk.open_ended and is_short_start([*chunk.before, *chunk.words]):
            min_frames[symbol_starts[0] : bounds[-1]] = _SHORT_START_FRAMES
            noise = 0.0  # with so little to go by, a varied "The" is heard as "That" or "But"
        max_frames = np.zeros(id_count, np.float32)
        max_frames[max(bounds[0] - _CONTEXT_IDS, 0) : bounds[-1] + _CONTEXT_IDS] = np.inf
        limits = {MIN_FRAMES_INPUT: min_frames, MAX_FRAMES_INPUT: max_frames}
        latent, durations = self.run(phonemized.symbols, rate, options, noise, **limits)
        return _Encoded(latent, np.cumsum([0, *durations.ravel()]).astype(np.int64)[bounds])

    def vocode(self, latent: Samples, start: int, options: RunOptions) -> Samples:
        """The samples of the frames from `start` on."""
        first = max(start - _VOCODER_CONTEXT, 0)
        inputs = {self._latent_name: latent[..., first:]} | self._speaker
        samples: Samples = self._vocoder.run(None, inputs, options)[0].ravel()
        if len(samples) != (latent.shape[2] - first) * self.config.hop_length:
            raise ValueError("its frames have another length than its .json says")
        return samples[(start - first) * self.config.hop_length :]


class _WholeModelStream(OnnxStream):
    def __init__(self, tts: PiperTTS) -> None:
        super().__init__()
        self._tts = tts

    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        if symbols := self._tts.phonemize(chunk.text):
            samples = self._tts.run(symbols, rate, self._options)[0].ravel()
            yield split_by_word_size(samples, self._tts.config.sample_rate, chunk.words)


@dataclass(frozen=True, slots=True)
class _Overlap:
    """What joins the end of one piece of audio to the next."""

    latent: Samples  # the piece's last frames, as the vocoder's left context
    samples: Samples  # the audio beyond its end, to cross-fade from


class _SplitModelStream(OnnxStream):
    """Vocodes each chunk in pieces that grow, and cross-fades from one chunk to the next."""

    joins_chunks = True

    def __init__(self, tts: SplitPiperTTS, stream_vocoder: bool) -> None:
        super().__init__()
        self._tts = tts
        self._stream_vocoder = stream_vocoder
        self._overlap: _Overlap | None = None

    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        hop = self._tts.config.hop_length
        encoded = self._tts.encode(chunk, rate, self._options)
        latent, bounds, vocoded = encoded.latent, encoded.bounds, encoded.vocoded
        overlap = self._overlap
        self._overlap = None
        if overlap:
            latent = np.concatenate([overlap.latent, latent[..., bounds[0] :]], axis=2)
            bounds = bounds + overlap.latent.shape[2] - bounds[0]
            vocoded = {}  # they sound different after another chunk
        end = int(bounds[-1])
        length = _FIRST_PIECE if self._stream_vocoder else end
        lookahead = _FIRST_LOOKAHEAD if self._stream_vocoder else _VOCODER_CONTEXT
        for start, stop in pieces(int(bounds[0]), end, length, _GROWTH, _LONGEST_PIECE):
            if start not in vocoded:
                window = latent[..., : stop + lookahead]
                vocoded[start] = self._tts.vocode(window, start, self._options)
            samples = vocoded[start].copy()
            if overlap:
                cross_fade(overlap.samples[:hop], samples)
            samples, beyond = np.split(samples, [(stop - start) * hop])
            context = latent[..., max(stop - _VOCODER_CONTEXT, 0) : stop]
            overlap = self._overlap = _Overlap(context, beyond[: _FIRST_LOOKAHEAD * hop])
            ends = (bounds[1:] - start) * hop
            yield split_at_words(samples, self._tts.config.sample_rate, chunk.words, ends)
            lookahead = _VOCODER_CONTEXT

    def flush(self) -> Samples:
        overlap = self._overlap
        self._overlap = None
        return overlap.samples if overlap else super().flush()
