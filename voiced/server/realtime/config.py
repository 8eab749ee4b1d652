"""The session object that `session.update` changes, and the same keys in `response.create`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from voiced.request import TurnOptions
from voiced.server.errors import without_nulls
from voiced.server.realtime.formats import Format
from voiced.server.realtime.wire import Fields, Json, unsupported, validated
from voiced.session.steering.listener import TurnRules
from voiced.session.steering.router import Agent

MAX_TEXT = 100_000  # characters of instructions, of a message, or of a function's output
_NESTED = ("audio", "input", "output")  # an update changes these key by key


def _only(*supported: object, param: str, remedy: str = "leave it out") -> BeforeValidator:
    def check(value: object) -> object:
        if value not in supported:
            raise unsupported(param, remedy)
        return value

    return BeforeValidator(check)


def _with_unique_names(tools: list[FunctionTool]) -> list[FunctionTool]:
    if len({tool.name for tool in tools}) < len(tools):
        raise ValueError("two tools have the same name")
    return tools


def _as_function(tool: object) -> object:
    if isinstance(tool, dict) and tool.get("type") not in (None, "function"):
        raise unsupported("tools.type", "declare a function, and call the tool from there")
    return without_nulls(tool)


# Accepted, so that clients work unchanged, but of no effect. The session object leaves them out.
Ignored = Annotated[object, Field(exclude=True)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
MaxTokens = Annotated[int, Field(ge=1, le=4096)] | Literal["inf"]
Modalities = Annotated[
    list[Literal["text", "audio"]],
    Field(min_length=1, max_length=2),
    AfterValidator(lambda wanted: ["audio" if "audio" in wanted else "text"]),
]
ToolChoice = Annotated[
    str, _only("auto", "none", param="tool_choice", remedy='use "auto" or "none"')
]
NoPrompt = Annotated[None, _only(None, param="prompt", remedy="give instructions instead")]


class FunctionTool(Fields):
    type: Literal["function"] = "function"
    name: Name
    description: Text = ""
    parameters: Json = Field({"type": "object", "properties": {}})
    strict: Ignored = None


Tools = Annotated[
    list[Annotated[FunctionTool, BeforeValidator(_as_function)]],
    Field(max_length=128),
    AfterValidator(_with_unique_names),
]


class TurnDetection(Fields):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    create_response: bool = True
    interrupt_response: bool = True
    idle_timeout_ms: Annotated[None, _only(None, param="idle_timeout_ms")] = None
    threshold: Ignored = None
    prefix_padding_ms: Ignored = None
    silence_duration_ms: Ignored = None
    eagerness: Ignored = None


class Input(Fields):
    format: Format = Format()
    turn_detection: Annotated[TurnDetection | None, BeforeValidator(without_nulls)] = (
        TurnDetection()
    )
    transcription: Ignored = None
    noise_reduction: Ignored = None


class Output(Fields):
    format: Format = Format()
    speed: float = Field(1.0, ge=0.25, le=1.5)
    voice: Ignored = None


class Audio(Fields):
    input: Input = Input()
    output: Output = Output()


class SessionConfig(Fields):
    type: Annotated[str, _only("realtime", param="session.type", remedy='use "realtime"')] = (
        "realtime"
    )
    instructions: Text = ""
    output_modalities: Modalities = Field(["audio"])
    audio: Audio = Audio()
    tools: Tools = Field([])
    tool_choice: ToolChoice = "auto"
    max_output_tokens: MaxTokens = "inf"
    prompt: NoPrompt = None
    model: Ignored = None
    include: Ignored = None
    parallel_tool_calls: Ignored = None
    reasoning: Ignored = None
    tracing: Ignored = None
    truncation: Ignored = None
    # A client may send back the session object that it was given.
    id: Ignored = None
    expires_at: Ignored = None
    object: Ignored = None

    def updated(self, changes: Json) -> SessionConfig:
        return validated(SessionConfig, _merged(self.as_json(), changes), "session")

    def as_json(self) -> Json:
        fields = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        fields["audio"]["input"].setdefault("turn_detection", None)
        fields["audio"]["input"]["transcription"] = {"model": "voiced"}
        return fields

    @property
    def is_silent(self) -> bool:
        return self.output_modalities == ["text"]

    @property
    def rules(self) -> TurnRules:
        options = TurnOptions(silent=self.is_silent)
        if not (detection := self.audio.input.turn_detection):
            return TurnRules(detects_end=False, options=options)
        return TurnRules(True, detection.create_response, detection.interrupt_response, options)

    @property
    def agent(self) -> Agent:
        offered = self.tools if self.tool_choice == "auto" else []
        tools = [tool.model_dump(mode="json", exclude={"type"}) for tool in offered]
        return Agent(self.instructions.strip(), tools, token_limit(self.max_output_tokens))


class _ResponseOutput(Fields):
    format: Format | None = None
    voice: Ignored = None


class _ResponseAudio(Fields):
    output: _ResponseOutput | None = None


class ResponseConfig(Fields):
    """What is None is as in the session."""

    instructions: Text | None = None
    output_modalities: Modalities | None = None
    max_output_tokens: MaxTokens | None = None
    audio: _ResponseAudio | None = None
    tools: Tools | None = None
    tool_choice: ToolChoice | None = None
    metadata: (
        dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]] | None
    ) = Field(None, max_length=16)
    conversation: Annotated[str | None, _only(None, "auto", param="response.conversation")] = None
    input: Annotated[None, _only(None, param="response.input", remedy="create its items")] = None
    prompt: NoPrompt = None
    parallel_tool_calls: Ignored = None
    reasoning: Ignored = None

    def check_against(self, session: SessionConfig) -> None:
        """Other tools for one response would cost the whole prompt cache, twice."""
        output = self.audio.output if self.audio else None
        differences = {
            "tools": self.tools not in (None, session.tools),
            "tool_choice": bool(session.tools)
            and self.tool_choice not in (None, session.tool_choice),
            "audio": bool(output and output.format not in (None, session.audio.output.format)),
        }
        for key, differs in differences.items():
            if differs:
                raise unsupported(f"response.{key}", "set it with session.update")


def token_limit(limit: int | str | None) -> int | None:
    return limit if isinstance(limit, int) else None


def _merged(current: Json, changes: Json) -> Json:
    """A null leaves a key as it is, except that it turns turn detection off."""
    merged = dict(current)
    for key, value in changes.items():
        if key in _NESTED and isinstance(value, dict) and key in current:
            merged[key] = _merged(current[key], value)
        elif value is not None or key == "turn_detection":
            merged[key] = value
    return merged
