"""Finds recordings that are cut off, from the sizes in their headers.

FFmpeg takes the length of these formats from what is left, and reads that without complaint.
"""

import os
from collections.abc import Callable
from typing import BinaryIO, Literal

# Given the bytes at the start of a chunk, how far on the next one is; None if they do not say.
_Step = Callable[[bytes], int | None]

_HEADER_BYTES = 32
_UNKNOWN_WAV_SIZE = 0x7FFF_0000  # recorders that write to a pipe declare this much or more
_UNKNOWN_LARGE_SIZE = 1 << 62
_LONGEST_OGG_PAGE = 65_307
_MATROSKA = b"\x1a\x45\xdf\xa3"
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_AC3_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640)
_AC3_RATES = (48_000, 44_100, 32_000)
_AC3_FRAME_SAMPLES = 1536


def is_truncated(file: BinaryIO) -> bool:
    """Whether a header promises more bytes than the file has. Leaves the file at its start."""
    try:
        return _is_truncated(file, file.seek(0, os.SEEK_END))
    finally:
        file.seek(0)


def _is_truncated(file: BinaryIO, size: int) -> bool:
    file.seek(0)
    head = file.read(_HEADER_BYTES)
    match head[:4]:
        case b"RIFF" | b"RIFX":
            order: Literal["little", "big"] = "little" if head[:4] == b"RIFF" else "big"
            return size < int.from_bytes(head[4:8], order) < _UNKNOWN_WAV_SIZE
        case b"RF64" | b"BW64":
            return size < int.from_bytes(head[20:28], "little") < _UNKNOWN_LARGE_SIZE
        case b"riff":  # Wave64
            return size < int.from_bytes(head[16:24], "little") < _UNKNOWN_LARGE_SIZE
        case b"OggS":
            return _last_ogg_page_is_cut(file, size)
        case b"caff":
            return _overruns(file, size, _caf_chunk, start=8)
    if head.startswith(_MATROSKA):
        return _matroska_is_cut(file, size)
    return _overruns(file, size, _mp4_box if head[4:8] == b"ftyp" else _bare_frame)


def _last_ogg_page_is_cut(file: BinaryIO, size: int) -> bool:
    file.seek(max(0, size - _LONGEST_OGG_PAGE))
    tail = file.read(_LONGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    # A page has 27 bytes of header, the last of which counts the segment sizes that follow.
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _matroska_is_cut(file: BinaryIO, size: int) -> bool:
    """A segment that states its size settles it, whatever follows. A live one is followed."""
    file.seek(0)
    start = _matroska_element(_read_header(file)) or 0
    file.seek(min(start, size))
    head = _read_header(file)
    length = _matroska_element(head) or 0
    states_size = length > _HEADER_BYTES  # else the step was only over its header
    if head.startswith(_MATROSKA_SEGMENT) and states_size:
        return start + length > size
    return _overruns(file, size, _matroska_element)


def _read_header(file: BinaryIO) -> bytes:
    return file.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\0")


def _overruns(file: BinaryIO, size: int, step: _Step, start: int = 0) -> bool:
    """Whether a chain of chunks leads past the end. Bytes that are no chunk end the chain."""
    position = start
    while position < size:
        file.seek(position)
        if not (length := step(_read_header(file))):
            return False
        position += length
    return position > size


def _caf_chunk(head: bytes) -> int | None:
    length = int.from_bytes(head[4:12])
    return 12 + length if head[:4].islower() and length < _UNKNOWN_LARGE_SIZE else None


def _mp4_box(head: bytes) -> int | None:
    # Other boxes hold no sound, and phones append data of their own that looks like none.
    if head[4:8] not in (b"ftyp", b"moov", b"moof", b"mdat", b"free", b"wide", b"sidx", b"styp"):
        return None
    length = int.from_bytes(head[:4])
    return int.from_bytes(head[8:16]) if length == 1 else length


def _matroska_element(head: bytes) -> int | None:
    """An element of unknown size, as a live recorder writes it, is entered instead of skipped."""
    id_bytes = 9 - head[0].bit_length()
    size_bytes = 9 - head[id_bytes].bit_length()
    if id_bytes > 4 or size_bytes > 8:
        return None
    header = id_bytes + size_bytes
    unknown = (1 << 7 * size_bytes) - 1
    length = int.from_bytes(head[id_bytes:header]) & unknown
    return header if length == unknown else header + length


def _bare_frame(head: bytes) -> int | None:
    """An AAC (ADTS) or AC-3 frame, or an ID3 tag among them."""
    if head.startswith(b"ID3"):
        return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    if head[0] == 0xFF and head[1] & 0xF6 == 0xF0:
        return int.from_bytes(head[3:6]) >> 5 & 0x1FFF
    rate_code, size_code = divmod(head[4], 64)
    is_ac3 = head.startswith(b"\x0b\x77") and head[5] >> 3 <= 8
    if not is_ac3 or rate_code >= len(_AC3_RATES) or size_code >= 2 * len(_AC3_KBPS):
        return None
    rate = _AC3_RATES[rate_code]
    words = _AC3_KBPS[size_code // 2] * 1000 * _AC3_FRAME_SAMPLES // (16 * rate)
    padding = size_code % 2 if rate == 44_100 else 0
    return 2 * (words + padding)
