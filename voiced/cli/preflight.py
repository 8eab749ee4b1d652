"""Finds what would keep valid-looking settings from working, with no download and no large model.

Each part is asked with its own code. Those that are slow to import are asked only if set.
"""

import asyncio

from voiced import models
from voiced.cli.needs import needed_models
from voiced.config import Settings
from voiced.config.sections.listen import ListenSettings
from voiced.errors import UsageError
from voiced.server import credentials
from voiced.tools.tool import SKILLS


def check_settings(settings: Settings) -> None:
    """Raises the UsageError that the daemon would meet."""
    for role, name in needed_models(settings, {}):
        models.is_stored(role, name)  # raises for a name or path that is no such model
    _check_listening(settings.listen)
    _check_wyoming(settings)
    _check_llm(settings)
    _check_tools(settings)
    _check_hotkeys(settings)
    if settings.server.enabled:
        credentials.check_settings(settings.server)


def _check_listening(listen: ListenSettings) -> None:
    if "wake_word" in listen.model_fields_set:
        from voiced.vad.wake_word import WakeWord

        WakeWord(listen.wake_word)
    if not listen.url and (listen.languages != ["en"] or listen.vocabulary):
        from voiced.stt.whisper.loading import check_listen_settings

        check_listen_settings(listen)


def _check_wyoming(settings: Settings) -> None:
    from voiced.wyoming_client import WyomingClient

    for key, url in (("listen.url", settings.listen.url), ("speak.url", settings.speak.url)):
        if url:
            WyomingClient(url, key)  # it connects only for a request


def _check_llm(settings: Settings) -> None:
    from voiced.llm.client import ModelClient
    from voiced.llm.context.prompt import Prefix
    from voiced.llm.context.window import UNCALIBRATED_MARGIN, ContextWindow
    from voiced.llm.providers.discovery import check_llm_settings

    llm = settings.llm
    prefix = Prefix.read(llm)
    ContextWindow(ModelClient(llm), prefix).check_size(prefix, margin=UNCALIBRATED_MARGIN)
    asyncio.run(check_llm_settings(llm))
    for profile in settings.profiles.values():
        if profile.model:
            own = llm.model_copy(update={"model": profile.model, "projector": None})
            asyncio.run(check_llm_settings(own))


def _check_tools(settings: Settings) -> None:
    tools = settings.tools
    for name, profile in settings.profiles.items():
        for tool in profile.tools or ():
            if tool not in (SKILLS, *tools.commands, *tools.servers):
                raise UsageError(
                    f"There is no tool {tool}; add it to tools.commands or servers, "
                    f"or take it out of profiles.{name}.tools."
                )
    if tools.servers:
        from voiced.tools.toolbox import import_servers

        import_servers()


def _check_hotkeys(settings: Settings) -> None:
    if settings.desktop.model_fields_set or settings.profiles:
        from voiced.desktop import hotkeys

        hotkeys.check_keys(settings)
