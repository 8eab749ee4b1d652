"""All sections together."""

from pydantic import Field

from voiced.config.audio import AudioSettings
from voiced.config.desktop import DesktopSettings
from voiced.config.listen import ListenSettings
from voiced.config.llm import LlmSettings
from voiced.config.section import Section
from voiced.config.speak import SpeakSettings
from voiced.config.speed import SpeedSettings


class Settings(Section):
    listen: ListenSettings = Field(default_factory=ListenSettings)
    llm: LlmSettings = Field(default_factory=LlmSettings)
    speak: SpeakSettings = Field(default_factory=SpeakSettings)
    audio: AudioSettings = Field(default_factory=AudioSettings)
    desktop: DesktopSettings = Field(default_factory=DesktopSettings)
    speed: SpeedSettings = Field(default_factory=SpeedSettings)
