"""The models that a configuration needs."""

from collections.abc import Mapping

from voiced.config import Settings
from voiced.config.sections.listen import AUTO
from voiced.models.catalogue import DEFAULT_CHAT, DEFAULT_EMBEDDING, Role

Choices = Mapping[str | None, dict[str, str]]


async def chosen_backends(settings: Settings) -> Choices:
    """The settings that pin each chat model's back end; none where a server is named already."""
    from voiced.llm.providers.discovery import choose  # slow to import

    llm = settings.llm
    if llm.backend != "embedded" and (llm.backend != "auto" or llm.url):
        return {}
    names = [llm.model, *(profile.model or llm.model for profile in settings.profiles.values())]
    return {name: await choose(llm.model_copy(update={"model": name})) for name in names}


def chooses_whisper(settings: Settings) -> bool:
    return settings.listen.model == AUTO and not settings.listen.url


def needed_models(settings: Settings, backends: Choices) -> list[tuple[Role, str]]:
    """All but a Whisper model that is chosen by measuring: see `chooses_whisper`."""
    from voiced.tts.voices import voice_names  # slow to import

    listen = settings.listen
    voices = voice_names(settings.speak, settings.listen.languages).values()
    own_voices = [profile.voice for profile in settings.profiles.values()]
    embedded = [name for name, pins in backends.items() if pins["backend"] == "embedded"]
    names: dict[Role, list[str | None]] = {
        "whisper": [] if listen.url or listen.model == AUTO else [listen.model],
        "voice": [*voices, *([] if settings.speak.url else own_voices)],
        "chat": [name or DEFAULT_CHAT for name in embedded],
        "turn": [settings.listen.turn_model if settings.speed.judge_end else None],
        "embedding": [DEFAULT_EMBEDDING if settings.tools.builtin else None],
    }
    return [(role, name) for role in names for name in dict.fromkeys(names[role]) if name]
