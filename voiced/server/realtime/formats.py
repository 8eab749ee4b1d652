"""The protocol's audio formats: 16-bit PCM at 24 kHz, and G.711 at 8 kHz."""

from functools import cache
from typing import Literal, Self

import av
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from voiced.pcm import Samples, as_pcm16
from voiced.server.realtime.wire import Fields

_PCM_RATE = 24_000
_G711_RATE = 8000
_CODECS = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}


class Format(Fields):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    stated_rate: int | None = Field(None, alias="rate")

    @model_validator(mode="after")
    def _has_its_rate(self) -> Self:
        if self.stated_rate not in (None, self.rate):
            raise ValueError(f"the rate of {self.type} is always {self.rate}")
        self.stated_rate = None if self.type in _CODECS else _PCM_RATE
        return self

    @property
    def rate(self) -> int:
        return _G711_RATE if self.type in _CODECS else _PCM_RATE

    def decode(self, audio: bytes) -> bytes:
        """As 16-bit PCM, at the same rate."""
        if self.type not in _CODECS:
            return audio
        return _decoding(_CODECS[self.type])[np.frombuffer(audio, np.uint8)].tobytes()

    def encode(self, samples: Samples) -> bytes:
        pcm = as_pcm16(samples)
        if self.type not in _CODECS:
            return pcm
        return _encoding(_CODECS[self.type])[np.frombuffer(pcm, np.uint16)].tobytes()


@cache
def _decoding(codec: str) -> NDArray[np.int16]:
    """G.711 codes each sample alone, so FFmpeg's codec is run once, over every value."""
    [frame] = _context(codec, "r").decode(av.Packet(bytes(range(256))))
    return np.asarray(frame.to_ndarray()[0], np.int16)


@cache
def _encoding(codec: str) -> NDArray[np.uint8]:
    every = np.arange(1 << 16, dtype=np.uint16).view(np.int16)[None]
    frame = av.AudioFrame.from_ndarray(every, format="s16", layout="mono")
    frame.sample_rate = _G711_RATE
    return np.frombuffer(b"".join(map(bytes, _context(codec, "w").encode(frame))), np.uint8)


def _context(codec: str, mode: Literal["r", "w"]) -> av.AudioCodecContext:
    context = av.CodecContext.create(codec, mode)
    assert isinstance(context, av.AudioCodecContext)
    context.sample_rate = _G711_RATE
    context.layout = "mono"
    context.format = "s16"
    return context
