"""The espeak-ng program, for languages that have no Piper voice."""

import io
import subprocess
import wave

import numpy as np

from voiced.errors import VoicedError
from voiced.pcm import Samples
from voiced.tts.base import TTS

# Plain "cmn" reads its own pinyin as English.
_VOICE_NAMES = {"zh": "cmn-latn-pinyin", "no": "nb"}
_WORDS_A_MINUTE = 175


class EspeakTTS(TTS):
    def synthesize(self, text: str, language: str, rate: float) -> tuple[Samples, int]:
        voice = _VOICE_NAMES.get(language, language)
        speed = str(round(_WORDS_A_MINUTE * rate))
        try:
            output = subprocess.run(
                ["espeak-ng", "--stdin", "--stdout", "-b", "1", "-v", voice, "-s", speed],
                input=text.encode(),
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
            return samples.astype(np.float32), file.getframerate()
