"""A private PulseAudio server whose microphone and speaker are recorded on one clock."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

RATE = 48_000


@contextmanager
def process(command: list[str], **options) -> Iterator[subprocess.Popen]:
    """Run a command in its own process group and end the whole group on exit."""
    child = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield child
    finally:
        for sig in (signal.SIGTERM, signal.SIGKILL):
            try:
                os.killpg(child.pid, sig)
                child.wait(5)
            except ProcessLookupError, subprocess.TimeoutExpired:
                continue


@contextmanager
def sound_card(folder: str, echo_db: float | None) -> Iterator[dict[str, str]]:
    """One three-channel bus (voice, marker, speaker); yields the environment that reaches it."""
    modules = [
        f"module-native-protocol-unix auth-anonymous=1 socket={folder}/pulse.sock",
        f"module-null-sink sink_name=room rate={RATE} format=float32le channel_map=aux0,aux1,aux2",
        "module-remap-sink sink_name=speaker master=room remix=no"
        " master_channel_map=aux2 channel_map=mono",
        "module-remap-source source_name=microphone master=room.monitor remix=no"
        " master_channel_map=aux0 channel_map=mono",
    ]
    if echo_db is not None:
        modules += [
            "module-remap-sink sink_name=wall master=room remix=no"
            " master_channel_map=aux0 channel_map=mono",
            "module-loopback source=speaker.monitor sink=wall latency_msec=40 adjust_time=0",
        ]
    env = os.environ | {
        "XDG_RUNTIME_DIR": folder,
        "PULSE_SERVER": f"unix:{folder}/pulse.sock",
        "PULSE_SINK": "speaker",
        "PULSE_SOURCE": "microphone",
    }
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)]
    with process(command, env=env | {"HOME": folder}, stderr=subprocess.DEVNULL):
        for _ in range(100):
            ready = ["pactl", "set-default-source", "microphone"]
            if subprocess.run(ready, env=env, capture_output=True).returncode == 0:
                break
            time.sleep(0.1)
        else:
            sys.exit("PulseAudio did not start; install pulseaudio and libasound2-plugins.")
        subprocess.run(["pactl", "set-default-sink", "speaker"], env=env, check=True)
        if echo_db is not None:
            gain = f"{10 ** (echo_db / 20):.4f}"
            subprocess.run(["pactl", "set-sink-volume", "wall", gain], env=env, check=True)
        yield env
