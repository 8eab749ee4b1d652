import numpy as np
import pytest

from voiced.server.realtime.formats import Format


@pytest.mark.parametrize(
    ("kind", "silence", "loudest"), [("audio/pcmu", 0xFF, 0x80), ("audio/pcma", 0xD5, 0xAA)]
)
def test_g711_has_the_codes_of_the_standard(kind, silence, loudest):
    audio_format = Format(type=kind)
    assert audio_format.encode(np.array([0, 1], "f4")) == bytes([silence, loudest])
    wave = np.sin(np.arange(800, dtype="f4")) / 2
    decoded = np.frombuffer(audio_format.decode(audio_format.encode(wave)), np.int16) / 32767
    assert decoded == pytest.approx(wave, abs=0.02)
