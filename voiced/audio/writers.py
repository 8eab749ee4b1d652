"""Writes mono audio to a file, in the format that its ending names, or to standard output."""

import fcntl
import logging
import os
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Self, cast

import av
import numpy as np
from av.container import OutputContainer

from voiced.errors import VoicedError
from voiced.pcm import Samples, as_pcm16

log = logging.getLogger(__name__)

# ending: (FFmpeg's container, its codec)
_FORMATS = {
    ".aac": ("adts", "aac"),
    ".aif": ("aiff", "pcm_s16be"),
    ".aiff": ("aiff", "pcm_s16be"),
    ".au": ("au", "pcm_s16be"),
    ".caf": ("caf", "pcm_s16be"),
    ".flac": ("flac", "flac"),
    ".m4a": ("ipod", "aac"),
    ".m4b": ("ipod", "aac"),
    ".mka": ("matroska", "libopus"),
    ".mp3": ("mp3", "libmp3lame"),
    ".mp4": ("mp4", "aac"),
    ".oga": ("ogg", "libopus"),
    ".ogg": ("ogg", "libopus"),
    ".opus": ("ogg", "libopus"),
    ".w64": ("w64", "pcm_s16le"),
    ".webm": ("webm", "libopus"),
}
_OPUS_RATE = 48_000
_BITS_A_SECOND = 64_000
_UNKNOWN_SIZE = 0x7FFF_F000  # what other programs put in a WAV header on a pipe


def open_writer(path: Path | str, rate: int) -> AudioWriter:
    """The string "-" is standard output. That, and a file with an unknown ending, gets WAV."""
    ending = Path(path).suffix.lower()
    if ending in _FORMATS:
        return EncodingWriter(Path(path), rate, *_FORMATS[ending])
    if ending not in ("", ".wav", ".wave"):
        log.warning("%s is written as WAV, since voiced writes no %s format", path, ending)
    return WavWriter(path, rate)


class AudioWriter(ABC):
    def __init__(self, path: Path | str) -> None:
        self._name = "standard output" if path == "-" else path

    @abstractmethod
    def write(self, samples: Samples) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise VoicedError(
                f"Cannot write {self._name}: {error.strerror}; choose another file."
            ) from None


class WavWriter(AudioWriter):
    """A 16-bit WAV file that is whole after every `write`. On a pipe it states no length."""

    def __init__(self, path: Path | str, rate: int) -> None:
        super().__init__(path)
        self._rate = rate
        self._size = 0
        with self._reporting():
            self._file = _open(path)
            self._rewinds = _can_rewind(self._file)
            self._file.write(self._header(0 if self._rewinds else _UNKNOWN_SIZE))

    def write(self, samples: Samples) -> None:
        with self._reporting():
            self._size += self._file.write(as_pcm16(samples))
            if self._rewinds:
                end = self._file.tell()
                self._file.seek(0)
                self._file.write(self._header(min(self._size, _UNKNOWN_SIZE)))
                self._file.seek(end)
            self._file.flush()

    def close(self) -> None:
        with self._reporting():
            self._file.close()

    def _header(self, size: int) -> bytes:
        form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, self._rate, 2 * self._rate, 2, 16)
        data = struct.pack("<4sI", b"data", size)
        return struct.pack("<4sI4s", b"RIFF", 36 + size, b"WAVE") + form + data


class EncodingWriter(AudioWriter):
    """A file that FFmpeg encodes. It is whole once closed."""

    def __init__(self, path: Path, rate: int, container: str, codec: str) -> None:
        super().__init__(path)
        self._rate = rate
        self._written = 0
        self._failed = False
        with self._reporting():
            path.open("wb").close()  # FFmpeg would not report a bad path before the first sound
            self._container = av.open(f"file:{path}", "w", container)
        self._stream = _add_stream(self._container, codec, rate)

    def write(self, samples: Samples) -> None:
        if not len(samples):
            return
        frame = _frame(samples, self._rate, self._written)
        self._written += len(samples)
        self._encode(frame)

    def close(self) -> None:
        with self._reporting(), self._container:
            self._encode(None)

    def _encode(self, frame: av.AudioFrame | None) -> None:
        if self._failed:  # FFmpeg crashes if it is given more after a failed write
            return
        with self._reporting():
            try:
                self._container.mux(self._stream.encode(frame))
            except av.FFmpegError:
                self._failed = True
                raise


class StreamEncoder:
    """Encodes for a reader that cannot wait for the end, so no header states a length.

    FLAC alone comes whole at the end: libsndfile cannot read one of unknown length.
    """

    def __init__(self, rate: int, container: str, codec: str) -> None:
        self._rate = rate
        self._written = 0
        self._output = _WholeFile() if container == "flac" else _Pipe()
        # Without bitexact, a WAV header is longer than the 44 bytes that simple clients skip.
        options = {"fflags": "+bitexact", "flush_packets": "1"}
        if container == "ogg":
            options["page_duration"] = "100000"  # in microseconds; by default a second is held back
        self._container = av.open(self._output, "w", container, options)
        self._stream = _add_stream(self._container, codec, rate)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def encode(self, samples: Samples) -> bytes:
        """The bytes that have become ready."""
        if len(samples):
            self._container.mux(self._stream.encode(_frame(samples, self._rate, self._written)))
            self._written += len(samples)
        return self._output.take()

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode(None))
        self._container.close()
        return self._output.getvalue()


class _WholeFile(BytesIO):
    def take(self) -> bytes:
        return b""


class _Pipe(BytesIO):
    def seekable(self) -> bool:
        """So FFmpeg never goes back to what has been taken."""
        return False

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def _add_stream(container: OutputContainer, codec: str, rate: int) -> av.AudioStream:
    added = container.add_stream(codec, _OPUS_RATE if codec == "libopus" else rate)
    stream = cast(av.AudioStream, added)
    stream.cctx.layout = "mono"
    stream.cctx.bit_rate = _BITS_A_SECOND
    return stream


def _frame(samples: Samples, rate: int, position: int) -> av.AudioFrame:
    row = np.frombuffer(as_pcm16(samples), np.int16)[None]
    frame = av.AudioFrame.from_ndarray(row, format="s16", layout="mono")
    frame.sample_rate = rate
    frame.pts = position
    return frame


def _open(path: Path | str) -> BinaryIO:
    if path == "-":
        return os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
    return Path(path).open("wb")


def _can_rewind(file: BinaryIO) -> bool:
    """Whether its start can be written again. Standard output may be a pipe, or appended to."""
    appending = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND
    return file.seekable() and not file.tell() and not appending
