"""Stores Kokoro voices: from the hub, or where that refuses them, from its makers' npm package.

python -m tests.support.kokoro [VOICE...]
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from voiced import models
from voiced.errors import VoicedError
from voiced.models import cache

PACKAGE = "kokoro-js@1.2.1"
VOICE = "af_heart"


def kokoro_files(name=VOICE):
    """The voice's file and the model's."""
    try:
        file = models.voice_file(name)
    except VoicedError:
        file = _from_package(*cache.candidates("voice", name))
    return file, models.base_file(name)


def _from_package(entry):
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["npm", "pack", PACKAGE], cwd=scratch, check=True, capture_output=True)
        [archive] = Path(scratch).iterdir()
        with tarfile.open(archive) as package:
            content = package.extractfile(f"package/{entry.source.file}").read()
    name = Path(entry.source.file).name
    entry.staging_folder.mkdir(parents=True, exist_ok=True)
    (entry.staging_folder / name).write_bytes(content)
    return entry.commit(entry.staging_folder, name)


if __name__ == "__main__":
    for voice in sys.argv[1:] or [VOICE]:
        kokoro_files(voice)
