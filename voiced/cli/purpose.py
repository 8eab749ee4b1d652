"""The options that a spoken and a typed question share."""

import argparse
from dataclasses import replace

from voiced.request import Request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="NAME", help="the profile that answers")
    parser.add_argument("--selection", action="store_true", help="attach the selected text")
    parser.add_argument("--screenshot", action="store_true", help="attach the screen")
    parser.add_argument("--no-cache", action="store_true", help="use no stored reply")


def chosen(args: argparse.Namespace) -> Request:
    return Request(profile=args.profile, no_cache=args.no_cache)


async def with_desktop(request: Request, args: argparse.Namespace) -> Request:
    """Adds the selection and the screen, if asked. Their modules load only then."""
    if args.selection:
        from voiced.cli.typed_text import decoded
        from voiced.desktop import clipboard

        texts = (request.attachment, decoded(await clipboard.selection()))
        request = replace(request, attachment="\n\n".join(filter(None, texts)))
    if args.screenshot:
        from voiced.desktop import screenshot

        request = replace(request, images=(*request.images, await screenshot.take()))
    return request
