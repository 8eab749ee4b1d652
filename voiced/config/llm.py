from voiced.config.section import Section


class LlmSettings(Section):
    url: str | None = None
    model: str | None = None
    system_prompt: str = "You are a voice assistant."
    metered: bool | None = None
    temperature: float = 0.7
    max_tokens: int = 300
