"""Which skills a session has."""

from voiced.config import Settings
from voiced.skills.alerts.skill import AlertSkill
from voiced.skills.alerts.store import Alerts
from voiced.skills.answers.skill import AnswersSkill
from voiced.skills.base import Skill
from voiced.skills.clock import ClockSkill
from voiced.skills.desktop.interface import Desktop
from voiced.skills.desktop.skill import DesktopSkill
from voiced.skills.lists.skill import ListSkill
from voiced.skills.relayed import RelayedAlertSkill, RelayedVoiceSkill
from voiced.skills.voice import VoiceControls, VoiceSkill
from voiced.skills.weather.skill import WeatherSkill


def built_in_skills(
    settings: Settings,
    session: VoiceControls,
    alerts: Alerts,
    desktop: Desktop | None,
    *,
    relayed: bool = False,
) -> list[Skill]:
    """Where several match a sentence, the first one has it."""
    voice = RelayedVoiceSkill(session) if relayed else VoiceSkill(session)
    return [
        RelayedAlertSkill(alerts) if relayed else AlertSkill(alerts),
        ClockSkill(alerts.clock),
        AnswersSkill(),
        DesktopSkill(desktop, voice),
        voice,
        WeatherSkill(settings.weather, alerts.clock),
        ListSkill(settings.lists, alerts.clock),  # late, since a memory may fit any question
    ]
