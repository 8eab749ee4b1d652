"""A private PulseAudio or PipeWire server with a virtual microphone and speaker.

with SoundServer() as server:
    subprocess.Popen(["voiced", "run"], env=os.environ | server.env)
    with server.record() as speaker:
        server.say(samples)
        speaker.wait_for_sound()
"""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest

RATE = 16_000  # of what is said and recorded
AUDIBLE = 0.01
_RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]
_PROGRAMS = {
    "pulseaudio": ["pulseaudio"],
    "pipewire": ["pipewire", "pipewire-pulse", "wireplumber", "dbus-daemon"],
}


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Recording:
    """What a source hears, from now until the `with` block ends."""

    def __init__(self, env, source):
        command = ["parec", *_RAW, "-d", source, "--latency-msec=5"]
        self._parec = subprocess.Popen(command, env=env, stdout=subprocess.PIPE)
        self._data = bytearray()
        self._began = np.inf
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        wait_until(lambda: self._data)

    def _read(self):
        while data := self._parec.stdout.read1():
            self._data += data
            self._began = min(self._began, time.monotonic() - len(self._data) / 4 / RATE)

    @property
    def samples(self):
        data = bytes(self._data)
        return np.frombuffer(data, "f4", len(data) // 4)

    def time_of(self, index):
        """When a sample was heard, on the monotonic clock."""
        return self._began + index / RATE

    def wait_for_sound(self, timeout=30, then_quiet_s=0.0):
        """Wait for sound, and for that much quiet after it; returns when the sound began."""

        def loud():
            return np.flatnonzero(np.abs(self.samples) > AUDIBLE)

        wait_until(lambda: len(loud()), timeout)
        wait_until(lambda: len(self.samples) - loud()[-1] > then_quiet_s * RATE, timeout)
        return self.time_of(loud()[0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._parec.kill()
        self._reader.join()
        self._parec.communicate()


class SoundServer:
    """Skips the test if the server is not installed. `echo_db` leaks speaker into microphone."""

    def __init__(self, kind="pulseaudio", *, echo_db=None):
        if missing := [name for name in [*_PROGRAMS[kind], "pactl"] if not shutil.which(name)]:
            pytest.skip(f"{missing[0]} is not installed")
        self.kind, self._echo_db = kind, echo_db
        self._folder = Path(tempfile.mkdtemp(prefix="sound"))  # short enough for a socket's path
        self._processes = []
        self.env = {"PULSE_SERVER": f"unix:{self._folder}/pulse/native"}
        """All that a client needs, on top of its own environment."""
        self._env = self.env | {
            "PATH": os.environ["PATH"],
            "HOME": str(self._folder),
            "XDG_RUNTIME_DIR": str(self._folder),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self._folder}/bus",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self._folder}/bus",
        }

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def start(self):
        if self.kind == "pulseaudio":
            (self._folder / "pulse").mkdir(0o700, exist_ok=True)
            (self._folder / "pulse/native").unlink(missing_ok=True)
            protocol = (
                f"module-native-protocol-unix auth-anonymous=1 socket={self._folder}/pulse/native"
            )
            self._spawn(
                "pulseaudio",
                "-n",
                "--exit-idle-time=-1",
                "--use-pid-file=no",
                "--disable-shm",
                "-L",
                protocol,
            )
        else:
            (self._folder / "bus").unlink(missing_ok=True)
            self._spawn("dbus-daemon", "--session", f"--address=unix:path={self._folder}/bus")
            wait_until((self._folder / "bus").exists)
            self._spawn("pipewire")
            wait_until(lambda: self._succeeds("pw-cli", "info", "0"))
            self._spawn("wireplumber", *self._routing_only())
            self._spawn("pipewire-pulse")
        wait_until(lambda: self._succeeds("pactl", "info"))
        self.add_speaker("speaker")
        self.add_speaker("room")
        self.add_microphone("microphone")
        wait_until(lambda: self._succeeds("pactl", "set-default-sink", "speaker"))
        wait_until(lambda: self._succeeds("pactl", "set-default-source", "microphone"))
        if self._echo_db is not None:
            self.load("module-remap-sink", sink_name="wall", master="room")
            self.pactl("set-sink-volume", "wall", f"{10 ** (self._echo_db / 20):.4f}")
            self.load(
                "module-loopback",
                source="speaker.monitor",
                sink="wall",
                latency_msec=40,
                adjust_time=0,
            )
        # Faint noise, as in any room.
        noise = self._folder / "noise.raw"
        noise.write_bytes(
            np.random.default_rng(0).normal(0, 0.0005, 6 * RATE).astype("f4").tobytes() * 100
        )
        self._spawn("pacat", *_RAW, "-d", "room", "--latency-msec=1000", str(noise))

    def kill(self):
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()

    def restart(self):
        self.kill()
        self.start()

    def signal(self, number):
        """SIGSTOP makes the server hang."""
        for process in self._processes:
            process.send_signal(number)

    def pactl(self, *args):
        return subprocess.check_output(["pactl", *args], env=self._env, text=True).strip()

    def load(self, module, **options):
        """Returns the number that `pactl("unload-module", number)` takes."""
        return self.pactl("load-module", module, *(f"{k}={v}" for k, v in options.items()))

    def add_speaker(self, name):
        # With rewinds, a null sink that nobody uses yet sleeps for two seconds.
        return self.load(
            "module-null-sink",
            sink_name=name,
            rate=48_000,
            format="float32le",
            channels=1,
            norewinds=1,
        )

    def add_microphone(self, name, hears="room", **options):
        return self.load(
            "module-remap-source", source_name=name, master=f"{hears}.monitor", **options
        )

    @property
    def microphone_is_open(self):
        return "voiced" in self.pactl("list", "source-outputs")

    def say(self, samples):
        """Play 16 kHz mono into the microphone. Blocks until it has been played."""
        command = ["pacat", *_RAW, "-d", "room", "--latency-msec=200"]
        subprocess.run(command, env=self._env, input=samples.astype("f4").tobytes(), check=True)

    def record(self, source="speaker.monitor"):
        return Recording(self._env, source)

    def _routing_only(self):
        """WirePlumber's arguments for leaving the machine's real devices alone."""
        if not Path("/usr/share/wireplumber/main.lua.d").exists():  # 0.5 and later
            return ["--profile", "policy"]
        for part, script, text in [
            (
                "main",
                "90-enable-all",
                'load_module("metadata") default_access.enable() device_defaults.enable()',
            ),
            ("bluetooth", "90-enable-all", ""),
        ]:
            folder = self._folder / f".config/wireplumber/{part}.lua.d"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{script}.lua").write_text(text)
        return []

    def _spawn(self, *command):
        # A session of its own gives it a share of a busy CPU, as a desktop's priorities would.
        self._processes.append(
            subprocess.Popen(
                command, env=self._env, stderr=subprocess.DEVNULL, start_new_session=True
            )
        )

    def _succeeds(self, *command):
        return subprocess.run(command, env=self._env, capture_output=True).returncode == 0
