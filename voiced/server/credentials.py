"""The server's token and certificate, and the rule that only loopback does without TLS."""

import re
import ssl

from voiced.config.sections.server import ServerSettings
from voiced.errors import UsageError

_SHORTEST_EXPOSED_TOKEN = 16
_LONGEST_TOKEN = 512


def check_settings(settings: ServerSettings) -> None:
    """Raises the UsageError that starting the server would, but makes no certificate."""
    fixed_token(settings)
    _users_tls(settings)


def fixed_token(settings: ServerSettings) -> str | None:
    if settings.token is not None:
        token = settings.token.get_secret_value()
    elif file := settings.token_file:
        try:
            with file.open(encoding="utf-8-sig", errors="replace") as stream:
                token = stream.read(2 * _LONGEST_TOKEN).strip()
        except OSError as error:
            raise UsageError(
                f"Cannot read {file} ({error.strerror}); correct server.token_file."
            ) from None
    else:
        return None
    is_private = settings.is_on_loopback and settings.tls != "proxy"
    shortest = 1 if is_private else _SHORTEST_EXPOSED_TOKEN
    # Others would not pass through both an address and a WebSocket's subprotocol.
    if not re.fullmatch(rf"[A-Za-z0-9._~-]{{{shortest},{_LONGEST_TOKEN}}}", token):
        raise UsageError(
            f"The server's token must be {shortest} to {_LONGEST_TOKEN} letters, digits or "
            "any of ._~-, and nothing else; make one with `openssl rand -hex 16`."
        )
    return token


def tls_context(settings: ServerSettings) -> ssl.SSLContext | None:
    if (context := _users_tls(settings)) or settings.tls != "self-signed":
        return context
    from voiced.server.self_signed import self_signed_context  # slow to import

    return self_signed_context(settings)


def _users_tls(settings: ServerSettings) -> ssl.SSLContext | None:
    if not settings.certificate:
        if settings.key:
            raise UsageError("server.key is set without its certificate; set server.certificate.")
        if settings.tls == "off" and not settings.is_on_loopback:
            raise UsageError(
                f"Serving on {settings.host} needs TLS, or the token and your voice would cross "
                'the network in the clear; set server.certificate, or server.tls to "self-signed", '
                'or to "proxy" if one provides TLS.'
            )
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password at all, OpenSSL would ask on the terminal.
        context.load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        raise UsageError(
            f"Cannot use the certificate {settings.certificate} ({error.strerror}); "
            "server.certificate and server.key must be PEM files that match, with no passphrase."
        ) from None
    return context
