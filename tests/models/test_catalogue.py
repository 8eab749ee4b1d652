import pytest

from voiced import models
from voiced.config import Settings
from voiced.models import catalogue


@pytest.mark.parametrize("role", catalogue.ROLES)
def test_every_entry_has_a_source_and_a_language(role):
    for sources in catalogue.entries(role).values():
        assert sources
        assert all(source.location.count("/") == 1 and source.languages for source in sources)


def test_voices_lie_under_their_language():
    for name, (source,) in catalogue.entries("voice").items():
        if source.base:
            assert source.languages[0] in catalogue.entries("tts")[source.base][0].languages
            continue
        assert source.file.startswith(f"{source.languages[0]}/")
        assert source.file.endswith(f"/{name}.onnx")


def test_the_voice_for_a_language():
    assert models.voice_for_language("en") == Settings().speak.voice
    assert models.voice_for_language("zh") == "zh_CN-huayan-medium"
    assert models.voice_for_language("haw") is None
