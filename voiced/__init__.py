"""A local voice assistant: a daemon for the Linux desktop, and a library. See docs/python.md.

The names here are imported on first use, so that the commands bound to a key start quickly.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from voiced.config import Settings
    from voiced.engine import Engine
    from voiced.errors import VoicedError
    from voiced.llm.base import LLM
    from voiced.request import TurnOptions
    from voiced.session.handle import TurnHandle
    from voiced.session.session import Session
    from voiced.stt.base import STT, Transcription
    from voiced.tools.functions import function_tool
    from voiced.tts.base import TTS
    from voiced.turn_detection.base import Pause, TurnDetector
    from voiced.vad.base import VAD

__all__ = [
    "LLM",
    "STT",
    "TTS",
    "VAD",
    "Engine",
    "Pause",
    "Session",
    "Settings",
    "Transcription",
    "TurnDetector",
    "TurnHandle",
    "TurnOptions",
    "VoicedError",
    "function_tool",
]

_MODULES = {
    "LLM": "voiced.llm.base",
    "STT": "voiced.stt.base",
    "TTS": "voiced.tts.base",
    "VAD": "voiced.vad.base",
    "Engine": "voiced.engine",
    "Session": "voiced.session.session",
    "Settings": "voiced.config",
    "Transcription": "voiced.stt.base",
    "Pause": "voiced.turn_detection.base",
    "TurnDetector": "voiced.turn_detection.base",
    "TurnHandle": "voiced.session.handle",
    "TurnOptions": "voiced.request",
    "VoicedError": "voiced.errors",
    "function_tool": "voiced.tools.functions",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'voiced' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULES[name]), name)
