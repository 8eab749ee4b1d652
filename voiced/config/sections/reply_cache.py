"""The [reply_cache] section."""

from pydantic import Field

from voiced.config.section import Section


class ReplyCacheSettings(Section):
    max_mb: float = Field(default=200, gt=0, le=100_000)
    """Beyond this size, the least recently used replies are dropped."""
