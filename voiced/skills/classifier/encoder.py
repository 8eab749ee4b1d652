"""all-MiniLM-L6-v2, which gives English sentences of like meaning like vectors."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from voiced.errors import VoicedError

Vector = NDArray[np.float32]

_MAX_TOKENS = 48  # bounds the time that a sentence takes
_FIRST_WORD_WEIGHT = 0.7


class Encoder:
    def __init__(self, file: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Whisper or the LLM is usually at work
        try:
            self._tokenizer = Tokenizer.from_file(str(file.with_name("tokenizer.json")))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_MAX_TOKENS)
            self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            self.embed("warm up")
        except Exception as error:  # neither library raises anything narrower
            raise VoicedError(
                f"{file} does not load ({error}); run `voiced models pull`."
            ) from error

    def embed(self, text: str) -> Vector:
        """The tokens' mean state, which holds the subject, and then the first word's state.

        The latter tells "how do I set a timer" from "set a timer".
        """
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, inputs)[0][0]
        mean, first = (each / np.linalg.norm(each) for each in (states.mean(axis=0), states[1]))
        return np.concatenate([mean, _FIRST_WORD_WEIGHT * first])
