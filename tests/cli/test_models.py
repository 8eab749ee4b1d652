import json
from pathlib import Path

import pytest

from tests.support.hub import standing_in
from voiced import paths
from voiced.cli.dispatch import dispatch
from voiced.models import derived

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


def split(voice):
    parts = derived.for_model(Path(voice))
    with parts.rebuilding(Path(voice)) as folder:
        (folder / "front.onnx").write_bytes(b"front")
    return parts.folder


def test_remove_takes_the_split_voice_and_no_other(models, tmp_path):
    (own := tmp_path / "own.onnx").touch()
    pulled = models("pull", "en_US-ljspeech-medium", "zh_CN-huayan-medium")
    english, chinese, ours = map(split, [*(row["path"] for row in pulled), own])
    (unrecorded := english.with_name("0123456789abcdef")).mkdir()  # as version 0.1.0 left it
    models("remove", "en_US-ljspeech-medium")
    assert set(unrecorded.parent.iterdir()) == {chinese, ours}
    models("remove", str(own))
    assert set(unrecorded.parent.iterdir()) == {chinese}
    assert own.exists()


def test_remove_takes_what_was_made_from_a_whisper_model(models):
    made = split(Path(models("pull", "tiny")[0]["path"], "model.bin"))
    models("remove", "tiny")
    assert not made.exists()


def test_a_new_split_replaces_the_old_one(tmp_path):
    (own := tmp_path / "own.onnx").touch()
    old = split(own)
    own.write_bytes(b"trained further")
    assert [split(own)] == list(old.parent.iterdir())


def test_remove_takes_a_chat_models_snapshots(models):
    models("pull", "qwen2.5-1.5b")
    paths.snapshots_dir().mkdir()
    (paths.snapshots_dir() / "key-0.kv").touch()
    models("remove", "qwen2.5-1.5b")
    assert not list(paths.snapshots_dir().iterdir())


def test_verify_finds_a_damaged_split_and_pull_drops_it_with_no_download(models, hub):
    folder = split(models("pull", "en_US-ljspeech-medium")[0]["path"])
    assert [row["ok"] for row in models("verify")] == [True]
    (folder / "front.onnx").write_bytes(b"frost")
    assert models("verify", status=1)[0]["damaged"] == [f"split-voices/{folder.name}/front.onnx"]
    hub.requests.clear()
    models(*models.errors.split("`")[1].split()[2:])
    assert not folder.exists()
    assert hub.requests == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: "",
        lambda _: "{}",
        lambda manifest: json.dumps(manifest | {"sizes": {}, "sha256": {}}),
        lambda manifest: json.dumps(manifest | {"sha256": {}}),
        lambda manifest: json.dumps(manifest | {"sizes": None}),
    ],
)
def test_an_empty_manifest_is_damage(models, damage):
    file = Path(models("pull", "tiny")[0]["path"], "manifest.json")
    file.write_text(damage(json.loads(file.read_text())))
    assert models("verify", status=1)[0]["damaged"] == ["manifest.json"]
    models(*models.errors.split("`")[1].split()[2:])
    assert [row["ok"] for row in models("verify")] == [True]


def test_a_folder_whose_model_cannot_be_told_is_named(models):
    folder = Path(models("pull", "someone/tuned", "--role", "whisper")[0]["path"])
    (folder / "manifest.json").write_text("")
    assert [row["ok"] for row in models("verify", status=1)] == [False]
    assert f"delete {folder}" in models.errors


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


def test_kokoro_comes_with_its_first_voice_and_goes_with_its_last(models, hub):
    files = ("onnx/model.onnx", "tokenizer.json", "voices/af_heart.bin", "voices/bf_emma.bin")
    hub.repositories["onnx-community/Kokoro-82M-v1.0-ONNX"] = dict.fromkeys(files, b"k")
    *_, model = models("pull", "af_heart")
    assert Path(model["path"]).with_name("tokenizer.json").exists()
    models("pull", "bf_emma")
    models("remove", "af_heart")
    assert stored(models) == ["bf_emma", "kokoro"]
    models("remove", "bf_emma")
    assert stored(models) == []
