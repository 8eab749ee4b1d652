"""Python functions as tools."""

import asyncio
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from pydantic import PydanticUserError, TypeAdapter, validate_call
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from voiced.errors import UsageError, VoicedError
from voiced.tools.tool import Json, Run, Tool


class _WithoutTitles(GenerateJsonSchema):
    """A title repeats the parameter's name, and would cost prompt tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def function_tool(function: Callable[..., object], *, trusted: bool = True) -> Tool:
    """A tool with the function's name, docstring and annotated parameters.

    Unless it is `trusted`, each call is read back and waits for approval.
    """
    if not (name := getattr(function, "__name__", "")):
        raise UsageError(f"{function!r} cannot be a tool; wrap it in a function with a name.")
    try:
        adapter: TypeAdapter[object] = TypeAdapter(cast(Any, function))
        parameters = adapter.json_schema(schema_generator=_WithoutTitles)
    except PydanticUserError:
        parameters = {}
    if parameters.get("type") != "object":
        raise UsageError(f"{name} cannot be a tool; give it named parameters that JSON can hold.")
    validated = validate_call(function)
    # A read-back has every value that the call runs with.
    schemas = parameters.get("properties", {}).items()
    defaults = {key: schema["default"] for key, schema in schemas if "default" in schema}

    def bind(arguments: Json) -> tuple[Json, Run]:
        return defaults | arguments, partial(_call, validated, arguments)

    return Tool(name, name, inspect.getdoc(function) or "", parameters, trusted, bind)


async def _call(function: Callable[..., object], arguments: Json) -> str:
    try:
        if inspect.iscoroutinefunction(function):
            result = await function(**arguments)
        else:  # it may block, and the event loop carries the audio
            result = await asyncio.to_thread(function, **arguments)
        if inspect.isawaitable(result):  # of a coroutine function under a plain decorator
            result = await result
    except Exception as error:
        raise VoicedError(f"{type(error).__name__}: {error}") from error
    if result is None or isinstance(result, str):
        return result or ""
    return to_json(result, fallback=str).decode()
