"""What every section of the configuration has in common."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


def _anchored(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's own raises on an unknown user)


def _anchored_if_path(name: str, info: ValidationInfo) -> str:
    path = _anchored(Path(name), info).absolute()
    # These might as well be a hub repository, or a server's name for a model.
    might_be_path = "/" in name or name.endswith((".onnx", ".gguf"))
    if name.startswith(("~", "./", "../")) or (might_be_path and os.path.exists(path)):  # noqa: PTH110
        return str(path)
    return name


ConfigPath = Annotated[Path, AfterValidator(_anchored)]
"""A path in which `~` expands, and which is relative to the configuration file."""

ModelName = Annotated[str, AfterValidator(_anchored_if_path)]
"""A model's name, or a path that is treated like a ConfigPath."""
