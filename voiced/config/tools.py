from voiced.config.section import Section


class ToolsSettings(Section):
    builtin: bool = True
    """Answer time, date, timers and the like at once, with no language model."""
