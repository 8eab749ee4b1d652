"""Piper voices whose phonemes do not come from espeak-ng alone."""

import json

import pytest
from piper_tts import PiperConfig

from tests.support.reading import said
from voiced.errors import VoicedError
from voiced.tts.piper import voice as piper

UKRAINIAN = "_^$ !',-.?абвгґдеєжзиіїйклмнопрстуфхцчшщьюя"


def config(phoneme_type, language, alphabet="_^$ "):
    return {
        "phoneme_type": phoneme_type,
        "num_symbols": 256,
        "num_speakers": 1,
        "audio": {"sample_rate": 22050},
        "espeak": {"voice": language},
        "phoneme_id_map": {symbol: [index] for index, symbol in enumerate(alphabet)},
    }


@pytest.mark.parametrize(
    ("language", "alphabet", "text", "spelt"),
    [
        ("uk", UKRAINIAN, "Київ, Їжак і США.", "київ, їжак і сша."),
        ("uk", UKRAINIAN + "\u0306\u0308", "Йди", "и\u0306ди"),
        ("uk", UKRAINIAN, "П’ять", "п'ять"),
        (
            "uk",
            UKRAINIAN,
            said("-3,5 о 14:30", ["uk"]),
            "мінус три кома п'ять о чотирнадцять тридцять",
        ),
        ("de", "_^$ aegnrstu", "Straße", "strasse"),
        ("de", "_^$ Aa1", "Aa 1", "Aa 1"),
    ],
)
def test_a_voice_that_reads_letters_loses_none(language, alphabet, text, spelt):
    voice = piper.PiperTTS(PiperConfig.from_dict(config("text", language, alphabet)), None)
    assert "".join(voice.phonemize(text)).split() == spelt.split()


@pytest.mark.parametrize(
    ("kind", "language"),
    [("rules", "gl"), ("lithuanian", "lt"), pytest.param("hebrew", "he", marks=pytest.mark.slow)],
)
def test_a_phonemizer_of_its_own_keeps_numbers(kind, language):
    voice = piper.PiperTTS(PiperConfig.from_dict(config(kind, language)), None)
    assert [] != voice.phonemize("25") != voice.phonemize("26")


@pytest.mark.parametrize(("kind", "extra"), [("pinyin", "zh"), ("japanese", "ja"), ("thai", "th")])
def test_a_voice_that_needs_an_extra_names_it(kind, extra, tmp_path, monkeypatch):
    monkeypatch.setattr(piper, "find_spec", lambda name: None)
    (tmp_path / "mine.onnx.json").write_text(json.dumps(config(kind, extra)))
    with pytest.raises(VoicedError, match=rf"The voice mine needs piper-tts\[{extra}\]; install"):
        piper.load_voice(tmp_path / "mine.onnx")
