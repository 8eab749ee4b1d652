"""Checks of servers' addresses."""

import ipaddress
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def _checked(url: str) -> str:
    url = url.strip().removesuffix("/")
    with suppress(ValueError):
        parts = urlsplit(url)
        if url == f"tcp://{parts.netloc}" and parts.hostname and parts.port and "@" not in url:
            return url
    raise ValueError("it must look like tcp://192.168.1.20:10300")


WyomingUrl = Annotated[str, AfterValidator(_checked)]


def is_loopback(url: str) -> bool:
    return is_loopback_host(urlsplit(url).hostname or "")


def is_loopback_host(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
