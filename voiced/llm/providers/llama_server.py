"""llama-server: the OpenAI API, with a slot for each prefix, whose cache can go to disk."""

import logging
from urllib.parse import quote

from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.cache.snapshots import digest, prefix_key
from voiced.llm.providers.backend import Capability, Prompt, slot_of
from voiced.llm.providers.http import HttpClient, Json
from voiced.llm.providers.openai import TEMPLATE_OPTIONS, OpenAiServer

log = logging.getLogger(__name__)

FALLBACK_CONTEXT = 4096


async def read_props(http: HttpClient, model: str | None) -> Json:
    """The server's /props. In router mode, it needs to be told which model is meant."""
    return await http.probe(f"/props?model={quote(model, safe='')}" if model else "/props") or {}


class LlamaServer(OpenAiServer):
    prefill_outlives_request = True  # it finishes its batch, which is 2048 tokens by default

    def __init__(
        self, http: HttpClient, model: str, settings: LlmSettings, props: Json, *, metered: bool
    ) -> None:
        super().__init__(
            http,
            model,
            settings,
            metered=metered,
            context_tokens=FALLBACK_CONTEXT,
            # Progress events make the server notice a closed connection after each batch.
            extras=TEMPLATE_OPTIONS | {"return_progress": True},
        )
        self.name = f"llama-server at {http.url}"
        self.pins = {}  # it answers with the model it has, whatever the name
        self._snapshots = settings.snapshots_mb > 0
        self._settings = settings
        self._adopt(props)

    async def is_loaded(self) -> bool:
        return not (await read_props(self._http, self._settings.model)).get("is_sleeping")

    async def load(self) -> None:
        """Read its properties again: after a restart, another model must not get our snapshots."""
        self._adopt(await read_props(self._http, self._settings.model))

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

    def _request(self, prompt: Prompt) -> Json:
        return super()._request(prompt) | {"id_slot": slot_of(prompt, self.slots)}

    def _adopt(self, props: Json) -> None:
        able: dict[Capability, bool] = {
            "tools": props.get("chat_template_caps", {}).get("supports_tool_calls", True),
            "vision": props.get("modalities", {}).get("vision", True),
        }
        self.lacks = {capability for capability, has in able.items() if not has}
        self.slots = props.get("total_slots") or 1
        size = props.get("default_generation_settings", {}).get("n_ctx") or FALLBACK_CONTEXT
        self.context_tokens = min(size, self._settings.context_tokens or size)
        self._identity = [props.get(key) for key in ("model_path", "build_info", "chat_template")]

    def _file_name(self, prefix: Prompt) -> str:
        """We cannot delete this server's files, so prefixes share four names and overwrite them."""
        return f"voiced-{digest(self._identity)}-{int(prefix_key(prefix), 16) % 4}.kv"
