import io
import os
import threading
import tracemalloc
from contextlib import closing

import av
import numpy as np
import pytest
import soundfile

from tests.support import clips
from voiced.audio import files
from voiced.audio.writers import WavWriter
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
    with closing(WavWriter(tmp_path / "a.wav", RATE)) as wav:
        for _ in range(60):
            wav.write(tone(RATE))
    tracemalloc.start()
    length = sum(map(len, files.blocks(tmp_path / "a.wav")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 120 * RATE
    assert peak < length * 4 / 5


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def encoded(container, codec, options=None, *, tracks=None, piped=False):
    """The tone, or these tracks, as FFmpeg writes them to a file or a pipe."""
    target = Pipe() if piped else io.BytesIO()
    tracks = tracks or [tone(48_000)]
    with av.open(target, "w", container, options=options) as output:
        streams = [output.add_stream(codec, 48_000, layout="mono") for _ in tracks]
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate = 48_000
            frame.pts = 0
            output.mux(stream.encode(frame) + stream.encode(None))
    return target.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "recording").write_bytes(data)
        return files.read(tmp_path / "recording")

    return read


ID3V2 = b"ID3\4\0\0\0\0\1\0" + bytes(128)
ID3V1 = b"TAG" + b"A title".ljust(125)
SIZED = {
    "webm": lambda: encoded("webm", "libopus"),
    "live webm": lambda: encoded("webm", "libopus", piped=True),
    "mka": lambda: encoded("matroska", "flac"),
    "rf64": lambda: encoded("wav", "pcm_s16le", {"rf64": "always"}),
    "w64": lambda: encoded("w64", "pcm_s16le"),
    "caf": lambda: encoded("caf", "pcm_s16be"),
    "aac": lambda: encoded("adts", "aac"),
    "tagged aac": lambda: ID3V2 + encoded("adts", "aac") + ID3V1,
    "ac3": lambda: encoded("ac3", "ac3"),
    "fragmented mp4": lambda: encoded("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
}


@pytest.mark.parametrize("kind", SIZED)
def test_a_cut_that_a_header_shows_is_refused_and_the_whole_file_is_read(read, kind):
    data = SIZED[kind]()
    assert_is_the_tone(read(data))
    with pytest.raises(VoicedError, match="cut off"):
        read(data[: len(data) // 2 + 1])


@pytest.mark.parametrize("container", ["caf", "au"])
def test_a_stream_that_states_no_length_is_whole(read, container):
    assert_is_the_tone(read(encoded(container, "pcm_s16be", piped=True)))


def test_a_browsers_webm_whose_clusters_have_no_size_is_whole(read):
    data = encoded("webm", "libopus", piped=True)
    size_at = data.index(b"\x1f\x43\xb6\x75") + 4
    body_at = size_at + 9 - data[size_at].bit_length()
    assert_is_the_tone(read(data[:size_at] + b"\x01" + b"\xff" * 7 + data[body_at:]))


@pytest.mark.parametrize("kind", ["webm", "fragmented mp4"])
def test_a_tag_after_the_end_is_no_cut(read, kind):
    assert_is_the_tone(read(SIZED[kind]() + ID3V1))


def test_every_sound_track_is_read(read):
    samples = read(encoded("matroska", "flac", tracks=[tone(48_000) * 0, tone(48_000)]))
    assert not samples[: 3 * RATE].any()
    assert_is_the_tone(samples[3 * RATE :])


def test_a_track_in_an_unknown_format_does_not_cost_the_others(read, caplog):
    data = encoded("matroska", "flac", tracks=[tone(48_000) * 0, tone(48_000)])
    assert_is_the_tone(read(data.replace(b"A_FLAC", b"A_WHAT", 1)))
    assert "left out" in caplog.text


@pytest.mark.parametrize(
    ("gains", "offsets"), [((1,), (0.45,)), ((1, 1), (0.45, -0.45)), ((1, 0), (0, 0.9))]
)
def test_a_dc_offset_is_removed(tmp_path, gains, offsets):
    soundfile.write(tmp_path / "a.wav", np.outer(tone(48_000), gains) + offsets, 48_000)
    assert_is_the_tone(files.read(tmp_path / "a.wav"))


def test_speech_without_an_offset_is_read_exactly():
    exact = soundfile.read(clips.path("long"), dtype="float32")[0]
    np.testing.assert_array_equal(files.read(clips.path("long")), exact)


def test_a_pipe_on_standard_input_is_read_and_checked_like_a_file(monkeypatch):
    def piped(data):
        ours, theirs = os.pipe()

        def feed():
            with os.fdopen(theirs, "wb") as pipe:
                pipe.write(data)

        threading.Thread(target=feed).start()
        with os.fdopen(ours) as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            return files.read("-")

    assert_is_the_tone(piped(encoded("ipod", "alac")))  # whose index is at its end
    with pytest.raises(VoicedError, match="Standard input is cut off"):
        piped(encoded("wav", "pcm_s16le")[:100_000])


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3"])
def test_a_tag_that_is_not_utf_8_does_not_cost_the_sound(read, tmp_path, ending):
    with soundfile.SoundFile(tmp_path / f"a.{ending}", "w", 48_000, 1) as file:
        file.title = "Caf? cr?me"
        file.write(tone(48_000))
    data = (tmp_path / f"a.{ending}").read_bytes()
    assert b"Caf? cr?me" in data
    assert_is_the_tone(read(data.replace(b"Caf? cr?me", "Café crème".encode("latin-1"))))
