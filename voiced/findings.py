"""What `voiced doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
    remedy: str = ""
