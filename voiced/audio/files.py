"""Reads recordings of any format as 16 kHz mono, and writes WAV files."""

import os
import struct
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, Literal, Self

import av
import numpy as np
from av.container import InputContainer

from voiced.audio.convert import NO_SAMPLES, Downmix, Resampler
from voiced.errors import VoicedError
from voiced.pcm import RATE, Samples, as_pcm16

# FFmpeg gets an open file, no protocols, and no format that refers to other files.
_CONFINED = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv",
}
_RATES = range(1_000, 768_001)
_UNKNOWN_SIZE = 0x7FFF_0000  # recorders that write to a pipe declare this much or more
_LONGEST_OGG_PAGE = 65_307

# A WAV file's format tags.
_PCM = 1
_FLOAT = 3
_A_LAW = 6
_MU_LAW = 7
_EXTENSIBLE = 0xFFFE


class _CutOffError(Exception):
    pass


def read(path: Path | str) -> Samples:
    """The whole recording."""
    return np.concatenate([NO_SAMPLES, *blocks(path)])


def blocks(path: Path | str) -> Iterator[Samples]:
    """The recording about a second at a time, so that its length costs no memory."""
    try:
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise VoicedError(f"{path} is empty; record it again.")
            if file.seekable() and _ends_early(file):
                raise _CutOffError
            with _open(file) as container:
                yield from _decode(container, path)
    except _CutOffError:
        raise VoicedError(f"{path} is cut off or damaged; copy or record it again.") from None
    except av.FFmpegError:
        raise VoicedError(
            f"{path} is not a recording, or is cut off; use a WAV, FLAC, Ogg, MP3 or M4A file."
        ) from None
    except OSError as error:
        raise VoicedError(f"Cannot read {path}: {error.strerror}; check the path.") from None


def _open(file: BufferedReader) -> InputContainer:
    name, options = _big_endian_wav(file.peek()) or (None, _CONFINED)
    return av.open(file, "r", name, options, metadata_errors="ignore")


def _big_endian_wav(head: bytes) -> tuple[str, dict[str, str]] | None:
    """The raw format and options with which FFmpeg reads a big-endian WAV file; else None.

    FFmpeg refuses or misreads most such files, but takes their bare samples.
    """
    form = head.find(b"fmt ") + 8
    data = head.find(b"data") + 8
    if head[:4] != b"RIFX" or not 8 <= form <= data - 24:
        return None
    tag, channels, rate, _, size, _ = struct.unpack_from(">HHIIHH", head, form)
    floating = tag == _FLOAT or (tag == _EXTENSIBLE and _FLOAT in head[form + 24 : form + 28])
    bits = size * 8 // max(channels, 1)
    linear = f"{'f' if floating else 's'}{bits}be"
    formats = {_PCM: linear, _FLOAT: linear, _EXTENSIBLE: linear, _A_LAW: "alaw", _MU_LAW: "mulaw"}
    name = formats.get(tag, "")
    if name not in av.formats_available:
        return None
    return name, {
        "sample_rate": f"{rate}",
        "ch_layout": f"{channels}C",
        "skip_initial_bytes": f"{data}",
    }


def _ends_early(file: BinaryIO) -> bool:
    """Whether a WAV or Ogg file is cut off. FFmpeg takes their length from what is left."""
    head = file.read(8)
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _LONGEST_OGG_PAGE))
    tail = file.read()
    file.seek(0)
    if head[:4] in (b"RIFF", b"RIFX"):
        order: Literal["little", "big"] = "little" if head[:4] == b"RIFF" else "big"
        return size < int.from_bytes(head[4:], order) < _UNKNOWN_SIZE
    if head[:4] == b"OggS":
        page = tail[tail.rfind(b"OggS\0") :]
        # A page has 27 bytes of header, the last of which counts the segment sizes that follow.
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    return False


def _decode(container: InputContainer, path: Path | str) -> Iterator[Samples]:
    if not container.streams.audio:
        raise VoicedError(f"{path} has no sound track; use a recording.")
    stream = container.streams.audio[0]
    seconds = 0.0
    # Files joined end to end may change their format on the way.
    for (rate, channels, _), frames in groupby(_frames(container), _format):
        if rate not in _RATES:
            raise VoicedError(f"{path} claims {rate} samples a second; save it at 8 to 192 kHz.")
        downmix = Downmix(channels)
        resample = Resampler(rate, RATE)
        for second in _in_seconds(frames, rate):
            seconds += len(second) / channels / rate
            yield resample(downmix(np.nan_to_num(second, posinf=0, neginf=0)))
        yield resample.flush()
    if not seconds:
        raise VoicedError(f"{path} holds no sound; record it again.")
    # Without a header, an MP3 or AAC file's length is FFmpeg's guess from the bit rate.
    guessed = container.format.name in ("mp3", "aac") and not stream.start_time
    stated_s = (stream.duration or 0) * (stream.time_base or 0)
    if not guessed and container.format.name != "wav" and seconds < stated_s * 0.98 - 0.2:
        raise _CutOffError


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Decoded frames. A stray packet, such as a tag, is skipped; a loss shows in the length."""
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue


def _format(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _in_seconds(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[Samples]:
    to_float = av.AudioResampler("flt", frame_size=rate)
    for frame in frames:
        frame.pts = None
        yield from (np.asarray(out.to_ndarray()[0], np.float32) for out in to_float.resample(frame))
    yield from (np.asarray(out.to_ndarray()[0], np.float32) for out in to_float.resample(None))


class WavWriter:
    """A 16-bit mono WAV file that is whole after every `write`."""

    def __init__(self, path: Path, rate: int) -> None:
        self._path = path
        with self._reporting():
            self._file = path.open("wb")
        self._wav = wave.Wave_write(self._file)
        self._wav.setparams((1, 2, rate, 0, "NONE", ""))

    def write(self, samples: Samples) -> None:
        with self._reporting():
            self._wav.writeframes(as_pcm16(samples))
            self._file.flush()

    def close(self) -> None:
        with self._reporting(), self._file:
            self._wav.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise VoicedError(
                f"Cannot write {self._path}: {error.strerror}; choose another file."
            ) from None
