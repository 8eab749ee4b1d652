"""Which model, prefix and history each profile has."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import DEFAULT, Profile
from voiced.llm.client import ModelClient
from voiced.llm.context.history import HistoryFile
from voiced.llm.context.prompt import Prefix
from voiced.llm.context.window import ContextWindow

Schemas = Callable[[Sequence[str] | None], list[dict[str, Any]]]


@dataclass(frozen=True)
class Route:
    memory: ContextWindow
    instructions: str


def plan(
    settings: LlmSettings,
    profiles: Mapping[str, Profile],
    schemas: Schemas | None,
    file: HistoryFile | None,
) -> dict[str, Route]:
    """Profiles with the same model and tools share a memory, named after the first of them."""
    models: dict[str | None, ModelClient] = {}
    memories: dict[tuple[ModelClient, tuple[str, ...]], ContextWindow] = {}
    routes = {}
    for name, profile in {DEFAULT: Profile(), **dict(sorted(profiles.items()))}.items():
        own = settings
        if profile.model not in (None, settings.model):
            own = settings.model_copy(update={"model": profile.model, "projector": None})
        model = models.setdefault(own.model, ModelClient(own))
        offered = schemas(profile.tools) if schemas else ()
        tools = tuple(json.dumps(schema, ensure_ascii=False) for schema in offered)
        if (model, tools) not in memories:
            prefix = Prefix.read(own, tools, slot=len(model.prefixes))
            memories[model, tools] = ContextWindow(model, prefix, file, name, profile.instructions)
        routes[name] = Route(memories[model, tools], profile.instructions)
    return routes
