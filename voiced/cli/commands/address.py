"""`voiced address`: where the daemon's page is, with the token, which no log shows."""

import argparse

from voiced.control import client


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    print(client.request("address")["url"])
