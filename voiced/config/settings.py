"""All sections together."""

from typing import Self

from pydantic import Field

from voiced.config.section import Section
from voiced.config.sections.audio import AudioSettings
from voiced.config.sections.desktop import DesktopSettings
from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.log import LogSettings
from voiced.config.sections.profiles import Profile
from voiced.config.sections.reply_cache import ReplyCacheSettings
from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.config.sections.tools import ToolsSettings


class Settings(Section):
    listen: ListenSettings = Field(default_factory=ListenSettings)
    llm: LlmSettings = Field(default_factory=LlmSettings)
    speak: SpeakSettings = Field(default_factory=SpeakSettings)
    audio: AudioSettings = Field(default_factory=AudioSettings)
    desktop: DesktopSettings = Field(default_factory=DesktopSettings)
    speed: SpeedSettings = Field(default_factory=SpeedSettings)
    tools: ToolsSettings = Field(default_factory=ToolsSettings)
    reply_cache: ReplyCacheSettings = Field(default_factory=ReplyCacheSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    profiles: dict[str, Profile] = Field({}, max_length=50)
    """Agents with instructions, a model, a voice or tools of their own: [profiles.NAME]."""

    def changed(self, **sections: dict[str, object]) -> Self:
        """A copy with some keys of some sections replaced."""
        update = {
            name: getattr(self, name).model_copy(update=keys) for name, keys in sections.items()
        }
        return self.model_copy(update=update)
