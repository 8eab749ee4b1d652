"""The [llm] section: the language model's server, its prompt and its cache."""

import json
import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator

from voiced.config.section import ConfigPath, ModelName, Section

_MANNER = (
    "Everything you write is read aloud, so answer in a few short, plain sentences, without lists, "
    "Markdown or emoji. Reply in the user's language, and keep to these rules in every language."
)
# Told mainly what it cannot do, a small model refuses ordinary questions too.
SYSTEM_PROMPT = (
    "You are a helpful voice assistant. Answer every question directly from your knowledge. "
    "Built-in commands handle timers, alarms, reminders, lists, notes, sums and the volume. "
    f"You only talk, so never claim to have acted or to know today's weather or news. {_MANNER}"
)
# Takes the place of SYSTEM_PROMPT for a model that gets tools.
SYSTEM_PROMPT_WITH_TOOLS = (
    "You are a voice assistant. You act and get live data only by calling tools. Never say that "
    "you have done something unless a tool's result shows it. If no tool can do what is asked, "
    f"say so. Answer other questions from your knowledge. {_MANNER}"
)

_VARYING = re.compile(
    r"(\{+|\$\{?)\s*(current[_ ]?)?(date|time|datetime|timestamp|now|today|weekday|random|uuid)"
    r"\b(\(\))?\s*\}*",
    re.IGNORECASE,
)
_OWN_FIELDS = {
    **dict.fromkeys(("messages", "stream", "tools"), "remove it"),
    **dict.fromkeys(
        ("max_tokens", "max_completion_tokens", "n_predict", "num_predict"), "use llm.max_tokens"
    ),
    "model": "use llm.model",
}


class LlmSettings(Section):
    backend: Literal["auto", "embedded", "ollama", "openai"] = "auto"
    """The kind of server; "auto" probes `url`, or else prefers a running Ollama to "embedded"."""
    url: str | None = None
    """The address of an Ollama or OpenAI-compatible server."""
    model: ModelName | None = Field(None, min_length=1)
    """The server's name for the model; for the embedded server a catalogue name or .gguf path."""
    projector: ConfigPath | None = None
    """The mmproj file that lets `model` see images on the embedded server."""
    api_key: SecretStr | None = None
    """The key for `url`; give it as VOICED_LLM__API_KEY."""
    api_key_file: ConfigPath | None = None
    """A file that holds the key for `url`."""
    metered: bool | None = None
    """Whether requests cost money; by default, true outside loopback and private addresses."""
    system_prompt: str = Field(SYSTEM_PROMPT, max_length=1_000_000)
    """The system prompt: instructions that the model gets in every conversation."""
    context_files: tuple[ConfigPath, ...] = Field((), max_length=100)
    """Text files and PDFs that are included in every prompt."""
    temperature: float | None = Field(None, ge=0, le=2)
    """How varied replies are; by default 0.7 on Ollama and llama-server, else the server's own."""
    max_tokens: int = Field(300, ge=1, le=32_768)
    """The longest reply, in tokens, not counting the model's reasoning."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields for every chat request, such as { top_p = 0.9 }; they override voiced's."""
    context_tokens: int | None = Field(None, ge=512, le=1_048_576)
    """The context window, in tokens; by default the server's, or what fits in memory."""
    kv_cache: Literal["f16", "q8_0", "q4_0"] = "f16"
    """The precision of the embedded server's KV cache; a lower one needs less memory."""
    snapshots_mb: int = Field(1024, ge=0, le=1_000_000)
    """Disk space for the embedded server's KV cache snapshots; 0 turns them off on any server."""
    keep_alive_minutes: float = Field(60, ge=1, le=525_600)
    """How long Ollama keeps the model loaded after each request."""
    ollama_threads: int | None = Field(None, ge=1, le=1024)
    """CPU threads for Ollama on this machine; by default its own choice, or fewer beside Kokoro."""
    unload_after_minutes: float | None = Field(None, ge=0, le=525_600)
    """Idle time until the model is unloaded (0: never); by default 120 on battery or low memory."""
    forget_after_minutes: float = Field(120, ge=0, le=525_600)
    """Idle time until the conversation's history is cleared (0: never)."""
    timeout_seconds: float = Field(30, gt=0, le=3600)
    """How long a reply may stall; the first word may take four times as long."""

    @property
    def local_temperature(self) -> float:
        """The temperature for a server that is known to take one."""
        return 0.7 if self.temperature is None else self.temperature

    @property
    def sets_reasoning(self) -> bool:
        """Whether `extra_body` says how the model should reason."""
        return bool(re.search(r'"\w*(think|reasoning)\w*":', json.dumps(self.extra_body)))

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_whole(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        options = fields.get("options")
        names = {*fields, *(options if isinstance(options, dict) else ())}
        if name := min(names & _OWN_FIELDS.keys(), default=None):
            raise ValueError(f"voiced sets {name} itself; {_OWN_FIELDS[name]}")
        try:
            json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            raise ValueError("it must hold only values that JSON can carry") from None
        return fields

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must look like http://127.0.0.1:11434")
        if parts.username or parts.password or parts.query:
            raise ValueError("it must hold no password or query; use llm.api_key_file for a key")
        return url.rstrip("/")

    @field_validator("system_prompt")
    @classmethod
    def _never_varies(cls, prompt: str) -> str:
        for found in _VARYING.finditer(prompt):
            if found[0].endswith("}") or found[0].startswith("$"):
                raise ValueError(
                    f"remove the placeholder {found[0].strip()}: a system prompt that varies "
                    "would make the server read the whole conversation again on every turn"
                )
        return prompt
