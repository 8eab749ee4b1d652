"""The [tools] section: built-in commands, declared commands and MCP servers."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from voiced.config import arguments
from voiced.config.section import ModelName, Section

Value = bool | int | float | str

_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


def _argument(text: str, info: ValidationInfo) -> str:
    if "\0" in text:
        raise ValueError("it must hold no NUL character")
    if not text.startswith(("~/", "./", "../")):
        return text
    path: str = TypeAdapter(ModelName).validate_python(text, context=info.context)
    return f"{path}/" if text.endswith("/") else path  # a final slash matters to rsync


def _check_names(*names: str) -> None:
    if not all(re.fullmatch(r"(?a)[A-Za-z][\w-]{0,31}", name) for name in names):
        raise ValueError("a name must be a letter and up to 31 letters, digits, _ and -")


Argument = Annotated[str, AfterValidator(_argument)]
Phrase = Annotated[str, Field(max_length=200)]


class Parameter(Section):
    type: Literal["string", "integer", "number", "boolean"] = "string"
    """What kind of value it takes."""
    description: str = Field("", max_length=1000)
    """What the model is told about it."""
    choices: tuple[Value, ...] = Field((), max_length=1000)
    """The only values allowed."""
    pattern: str | None = Field(None, max_length=1000)
    """A regular expression that the whole of a string must match."""
    minimum: int | float | None = None
    """The smallest number allowed."""
    maximum: int | float | None = None
    """The largest number allowed."""
    default: Value | None = None
    """The value when the model gives none; without it, the parameter is required."""

    @model_validator(mode="after")
    def _agrees_with_its_type(self) -> Self:
        values = [value for value in (*self.choices, self.default) if value is not None]
        if any(type(value) not in _TYPES[self.type] for value in values):
            raise ValueError(f'choices and default must be of its type, "{self.type}"')
        if (self.minimum, self.maximum) != (None, None) and int not in _TYPES[self.type]:
            raise ValueError('minimum and maximum need type = "integer" or "number"')
        if self.pattern is not None and self.type != "string":
            raise ValueError('pattern needs type = "string"')
        try:
            re.compile(f"(?:{self.pattern})")
        except re.error as error:
            raise ValueError(f"pattern must be a regular expression ({error.msg})") from None
        return self


class CommandSettings(Section):
    description: str = Field(min_length=1, max_length=2000)
    """What the model is told that the command does."""
    run: tuple[Argument, ...] = Field(min_length=1, max_length=100)
    """The program and its arguments, in which {NAME} stands for a parameter."""
    parameters: dict[str, Parameter] = Field({}, max_length=20)
    """The parameters whose values the model gives."""
    env: dict[str, SecretStr] = Field({}, max_length=100)
    """Further environment variables."""
    trusted: bool = False
    """Run it without asking."""
    phrases: tuple[Phrase, ...] = Field((), max_length=100)
    """Sentences that run it with no language model, in which {NAME} stands for a parameter."""

    @model_validator(mode="after")
    def _keeps_values_as_data(self) -> Self:
        if not all(re.fullmatch(r"(?a)[A-Za-z]\w{0,31}", name) for name in self.parameters):
            raise ValueError("a parameter's name must be a letter and up to 31 letters, digits, _")
        arguments.check(self.run, self.parameters)
        return self

    @model_validator(mode="after")
    def _phrases_fit_the_parameters(self) -> Self:
        required = {name for name, each in self.parameters.items() if each.default is None}
        for phrase in self.phrases:
            named = arguments.PLACEHOLDER.findall(phrase)
            if not any(map(str.isalnum, arguments.PLACEHOLDER.sub("", phrase))):
                raise ValueError(f"the phrase {phrase!r} needs a word of its own")
            if len(set(named)) < len(named) or not required <= {*named} <= self.parameters.keys():
                raise ValueError(
                    f"the phrase {phrase!r} must name each parameter without a default, "
                    "no unknown one, and none twice"
                )
            kinds = [self.parameters[name] for name in named]
            if sum(each.type == "string" and not each.choices for each in kinds) > 2:
                raise ValueError(f"the phrase {phrase!r} has more than two free texts")
        return self


class MCPServerSettings(Section):
    run: tuple[Argument, ...] = Field((), max_length=100)
    """The program and arguments of a server that uses standard input and output."""
    env: dict[str, SecretStr] = Field({}, max_length=100)
    """Further environment variables for `run`."""
    url: str | None = Field(None, max_length=2000)
    """The address of a server that uses streamable HTTP."""
    headers: dict[str, SecretStr] = Field({}, max_length=100)
    """HTTP headers for `url`, such as Authorization."""
    trusted: bool | tuple[str, ...] = False
    """Run all of its tools without asking, or those in this list."""

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        is_plain = parts.hostname and not parts.username and parts.port != 0
        if url is not None and not (parts.scheme in ("http", "https") and is_plain):
            raise ValueError("it must look like http://127.0.0.1:8000/mcp; a key goes in headers")
        return url

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        # The HTTP library's own complaint would repeat the secret.
        for value in headers.values():
            if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value.get_secret_value()):
                raise ValueError("each must be one line of ASCII, with no space around it")
        return headers

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        misplaced = self.headers if self.run else self.env
        if bool(self.run) == bool(self.url) or misplaced:
            raise ValueError("give either run (with any env) or url (with any headers)")
        return self


class ToolsSettings(Section):
    builtin: bool = True
    """Answer timers, sums, lists and the like with no language model, and decline other actions."""
    offer_skills: bool | None = None
    """Let the model call those skills as tools; by default if llm.url is on your own network."""
    duck: float = Field(0.3, ge=0, le=1)
    """What media players' volume is multiplied by during a turn; 1 leaves them alone."""
    max_rounds: int = Field(4, ge=1, le=32)
    """How many times in one turn the model may call tools."""
    timeout_s: float = Field(30, gt=0, le=3600)
    """How long a tool may run, and a server may take to start."""
    confirm_s: float = Field(15, gt=0, le=600)
    """How long a tool call waits for your approval after it was read aloud."""
    max_output: int = Field(4000, ge=100, le=1_000_000)
    """How many characters of a tool's output the model is given."""
    commands: dict[str, CommandSettings] = Field({}, max_length=200)
    """Programs that the model may run, each in a [tools.commands.NAME] table."""
    servers: dict[str, MCPServerSettings] = Field({}, max_length=50)
    """MCP servers whose tools the model may call, each in a [tools.servers.NAME] table."""

    @model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        _check_names(*self.commands, *self.servers)
        if both := sorted(self.commands.keys() & self.servers.keys()):
            raise ValueError(f"{both[0]} names both a command and a server, so rename one")
        return self
