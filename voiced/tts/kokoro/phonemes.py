"""Rewrites espeak-ng's phonemes in the alphabet that Kokoro was trained on.

That is the alphabet of its makers' misaki library, where a diphthong or an affricate is one
symbol. Their English comes from a dictionary, and the other languages here from espeak-ng.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

from voiced.tts.phonemes import espeak_phonemizer

_VOWELS = "AIOQWYaeiuæɑɒɔəɛɜɪʊʌᵻɐ"
_GLIDES = {"ʲ": ""}  # between two vowels; the espeak-ng that made the training data wrote none
_AFFRICATES = {"tʃ": "ʧ", "dʒ": "ʤ"}
_DIPHTHONGS = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "ɔɪ": "Y"}
_ENGLISH = {
    **_AFFRICATES,
    **_DIPHTHONGS,
    **_GLIDES,
    "ɚɹ?": "əɹ",
    "r": "ɹ",
    "x|c\u0327": "k",
    "ɬ": "l",
    "\u0303": "",
    "ʔˌ?n\u0329": "tn",
    "(.)\u0329": r"ᵊ\1",
    "ʔ": "t",
    r"(?<=[mnv])(?=ð[əɪ]\b)": " ",  # espeak-ng writes "in the" and "of the" as one word
    r"\bðɪ\b": "ði",
    rf"(?<=[^{_VOWELS}ˈˌː ])əl(?![ˈˌ])": "ᵊl",
    r"(?<=\w)ɐ|ɐ(?![nm]?\b)": "ə",  # only "a", "an" and "am" keep it
}
_AMERICAN = {
    "oʊ": "O",
    "ɜːɹ?": "ɜɹ",
    "ɪə": "iə",
    "ː": "",
    r"ᵻ(?![dz]\b)": "ə",
    "e": "A",
    "o": "ɔ",
    "ɾ": "T",
}
_BRITISH = {
    "əʊ": "Q",
    "æ": "a",
    r"ɪ\b": "i",
    "eə": "ɛː",
    "(?<=[ʃʒsvz])ən(?![ˈˌ])": "ᵊn",
    "iə": "ɪə",
    "e": "A",
    "o": "ɔ",
}


@dataclass(frozen=True)
class Accent:
    espeak_voice: str
    rules: dict[str, str]  # patterns and their replacements, in order
    sample: str  # ordinary speech with most of the language's sounds, to calibrate a voice on


_ENGLISH_SAMPLE = (
    "Sure, the train usually leaves just before six, so you should have enough time. "
    "Would you like me to check the weather for your journey?"
)

ACCENTS = {  # by the first letter of a voice's name
    "a": Accent("en-us", _ENGLISH | _AMERICAN, _ENGLISH_SAMPLE),
    "b": Accent("en-gb-x-rp", _ENGLISH | _BRITISH, _ENGLISH_SAMPLE),
    "e": Accent(
        "es",
        {"tʃ": "ʧ", **_DIPHTHONGS, **_GLIDES},
        "Claro, el tren suele salir justo antes de las ocho, así que llegarás a tiempo. "
        "¿Quieres que mire si va a hacer frío mañana?",
    ),
    "f": Accent(
        "fr",
        {},
        "Bien sûr, le train part juste avant huit heures, donc vous avez assez de temps. "
        "Voulez-vous que je cherche la météo pour votre voyage de demain?",
    ),
    "h": Accent(
        "hi",
        _GLIDES,
        "ज़रूर, गाड़ी छह बजे से ठीक पहले चलती है, इसलिए आपके पास काफ़ी समय है. क्या मैं कल का मौसम भी देख लूँ?",
    ),
    "i": Accent(
        "it",
        {**_AFFRICATES, **_GLIDES, "ts": "ʦ", "dz": "ʣ", "ss": "S", "ɾ": "r", "rr": "rɾ"},
        "Certo, il treno di solito lascia la stazione prima delle sei, quindi hai tempo. "
        "Vuoi che guardi se farà freddo durante il viaggio?",
    ),
}


class Phonemizer:
    def __init__(self, accent: Accent, vocabulary: Container[str]) -> None:
        self._espeak = espeak_phonemizer(accent.espeak_voice)
        self._rules = [(re.compile(old), new) for old, new in accent.rules.items()]
        self._vocabulary = vocabulary

    def __call__(self, text: str) -> list[str]:
        phonemes = "".join(self._espeak(text))
        for pattern, replacement in self._rules:
            phonemes = pattern.sub(replacement, phonemes)
        return [symbol for symbol in phonemes if symbol in self._vocabulary]
