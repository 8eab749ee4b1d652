import argparse
import json
import subprocess
import sys

import pytest
import soundfile

from tests.support.controls import VOICED
from tests.support.kokoro import VOICE, kokoro_files
from tests.support.sound_server import SoundServer
from voiced.cli.commands import say as command
from voiced.errors import UsageError


def say(*arguments):
    parser = argparse.ArgumentParser()
    parser.set_defaults(config=None)
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments))


@pytest.fixture
def stdin(monkeypatch, tmp_path):
    (tmp_path / "stdin").touch()
    with (tmp_path / "stdin").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        yield (tmp_path / "stdin").write_bytes


def test_dry_run_prints_the_chunks(capsys):
    say("--dry-run", "Well, Dr. Lee paid **$5**. 你好。")
    assert capsys.readouterr().out == "Well,\nDoctor Lee paid five dollars.\n你好.\n"


def test_colour_codes_are_not_read_out(capsys):
    say("--dry-run", "\x1b[1;32mPassed\x1b[0m.")
    assert capsys.readouterr().out == "Passed.\n"


def test_an_ascii_terminal_gets_escapes(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert subprocess.check_output([VOICED, "say", "--dry-run", "Café."]) == b"Caf\\xe9.\n"


def test_a_file_from_windows_reads_like_a_clean_one(stdin, capsys):
    stdin(b"\xef\xbb\xbf1. One line\r\nthat goes on.\r\n")
    say("-", "--dry-run", "--json")
    chunks = [json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()]
    assert chunks == ["one,", "One line that goes on."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "nothing to say"),
        (b"...", "nothing to say"),
        (b"a " * 100_001, "over 200,000"),
        ("café".encode("latin-1"), "not UTF-8"),
    ],
    ids=["empty", "dots", "long", "latin-1"],
)
def test_bad_text_is_refused(stdin, data, cause):
    stdin(data)
    with pytest.raises(UsageError, match=cause):
        say("-")


@pytest.mark.slow
def test_out_writes_what_was_said(tmp_path, capsys):
    out = tmp_path / "said.wav"
    say("Good morning to you.", "--out", str(out), "--json")
    samples, rate = soundfile.read(out)
    assert abs(samples).max() > 0.1
    assert json.loads(capsys.readouterr().out) == {
        "file": str(out),
        "audio_ms": pytest.approx(1000 * len(samples) / rate, abs=2),
    }


@pytest.mark.slow
def test_voice_chooses_kokoro(tmp_path):
    kokoro_files()
    for name in ("a.wav", "b.wav"):
        say("Good morning.", "--voice", VOICE, "--out", str(tmp_path / name))
    first, second = (soundfile.read(tmp_path / name)[0] for name in ("a.wav", "b.wav"))
    assert abs(first).max() > 0.1
    assert first == pytest.approx(second, abs=1e-3)  # Piper never says it the same way twice


def test_a_voice_brings_its_language(capsys):
    say("--dry-run", "--voice", "ff_siwis", "6 × 7")
    assert capsys.readouterr().out == "6 fois 7.\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("af_hart", "did you mean 'af_heart'"), ("kokoro", "many voices"), ("zf_xiaoni", "Mandarin")],
)
def test_a_name_that_is_no_voice_is_refused(name, cause):
    with pytest.raises(UsageError, match=cause):
        say("Hello", "--voice", name)


def test_sound_and_json_cannot_share_standard_output():
    with pytest.raises(UsageError, match="drop one"):
        say("Hello", "--out", "-", "--json")


@pytest.mark.slow
def test_out_writes_mp3(tmp_path):
    say("Good morning to you.", "--out", str(tmp_path / "a.mp3"))
    assert soundfile.info(tmp_path / "a.mp3").format == "MP3"
    assert abs(soundfile.read(tmp_path / "a.mp3")[0]).max() > 0.1


@pytest.mark.slow
def test_say_pipes_into_transcribe(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICED_LISTEN__MODEL", "base")
    speak = [VOICED, "say", "Good morning to you.", "--out", "-"]
    sound = subprocess.check_output(speak, cwd=tmp_path)
    heard = json.loads(subprocess.check_output([VOICED, "transcribe", "-", "--json"], input=sound))
    assert heard["file"] == "-"
    assert "good morning" in heard["text"].lower()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_it_is_heard_on_a_sound_server(monkeypatch):
    with SoundServer() as server, server.record() as recording:
        monkeypatch.setenv("PULSE_SERVER", server.env["PULSE_SERVER"])
        program = "import sys, voiced.cli; sys.exit(voiced.cli.main())"
        subprocess.run([sys.executable, "-c", program, "say", "Good morning."], check=True)
        recording.wait_for_sound(then_quiet_s=0.3)
        assert abs(recording.samples).max() > 0.1
