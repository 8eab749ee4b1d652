from types import SimpleNamespace

import pytest

from tests.support.hub import standing_in
from voiced import cores, models
from voiced.cli.dispatch import dispatch
from voiced.config.sections.listen import ListenSettings
from voiced.errors import VoicedError
from voiced.stt import choice
from voiced.stt.whisper import probe

AUTO = ListenSettings()
WHISPER = {"model.bin": b"w" * 20_000, "tokenizer.json": b"{}"}
SLOW, QUICK = 900, 150


@pytest.fixture
def whisper_base_by_default():
    """These tests are about the choice, which all others skip."""


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Two cores, no GPU, an empty cache, and the probe's next figures."""
    with standing_in(monkeypatch, tmp_path) as hub:
        hub.repositories = {f"Systran/faster-whisper-{name}": WHISPER for name in choice.CANDIDATES}
        this = SimpleNamespace(figures=[], total=16 * 2**30, has_cuda=False)
        monkeypatch.setattr(probe, "encoding_cpu_ms", lambda: this.figures.pop(0))
        monkeypatch.setattr(cores, "usable", lambda: 2)
        monkeypatch.setattr(choice, "_has_cuda", lambda: this.has_cuda)
        monkeypatch.setattr(choice.psutil, "virtual_memory", lambda: this)
        yield this


def chosen(listen=AUTO, short_window=True):
    return choice.choose(listen, short_window=short_window).name


def test_a_slow_figure_is_taken_again_and_a_quick_one_stands(machine):
    machine.figures = [SLOW, QUICK, SLOW]
    assert [chosen(), chosen(), chosen()] == ["base", "small", "small"]
    assert machine.figures == [SLOW]


def test_what_decides_without_measuring(machine):
    assert chosen(ListenSettings(model="tiny")) == "tiny"
    assert chosen(short_window=False) == "base"
    machine.total = 2 * 2**30
    assert chosen() == "base"
    machine.has_cuda = True
    assert chosen() == "small"
    assert chosen(ListenSettings(device="cpu")) == "base"


def test_offline_the_stored_base_serves_until_small_is_pulled(machine, monkeypatch, caplog):
    machine.figures = [QUICK]
    models.whisper_folder("base")
    with monkeypatch.context() as offline:
        offline.setenv("HF_HUB_OFFLINE", "1")
        assert choice.obtain(AUTO, short_window=True).name == "base"
        assert "base serves until small is stored" in caplog.text
        with pytest.raises(VoicedError, match="HF_HUB_OFFLINE"):
            choice.obtain(ListenSettings(model="small"), short_window=True)
    found = choice.finding(AUTO, short_window=True)
    assert (found.ok, found.detail) == (True, "small is not stored, so base serves")
    monkeypatch.setenv("VOICED_LLM__BACKEND", "ollama")
    assert dispatch(["models", "pull", "--role", "whisper"]) == 0
    assert choice.finding(AUTO, short_window=True).detail.startswith("small (small takes about 75")


def test_offline_with_nothing_stored_is_an_error(machine, monkeypatch):
    machine.figures = [QUICK]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(VoicedError, match="small is not stored"):
        choice.obtain(AUTO, short_window=True)
    assert not choice.finding(AUTO, short_window=True).ok


@pytest.mark.slow
def test_the_probe_runs_without_a_model_or_a_warning(capfd):
    assert probe.encoding_cpu_ms() > 0
    assert capfd.readouterr().err == ""
