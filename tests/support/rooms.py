"""Simulated rooms, in which a reply comes back into the microphone."""

from dataclasses import dataclass

import numpy as np

from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame


@dataclass(frozen=True)
class Room:
    echo_db: float
    delay_s: float = 0.04
    ringing_s: float = 0.0  # to fall by 60 dB
    drive: float = 0.0  # how hard a cheap speaker is pushed
    noise: float = 0.0005

    def echo(self, played):
        if self.drive:
            played = np.tanh(self.drive * played + 0.2 * played**2) / np.sqrt(self.drive)
        response = np.zeros(round((self.delay_s + self.ringing_s) * RATE) + 1)
        response[round(self.delay_s * RATE)] = 1
        if length := round(self.ringing_s * RATE):
            ringing = np.random.default_rng(1).normal(size=length) * np.logspace(0, -3, length)
            response[-length:] += ringing / np.linalg.norm(ringing)  # as strong as the direct sound
        response *= 10 ** (self.echo_db / 20) / np.linalg.norm(response)
        size = len(played) + len(response)
        spectrum = np.fft.rfft(played, size) * np.fft.rfft(response, size)
        return np.fft.irfft(spectrum, size)[: len(played)]

    def hear(self, played, user=0.0):
        noise = np.random.default_rng(2).normal(0, self.noise, len(played))
        return (self.echo(played) + user + noise).clip(-1, 1).astype("f4")


ROOMS = {
    "headphones": Room(-120),
    "-10 dB": Room(-10),
    "-3 dB": Room(-3),
    "ringing": Room(-8, delay_s=0.02, ringing_s=0.5, drive=3),
    "faint": Room(-40),
    "far": Room(-12, delay_s=0.2, ringing_s=0.3),
}


def laid_out(seconds, *clips):
    """Silence with (start in seconds, samples) laid into it."""
    track = np.zeros(round(seconds * RATE), "f4")
    for start_s, clip in clips:
        part = track[round(start_s * RATE) :][: len(clip)]
        part += clip[: len(part)]
    return track


def filtered(echo_filter, played, heard, from_s=0):
    """The frames that come out of an EchoFilter, which gets each block 30 ms before it sounds."""
    frames = []
    for number in range(3, len(heard) // FRAME_SAMPLES):
        echo_filter.add_reference(
            played[number * FRAME_SAMPLES :][:FRAME_SAMPLES], from_s + number * FRAME_S
        )
        samples = heard[(number - 3) * FRAME_SAMPLES :][:FRAME_SAMPLES]
        frames.append(echo_filter.process(Frame(samples, from_s + (number - 2) * FRAME_S)))
    return frames
