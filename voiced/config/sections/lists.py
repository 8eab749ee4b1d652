"""The [lists] section."""

from voiced.config.section import ConfigPath, Section


class ListsSettings(Section):
    folder: ConfigPath | None = None
    """Where lists, notes and memories are kept, if not in ~/.local/share/voiced/lists."""
