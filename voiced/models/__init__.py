"""Models by name: downloaded on first use, and from then on found with no network.

A name is one from the catalogue, a hub repository or a path. Every function here blocks.
"""

import logging
from pathlib import Path

from voiced.errors import VoicedError
from voiced.models import cache, catalogue
from voiced.models.catalogue import Role, language_of_voice, voice_for_language

__all__ = [
    "Role",
    "base_file",
    "chat_file",
    "is_kokoro",
    "is_stored",
    "language_of_voice",
    "obtain",
    "obtain_needed",
    "voice_file",
    "voice_for_language",
    "whisper_folder",
]

log = logging.getLogger(__name__)

# The roles that voiced can do without, and what that costs.
WITHOUT: dict[Role, str] = {
    "turn": "Without Smart Turn, voiced waits longer for the end of a turn.",
    "embedding": "Without all-MiniLM-L6-v2, voiced recognises fewer English requests.",
}


def whisper_folder(name: str) -> Path:
    """A Whisper model in CTranslate2's format, with its tokenizer."""
    return obtain("whisper", name)


def voice_file(name: str) -> Path:
    """A Piper voice's .onnx file; its .onnx.json lies beside it. Or a Kokoro voice's styles."""
    return obtain("voice", name)


def is_kokoro(voice: str) -> bool:
    """False too for a name that is no voice: whatever loads it will say so."""
    try:
        return bool(catalogue.sources("voice", voice)[0].base)
    except VoicedError:
        return False


def base_file(voice: str) -> Path | None:
    """For a Kokoro voice, the model's .onnx file, with its tokenizer.json beside it."""
    base = catalogue.sources("voice", voice)[0].base
    return obtain("tts", base) if base else None


def chat_file(name: str | None) -> Path:
    """A GGUF file with a chat template; None is the default model."""
    return obtain("chat", name or catalogue.DEFAULT_CHAT)


def is_stored(role: Role, name: str | None) -> bool:
    """Whether the model can be loaded with no download or conversion."""
    return all(
        cache.find(*each) for each in catalogue.with_base(role, name or catalogue.DEFAULT_CHAT)
    )


def obtain_needed(role: Role, name: str) -> Path | None:
    """As `obtain`, but the lack of a model that voiced can do without is a warning and None."""
    try:
        return obtain(role, name)
    except VoicedError as error:
        if role not in WITHOUT:
            raise
        log.warning("%s %s", WITHOUT[role], error)
        return None


def obtain(role: Role, name: str) -> Path:
    if found := cache.find(role, name):
        return found
    from voiced.models.install import install  # its libraries are slow to import

    return install(role, name)
