"""The command-line options that a spoken and a typed question share."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from voiced.request import TurnOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="NAME", help="the profile that answers")
    parser.add_argument("--selection", action="store_true", help="attach the selected text")
    parser.add_argument("--screenshot", action="store_true", help="attach the screen")
    parser.add_argument("--no-cache", action="store_true", help="use no stored reply")


def from_arguments(args: argparse.Namespace) -> TurnOptions:
    return TurnOptions(profile=args.profile, no_cache=args.no_cache)


async def with_desktop(options: TurnOptions, args: argparse.Namespace) -> TurnOptions:
    """Adds the selection and the screen, if asked. Their modules load only then."""
    if args.selection:
        from voiced.cli.typed_text import decoded
        from voiced.desktop import clipboard

        texts = (options.attachment, decoded(await clipboard.selection()))
        options = replace(options, attachment="\n\n".join(filter(None, texts)))
    if args.screenshot:
        from voiced.desktop import screenshot

        options = replace(options, images=(*options.images, await screenshot.take()))
    return options


def voice_name(text: str) -> str:
    """The type of an option that names a voice, for which the shell offers the catalogue's."""
    if not text.strip():
        raise argparse.ArgumentTypeError("name a voice from `voiced models`")
    return text


def given_settings(config: Path | None, used: tuple[str, ...]) -> dict[str, str]:
    """Digests of the settings that this command was given, among the keys that it uses.

    The daemon takes the turn only if its own are the same.
    """
    if not config and not any(name.startswith("VOICED_") for name in os.environ):
        return {}
    from voiced.config import load, overrides  # slow to import

    settings = load(config)
    digests = {}
    for given in overrides.given_keys(config):
        for key in used:
            if _is_within(given, key) or _is_within(key, given):
                narrower = max(given, key, key=len)
                digests[narrower] = overrides.digest(settings, narrower)
    return digests


def _is_within(key: str, section: str) -> bool:
    return f"{key}.".startswith(f"{section}.")
