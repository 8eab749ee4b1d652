import pytest

from voiced.audio.devices import choose
from voiced.audio.wire import Device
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
