"""What `voiced doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
    remedy: str = ""

    @classmethod
    def fault(cls, subject: str, sentence: str) -> Finding:
        """From an error's sentence: the cause, a semicolon, and the remedy."""
        cause, _, remedy = sentence.partition("; ")
        return cls(subject, False, cause, remedy)
