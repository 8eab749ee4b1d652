"""All sections together."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from voiced.config.section import Section
from voiced.config.sections.audio import AudioSettings
from voiced.config.sections.desktop import DesktopSettings
from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.lists import ListsSettings
from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.log import LogSettings
from voiced.config.sections.profiles import Profile
from voiced.config.sections.reply_cache import ReplyCacheSettings
from voiced.config.sections.server import ServerSettings
from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.config.sections.tools import ToolsSettings
from voiced.config.sections.weather import WeatherSettings
from voiced.config.validation_errors import explain
from voiced.errors import UsageError


class Settings(Section):
    """All settings. `Settings(listen={"mode": "open"})` is the defaults with one of them changed.

    That reads no file and no variable; `Settings.load()` does. A wrong key or value raises
    `UsageError`.
    """

    listen: ListenSettings = Field(default_factory=ListenSettings)
    llm: LlmSettings = Field(default_factory=LlmSettings)
    speak: SpeakSettings = Field(default_factory=SpeakSettings)
    audio: AudioSettings = Field(default_factory=AudioSettings)
    desktop: DesktopSettings = Field(default_factory=DesktopSettings)
    speed: SpeedSettings = Field(default_factory=SpeedSettings)
    tools: ToolsSettings = Field(default_factory=ToolsSettings)
    lists: ListsSettings = Field(default_factory=ListsSettings)
    weather: WeatherSettings = Field(default_factory=WeatherSettings)
    reply_cache: ReplyCacheSettings = Field(default_factory=ReplyCacheSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    profiles: dict[str, Profile] = Field({}, max_length=50)
    """Agents with instructions, a model, a voice or tools of their own: [profiles.NAME]."""

    if TYPE_CHECKING:  # type checkers would not otherwise accept a dict for a section

        def __init__(self, **sections: Section | dict[str, Any]) -> None: ...

    @classmethod
    def load(cls, file: str | os.PathLike[str] | None = None) -> Settings:
        """The settings from `file`, or else the user's own file, and from VOICED_ variables."""
        from voiced.config.loading import load  # it imports this module

        return load(None if file is None else Path(file))

    @model_validator(mode="wrap")
    @classmethod
    def _explain_errors(
        cls, data: object, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        try:
            return validate(data)
        except ValidationError as error:
            origin = (info.context or {}).get("origin", "the settings")
            raise UsageError(f"In {origin}, {explain(cls, error)}") from None

    def changed(self, **sections: dict[str, object]) -> Self:
        """A copy with some keys of some sections replaced. The new values are not validated."""
        update = {
            name: getattr(self, name).model_copy(update=keys) for name, keys in sections.items()
        }
        return self.model_copy(update=update)
