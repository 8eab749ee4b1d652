"""The names under which the server is reached."""

import ipaddress
import socket
from contextlib import suppress

import psutil

from voiced.config.sections.server import ServerSettings


def as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def own_names(settings: ServerSettings) -> list[str]:
    """Those that a request's Host may have, and that a self-signed certificate is made for."""
    names = ["localhost", "127.0.0.1", "::1", shown_host(settings), *settings.allowed_hosts]
    if not settings.is_on_loopback:
        machine = socket.gethostname().lower()
        names += [machine, f"{machine.partition('.')[0]}.local"]
    return list(dict.fromkeys(names))


def shown_host(settings: ServerSettings) -> str:
    """For a server on all addresses, the first of them that another device could reach."""
    ip = as_ip(settings.host)
    if not (ip and ip.is_unspecified):
        return settings.host
    states = psutil.net_if_stats()
    family = socket.AF_INET if ip.version == 4 else socket.AF_INET6
    for interface, addresses in psutil.net_if_addrs().items():
        for each in addresses if interface in states and states[interface].isup else ():
            found = as_ip(each.address) if each.family == family else None
            if found and not (found.is_loopback or found.is_link_local):
                return each.address
    return "localhost"
