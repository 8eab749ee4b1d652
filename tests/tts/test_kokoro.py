"""What only Kokoro does. test_streaming.py holds it to the same behaviour as Piper."""

import json

import numpy as np
import pytest
from onnxruntime import RunOptions

from tests.support.kokoro import kokoro_files
from voiced.errors import VoicedError
from voiced.pcm import level_db
from voiced.tts.kokoro.frames import HOP
from voiced.tts.kokoro.model import MAX_SYMBOLS
from voiced.tts.kokoro.phonemes import ACCENTS, Phonemizer
from voiced.tts.kokoro.voice import load_voice
from voiced.tts.words import Chunk, Word

pytestmark = pytest.mark.slow

CHUNK = Chunk([Word("We walked along the river", 1, "en", ".")])


@pytest.fixture(scope="module")
def voice():
    return load_voice(*kokoro_files())


def pieces_of(stream):
    pieces = stream.synthesize(CHUNK, 1)
    return [np.concatenate([sound.samples for sound in piece]) for piece in pieces]


def spectra_db(samples):
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    bands = np.abs(np.fft.rfft(frames * np.hanning(HOP)))[:, :200].reshape(len(frames), 10, -1)
    return 10 * np.log10(np.square(bands).sum(axis=2) + 1e-2)


def test_pieces_join_without_a_seam(voice):
    pieces = pieces_of(voice.stream())
    (whole,) = pieces_of(load_voice(*kokoro_files(), stream_vocoder=False).stream())
    assert len(pieces) > 2
    assert len(pieces[0]) <= 8 * HOP
    assert np.abs(spectra_db(np.concatenate(pieces)) - spectra_db(whole)).mean() < 1.5
    assert level_db(np.concatenate(pieces) - whole) < level_db(whole) - 12


def test_a_cancelled_stream_stops_its_model(voice):
    stream = voice.stream()
    pieces = stream.synthesize(CHUNK, 1)
    next(pieces)
    stream.cancel()
    with pytest.raises(Exception, match="terminate"):
        next(pieces)


def test_a_text_longer_than_the_model_takes_is_encoded_whole(voice):
    symbols = voice.phonemize("We walked along the river, " * 20)
    assert len(symbols) > MAX_SYMBOLS
    frames, starts = voice.model.encode(symbols, voice.style(len(symbols)), 2, RunOptions())
    assert len(starts) == len(symbols) + 1
    assert (np.diff(starts) > 0).all() and starts[-1] < len(frames)


def test_a_damaged_voice_gets_a_sentence(voice, tmp_path):
    (tmp_path / "af_heart.bin").write_bytes(b"short")
    with pytest.raises(VoicedError, match="voiced models verify af_heart"):
        load_voice(tmp_path / "af_heart.bin", kokoro_files()[1])


class Everything:
    def __contains__(self, symbol):
        return True


@pytest.mark.parametrize("accent", ACCENTS.values(), ids=list(ACCENTS))
def test_no_phoneme_is_unknown_to_the_model(accent):
    tokenizer = json.loads(kokoro_files()[1].with_name("tokenizer.json").read_bytes())
    symbols = Phonemizer(accent, Everything())(accent.sample)
    assert set(symbols) - set(tokenizer["model"]["vocab"]) <= {"-"}


@pytest.mark.parametrize(
    ("letter", "expected"),
    [
        ("a", "ɡˈO bˈæθ wˈɔTəɹ hˈæpi ðˈɛɹ nˈɪɹ bˈɜɹd"),
        ("b", "ɡˈQ bˈɑːθ wˈɔːtə hˈapi ðˈɛː nˈɪə bˈɜːd"),
    ],
)
def test_english_is_spelt_as_the_model_learnt_it(letter, expected):
    phonemize = Phonemizer(ACCENTS[letter], Everything())
    words = ["go", "bath", "water", "happy", "there", "near", "bird"]
    assert ["".join(phonemize(word)) for word in words] == expected.split()
