"""What the user wants answered, and how."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    text: str = ""
    language: str | None = None  # that it was spoken in; None if it was typed
    profile: str | None = None
    attachment: str = ""  # text that the question is about
    images: tuple[bytes, ...] = ()  # JPEG
    silent: bool = False
    no_cache: bool = False
    dictate: bool = False  # type the text into the focused window instead of answering


PLAIN = Request()
