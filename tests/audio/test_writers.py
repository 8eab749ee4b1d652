import os
from contextlib import closing

import av
import numpy as np
import pytest
import soundfile

from voiced.audio import files
from voiced.audio.writers import open_writer
from voiced.errors import VoicedError
from voiced.pcm import RATE, as_pcm16, level_db

TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(22_050) / 22_050)).astype("f4")


def write(path):
    with closing(open_writer(path, 22_050)) as writer:
        for part in np.split(TONE, [0, 7, 5000]):
            writer.write(part)


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.mp3", "mp3", "mp3"),
        ("concat:A%d.MP3", "mp3", "mp3"),
        ("a.flac", "flac", "flac"),
        ("a.ogg", "ogg", "opus"),
        ("a.opus", "ogg", "opus"),
        ("a.webm", "webm", "opus"),
        ("a.m4a", "m4a", "aac"),
        ("a.aac", "aac", "aac"),
        ("a.aiff", "aiff", "pcm_s16be"),
        ("a.au", "au", "pcm_s16be"),
        ("a.caf", "caf", "pcm_s16be"),
        ("a.w64", "w64", "pcm_s16le"),
        ("a.wav", "wav", "pcm_s16le"),
        ("a", "wav", "pcm_s16le"),
    ],
)
def test_the_ending_chooses_the_format(tmp_path, monkeypatch, caplog, name, container, codec):
    monkeypatch.chdir(tmp_path)
    write(name)
    with av.open(tmp_path / name) as written:
        assert container in written.format.name.split(",")
        assert written.streams.audio[0].cctx.codec.canonical_name == codec
    samples = files.read(name)
    assert len(samples) / RATE == pytest.approx(1, abs=0.1)
    assert level_db(samples) == pytest.approx(level_db(TONE), abs=0.7)
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == 440
    assert not caplog.text


def test_an_unknown_ending_gets_wav_and_a_warning(tmp_path, caplog):
    write(tmp_path / "a.wma")
    assert soundfile.info(tmp_path / "a.wma").format == "WAV"
    assert "written as WAV" in caplog.text


def test_standard_output_may_be_a_pipe(tmp_path, monkeypatch):
    ours, theirs = os.pipe()
    with os.fdopen(theirs, "w") as stdout:
        monkeypatch.setattr("sys.stdout", stdout)
        write("-")
    with os.fdopen(ours, "rb") as pipe:
        (tmp_path / "a.wav").write_bytes(pipe.read())
    assert soundfile.read(tmp_path / "a.wav", dtype="int16")[0].tobytes() == as_pcm16(TONE)


@pytest.mark.parametrize("mode", ["w", "a"])
def test_standard_output_may_be_a_file(tmp_path, monkeypatch, mode):
    with (tmp_path / "a.wav").open(mode) as stdout:
        monkeypatch.setattr("sys.stdout", stdout)
        write("-")
    assert soundfile.read(tmp_path / "a.wav", dtype="int16")[0].tobytes() == as_pcm16(TONE)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a"])
def test_a_missing_folder_and_a_full_disk_get_a_sentence(tmp_path, name):
    with pytest.raises(VoicedError, match=r"Cannot write.*No such file"):
        open_writer(tmp_path / "no" / name, RATE)
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(VoicedError, match=r"Cannot write.*No space"):
        write(tmp_path / name)
