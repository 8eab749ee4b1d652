"""Greedy decoding that checks a draft in one pass and goes on from its first mistake."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from faster_whisper.tokenizer import Tokenizer

from voiced.pcm import Samples
from voiced.stt.whisper.onnx_model import Reading

_FULL_STOPS = (".", "?", "!", "。", "%.", "%?", '."', '?"', ").", "।", "؟")
_SURE = 0.9
_TRAILING_OFF = (",", "...", "-", "…", "—", "--", "、")


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    ended: bool  # by Whisper's own choice, not at the limit
    mean_log_probability: float
    no_speech_probability: float
    continuation: float | None = None
    last_word_stable: bool = False


class GreedyDecoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._end: int = tokenizer.eot  # all later tokens are not text
        self._ban = np.zeros((2, self._end + 1), np.float32)
        self._ban[:, list(tokenizer.non_speech_tokens)] = -np.inf
        self._ban[1, [*tokenizer.encode(" "), self._end]] = -np.inf  # for the first token
        self._full_stops, trailing_off = (
            [ids[0] for mark in marks if len(ids := tokenizer.encode(mark)) == 1]
            for marks in (_FULL_STOPS, _TRAILING_OFF)
        )
        self._punctuation = {*self._full_stops, *trailing_off}

    def decode(
        self, reading: Reading, prompt: list[int], draft: Sequence[int], limit: int
    ) -> Decoded:
        drafted = reading.logits([*prompt, *draft[:limit]])
        at_start = _probabilities(drafted[prompt.index(self._tokenizer.sot)])
        tokens: list[int] = []
        steps: list[Samples] = []
        while len(tokens) < limit:
            logits = reading.logits([*prompt, *tokens])[-1]
            steps.append(_probabilities(logits[: self._end + 1] + self._ban[int(not tokens)]))
            if (token := int(steps[-1].argmax())) == self._end:
                break
            tokens.append(token)
        ended = len(tokens) < limit
        return Decoded(
            tokens,
            ended,
            float(np.mean([np.log(step.max()) for step in steps])),
            float(at_start[self._tokenizer.no_speech]),
            *(self._judge_end(tokens, steps) if ended else ()),
        )

    def _judge_end(self, tokens: list[int], steps: list[Samples]) -> tuple[float, bool]:
        last_word = len(tokens)
        while last_word and tokens[last_word - 1] in self._punctuation:
            last_word -= 1
        finished = steps[last_word][[*self._full_stops, self._end]].sum()
        sure = bool(steps[last_word - 1].max() > _SURE)
        return float(np.log(max(1 - finished, 1e-5))), sure


def _probabilities(logits: Samples) -> Samples:
    weights: Samples = np.exp(logits - logits.max())
    weights /= weights.sum()
    return weights
