"""Kokoro voices. They are streamed, and join chunks in mid-sentence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import RunOptions

from voiced.errors import VoicedError
from voiced.models import derived
from voiced.pcm import Samples, Sound
from voiced.tts import phonemes
from voiced.tts.alignment import split_at_words
from voiced.tts.base import IncrementalTTS, SynthesisStream
from voiced.tts.kokoro.frames import CONTEXT, HOP, OVERLAP, SAMPLE_RATE, Frames, SourcePosition
from voiced.tts.kokoro.model import MAX_SYMBOLS, STYLE_SIZE, KokoroModel, Norms, shared_model
from voiced.tts.kokoro.phonemes import ACCENTS, Phonemizer
from voiced.tts.runtime import OnnxStream, cross_fade, pieces
from voiced.tts.words import FULL_STOPS, Chunk, Word

# In frames, of 25 ms.
_FIRST_PIECE = 8
_LONGEST_PIECE = 32
_LONGEST_ONSET = 4  # how long before its first symbol a sentence may begin to sound

_GROWTH = 1.5  # a piece must be ready before those before it have been played
_SILENT = -4.0  # the energy under which a frame is inaudible
_CONTEXT_WORDS = 8  # of the sentence so far, for its melody
_USUAL_SYMBOLS = 60  # the length that an unfinished sentence is expected to reach
_NORMS_FILE = "norms.npz"


def load_voice(file: Path, model_file: Path, stream_vocoder: bool = True) -> KokoroTTS:
    """The voice, warmed up."""
    try:
        voice = KokoroTTS(shared_model(model_file), file, stream_vocoder)
        voice.warm_up()
    except OSError as error:
        raise VoicedError(
            f"Cannot load the voice {file.stem} ({error}); "
            "check the cache folder's permissions and free space."
        ) from error
    except Exception as error:  # from json, protobuf, numpy or onnxruntime
        raise VoicedError(
            f"The voice {file.stem} does not work; run `voiced models verify {file.stem}`, "
            "or choose another with speak.voice."
        ) from error
    return voice


class KokoroTTS(IncrementalTTS):
    """Encodes a chunk together with the words around it, and vocodes only its own frames."""

    def __init__(self, model: KokoroModel, file: Path, stream_vocoder: bool) -> None:
        accent = ACCENTS[file.name[0]]
        self.model = model
        self.phonemize = Phonemizer(accent, model.vocabulary)
        self._stream_vocoder = stream_vocoder
        self._styles = np.fromfile(file, "<f4").reshape(MAX_SYMBOLS, STYLE_SIZE)
        stored = derived.for_model(file, model.version)
        stored.ensure(file, lambda folder: self._calibrate(accent.sample, folder))
        with np.load(stored.folder / _NORMS_FILE) as norms:
            self._norms: Norms = dict(norms)

    def stream(self) -> SynthesisStream:
        return _KokoroStream(self, self._stream_vocoder)

    def warm_up(self) -> None:
        """A model with damaged weights loads and runs, but gives silence or NaN."""
        samples, _ = self.synthesize("1.", "", 1.0)
        if not np.isfinite(samples).all() or not samples.any():
            raise ValueError("it gives no sound")

    def style(self, symbols: int) -> Samples:
        """The voice as it says a sentence of this many symbols."""
        style: Samples = self._styles[min(symbols, MAX_SYMBOLS) - 1]
        return style

    def encode(
        self, chunk: Chunk, rate: float, options: RunOptions
    ) -> tuple[Frames, NDArray[np.int64]] | None:
        """The frames, and those at which the chunk starts and each word ends. None if silent."""
        phonemized = phonemes.in_context(chunk, self.phonemize)
        symbols = phonemized.symbols
        first, *_, last = phonemized.bounds
        if last <= first:
            return None
        is_whole = chunk.mark in FULL_STOPS and not chunk.before
        style = self.style(len(symbols) if is_whole else max(len(symbols), _USUAL_SYMBOLS))
        frames, starts = self.model.encode(symbols, style, rate, options)
        # The sound runs about one symbol ahead of the durations: the frames of a word's last
        # symbol already lead into the next word, and so are left to that word's chunk.
        bounds = starts[np.maximum(np.array(phonemized.bounds) - 1, 0)]
        energy = frames.energy.max(axis=1)
        if not first:
            bounds[0] = max(starts[0] - _LONGEST_ONSET, 0)
        elif not chunk.continues_phrase:
            bounds[0] += energy[bounds[0] : starts[min(first + 1, len(symbols))]].argmin()
        if chunk.mark in FULL_STOPS:
            bounds[-1] = len(frames)
        elif not chunk.open_ended:
            bounds[-1] += energy[bounds[-1] : starts[min(last + 1, len(symbols))]].argmin()
        audible = bounds[0] + np.flatnonzero(energy[bounds[0] : bounds[-1]] > _SILENT)
        if not len(audible):
            return None
        start = bounds[0] if chunk.continues_phrase else audible[0]
        end = bounds[-1] if chunk.open_ended else audible[-1] + 1
        return frames, np.clip(bounds, start, end)

    def vocode(self, window: Frames, position: SourcePosition, options: RunOptions) -> Samples:
        return self.model.vocode(window, position, self._norms, options)

    def _calibrate(self, sample: str, folder: Path) -> None:
        symbols = self.phonemize(sample)
        style = self.style(len(symbols))
        frames, _ = self.model.encode(symbols, style, 1.0)
        norms = self.model.measure(frames.cut(-CONTEXT, len(frames) + CONTEXT), style)
        np.savez(folder / _NORMS_FILE, allow_pickle=False, **norms)


@dataclass(frozen=True, slots=True)
class _Overlap:
    """What joins the end of one piece of audio to the next."""

    frames: Frames  # the piece's last ones, as the vocoder's left context, and the one after them
    position: SourcePosition
    samples: Samples  # the audio beyond its end, to cross-fade from


class _KokoroStream(OnnxStream):
    joins_chunks = True

    def __init__(self, tts: KokoroTTS, stream_vocoder: bool) -> None:
        super().__init__()
        self._tts = tts
        self._stream_vocoder = stream_vocoder
        self._sentence: list[Word] = []
        self._overlap: _Overlap | None = None

    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        earlier = self._sentence[-_CONTEXT_WORDS : -len(chunk.before)] if chunk.before else []
        chunk = replace(chunk, before=[*earlier, *chunk.before])
        self._sentence = [*chunk.before, *chunk.words]
        if not (encoded := self._tts.encode(chunk, rate, self._options)):
            return
        frames, bounds = encoded
        overlap = self._overlap
        if overlap:
            own = frames.cut(bounds[0], len(frames))
            expected = overlap.frames.cut(CONTEXT, CONTEXT + 1)
            frames = overlap.frames.cut(0, CONTEXT) + own.gliding_from(expected)
            bounds += CONTEXT - bounds[0]
        position = overlap.position if overlap else SourcePosition()
        beyond = overlap.samples if overlap else np.zeros(OVERLAP, np.float32)
        end = int(bounds[-1])
        length = _FIRST_PIECE if self._stream_vocoder else end
        for start, stop in pieces(int(bounds[0]), end, length, _GROWTH, _LONGEST_PIECE):
            # If no chunk follows in time, a frame more lets the word fade out.
            more = int(stop == end and chunk.open_ended)
            window = frames.cut(start - CONTEXT, stop + more + CONTEXT)
            samples = self._tts.vocode(window, position, self._options)
            cross_fade(beyond[:OVERLAP], samples)
            samples, beyond = np.split(samples, [(stop - start) * HOP])
            position = position.after(window, stop - start)
            self._overlap = _Overlap(frames.cut(stop - CONTEXT, stop + 1), position, beyond)
            yield split_at_words(samples, SAMPLE_RATE, chunk.words, (bounds[1:] - start) * HOP)

    def flush(self) -> Samples:
        overlap = self._overlap
        self._overlap = None
        return overlap.samples if overlap else super().flush()
