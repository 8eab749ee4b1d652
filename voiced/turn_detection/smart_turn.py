"""Smart Turn v3, a small network that hears from the voice alone whether a turn is over."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from faster_whisper.feature_extractor import FeatureExtractor

from voiced.errors import VoicedError
from voiced.onnx_graph import small_model_options
from voiced.pcm import RATE, Samples

_WINDOW_S = 8


class SmartTurn:
    """Runs on a thread of its own, and stops at once when cancelled."""

    def __init__(self, file: Path) -> None:
        options = small_model_options()
        self._mel = FeatureExtractor(chunk_length=_WINDOW_S)
        try:
            self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            self._infer(np.zeros(RATE, np.float32), onnxruntime.RunOptions())
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise VoicedError(
                f"{file} does not load as Smart Turn v3 ({error}); "
                "check listen.turn_model, or run `voiced models verify`."
            ) from error
        self._thread = ThreadPoolExecutor(1, "smart-turn")

    async def end_probability(self, samples: Samples) -> float:
        run = onnxruntime.RunOptions()
        run.log_severity_level = 4  # being stopped is no error
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._thread, self._infer, samples, run
            )
        finally:
            run.terminate = True

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _infer(self, samples: Samples, run: onnxruntime.RunOptions) -> float:
        """As it was trained: the last seconds, padded at the left, then standardised."""
        recent = samples[-_WINDOW_S * RATE :]
        window = np.pad(recent, (_WINDOW_S * RATE - len(recent), 0))
        window = (window - window.mean()) / np.sqrt(window.var() + 1e-7)
        features = self._mel(window, padding=0)[None]
        return float(self._session.run(None, {"input_features": features}, run)[0].item())
