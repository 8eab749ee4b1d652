"""The scripts, in the real shells."""

import shlex
import subprocess

import pytest

from tests.support.controls import VOICED
from tests.support.desktop_session import require

pytestmark = pytest.mark.slow

OFFERS = {
    "voiced tog": "toggle",
    "voiced press --dic": "--dictate",
    "voiced models ver": "verify",
    "voiced say --voice af_hea": "af_heart",
    "voiced ask --image pic": "picture.png",
}


@pytest.fixture
def shell(tmp_path):
    def run(name, *commands):
        require(name)
        script = subprocess.check_output([VOICED, "completion", name])
        (tmp_path / "_voiced").write_bytes(script)
        (tmp_path / "picture.png").touch()
        return subprocess.check_output([name, "-c", "\n".join(commands)], cwd=tmp_path, text=True)

    return run


def test_bash(shell):
    tab = 'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _shtab_voiced; echo "${COMPREPLY[@]}"'
    tries = [f"COMP_WORDS=({line}); {tab}" for line in OFFERS]
    assert shell("bash", "source ./_voiced", *tries).split() == list(OFFERS.values())


def test_fish(shell):
    tries = [f"complete -C {shlex.quote(line)} | cut -f1" for line in OFFERS]
    offered = shell("fish", f"set PATH {VOICED.parent} $PATH", "source ./_voiced", *tries)
    assert offered.split() == list(OFFERS.values())


def test_zsh_takes_the_script(shell):
    load = "fpath=($PWD $fpath); autoload compinit; compinit -uD; zsh -n _voiced"
    assert shell("zsh", f"{load} && echo $_comps[voiced]") == "_voiced\n"
