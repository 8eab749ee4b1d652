"""Greedy decoding that verifies a draft in one pass, and uses it again after a mistake."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from faster_whisper.tokenizer import Tokenizer

from voiced.pcm import Samples
from voiced.softmax import softmax
from voiced.stt.whisper.onnx_model import DecoderState

_FULL_STOPS = (".", "?", "!", "。", "%.", "%?", '."', '?"', ").", "।", "؟")
_STABLE = 0.9  # a token's probability
_DRIFT = 3  # tokens by which a draft may be ahead or behind after a mistake
_GUESSED = 6  # tokens
_TRAILING_OFF = (",", "...", "-", "…", "—", "--", "、")


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    ended: bool  # by Whisper's own choice, not at the limit
    mean_log_probability: float
    no_speech_probability: float
    continuation: float | None = None  # this and the next are as in `Transcription`
    last_word_stable: bool = False


class GreedyDecoder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._end: int = tokenizer.eot  # all later tokens are not text
        self._suppress = np.zeros(self._end + 1, np.float32)
        self._suppress[list(tokenizer.non_speech_tokens)] = -np.inf
        self._suppress_first = self._suppress.copy()
        self._suppress_first[[*tokenizer.encode(" "), self._end]] = -np.inf
        self._full_stops = _single_tokens(tokenizer, _FULL_STOPS)
        self._punctuation = {*self._full_stops, *_single_tokens(tokenizer, _TRAILING_OFF)}

    def decode(
        self,
        state: DecoderState,
        prompt: list[int],
        draft: Sequence[int],
        limit: int,
        progress: list[int] | None = None,
    ) -> Decoded:
        """Decode up to `limit` tokens. The draft fills the cache, so it changes only the speed.

        `progress` gets each token as it is chosen, for a caller that may stop the pass.
        """
        drafted = state.logits([*prompt, *draft[:limit]])
        at_start = softmax(drafted[prompt.index(self._tokenizer.sot)])
        tokens: list[int] = []
        steps: list[Samples] = []
        while len(tokens) < limit:
            so_far = [*prompt, *tokens]
            if not state.has_seen(so_far):  # a few more tokens in a pass cost next to nothing
                state.logits([*so_far, *self._likely_next(tokens, draft)])
            logits = state.logits(so_far)[-1]
            suppress = self._suppress if tokens else self._suppress_first
            steps.append(softmax(logits[: self._end + 1] + suppress))
            if (token := int(steps[-1].argmax())) == self._end:
                break
            tokens.append(token)
            if progress is not None:
                progress.append(token)
        decoded = Decoded(
            tokens,
            ended=len(tokens) < limit,
            mean_log_probability=float(np.mean([np.log(step.max()) for step in steps])),
            no_speech_probability=float(at_start[self._tokenizer.no_speech]),
        )
        return self._with_ending(decoded, steps) if decoded.ended else decoded

    def _likely_next(self, tokens: list[int], draft: Sequence[int]) -> Sequence[int]:
        """The draft from where it seems to agree again, or past its end, the closing mark."""
        last = len(tokens) - 1
        near = range(max(last - _DRIFT, 0), min(last + _DRIFT + 1, len(draft)))
        same = [place for place in near if draft[place] == tokens[last]]
        place = min(same, key=lambda place: abs(place - last), default=last)
        closing = [token for token in draft[-1:] if token in self._full_stops]
        return draft[place + 1 :][:_GUESSED] or closing or self._full_stops[:1]

    def _with_ending(self, decoded: Decoded, steps: list[Samples]) -> Decoded:
        """Add how sure Whisper was of the last word, and that the sentence ends after it."""
        words_end = len(decoded.tokens)
        while words_end and decoded.tokens[words_end - 1] in self._punctuation:
            words_end -= 1
        finished = float(steps[words_end][[*self._full_stops, self._end]].sum())
        return replace(
            decoded,
            continuation=float(np.log(max(1 - finished, 1e-5))),
            last_word_stable=bool(steps[words_end - 1].max() > _STABLE),
        )


def _single_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> list[int]:
    """The token of each text that is one token long."""
    return [tokens[0] for tokens in map(tokenizer.encode, texts) if len(tokens) == 1]
