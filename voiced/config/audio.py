from voiced.config.section import Section


class AudioSettings(Section):
    input: str | None = None
    output: str | None = None
