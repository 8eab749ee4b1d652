"""The [llm] section: the language model's server, its prompt and its cache."""

import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from voiced.config.section import ConfigPath, ModelName, Section

SYSTEM_PROMPT = (
    "You are a voice assistant. Everything you write is read aloud, so answer in a few short, "
    "plain sentences, without lists, Markdown or emoji. Reply in the user's language."
)

_VARYING = re.compile(
    r"(\{+|\$\{?)\s*(current[_ ]?)?(date|time|datetime|timestamp|now|today|weekday|random|uuid)"
    r"\b(\(\))?\s*\}*",
    re.IGNORECASE,
)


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
    temperature: float = Field(0.7, ge=0, le=2)
    """The sampling temperature; a higher one gives more varied replies."""
    max_tokens: int = Field(300, ge=1, le=32_768)
    """The longest reply, in tokens."""
    context_tokens: int | None = Field(None, ge=512, le=1_048_576)
    """The context window, in tokens; by default the server's, or what fits in memory."""
    kv_cache: Literal["f16", "q8_0", "q4_0"] = "f16"
    """The precision of the embedded server's KV cache; a lower one needs less memory."""
    snapshots_mb: int = Field(1024, ge=0, le=1_000_000)
    """Disk space for the embedded server's KV cache snapshots; 0 turns them off on any server."""
    keep_alive_minutes: float = Field(60, ge=1, le=525_600)
    """How long Ollama keeps the model loaded after each request."""
    unload_after_minutes: float | None = Field(None, ge=0, le=525_600)
    """Idle time until the model is unloaded (0: never); by default 120 on battery or low memory."""
    forget_after_minutes: float = Field(120, ge=0, le=525_600)
    """Idle time until the conversation's history is cleared (0: never)."""
    timeout_seconds: float = Field(30, gt=0, le=3600)
    """How long a reply may stall; the first word may take four times as long."""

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
