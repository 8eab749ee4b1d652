"""A call whose arguments have been checked, ready to be confirmed and run."""

import asyncio
import json

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from voiced.errors import VoicedError
from voiced.text import printable
from voiced.tools.readback import read_back
from voiced.tools.tool import NO_OUTPUT, Json, Tool

MAX_ARGUMENTS = 100_000  # characters of JSON
MAX_READ_BACK = 2000  # characters, or about two minutes of speech


class PreparedCall:
    """Making one has no effect. Its errors are worded for the model, which can try again."""

    def __init__(self, tool: Tool, arguments: Json, timeout: float, max_output: int) -> None:
        self.name = tool.name
        self.trusted = tool.trusted
        self._timeout = timeout
        self._max_output = max_output
        try:
            arguments, self._run = tool.bind(_checked(arguments, tool.parameters))
            self.read_back = read_back(tool.name, arguments)
            if not self.trusted and len(self.read_back) > MAX_READ_BACK:
                raise VoicedError("the arguments are too long to be read back to the user.")
        except (VoicedError, RecursionError) as error:
            raise VoicedError(self._bounded(f"{self.name} was not run: {error}")) from None

    async def run(self) -> str:
        try:
            async with asyncio.timeout(self._timeout):
                return self._bounded(await self._run()) or NO_OUTPUT
        except TimeoutError:
            raise VoicedError(
                f"{self.name} was stopped after {self._timeout:g} seconds without a result; "
                "it may or may not have taken effect."
            ) from None
        except VoicedError as error:
            raise VoicedError(self._bounded(f"{self.name} failed: {error}")) from error

    def _bounded(self, text: str) -> str:
        cut = "\n[The rest is cut off.]" if len(text) > self._max_output else ""
        return printable(text[: self._max_output]).strip() + cut


def _checked(arguments: Json, schema: Json) -> Json:
    """A copy, so that what runs is what was read back."""
    try:
        text = json.dumps(arguments, ensure_ascii=False, allow_nan=False)
        copy = json.loads(text.encode())
    except ValueError:
        raise VoicedError("the arguments must be valid JSON.") from None
    if not isinstance(copy, dict) or len(text) > MAX_ARGUMENTS:
        raise VoicedError(f"the arguments must be an object of at most {MAX_ARGUMENTS} characters.")
    try:
        # With a registry of its own, a schema's references are never fetched from the network.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        mistake = best_match(validator.iter_errors(copy))
    except Exception as error:  # a server's schema can be wrong in any way
        raise VoicedError("its server describes its parameters wrongly.") from error
    if mistake:
        where = ".".join(map(str, mistake.absolute_path))
        raise VoicedError(f"in {where}, {mistake.message}." if where else f"{mistake.message}.")
    return copy
