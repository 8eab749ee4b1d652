"""The [log] section."""

from voiced.config.section import Section


class LogSettings(Section):
    transcripts: bool = False
    """Put what was said and answered in each turn's log line."""
