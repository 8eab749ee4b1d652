"""The [server] section: the engine behind HTTP, WebSocket and Wyoming."""

from typing import Literal

from pydantic import Field, SecretStr

from voiced.config.section import ConfigPath, Section

Grant = Literal["tools", "lists", "context_files", "profiles", "reply_cache"]


class WyomingSettings(Section):
    enabled: bool = False
    """Serve Home Assistant too. Wyoming has no authentication: whoever reaches it can use it."""
    host: str = Field("127.0.0.1", min_length=1, max_length=253)
    """The address to listen on."""
    port: int = Field(10700, ge=0, le=65_535)
    """The port to listen on; 0 takes a free one."""


class ServerSettings(Section):
    enabled: bool = False
    """Serve from inside the daemon. `voiced serve` serves whatever this says."""
    host: str = Field("127.0.0.1", min_length=1, max_length=253)
    """The address to listen on; any but loopback needs `tls` or `certificate`."""
    port: int = Field(8765, ge=0, le=65_535)
    """The port to listen on; 0 takes a free one."""
    token: SecretStr | None = None
    """What clients give as their API key; by default a new random one at each start."""
    token_file: ConfigPath | None = None
    """A file that holds the token."""
    max_sessions: int = Field(8, ge=1, le=1000)
    """How many conversations may be open at once."""
    max_message_mb: float = Field(16, ge=0.1, le=256)
    """The largest message in a conversation."""
    max_upload_mb: float = Field(25, ge=0.1, le=1024)
    """The largest recording to transcribe."""
    max_upload_s: float = Field(1800, ge=1, le=86_400)
    """The longest recording to transcribe, in seconds."""
    max_events_per_s: int = Field(500, ge=1, le=100_000)
    """How many messages a second a client may keep sending in a conversation."""
    idle_timeout_s: float = Field(600, gt=0, le=86_400)
    """How long a conversation stays open while its client sends nothing."""
    stall_timeout_s: float = Field(30, gt=0, le=3600)
    """How long a client may take to go on sending a request, or to take what it is sent."""
    grants: tuple[Grant, ...] = ()
    """What remote sessions get of yours: tools, lists, context_files, profiles, reply_cache."""
    wyoming: WyomingSettings = Field(default_factory=WyomingSettings)
