"""`voiced devices`: the names that audio.input and audio.output take."""

import argparse
from dataclasses import asdict

from voiced.audio.device import discovery
from voiced.audio.device.protocol import NOUNS
from voiced.cli.output import add_json_option, emit
from voiced.errors import VoicedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    with discovery.sound_server() as server:
        found = [device for direction in NOUNS for device in discovery.available(direction, server)]
    found = [device for device in found if not discovery.is_monitor(device)]
    if not found:
        raise VoicedError("No sound device was found; plug one in, or start the sound server.")
    for device in found:
        mark = "*" if device.default else " "
        about = "" if device.description == device.name else f"  ({device.description})"
        emit(args, asdict(device), f"{device.direction:6} {mark} {device.name}{about}")
