"""The settings of one session: which may differ from its engine's, and which can be withheld."""

from collections.abc import Collection

from voiced.config.grants import ALL_GRANTS, Grant
from voiced.config.settings import Settings
from voiced.errors import UsageError

# In these sections, every other key shapes what the engine loads.
_OWN_KEYS = {
    "listen": {"mode", "wake_word", "follow_up_s", "patience", "max_utterance_s"},
    "llm": {"system_prompt", "context_files", "max_tokens", "forget_after_minutes"},
    "speak": {"rate", "volume", "cues"},
    "speed": set[str](),
    "tools": {"builtin", "offer_skills", "max_rounds", "timeout_s", "confirm_s", "max_output"},
}


def for_session(engine: Settings, own: Settings | None, grants: Collection[Grant]) -> Settings:
    """`own`, or else the engine's settings, less whatever of the user's is not granted."""
    if unknown := sorted({*grants} - {*ALL_GRANTS}):
        raise UsageError(f"There is no grant {unknown[0]!r}; choose from {', '.join(ALL_GRANTS)}.")
    if own and (key := _first_difference(engine, own)):
        raise UsageError(f"A session cannot have a {key} of its own; set it on the engine.")
    return _granted(own or engine, grants)


def _first_difference(engine: Settings, own: Settings) -> str | None:
    for name, own_keys in _OWN_KEYS.items():
        for key, value in getattr(engine, name):
            if key not in own_keys and value != getattr(getattr(own, name), key):
                return f"{name}.{key}"
    return "[profiles] section" if own.profiles != engine.profiles else None


def _granted(settings: Settings, grants: Collection[Grant]) -> Settings:
    tools = settings.tools
    commands = tools.commands if "commands" in grants else {}
    servers = tools.servers if "servers" in grants else {}
    withheld = {*tools.commands, *tools.servers} - {*commands, *servers}
    profiles = {}
    for name, profile in settings.profiles.items() if "profiles" in grants else ():
        named = profile.tools and tuple(each for each in profile.tools if each not in withheld)
        cache = profile.cache and "reply_cache" in grants
        profiles[name] = profile.model_copy(update={"tools": named, "cache": cache})
    return settings.changed(
        tools={"commands": commands, "servers": servers},
        llm={} if "context_files" in grants else {"context_files": ()},
        weather={} if "weather" in grants else {"place": ""},
    ).model_copy(update={"profiles": profiles})
