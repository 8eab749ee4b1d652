"""The doctor's checks of the server's settings."""

from collections.abc import AsyncIterator

from voiced.config.sections.server import ServerSettings
from voiced.findings import Finding
from voiced.server.credentials import check_settings


async def checks(
    settings: ServerSettings, daemon_status: dict[str, object]
) -> AsyncIterator[Finding]:
    """The status is empty if no daemon runs."""
    if not settings.model_fields_set:
        return
    check_settings(settings)
    file = settings.token_file
    if file and settings.token is None and file.stat().st_mode & 0o007:
        yield Finding("server", False, f"anyone can read {file}", f"Run `chmod o= {file}`.")
    if fault := daemon_status.get("server_fault"):
        yield Finding.fault("server", str(fault))
        return
    tls = "your certificate" if settings.certificate else f"tls {settings.tls}"
    grants = ", ".join(settings.grants) or "nothing"
    runs = "in the daemon" if settings.enabled else "with `voiced serve`"
    yield Finding(
        "server", True, f"{runs} on {settings.host}, port {settings.port}; {tls}; grants {grants}"
    )
    if (wyoming := settings.wyoming).enabled:
        detail = f"on {wyoming.host}, port {wyoming.port}, with no authentication"
        yield Finding("wyoming", True, detail)
