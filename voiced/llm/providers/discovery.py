"""Chooses the server and the model from the settings and from what is running."""

import ipaddress
import os
import re
from contextlib import AsyncExitStack, aclosing, suppress
from urllib.parse import urlsplit

from voiced import models
from voiced.config.address import is_loopback
from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.providers.backend import Backend, UnreachableError
from voiced.llm.providers.dialects import VLLM, dialect_at
from voiced.llm.providers.embedded import EmbeddedServer, check_projector
from voiced.llm.providers.http import HttpClient, Json, is_private
from voiced.llm.providers.llama_server import LlamaServer, describes_a_model, read_props
from voiced.llm.providers.ollama import Ollama, is_named, least_thinking
from voiced.llm.providers.openai import OpenAiServer
from voiced.models import catalogue

OLLAMA_PORT = 11434
_NO_ADDRESS = 'llm.backend is "openai", but there is no address; set llm.url.'
LARGEST_ON_CPU = 2.6e9  # bytes; all are read for every token, so this bounds the pace
LARGEST_ON_GPU = 10e9
# Assumed of a server that does not say.
LOCAL_CONTEXT = 4096
CLOUD_CONTEXT = 32_768
_NOT_FOR_TALK = re.compile(r"embed|code|guard|ocr|rerank|[:-](base|text)\b|-r1|qwq", re.IGNORECASE)
_OLLAMA_NAME = re.compile(r"[\w./-]+:[\w.-]+|[\w.]+(-[a-z]+)*")  # qwen2.5:3b, mistral-nemo
_ENDPOINT = re.compile(
    r"/chat/completions$|/api/(chat|generate)$|(?<=/v1)/(completions|messages|models|responses)$"
)


async def choose(settings: LlmSettings) -> dict[str, str]:
    """The `llm` settings that pin the present automatic choice. Nothing is loaded or downloaded."""
    if settings.model and _needs_local_ollama(settings):
        return {"backend": "ollama", "url": _local_ollama(), "model": settings.model}
    async with aclosing(await connect(settings)) as backend:
        return backend.pins


async def connect(settings: LlmSettings, slots: int = 1) -> Backend:
    """The back end for these settings. `slots` is the embedded server's number of cache slots."""
    if settings.backend == "embedded":
        return EmbeddedServer(settings, slots)
    if settings.url:
        return await _server_at(settings.url, _api_key(settings), settings)
    if settings.backend == "openai":
        raise UsageError(_NO_ADDRESS)
    url = _local_ollama()
    as_ollama = settings.model_copy(update={"backend": "ollama"})
    if settings.backend == "ollama":
        return await _server_at(url, None, settings)
    if _needs_local_ollama(settings):
        try:
            return await _server_at(url, None, as_ollama)
        except UnreachableError:
            raise UnreachableError(
                f"No Ollama answers at {url}, and the embedded server has no model called "
                f"{settings.model!r}; start Ollama or correct llm.model."
            ) from None
    if is_loopback(url) and not (settings.model or "").endswith(".gguf"):
        with suppress(VoicedError):
            return await _server_at(url, None, as_ollama)
    return EmbeddedServer(settings, slots)


async def check_llm_settings(settings: LlmSettings) -> None:
    """Raises the UsageErrors of `connect` and of loading that need no download.

    No server is asked but the local Ollama, and that only if the embedded one would refuse.
    """
    if settings.backend != "embedded":
        if settings.url:
            _api_key(settings)
            return
        if settings.backend == "openai":
            raise UsageError(_NO_ADDRESS)
        _local_ollama()
        if settings.backend == "ollama" or _needs_local_ollama(settings):
            return
    try:
        check_projector(settings)
        models.is_stored("chat", settings.model)
    except UsageError:
        if (await choose(settings))["backend"] == "embedded":
            raise


def looks_metered(settings: LlmSettings) -> bool:
    """Whether requests cost money, as far as the settings tell without asking a server."""
    remote = bool(settings.url and not is_private(settings.url))
    cloud = _is_cloud({"name": settings.model or ""})
    return remote or cloud if settings.metered is None else settings.metered


def ollama_url(host: str) -> str:
    """The address that Ollama's own client makes of OLLAMA_HOST."""
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    with suppress(ValueError):
        rest = f"[{ipaddress.IPv6Address(rest)}]"
    try:
        parts = urlsplit(f"//{rest}")
        port = parts.port or {"http": 80, "https": 443}.get(scheme, OLLAMA_PORT)
    except ValueError:
        raise UsageError("OLLAMA_HOST is not an address; correct or unset it.") from None
    name = parts.hostname or "0.0.0.0"
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    name = f"[{name}]" if ":" in name else name
    return f"{scheme or 'http'}://{name}:{port}{parts.path}".rstrip("/")


def _local_ollama() -> str:
    return ollama_url(os.environ.get("OLLAMA_HOST", ""))


