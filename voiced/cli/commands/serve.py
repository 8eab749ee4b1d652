"""`voiced serve`: the server alone, with no sound card and no desktop."""

import argparse
import asyncio

from voiced.cli.running import run_to_end
from voiced.config import Settings, load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on")
    parser.add_argument("--port", type=int, help="the port to listen on; 0 takes a free one")
    parser.add_argument("--verbose", action="store_true", help="log details")


def run(args: argparse.Namespace) -> None:
    given = {key: value for key in ("host", "port") if (value := getattr(args, key)) is not None}
    run_to_end(_serve(load(args.config).changed(server=given)), verbose=args.verbose)


async def _serve(settings: Settings) -> None:
    from voiced.engine import Engine
    from voiced.server.app import Server

    engine = Engine(settings, sessions=settings.server.max_sessions)
    async with engine, Server(engine) as server:
        print(server.page_url, flush=True)
        await asyncio.Event().wait()
