"""What every section of the configuration has in common."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, field_validator


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    @field_validator("*")
    @classmethod
    def _resolve_paths(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, list | tuple):
            return type(value)(cls._resolve_paths(item, info) for item in value)
        if isinstance(value, dict):
            return {key: cls._resolve_paths(item, info) for key, item in value.items()}
        return _resolved(value, info) if isinstance(value, Path) else value


def _resolved(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's own raises on an unknown user)


def _resolved_if_path(name: str, info: ValidationInfo) -> str:
    path = _resolved(Path(name), info).absolute()
    # These might as well be a hub repository, or a server's name for a model.
    might_be_path = "/" in name or name.endswith((".onnx", ".gguf"))
    if name.startswith(("~", "./", "../")) or (might_be_path and os.path.exists(path)):  # noqa: PTH110
        return str(path)
    return name


ConfigPath = Annotated[Path, "`~` expands, and it is relative to the file, as is any Path here"]

ModelName = Annotated[str, AfterValidator(_resolved_if_path)]
"""A model's name, or a path that is treated like a ConfigPath."""