def _needs_local_ollama(settings: LlmSettings) -> bool:
    """Whether the choice is automatic, and the model has a name that only Ollama can know."""
    name = settings.model or ""
    if settings.backend != "auto" or settings.url or not _OLLAMA_NAME.fullmatch(name):
        return False
    is_ours = name in catalogue.entries("chat") or name.endswith(".gguf") or os.path.exists(name)  # noqa: PTH110
    return not is_ours and is_loopback(_local_ollama())


def _api_key(settings: LlmSettings) -> str | None:
    key = settings.api_key.get_secret_value() if settings.api_key else ""
    if not key and (file := settings.api_key_file):
        try:
            key = file.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise UsageError(
                f"Cannot read {file} ({error.strerror}); correct llm.api_key_file."
            ) from None
    if not re.fullmatch(r"[!-~]{0,8192}", key := key.strip()):
        raise UsageError("The API key holds spaces or odd characters; give the key alone.")
    return key or None


async def _server_at(url: str, key: str | None, settings: LlmSettings) -> Backend:
    base = _ENDPOINT.sub("", url)
    root = base.removesuffix("/v1")
    api = "" if root == base and urlsplit(url).path else "/v1"
    metered = looks_metered(settings.model_copy(update={"url": url}))
    async with AsyncExitStack() as on_failure:
        http = await on_failure.enter_async_context(
            aclosing(HttpClient(root, key, settings.timeout_seconds))
        )
        backend: Backend
        if settings.backend == "ollama" or (settings.backend == "auto" and await _is_ollama(http)):
            backend = await _ollama(http, settings, metered)
            await backend.learn_capabilities()
        else:
            backend = await _openai_style(http, api, settings, metered)
        on_failure.pop_all()
        return backend


async def _is_ollama(http: HttpClient) -> bool:
    answer = await http.probe("/api/version") or {}
    return "version" in answer and "build_date" not in answer  # llama-swap has that page too


async def _openai_style(
    http: HttpClient, api: str, settings: LlmSettings, metered: bool
) -> Backend:
    props = await read_props(http, settings.model)
    if describes_a_model(props):
        model = settings.model or props.get("model_alias") or "default"
        return LlamaServer(http, model, settings, props, metered=metered)
    ask = http.probe if settings.model else http.call  # not every server lists its models
    offered = {entry["id"]: entry for entry in (await ask(f"{api}/models") or {}).get("data", ())}
    if not settings.model and len(offered) != 1:
        names = ", ".join(map(repr, list(offered)[:8])) or "none"
        raise UsageError(f"Set llm.model to one of the models at {http.url} (it lists {names}).")
    model = settings.model or next(iter(offered))
    if props and describes_a_model(props := await read_props(http, model)):  # a router's one model
        return LlamaServer(http, model, settings, props, metered=metered)
    entry = offered.get(model, {})
    assumed = LOCAL_CONTEXT if is_private(http.url) else CLOUD_CONTEXT
    size = settings.context_tokens or entry.get("max_model_len") or assumed
    dialect = VLLM if entry.get("owned_by") == "vllm" else dialect_at(http.url)
    server = OpenAiServer(
        http, model, settings, metered=metered, context_tokens=size, api=api, dialect=dialect
    )
    if dialect is VLLM:
        await server.learn_reply_start()
    return server


async def _ollama(http: HttpClient, settings: LlmSettings, metered: bool) -> Ollama:
    tags = await http.probe("/api/tags")
    if tags is None and settings.model:  # a proxy may pass on chat alone
        return Ollama(http, settings.model, settings, metered=metered)
    installed = (tags or await http.call("/api/tags")).get("models") or []
    if settings.model is None:
        return Ollama(http, await _default_model(http, installed), settings, metered=metered)
    for entry in installed:
        if is_named(entry, settings.model):
            metered |= settings.metered is None and _is_cloud(entry)
            return Ollama(http, settings.model, settings, metered=metered)
    raise VoicedError(
        f"Ollama at {http.url} has no model {settings.model}; "
        f"run `ollama pull {settings.model}` or correct llm.model."
    )


async def _default_model(http: HttpClient, installed: list[Json]) -> str:
    """The largest local chat model that keeps up with speech; if possible, without reasoning."""
    running = (await http.call("/api/ps")).get("models") or ()
    on_gpu = {entry["name"] for entry in running if entry.get("size_vram", 0) >= entry["size"]}
    reasoning = []
    for entry in sorted(installed, key=lambda entry: (-entry.get("size", 0), entry["name"])):
        name: str = entry["name"]
        largest = LARGEST_ON_GPU if name in on_gpu else LARGEST_ON_CPU
        if entry.get("size", 0) > largest or _is_cloud(entry) or _NOT_FOR_TALK.search(name):
            continue
        shown = await http.call("/api/show", {"model": name})
        if "completion" not in shown.get("capabilities", ()):
            continue
        if not least_thinking(shown):
            return name
        reasoning.append(name)
    if reasoning:
        return reasoning[0]
    raise VoicedError(
        f"Ollama at {http.url} has no chat model small enough for talking; "
        "run `ollama pull qwen2.5:1.5b` or set llm.model."
    )


def _is_cloud(entry: Json) -> bool:
    return bool(entry.get("remote_host")) or entry["name"].endswith((":cloud", "-cloud"))
