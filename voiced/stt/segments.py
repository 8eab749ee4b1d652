"""Transcribes sound of any length, in stretches that are cut where it is quietest."""

from dataclasses import replace

import numpy as np

from voiced.pcm import FRAME_SAMPLES, RATE, Samples
from voiced.stt.base import NOTHING, Recogniser, Recognition

LIVE_STRETCH_S = 7  # the encoder's time grows with the stretch, and the last one is waited for
LONGEST_STRETCH_S = 28


class LiveTranscript:
    """The words of a growing utterance. Its start is settled and never heard again."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._settled = NOTHING
        self._settled_samples = 0
        self._draft = NOTHING

    @property
    def settled_s(self) -> float:
        return self._settled_samples / RATE

    async def settle(self, samples: Samples, stretch_s: float) -> None:
        """Leave at most `stretch_s` of the utterance unsettled. Safe to cancel."""
        stretch = int(stretch_s * RATE)
        while len(rest := samples[self._settled_samples :]) > stretch:
            cut = quietest_point(rest[:stretch])
            part = await self._recognise(rest[:cut], hurried=False)
            part, self._draft = _continued(part, self._draft)
            self._settled = joined(self._settled, part)
            self._settled_samples += cut

    async def update(self, samples: Samples, *, hurried: bool = False) -> Recognition:
        """`samples` is all of the utterance so far. Safe to cancel."""
        await self.settle(samples, LONGEST_STRETCH_S)
        last = await self._recognise(samples[self._settled_samples :], hurried)
        if last.doubtful:
            return last
        self._draft = last
        return joined(self._settled, last)

    async def _recognise(self, samples: Samples, hurried: bool) -> Recognition:
        return await self._recogniser.recognise(
            samples, self._settled, self._draft, hurried=hurried
        )


def joined(first: Recognition, second: Recognition) -> Recognition:
    if not second.text:
        return first
    return replace(second, text=first.text + second.text, tokens=first.tokens + second.tokens)


def quietest_point(samples: Samples) -> int:
    """The middle of the quietest fifth of a second, away from either end."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = np.convolve(np.square(frames).sum(axis=1), np.hanning(21), "same")
    first, last = len(power) // 3, len(power) - 100
    return (first + int(power[first:last].argmin())) * FRAME_SAMPLES


def _continued(part: Recognition, draft: Recognition) -> tuple[Recognition, Recognition]:
    """Split a draft at the cut. Whisper ends any stretch with a full stop; the draft knew more."""
    bare = part.text.rstrip(".。")
    rest = draft.text.removeprefix(bare)
    if bare != part.text and rest != draft.text and rest[:1] not in ".。":
        part = replace(part, text=bare, tokens=part.tokens[:-1])
    return part, replace(NOTHING, tokens=draft.tokens[len(part.tokens) :])
