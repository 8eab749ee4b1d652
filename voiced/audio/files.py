"""Reads recordings of any format as 16 kHz mono."""

import logging
import shutil
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from voiced.audio.convert import NO_SAMPLES, DcBlocker, Downmix, Resampler
from voiced.audio.truncation import is_truncated
from voiced.errors import VoicedError
from voiced.pcm import RATE, Samples

log = logging.getLogger(__name__)

# FFmpeg gets an open file, no protocols, and no format that refers to other files.
_CONFINED = {
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav,wv",
}
_RATES = range(1_000, 768_001)
_HEAD_BYTES = 4096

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
    """The recording about a second at a time, so that its length costs no memory.

    The string "-" is standard input. Several sound tracks come one after another.
    """
    name = "Standard input" if path == "-" else str(path)
    try:
        with _seekable(path) as file:
            yield from blocks_in(file, name)
    except OSError as error:
        raise VoicedError(f"Cannot read {path}: {error.strerror}; check the path.") from None


def blocks_in(file: BinaryIO, name: str) -> Iterator[Samples]:
    """Like `blocks`, from an open file that can seek. Errors call it `name`."""
    try:
        if not file.read(1):
            raise VoicedError(f"{name} is empty; record it again.")
        if is_truncated(file):
            raise _CutOffError
        yield from _all_tracks(file, name)
    except _CutOffError:
        raise VoicedError(f"{name} is cut off or damaged; copy or record it again.") from None
    except av.FFmpegError:
        raise VoicedError(
            f"{name} is not a recording, or is cut off; use a WAV, FLAC, Ogg, MP3 or M4A file."
        ) from None


@contextmanager
def _seekable(path: Path | str) -> Iterator[BinaryIO]:
    """The file, or a nameless copy of a pipe: M4A, further tracks and the checks need to seek."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        if not file.seekable() or file.tell():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        yield file


def _all_tracks(file: BinaryIO, name: str) -> Iterator[Samples]:
    with _open(file) as container:
        tracks = _readable_tracks(container, name)
    heard = False
    for track in tracks:
        if heard:
            yield np.zeros(RATE, np.float32)  # so that no sentence runs into the next track's
        with _open(file) as container:
            for block in _decode(container, container.streams.audio[track], name):
                heard = heard or len(block) > 0
                yield block
    if not heard:
        raise VoicedError(f"{name} holds no sound; record it again.")


def _readable_tracks(container: InputContainer, name: str) -> list[int]:
    streams = container.streams.audio
    tracks = [track for track, stream in enumerate(streams) if stream.cctx]
    if not tracks:
        raise VoicedError(f"{name} has no sound track that can be read; use a recording.")
    if len(tracks) < len(streams):  # such as the spatial copy in an iPhone's video
        log.warning("%s has a sound track in an unknown format, which is left out", name)
    if len(tracks) > 1:
        log.warning("%s has %d sound tracks, which are read one after another", name, len(tracks))
    return tracks


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    name, options = _big_endian_wav(file.read(_HEAD_BYTES)) or (None, _CONFINED)
    file.seek(0)
    return av.open(file, "r", format=name, options=options)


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


def _decode(container: InputContainer, stream: av.AudioStream, name: str) -> Iterator[Samples]:
    seconds = 0.0
    # Files joined end to end may change their format on the way.
    for (rate, channels, _), frames in groupby(_frames(container, stream), _format):
        if rate not in _RATES:
            raise VoicedError(f"{name} claims {rate} samples a second; save it at 8 to 192 kHz.")
        block_dc = DcBlocker(rate, channels)
        downmix = Downmix(channels)
        resample = Resampler(rate, RATE)
        for second in _in_seconds(frames, rate):
            seconds += len(second) / channels / rate
            yield resample(downmix(block_dc(np.nan_to_num(second, posinf=0, neginf=0))))
        yield resample.flush()
    # Without a header, an MP3 or AAC file's length is FFmpeg's guess from the bit rate.
    guessed = container.format.name in ("mp3", "aac") and not stream.start_time
    stated_s = (stream.duration or 0) * (stream.time_base or 0)
    if not guessed and container.format.name != "wav" and seconds < stated_s * 0.98 - 0.2:
        raise _CutOffError


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Decoded frames. A stray packet, such as a tag, is skipped; a loss shows in the length."""
    for packet in container.demux(stream):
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
