"""A certificate that voiced makes itself, and keeps so that browsers need accept it only once."""

import logging
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from voiced import atomic, paths
from voiced.config.sections.server import ServerSettings
from voiced.errors import VoicedError
from voiced.server.addresses import as_ip, own_names

log = logging.getLogger(__name__)

_LIFETIME = timedelta(days=820)  # iOS refuses one that lasts over 825
_RENEW_BEFORE = timedelta(days=30)
_PEM = serialization.Encoding.PEM


def certificate_file() -> Path:
    """The public part alone, for clients to trust."""
    return paths.state_dir() / "server-certificate.pem"


def self_signed_context(settings: ServerSettings) -> ssl.SSLContext:
    names = [_general_name(name) for name in own_names(settings) if name.isascii()]
    file = paths.state_dir() / "server-key.pem"  # with its certificate, so that they always match
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        if not _is_usable(file, names):
            atomic.write(file, _new_key_and_certificate(names))
        context.load_cert_chain(file)
        certificate = x509.load_pem_x509_certificate(file.read_bytes())
        atomic.write(certificate_file(), certificate.public_bytes(_PEM))
    except OSError as error:
        raise VoicedError(
            f"Cannot keep a certificate in {file} ({error.strerror}); "
            "remove it, and check its folder's permissions and space."
        ) from None
    fingerprint = certificate.fingerprint(hashes.SHA256()).hex(":").upper()
    log.info("The certificate is %s, with the SHA-256 %s", certificate_file(), fingerprint)
    return context


def _general_name(name: str) -> x509.GeneralName:
    return x509.IPAddress(ip) if (ip := as_ip(name)) else x509.DNSName(name)


def _is_usable(file: Path, names: list[x509.GeneralName]) -> bool:
    with suppress(FileNotFoundError, ValueError, x509.ExtensionNotFound):
        certificate = x509.load_pem_x509_certificate(file.read_bytes())
        covered = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        lasts = certificate.not_valid_after_utc - datetime.now(UTC) > _RENEW_BEFORE
        return lasts and {*names} <= {*covered.value}
    return False


def _new_key_and_certificate(names: list[x509.GeneralName]) -> bytes:
    """It is no authority's: a device that trusts it trusts it for these names alone."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "voiced")])
    start = datetime.now(UTC) - timedelta(days=1)  # a client's clock may be behind
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(_PEM)
