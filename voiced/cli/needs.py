"""The models that a configuration needs."""

from voiced.config import Settings
from voiced.store.catalogue import DEFAULT_CHAT, Role


def needed_models(settings: Settings, *, embedded: bool) -> list[tuple[Role, str]]:
    """`embedded` tells whether voiced runs the language model itself."""
    from voiced.speak.cast import voice_names  # slow to import

    profiles = settings.profiles.values()
    voices = voice_names(settings.speak, settings.listen.languages).values()
    chats = [settings.llm.model or DEFAULT_CHAT, *(profile.model for profile in profiles)]
    names: dict[Role, list[str | None]] = {
        "whisper": [settings.listen.model],
        "voice": [*voices, *(profile.voice for profile in profiles)],
        "chat": chats if embedded else [],
    }
    return [(role, name) for role in names for name in dict.fromkeys(names[role]) if name]
