import tracemalloc

import av
import numpy as np
import pytest
import soundfile

from voiced.audio import files
from voiced.errors import VoicedError
from voiced.pcm import RATE, level_db


def tone(rate, seconds=2):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype("f4")


def save(path, seconds=2):
    if path.suffix != ".m4a":
        noise = np.random.default_rng(0).normal(0, 0.005, seconds * 44_100)
        return soundfile.write(path, tone(44_100, seconds) + noise, 44_100)
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", 44_100, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(44_100, seconds)[None], "flt", "mono")
        frame.sample_rate = 44_100
        return container.mux(stream.encode(frame) + stream.encode(None))


def assert_is_the_tone(samples):
    assert samples.dtype == np.float32
    assert len(samples) / RATE == pytest.approx(2, abs=0.06)
    assert level_db(samples) == pytest.approx(level_db(tone(RATE)), abs=0.5)
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == 440


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize(
    ("rate", "subtype"),
    [
        (8000, "PCM_U8"),
        (8000, "ULAW"),
        (16_000, "PCM_16"),
        (44_100, "PCM_24"),
        (48_000, "PCM_32"),
        (96_000, "FLOAT"),
        (192_000, "DOUBLE"),
    ],
)
def test_any_wav(tmp_path, rate, subtype, endian):
    soundfile.write(tmp_path / "a.wav", tone(rate), rate, subtype, endian)
    assert_is_the_tone(files.read(tmp_path / "a.wav"))


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_dead_and_inverted_channels(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(tone(48_000), gains), 48_000)
    assert_is_the_tone(files.read(tmp_path / "a.wav"))


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3", "m4a", "aiff"])
def test_other_formats_whatever_their_name(tmp_path, suffix):
    save(tmp_path / f"a.{suffix}")
    assert_is_the_tone(files.read((tmp_path / f"a.{suffix}").rename(tmp_path / "concat:b%d.wav")))


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "m4a", "aiff"])
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    save(path := tmp_path / f"a.{suffix}", seconds=4)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(VoicedError, match="cut off"):
        files.read(path)


def test_a_wav_recorded_through_a_pipe_is_whole(tmp_path):
    save(path := tmp_path / "a.wav")
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert_is_the_tone(files.read(path))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", "", "is empty"),
        ("a.mp3", "Shopping list\n" * 50, "not a recording"),
        ("a.ffconcat", "ffconcat version 1.0\nfile other.wav\n", "not a recording"),
        (
            "a.m3u8",
            "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.wav\n#EXT-X-ENDLIST\n",
            "not a recording",
        ),
    ],
)
def test_what_is_no_recording_is_refused_and_not_followed(tmp_path, name, content, cause):
    save(tmp_path / "other.wav")
    (tmp_path / name).write_text(content)
    with pytest.raises(VoicedError, match=cause):
        files.read(tmp_path / name)


def test_a_name_is_only_a_path(tmp_path):
    save(tmp_path / "a.wav")
    with pytest.raises(VoicedError, match="No such file"):
        files.read(f"file:{tmp_path}/a.wav")


def test_a_long_file_streams_in_and_out(tmp_path):
    with files.WavWriter(tmp_path / "a.wav", RATE) as wav:
        for _ in range(60):
            wav.write(tone(RATE))
    tracemalloc.start()
    length = sum(map(len, files.blocks(tmp_path / "a.wav")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 120 * RATE
    assert peak < length * 4 / 5


def test_an_unwritable_file_gets_a_sentence(tmp_path):
    with pytest.raises(VoicedError, match="Cannot write"):
        files.WavWriter(tmp_path / "no" / "a.wav", RATE)
