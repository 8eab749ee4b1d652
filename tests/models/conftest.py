import pytest

from tests.support.hub import standing_in


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with standing_in(monkeypatch, tmp_path / "cache") as hub:
        yield hub
