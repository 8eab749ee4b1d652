"""The [server] section: the engine behind HTTP, WebSocket and Wyoming."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

from voiced.config.address import is_loopback_host
from voiced.config.grants import Grant
from voiced.config.section import ConfigPath, Section

_NAME = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63}){0,20}"


def _bare_host(host: str) -> str:
    with suppress(ValueError):
        return str(ipaddress.ip_address(host.strip("[]")))
    if not re.fullmatch(_NAME, host.lower()):
        raise ValueError("it must be a name or an IP address, with no scheme and no port")
    return host.lower()


def _bare_origin(origin: str) -> str:
    """As a browser writes it: in lower case, and without its scheme's usual port."""
    origin = origin.lower().removesuffix("/")
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://({_NAME}|\[[0-9a-f:]+\])(:\d+)?", origin):
        raise ValueError("it must look like https://chat.example.org, with no path")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


_Host = Annotated[str, AfterValidator(_bare_host)]
_Origin = Annotated[str, AfterValidator(_bare_origin)]


class WyomingSettings(Section):
    enabled: bool = False
    """Serve Home Assistant too. Wyoming has no authentication: whoever reaches it can use it."""
    host: _Host = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(10700, ge=0, le=65_535)
    """The port to listen on; 0 takes a free one."""
    detect_end: bool = True
    """voiced decides when an utterance is over; turn it off for Home Assistant before 2026.10."""


class ServerSettings(Section):
    enabled: bool = False
    """Serve from inside the daemon. `voiced serve` serves whatever this says."""
    host: _Host = "127.0.0.1"
    """The address to listen on; any but loopback needs `tls` or `certificate`."""
    port: int = Field(8765, ge=0, le=65_535)
    """The port to listen on; 0 takes a free one."""
    token: SecretStr | None = None
    """What clients give as their API key; by default a new random one at each start."""
    token_file: ConfigPath | None = None
    """A file that holds the token."""
    tls: Literal["off", "self-signed", "proxy"] = "off"
    """Without `certificate`: have voiced make one, or state that a proxy provides TLS."""
    certificate: ConfigPath | None = None
    """Your certificate and its chain, as a PEM file."""
    key: ConfigPath | None = None
    """Its private key, unless that is in the same file."""
    allowed_hosts: tuple[_Host, ...] = Field((), max_length=100)
    """Further names under which clients reach the server, such as a proxy's."""
    allowed_origins: tuple[_Origin, ...] = Field((), max_length=100)
    """Other sites whose pages may use the server, such as "https://chat.example.org"."""
    cache_slots: int = Field(2, ge=1, le=64)
    """Prompt cache slots for remote sessions on the embedded server; each costs memory."""
    max_sessions: int = Field(8, ge=1, le=1000)
    """How many conversations may be open at once."""
    max_requests: int = Field(8, ge=1, le=1000)
    """How many requests for a transcription or for speech may run at once."""
    max_requests_per_minute: int = Field(600, ge=1, le=1_000_000)
    """How many requests and new conversations a minute all clients together may start."""
    max_message_mb: float = Field(16, ge=0.1, le=256)
    """The largest message in a conversation."""
    max_upload_mb: float = Field(25, ge=0.1, le=1024)
    """The largest recording to transcribe."""
    max_upload_s: float = Field(3600, ge=1, le=86_400)
    """The longest recording to transcribe, in seconds."""
    max_events_per_s: int = Field(500, ge=1, le=100_000)
    """How many messages a second a client may keep sending in a conversation."""
    idle_timeout_s: float = Field(600, gt=0, le=86_400)
    """How long a conversation stays open while its client sends nothing."""
    stall_timeout_s: float = Field(60, gt=0, le=3600)
    """How long a client may take to go on sending a request, or to take what it is sent."""
    grants: tuple[Literal[Grant, "system_prompt"], ...] = ()
    """What remote sessions get of yours: any of commands, servers, lists, system_prompt,
    context_files, profiles, weather and reply_cache."""
    wyoming: WyomingSettings = Field(default_factory=WyomingSettings)

    @property
    def is_on_loopback(self) -> bool:
        return is_loopback_host(self.host)
