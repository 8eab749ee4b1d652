"""Wake word detection with microWakeWord's models."""

import json
from pathlib import Path

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from voiced.errors import UsageError
from voiced.pcm import Frame, as_pcm16


class WakeWord:
    """`name` is a built-in model or a model's JSON file. Each session needs its own instance."""

    def __init__(self, name: str) -> None:
        self._model = _load(name)
        self._features = MicroWakeWordFeatures()
        self.phrase: str = self._model.wake_word

    def ends_with(self, frame: Frame) -> bool:
        """Take the next frame, and say whether the wake word ends in it."""
        features = self._features.process_streaming(as_pcm16(frame.samples))
        # A list, because the model must see every feature, even after a detection.
        detections = [self._model.process_streaming(each) for each in features]
        woken = any(detections)
        if woken:
            self._model.reset()  # or the same word would wake it again
        return woken


def _load(name: str) -> MicroWakeWord:
    known = [model.value for model in Model]
    if name in known:
        return MicroWakeWord.from_builtin(Model(name))
    try:
        model = json.loads(Path(name).read_bytes())["model"]
        with (Path(name).parent / model).open("rb") as file:
            if file.read(8)[4:] != b"TFL3":  # the library would crash on it
                raise ValueError(f"{model} is no TensorFlow Lite model")
        return MicroWakeWord.from_config(name)
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise UsageError(
            f"listen.wake_word {name!r} cannot be loaded ({reason}); "
            f"use {', '.join(known)} or a microWakeWord model's JSON file."
        ) from None
