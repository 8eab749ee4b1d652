from types import SimpleNamespace

import pytest

from voiced.audio.convert import Framer
from voiced.audio.device import discovery
from voiced.audio.device.discovery import choose
from voiced.audio.device.protocol import CapturedAudio, Device
from voiced.errors import VoicedError


def microphone(name, description="", default=False):
    return Device("input", name, description, 48_000, 1, default)


DEVICES = [
    microphone("usb.monitor", "Monitor of Yeti"),
    microphone("usb2", "Yeti Stereo"),
    microphone("usb", "Webcam"),
    microphone("pci", "Built-in", default=True),
]


@pytest.mark.parametrize(("wanted", "name"), [(None, "pci"), ("yeti", "usb2"), ("usb", "usb")])
def test_choice(wanted, name):
    assert choose("input", DEVICES, wanted).name == name


def test_a_missing_device_is_not_replaced_by_another():
    with pytest.raises(VoicedError, match="No microphone is named 'Rode'"):
        choose("input", DEVICES, "Rode")


def test_what_the_computer_plays_is_no_default_microphone():
    with pytest.raises(VoicedError, match="No microphone was found"):
        choose("input", [microphone("hdmi.monitor", default=True)], None)


def test_a_card_that_has_no_16_khz_is_opened_at_its_own_rate(monkeypatch):
    card = {"name": "hw:1", "index": 0, "default_samplerate": 44_100.0, "max_input_channels": 2}
    default = SimpleNamespace(device={"input": 0})
    portaudio = SimpleNamespace(query_devices=lambda: [card], default=default)
    monkeypatch.setattr(discovery, "portaudio", lambda: portaudio)
    [device] = discovery.available("input", None)
    assert (device.rate, device.channels) == (44_100, 2)
    second = CapturedAudio(bytes(44_100 * 2 * 2), at=1.0, first=True)
    assert len(Framer(device.rate, device.channels)(second.pcm, second.at)) in (99, 100)
