"""How the servers that speak OpenAI's API differ, above all in how reasoning is turned off."""

from dataclasses import dataclass

import httpx

from voiced.llm.providers.http import Json

USAGE = {"stream_options": {"include_usage": True}}
# No thinking, and a fixed date for the templates that print one ahead of the system prompt.
TEMPLATE_OPTIONS = {"chat_template_kwargs": {"enable_thinking": False, "date_string": "unknown"}}


@dataclass(frozen=True)
class RequestOptions:
    """Fields to add to a request, and whether a model that takes them will still reason."""

    fields: Json
    reasons: bool = False


@dataclass(frozen=True)
class Dialect:
    """`options` are tried in order until the model takes one, so no list of models is needed."""

    options: tuple[RequestOptions, ...] = (RequestOptions(USAGE), RequestOptions({}))
    limit_field: str = "max_tokens"
    separates_reasoning: bool = True  # its replies never start in unmarked reasoning
    short_call_ids: bool = False  # it takes only ids of nine letters and digits
    wants_reasoning_content: bool = False  # on every assistant message, while it reasons


def _efforts(*levels: str) -> tuple[RequestOptions, ...]:
    """A model that refuses every level is one that does not reason."""
    each = (RequestOptions(USAGE | {"reasoning_effort": x}, reasons=x != "none") for x in levels)
    return (*each, RequestOptions(USAGE))


_THINKING_DISABLED = (
    RequestOptions(USAGE | {"thinking": {"type": "disabled"}}),
    RequestOptions(USAGE, reasons=True),
)

GENERIC = Dialect(separates_reasoning=False)
# With a Mistral tokenizer, vLLM refuses any template option.
VLLM = Dialect(
    (RequestOptions(USAGE | TEMPLATE_OPTIONS), RequestOptions(USAGE)), separates_reasoning=False
)
# Progress events make llama-server notice a closed connection after each batch.
LLAMA_SERVER = Dialect((RequestOptions(USAGE | TEMPLATE_OPTIONS | {"return_progress": True}),))

BY_HOST = {
    "api.openai.com": Dialect(_efforts("none", "minimal", "low"), "max_completion_tokens"),
    "api.anthropic.com": Dialect(_THINKING_DISABLED),
    "generativelanguage.googleapis.com": Dialect(_efforts("none", "minimal", "low")),
    "api.deepseek.com": Dialect(_THINKING_DISABLED, wants_reasoning_content=True),
    "api.mistral.ai": Dialect((RequestOptions({}),), short_call_ids=True),
    "api.groq.com": Dialect(_efforts("none", "low")),
    "openrouter.ai": Dialect(
        (
            RequestOptions(USAGE | {"reasoning": {"enabled": False}}),
            RequestOptions(USAGE | {"reasoning": {"effort": "low"}}, reasons=True),
            RequestOptions(USAGE, reasons=True),
        )
    ),
}


def dialect_at(url: str) -> Dialect:
    """A provider's regional hosts, such as eu.api.openai.com, count as its own."""
    host = f".{httpx.URL(url).host}"
    return next((each for name, each in BY_HOST.items() if host.endswith(f".{name}")), GENERIC)
