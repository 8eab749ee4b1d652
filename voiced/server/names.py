"""What clients are told that the models and voices are called."""

from pathlib import PurePath

# Clients store the name that they chose, so these stay the same whichever models are configured.
CHAT_MODEL = "voiced"
STT_MODEL = "voiced-stt"
TTS_MODEL = "voiced-tts"


def shown_name(voice: str) -> str:
    """Clients are not told a file's folder."""
    return PurePath(voice).name.removesuffix(".onnx")
