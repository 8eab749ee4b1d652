"""Installs what the Wyoming integration needs, as its manifests say. Home Assistant's Python."""

import json
import subprocess
import sys
from pathlib import Path

import homeassistant

ROOT = Path(homeassistant.__file__).parent


def requirements(domain, seen):
    if domain not in seen:
        seen.add(domain)
        manifest = json.loads((ROOT / "components" / domain / "manifest.json").read_text())
        yield from manifest.get("requirements", [])
        for other in manifest.get("dependencies", []) + manifest.get("after_dependencies", []):
            yield from requirements(other, seen)


pip = [sys.executable, "-m", "pip", "install", "-q", "-c", ROOT / "package_constraints.txt"]
subprocess.run([*pip, *requirements("wyoming", set())], check=True)
