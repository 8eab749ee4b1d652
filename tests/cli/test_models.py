import json
from pathlib import Path

import pytest

from tests.support.hub import standing_in
from voiced.cli.dispatch import dispatch

WHISPER = {"model.bin": b"w" * 20_000, "tokenizer.json": b"{}"}
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "zh/zh_CN/huayan/medium/zh_CN-huayan-medium",
)


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with standing_in(monkeypatch, tmp_path) as hub:
        hub.repositories = {
            "Systran/faster-whisper-tiny": WHISPER,
            "someone/tuned": WHISPER,
            "rhasspy/piper-voices": {
                v + end: b"v" for v in VOICES for end in (".onnx", ".onnx.json")
            },
            "Qwen/Qwen2.5-1.5B-Instruct-GGUF": {"qwen2.5-1.5b-instruct-q4_k_m.gguf": b"GGUF"},
        }
        yield hub


@pytest.fixture
def models(capsys):
    def run(*words, status=0):
        assert dispatch(["models", *words, "--json"]) == status
        out, run.errors = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()]

    return run


def stored(models):
    return [row["name"] for row in models("list") if row["stored"]]


def test_pull_list_and_remove(models):
    assert stored(models) == []
    models("pull", "tiny")
    models("pull", "someone/tuned", "--role", "whisper")
    assert stored(models) == ["tiny", "someone/tuned"]
    models("remove", "someone/tuned", "tiny")
    assert stored(models) == []
    models("remove", "tiny", status=1)
    assert "not stored" in models.errors


def test_pull_takes_what_the_configuration_needs(models, monkeypatch):
    monkeypatch.setenv("VOICED_LISTEN__MODEL", "tiny")
    monkeypatch.setenv("VOICED_LISTEN__LANGUAGE", '["en", "zh"]')
    monkeypatch.setenv("VOICED_LLM__BACKEND", "embedded")
    speech = ["tiny", "en_US-ljspeech-medium", "zh_CN-huayan-medium"]
    assert [row["name"] for row in models("pull")] == [*speech, "default"]
    monkeypatch.setenv("VOICED_LLM__BACKEND", "ollama")
    assert [row["name"] for row in models("pull")] == speech


def test_verify_finds_damage_and_pull_mends_it(models, hub):
    weights = Path(models("pull", "tiny")[0]["path"], "model.bin")
    hub.requests.clear()
    assert [row["ok"] for row in models("verify")] == [True]
    weights.write_bytes(b"x" * 20_000)
    assert models("verify", status=1)[0]["damaged"] == ["model.bin"]
    assert hub.requests == []
    models(*models.errors.split("`")[1].split()[2:])
    assert weights.read_bytes() == WHISPER["model.bin"]


def test_remove_spares_a_users_own_file(models, tmp_path):
    (own := tmp_path / "own.gguf").touch()
    models("remove", str(own), status=1)
    assert own.exists()


@pytest.mark.parametrize(
    ("words", "remedy"),
    [(["remove"], "Name the models"), (["pull", "tinny"], "'tiny'"), (["pull", "a/b"], "--role")],
)
def test_wrong_usage(models, words, remedy):
    models(*words, status=2)
    assert remedy in models.errors
