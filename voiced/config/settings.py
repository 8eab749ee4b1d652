"""All sections together, and how they are read."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from voiced.config.audio import AudioSettings
from voiced.config.desktop import DesktopSettings
from voiced.config.listen import ListenSettings
from voiced.config.llm import LlmSettings
from voiced.config.speak import SpeakSettings
from voiced.config.speed import SpeedSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VOICED_", env_nested_delimiter="__")

    listen: ListenSettings = Field(default_factory=ListenSettings)
    llm: LlmSettings = Field(default_factory=LlmSettings)
    speak: SpeakSettings = Field(default_factory=SpeakSettings)
    audio: AudioSettings = Field(default_factory=AudioSettings)
    desktop: DesktopSettings = Field(default_factory=DesktopSettings)
    speed: SpeedSettings = Field(default_factory=SpeedSettings)


def load(file: Path | None = None) -> Settings:
    import tomllib

    return Settings(**(tomllib.loads(file.read_text()) if file else {}))
