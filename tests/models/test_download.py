import os
import pty
import random
import resource
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from voiced import models, paths
from voiced.errors import UsageError, VoicedError
from voiced.models import progress

WEIGHTS = random.Random(0).randbytes(200_000)
QWEN = "Qwen/Qwen2.5-1.5B-Instruct-GGUF"
GGUF = "qwen2.5-1.5b-instruct-q4_k_m.gguf"


@pytest.fixture
def qwen(hub):
    hub.repositories[QWEN] = {GGUF: WEIGHTS, "qwen2.5-1.5b-instruct-q8_0.gguf": b"other"}
    return hub


def pull(**options):
    command = [sys.executable, "-c", "import sys, voiced.cli; sys.exit(voiced.cli.main())"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([*command, "models", "pull", "default"], **options)


def wait_for_bytes(count):
    deadline = time.monotonic() + 60
    while not any(f.stat().st_size >= count for f in paths.cache_dir().rglob("*.partial/*")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ready_made_whisper_is_taken_as_it_is(hub, capsys):
    files = {"model.bin": WEIGHTS, "config.json": b"{}", "tokenizer.json": b"[]"}
    files["vocabulary.txt"] = b"a"
    hub.repositories["Systran/faster-whisper-base"] = files | {"README.md": b"hello"}
    assert not models.is_stored("whisper", "base")
    folder = models.whisper_folder("base")
    assert {name: (folder / name).read_bytes() for name in files} == files
    assert not (folder / "README.md").exists()
    assert not list(paths.cache_dir().rglob("*.partial"))
    assert models.is_stored("whisper", "base")
    assert "passed over" not in capsys.readouterr().err


@pytest.mark.parametrize("name", [None, "qwen2.5-1.5b", QWEN, f"{QWEN}/{GGUF}"])
def test_ready_made_chat_model_by_any_name(qwen, name):
    assert models.chat_file(name).read_bytes() == WEIGHTS


def test_any_piper_voice_comes_with_its_settings(hub):
    path = "pt/pt_PT/tugão/medium/pt_PT-tugão-medium.onnx"
    hub.repositories["rhasspy/piper-voices"] = {path: WEIGHTS, f"{path}.json": b"{}"}
    voice = models.voice_file("pt_PT-tugão-medium")
    assert voice.read_bytes() == WEIGHTS
    assert voice.with_suffix(".onnx.json").read_bytes() == b"{}"


def test_a_refused_first_choice_is_named_once_and_never_asked_for_again(hub, capsys):
    hub.repositories["HuggingFaceTB/SmolLM2-360M-Instruct"] = {"smol.gguf": WEIGHTS}
    file = models.chat_file(None)
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "passed over" in line]
    assert QWEN in line and "using HuggingFaceTB/SmolLM2-360M-Instruct" in line
    hub.requests.clear()
    assert models.chat_file(None) == models.chat_file("smollm2-360m") == file
    assert hub.requests == [] and capsys.readouterr().err == ""


def test_an_outage_does_not_cost_the_first_choice(qwen):
    qwen.status = 503
    with pytest.raises(VoicedError, match=r"status 503.*try again"):
        models.chat_file(None)
    assert len(qwen.requests) == 1


def test_refusals_name_every_source(hub):
    with pytest.raises(VoicedError, match=r"Systran/faster-whisper-tiny.*openai/whisper-tiny.*401"):
        models.whisper_folder("tiny")


def test_no_network(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(VoicedError, match="check the network"):
            models.whisper_folder("tiny")


@pytest.mark.parametrize(
    ("variable", "value"), [("HF_HUB_OFFLINE", "1"), ("HF_ENDPOINT", "http://127.0.0.1:port")]
)
def test_a_variable_in_the_way_is_named(qwen, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(VoicedError, match=variable):
        models.chat_file(None)
    assert qwen.requests == []


def test_a_token_is_sent_only_if_set(qwen, monkeypatch):
    models.chat_file(None)
    assert not any("Authorization" in headers for _, headers in qwen.requests)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    models.chat_file(QWEN)
    assert qwen.requests[-1][1]["Authorization"] == "Bearer made-up"


def test_a_shaky_connection_fetches_no_byte_twice(qwen):
    qwen.faults = ["cut", "cut", 502, "cut", "cut"]
    assert models.chat_file(None).read_bytes() == WEIGHTS
    assert qwen.sent == len(WEIGHTS)


def test_a_server_that_cannot_resume_starts_again(qwen):
    qwen.faults, qwen.ranges = ["cut"], False
    assert models.chat_file(None).read_bytes() == WEIGHTS
    assert qwen.sent == len(WEIGHTS) * 1.5


def test_a_file_that_changed_upstream_is_not_continued(qwen):
    qwen.faults = ["cut", 500, 500]
    with pytest.raises(VoicedError):
        models.chat_file(None)
    qwen.repositories[QWEN][GGUF] = WEIGHTS[::-1]
    assert models.chat_file(None).read_bytes() == WEIGHTS[::-1]


def test_damage_on_the_way_is_never_installed(qwen):
    qwen.faults = ["flip"] * 3
    with pytest.raises(VoicedError, match="checksum"):
        models.chat_file(None)
    assert not models.is_stored("chat", None)
    assert models.chat_file(None).read_bytes() == WEIGHTS


@pytest.mark.parametrize("victim", [GGUF, "manifest.json"])
def test_a_stored_file_that_was_cut_short_is_fetched_again(qwen, victim):
    os.truncate(models.chat_file(None).with_name(victim), 10)
    assert not models.is_stored("chat", None)
    assert models.chat_file(None).read_bytes() == WEIGHTS


def test_an_unfit_model_is_refused_before_its_weights_arrive(hub):
    files = {"config.json": b'{"model_type": "bert"}', "tokenizer.json": b"{}"}
    hub.repositories["some/bert"] = files | {"model.safetensors": WEIGHTS}
    with pytest.raises(VoicedError, match=r"SmolLM2 family.*GGUF"):
        models.chat_file("some/bert")
    assert hub.sent < len(WEIGHTS)


def test_a_users_own_files_are_used_in_place(hub, tmp_path, monkeypatch):
    for name in ("a.gguf", "v.onnx", "v.onnx.json", "model.bin", "tokenizer.json"):
        (tmp_path / name).touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    assert models.chat_file("~/a.gguf") == tmp_path / "a.gguf"
    assert models.voice_file("~/v.onnx") == tmp_path / "v.onnx"
    assert models.whisper_folder(str(tmp_path)) == tmp_path
    with pytest.raises(UsageError, match=r"with its \.onnx\.json"):
        models.voice_file("~/a.gguf")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("role", "name", "words"),
    [
        ("whisper", "smal", "did you mean 'small'"),
        ("whisper", "", "voiced models"),
        ("whisper", "x" * 5000, "voiced models"),
        ("whisper", "../nowhere", "does not exist"),
        ("chat", "private/notes.gguf", "does not exist"),
        ("voice", "en_US-ljspeech", "did you mean 'en_US-ljspeech-medium'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_name_never_reaches_the_hub(hub, role, name, words):
    with pytest.raises(UsageError, match=words):
        models.obtain(role, name)
    assert hub.requests == []


@pytest.mark.slow
def test_a_killed_download_resumes(qwen):
    qwen.faults = ["stall"]
    with pull() as process:
        wait_for_bytes(50_000)
        process.kill()
    assert not models.is_stored("chat", None)
    assert models.chat_file(None).read_bytes() == WEIGHTS
    assert int(qwen.requests[-1][1]["Range"].strip("bytes=-")) >= 50_000


@pytest.mark.slow
def test_two_processes_download_once(qwen):
    qwen.faults = ["stall"]
    with pull() as first:
        wait_for_bytes(50_000)
        with pull() as second:
            assert "waiting for another download" in second.stderr.readline()
            qwen.go_on.set()
            assert first.communicate()[0] == second.communicate()[0]
    assert (first.returncode, second.returncode, qwen.sent) == (0, 0, len(WEIGHTS))


@pytest.mark.slow
def test_a_full_disk_is_one_sentence_and_loses_nothing(qwen):
    process = pull(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, 90_000)))
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert "free some space" in errors and "Traceback" not in errors
    assert models.chat_file(None).read_bytes() == WEIGHTS
    assert qwen.requests[-1][1]["Range"] == "bytes=90000-"


@pytest.mark.slow
def test_progress_is_a_bar_on_a_terminal(qwen, monkeypatch):
    qwen.repositories[QWEN][GGUF] = WEIGHTS * 30
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    shown = b""
    with pull(stderr=terminal), os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
        os.close(terminal)
        while more := stream.read(4096):
            shown += more
    assert b"/6.0 MB" in shown and b"% of" not in shown


def test_progress_is_a_few_plain_lines_in_a_log(qwen, capsys):
    qwen.repositories[QWEN][GGUF] = WEIGHTS * 30
    models.chat_file(None)
    out, err = capsys.readouterr()
    assert out == "" and "\x1b" not in err
    assert len(err.splitlines()) == 5 and err.endswith("100% of 6 MB\n")


def test_a_stored_model_is_found_without_heavy_libraries(qwen):
    models.chat_file(None)
    code = "import sys, voiced.models; voiced.models.chat_file(None); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "numpy", "rich", "pydantic", "filelock"} & set(loaded)


def test_a_bar_leaves_the_standard_streams_in_place(monkeypatch):
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "w") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setenv("TERM", "xterm")
        with progress.track("model", 6_000_000):
            assert sys.stderr is stream
            progress.report("a [b]line[/b]")
        text = b""
        while b"line" not in text:
            text += shown.read(4096)
    assert b"voiced: a [b]line[/b]" in text
