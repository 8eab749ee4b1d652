"""`voiced serve`: the server alone, with no sound card and no desktop."""

import argparse

from voiced.cli.running import run_to_end
from voiced.config import Settings, load
from voiced.server import credentials


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="the port (default: 8765); 0 takes a free one")
    parser.add_argument(
        "--tls",
        choices=("self-signed", "proxy"),
        help="make a certificate, or state that a proxy provides TLS",
    )
    parser.add_argument("--verbose", action="store_true", help="log details")


def run(args: argparse.Namespace) -> None:
    settings = load(args.config)
    options = {key: getattr(args, key) for key in ("host", "port", "tls")}
    given = {key: value for key, value in options.items() if value is not None}
    checked = Settings.model_validate({"server": given}, context={"origin": "the options"}).server
    settings = settings.changed(server=checked.model_dump(exclude_unset=True))
    credentials.check_settings(settings.server)
    run_to_end(_serve(settings), verbose=args.verbose)


async def _serve(settings: Settings) -> None:
    from voiced.service.serving import serve  # slow to import, so after any refusal

    await serve(settings)
