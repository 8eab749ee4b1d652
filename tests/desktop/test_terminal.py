import asyncio
import os
import signal
import subprocess
import sys
import termios

import pytest

from tests.support.controls import until
from tests.support.scene import scene
from voiced.desktop.hotkeys.terminal import SpaceBar
from voiced.request import TurnOptions


class Toggles:
    awaits_tap = False

    def __init__(self, listening=False):
        self.listening, self.times = listening, []

    def toggle(self, at):
        self.listening = not self.listening
        self.times.append(round(at, 2))

    @property
    def state(self):
        return "listening" if self.listening else "idle"


def held(delay, rate):
    return [0, delay, *[1 / rate] * rate]


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("listening", "gaps", "toggles"),
    [
        (False, [0, 2], [0, 2]),
        (False, [0, 0.3], [0]),
        (False, [0, 0.5, 0.5], [0, 1]),
        (False, held(0.25, 50), [0, 1.25]),
        (False, held(0.66, 10), [0, 1.66]),
        (False, [*held(0.5, 25), 0.5], [0, 1.5, 2]),
        (True, held(0.5, 25), [0]),
    ],
)
async def test_taps_toggle_and_a_hold_ends_with_its_repeats(listening, gaps, toggles):
    controls = Toggles(listening)
    bar = SpaceBar(controls)
    start = asyncio.get_running_loop().time()
    for gap in gaps:
        await asyncio.sleep(gap)
        bar.typed()
    await asyncio.sleep(5)
    assert [at - start for at in controls.times] == pytest.approx(toggles, abs=0.011)


DAEMON = """
import asyncio, fcntl, sys, termios, types
from voiced.desktop.hotkeys.terminal import space_bar
if sys.argv[1] == "foreground":
    fcntl.ioctl(0, termios.TIOCSCTTY)
toggle = lambda at: print("toggle", flush=True)
asyncio.run(space_bar(types.SimpleNamespace(toggle=toggle, state="idle", awaits_tap=False)))
"""


@pytest.fixture
def terminal():
    keyboard, device = os.openpty()
    processes = []

    def start(place):
        command = [sys.executable, "-c", DAEMON, place]
        processes.append(
            subprocess.Popen(command, stdin=device, stdout=subprocess.PIPE, start_new_session=True)
        )
        return processes[-1]

    yield keyboard, start, lambda: bool(termios.tcgetattr(keyboard)[3] & termios.ECHO)
    for process in processes:
        process.kill()
        process.communicate()
    os.close(keyboard)
    os.close(device)


async def test_the_terminal_is_given_back_on_suspend_and_on_exit(terminal):
    keyboard, start, echoes = terminal
    daemon = start("foreground")
    await until(lambda: not echoes())
    os.write(keyboard, b"\x1a")  # Ctrl-Z
    assert os.WIFSTOPPED(os.waitpid(daemon.pid, os.WUNTRACED)[1])
    assert echoes()
    daemon.send_signal(signal.SIGCONT)
    await until(lambda: not echoes())
    os.write(keyboard, b"x ")
    assert daemon.stdout.readline() == b"toggle\n"
    os.write(keyboard, b"\x03")  # Ctrl-C
    daemon.wait()
    assert echoes()


def test_a_terminal_that_is_not_its_own_is_left_alone(terminal):
    _, start, echoes = terminal
    assert start("elsewhere").wait(30) == 0
    assert echoes()


@pytest.mark.looptime(noop_cycles=1)
@pytest.mark.parametrize(
    ("gaps", "silent", "runs"), [([0], False, 1), (held(0.5, 25), False, 0), ([0], True, 0)]
)
async def test_only_a_tap_approves_a_call_and_only_one_that_was_heard(gaps, silent, runs):
    async with scene() as s:
        s.chat.wishes = ["lights"]
        s.session.ask("Lights on.", TurnOptions(silent=silent))
        await asyncio.sleep(1)
        assert s.state == "confirming"
        bar = SpaceBar(s.session)
        for gap in gaps:
            await asyncio.sleep(gap)
            bar.typed()
        await asyncio.sleep(2)
    assert len(s.toolbox.runs) == runs
