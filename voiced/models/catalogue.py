"""Resolves a model's name to its sources, best first."""

import difflib
import hashlib
import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from voiced import paths
from voiced.errors import UsageError

Role = Literal["whisper", "voice", "tts", "chat", "turn", "embedding"]
ROLES: tuple[Role, ...] = get_args(Role)
DEFAULT_CHAT = "default"
DEFAULT_EMBEDDING = "all-minilm-l6-v2"

_VOICES = "rhasspy/piper-voices"
_VOICE = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
# Kokoro's voices that voiced cannot phonemise as the model was trained, by their first letter.
_UNSUPPORTED_VOICE = re.compile(r"([jpz])[fm]_[a-z]+")
_UNSUPPORTED_LANGUAGES = {"j": "Japanese", "p": "Portuguese", "z": "Mandarin"}
_REPOSITORY = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/((?:\w[\w.-]*/)*\w[\w.-]*\.(?:gguf|onnx)))?")
_OTHER_NAMES = {
    "whisper": "a hub repository or a folder",
    "voice": "any Piper voice's full name or an .onnx file",
    "tts": "since each needs an engine of its own",
    "chat": "a hub repository or a .gguf file",
    "turn": "an .onnx file, or owner/repository/file.onnx",
    "embedding": "since the classifier is fitted to that one",
}


@dataclass(frozen=True)
class ModelSource:
    """A hub repository, perhaps with one file in it, or an absolute path."""

    location: str
    file: str = ""
    megabytes: int | None = field(default=None, compare=False)
    licence: str | None = field(default=None, compare=False)
    languages: tuple[str, ...] = field(default=(), compare=False)
    base: str | None = field(default=None, compare=False)
    """For a voice that is only a style, the name of the tts model that speaks it."""

    def __str__(self) -> str:
        return f"{self.location}/{self.file}" if self.file else self.location

    @property
    def is_local(self) -> bool:
        return self.location.startswith("/")

    @property
    def key(self) -> str:
        """A short, readable and unique name for this source's folder in the cache."""
        digest = hashlib.sha256(os.fsencode(str(self))).hexdigest()
        return f"{Path(str(self)).name[:50]}-{digest[:8]}"


@cache
def entries(role: Role) -> dict[str, list[ModelSource]]:
    text = (paths.bundled("models") / f"{role}.toml").read_text(encoding="utf-8")
    return {
        name: [_source(name, row) for row in rows] for name, rows in tomllib.loads(text).items()
    }


def _source(name: str, row: dict[str, Any]) -> ModelSource:
    languages = tuple(row["languages"])
    if base := row.get("base"):
        (model,) = entries("tts")[base]
        return ModelSource(model.location, f"voices/{name}.bin", 1, model.licence, languages, base)
    file = row.get("file") or voice_path(name)
    location = row.get("repository", _VOICES)
    return ModelSource(location, file, row.get("megabytes"), row.get("licence"), languages)


def sources(role: Role, name: str) -> list[ModelSource]:
    known = entries(role)
    if name in known:
        return known[name]
    if role == "voice" and (found := _voice_source(name)):
        return [found]
    path = os.path.expanduser(name)  # noqa: PTH111 (Path's own raises on an unknown user)
    if name and os.path.exists(path):  # noqa: PTH110 (and this one on a name that is too long)
        return [ModelSource(os.path.abspath(path))]  # noqa: PTH100 (keeps links, drops each `..`)
    is_file = name.endswith((".gguf", ".onnx"))
    if (match := _REPOSITORY.fullmatch(name)) and bool(match[2]) == is_file:
        return [ModelSource(match[1], match[2] or "")]
    if is_file or "/" in name:
        raise UsageError(f"The {role} model {path} does not exist; check the path.")
    remedy = suggestion(name, [role]) or f"use a name from `voiced models`, {_OTHER_NAMES[role]}."
    raise UsageError(f"There is no {role} model called {name!r}; {remedy}")


def _voice_source(name: str) -> ModelSource | None:
    if file := voice_path(name):
        return ModelSource(_VOICES, file)
    if match := _UNSUPPORTED_VOICE.fullmatch(name):
        raise UsageError(
            f"voiced cannot pronounce {_UNSUPPORTED_LANGUAGES[match[1]]} for Kokoro's voice "
            f"{name}; choose a Piper voice from `voiced models`."
        )
    if name in entries("tts"):
        raise UsageError(f"{name} is a model with many voices; name one of them, such as af_heart.")
    return next((each for (each,) in entries("voice").values() if str(each) == name), None)


def with_base(role: Role, name: str) -> list[tuple[Role, str]]:
    """The model, and after it any other that it cannot be used without."""
    base = sources(role, name)[0].base
    return [(role, name), ("tts", base)] if base else [(role, name)]


def suggestion(name: str, roles: Iterable[Role]) -> str | None:
    close = difflib.get_close_matches(name, [known for role in roles for known in entries(role)])
    return f"did you mean {close[0]!r}?" if close else None


def voice_for_language(code: str) -> str | None:
    """The catalogue's first voice for one of Whisper's language codes."""
    voices = entries("voice").items()
    return next((name for name, (source,) in voices if code in source.languages), None)


def language_of_voice(name: str) -> str:
    """By the catalogue, or else by how Piper's voices are named."""
    listed = entries("voice").get(name)
    return listed[0].languages[0] if listed else re.split("[_-]", Path(name).name)[0]


def is_voice_name(name: str) -> bool:
    """Whether it is named like a voice, though the catalogue may lack it."""
    return bool(_VOICE.fullmatch(name) or _UNSUPPORTED_VOICE.fullmatch(name))


def voice_path(name: str) -> str:
    """Where Piper's repository keeps a voice; empty if this is no voice's name."""
    if not (match := _VOICE.fullmatch(name)):
        return ""
    locale, language, speaker, quality = match.groups()
    return f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
