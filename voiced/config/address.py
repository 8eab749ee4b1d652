"""The address of a Wyoming server."""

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
