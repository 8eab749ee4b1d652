"""llama-server: the OpenAI API, with a slot for each prefix, whose cache can go to disk."""

import json
import logging
from collections.abc import Sequence
from urllib.parse import quote

from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.base import Usage
from voiced.llm.cache.snapshots import digest, prefix_key
from voiced.llm.providers.backend import Capability, Prompt, slot_of
from voiced.llm.providers.dialects import LLAMA_SERVER
from voiced.llm.providers.http import HttpClient, Json, merged
from voiced.llm.providers.openai import OpenAiServer, usage_from
from voiced.llm.reasoning import always_opens_reasoning

log = logging.getLogger(__name__)

FALLBACK_CONTEXT = 4096


async def read_props(http: HttpClient, model: str | None) -> Json:
    """The server's /props. A router and llama-swap need the model's name, and then load it."""
    if model is None:
        return await http.probe("/props") or {}
    return await http.probe(f"/props?model={quote(model, safe='')}", may_load=True) or {}


def describes_a_model(props: Json) -> bool:
    """A router that is asked for no model answers with placeholders."""
    return "default_generation_settings" in props and props.get("model_path") != "none"


def calls_schema(tools: Sequence[str]) -> Json:
    """The JSON schema of a list of calls of these tools."""
    calls = []
    parameters = {}
    for index, tool in enumerate(tools):
        place = f"#/$defs/tool{index}"  # its own references must follow it there
        function = json.loads(tool.replace('"$ref": "#', f'"$ref": "{place}'))["function"]
        parameters[f"tool{index}"] = function["parameters"]
        properties = {"name": {"const": function["name"]}, "arguments": {"$ref": place}}
        calls.append({"type": "object", "properties": properties, "required": list(properties)})
    return {"type": "array", "items": {"anyOf": calls}, "minItems": 1, "$defs": parameters}


class LlamaServer(OpenAiServer):
    prefill_outlives_request = True  # it finishes its batch, which is 2048 tokens by default
    prefills_by_word = True

    def __init__(
        self,
        http: HttpClient,
        model: str,
        settings: LlmSettings,
        props: Json,
        *,
        metered: bool,
        temperature_with_tools: float | None = None,
    ) -> None:
        super().__init__(
            http,
            model,
            settings,
            metered=metered,
            context_tokens=FALLBACK_CONTEXT,
            dialect=LLAMA_SERVER,
        )
        self.name = f"llama-server at {http.url}"
        self.pins = {}  # it answers with the model it has, whatever the name
        self._snapshots = settings.snapshots_mb > 0
        self._temperature = settings.local_temperature
        self._temperature_with_tools = temperature_with_tools
        self._swap_names: set[str] | None = None  # what llama-swap lists while our model runs
        self._adopt(props)

    async def is_loaded(self) -> bool:
        if self._swap_names is not None:  # llama-swap ignores `autoload`
            return self._swap_names <= (await self._running() or set())
        query = f"?model={quote(self.model, safe='')}&autoload=false" if self.swaps_models else ""
        props = await self._http.probe(f"/props{query}")
        return props is not None and not props.get("is_sleeping")

    async def load(self) -> None:
        """Read its properties again: after a restart, another model must not get our snapshots."""
        props = await read_props(self._http, None)
        self.swaps_models = not describes_a_model(props)
        self._swap_names = None
        if self.swaps_models:
            props = await read_props(self._http, self.model)
            running = await self._running()  # which has the real name, where ours is an alias
            self._swap_names = {self.model} if self.model in (running or ()) else running
        self._adopt(props)

    async def restore(self, prefix: Prompt) -> bool:
        return self._snapshots and await self.slot("restore", prefix, self._file_name(prefix))

    async def save(self, prefix: Prompt) -> None:
        if self._snapshots:
            await self.slot("save", prefix, self._file_name(prefix))

    async def slot(self, action: str, prefix: Prompt, file_name: str) -> bool:
        """Save or restore the prefix's slot, and tell whether that worked."""
        try:
            body = {"filename": file_name, "model": self.model}
            await self._http.call(f"/slots/{slot_of(prefix, self.slots)}?action={action}", body)
        except VoicedError as error:
            log.debug("No snapshot %s: %s", action, error)
            return False
        return True

    async def _running(self) -> set[str] | None:
        """The models that llama-swap has ready; None from any other server."""
        answer = await self._http.probe("/running") or {}
        if "running" not in answer:
            return None
        return {entry["model"] for entry in answer["running"] if entry["state"] == "ready"}

    async def prefill_interim(self, prompt: Prompt) -> Usage:
        """Prefill up to the last message's last word: the tokens that close it would be wasted."""
        body = merged(self._request(prompt), self._settings.extra_body)
        rendered: str = (await self._http.call("/apply-template", body))["prompt"]
        before, words, after = rendered.rpartition(prompt[-1].content)
        start = {"prompt": before + words or after, "n_predict": 1, "id_slot": body["id_slot"]}
        return usage_from((await self._http.call("/completion", start))["timings"])

    def _request(self, prompt: Prompt) -> Json:
        body = super()._request(prompt) | {"id_slot": slot_of(prompt, self.slots)}
        if prompt[-1].interim:
            body["add_generation_prompt"] = False
        if prompt[0].tools and self._temperature_with_tools is not None:
            body["temperature"] = self._temperature_with_tools
        if prompt[-1].requires_call:
            # Not `tool_choice: required`, whose grammar lets any text come before the call.
            body |= {"json_schema": calls_schema(prompt[0].tools), "temperature": 0}
        return body

    def _adopt(self, props: Json) -> None:
        able: dict[Capability, bool] = {
            "tools": props.get("chat_template_caps", {}).get("supports_tool_calls", True),
            "vision": props.get("modalities", {}).get("vision", True),
        }
        self.lacks = {capability for capability, has in able.items() if not has}
        opens = always_opens_reasoning(props.get("chat_template") or "")
        self.reply_start = "likely" if opens else "answer"  # it may close the tag for us
        self.reasons |= opens
        self.slots = props.get("total_slots") or 1
        size = props.get("default_generation_settings", {}).get("n_ctx") or FALLBACK_CONTEXT
        self.context_tokens = min(size, self._settings.context_tokens or size)
        self._identity = [props.get(key) for key in ("model_path", "build_info", "chat_template")]

    def _file_name(self, prefix: Prompt) -> str:
        """We cannot delete this server's files, so prefixes share four names and overwrite them."""
        return f"voiced-{digest(self._identity)}-{int(prefix_key(prefix), 16) % 4}.kv"
