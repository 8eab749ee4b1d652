"""The espeak-ng program, for languages that have no Piper voice."""

import io
import subprocess
import wave
from collections.abc import Iterator

import numpy as np

from voiced.errors import VoicedError
from voiced.tts.base import Piece, Take, spread
from voiced.tts.words import Chunk, written

# Plain "cmn" reads its own pinyin as English.
_NAMES = {"zh": "cmn-latn-pinyin", "no": "nb"}
_WORDS_A_MINUTE = 175


class EspeakTTS:
    joins = False

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[Piece]:
        language = chunk.language
        options = ["-v", _NAMES.get(language, language), "-s", str(round(_WORDS_A_MINUTE * rate))]
        try:
            output = subprocess.run(
                ["espeak-ng", "--stdin", "--stdout", "-b", "1", *options],
                input=written(chunk.words).encode(),
                capture_output=True,
                check=True,
                timeout=10,
            ).stdout
        except (OSError, subprocess.SubprocessError) as error:
            raise VoicedError(
                f"There is no voice for the language '{language}'; "
                "name one under speak.voices, or install espeak-ng."
            ) from error
        with wave.open(io.BytesIO(output)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
            yield spread(samples.astype(np.float32), file.getframerate(), chunk.words)
