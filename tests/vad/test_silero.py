import subprocess
import sys

import numpy as np
import pytest

from tests.support.clips import clip, frames, hiss, in_a_room
from voiced.errors import UsageError
from voiced.pcm import RATE
from voiced.session.user_turn.utterance import Utterance
from voiced.vad.base import VADResult
from voiced.vad.silero import SileroVAD
from voiced.vad.wake_word import WakeWord


def listen_to(samples):
    detector, utterance = SileroVAD(), Utterance([])
    for frame in frames(samples):
        utterance.add(frame, detector.process(frame))
    return utterance


@pytest.mark.parametrize("gain", [1, 0.05])
@pytest.mark.parametrize("name", ["capital", "weather", "yes"])
def test_the_end_of_speech_is_found_and_its_start_is_kept(name, gain):
    samples = clip(name)
    spoken = np.flatnonzero(np.abs(samples) > 0.03)
    utterance = listen_to(in_a_room(samples * gain, lead_s=3))
    assert utterance.speech_end == pytest.approx(3 + spoken[-1] / RATE, abs=0.15)
    assert 0.2 < utterance.length_s - (spoken[-1] - spoken[0]) / RATE < 0.8


@pytest.mark.parametrize("name", ["capital", "order", "yes"])
def test_speech_that_peaks_at_minus_40_dbfs_is_found_from_start_to_end(name):
    samples = clip(name)
    spoken = np.flatnonzero(np.abs(samples) > 0.03)
    quiet = np.pad(samples * 0.01 / np.abs(samples).max(), (3 * RATE, RATE))
    utterance = listen_to(quiet + hiss(len(quiet) / RATE + 1, 0.0002)[: len(quiet)])
    assert utterance.speech_end == pytest.approx(3 + spoken[-1] / RATE, abs=0.2)
    assert utterance.length_s - (spoken[-1] - spoken[0]) / RATE > 0.2


def test_speech_after_a_long_silence_is_judged_without_regard_to_what_came_before():
    def probabilities(earlier):
        detector = SileroVAD()
        for frame in frames(in_a_room(clip(earlier), tail_s=0)):
            detector.process(frame)
        for frame in frames(hiss(5)):
            detector.skip(frame)
        return [detector.process(frame).probability for frame in frames(clip("yes"))]

    assert probabilities("capital") == probabilities("order")


@pytest.mark.parametrize(("keyed", "peak", "kept"), [(1, 0.6, 50), (1, 0.99, 20), (0, 0.6, 20)])
def test_with_the_key_a_faint_voice_is_followed_by_its_level(keyed, peak, kept):
    results = [VADResult.from_probability(peak)] * 20 + [VADResult(0.1, loud=True)] * 30
    utterance = Utterance([])
    for frame, result in zip(frames(hiss(0.5)), results, strict=True):
        utterance.add(frame, result, keyed=keyed)
    assert utterance.speech_frames == kept


def test_first_words_that_the_vad_doubted_are_kept():
    doubted = VADResult(0.4, loud=True, speech=True)
    results = [VADResult()] * 200 + [doubted] * 100 + [VADResult.from_probability(0.9)] * 20
    utterance = Utterance([])
    for frame, result in zip(frames(hiss(3.2)), results, strict=True):
        utterance.add(frame, result)
    assert utterance.length_s == pytest.approx(0.6 + 1.2, abs=0.02)


def test_a_probability_alone_can_mark_speech():
    assert VADResult.from_probability(0.9) == VADResult(0.9, loud=True, speech=True, vowel=True)
    assert VADResult.from_probability(0.2) == VADResult(0.2)


def test_noises_are_no_speech():
    time = np.arange(2 * RATE) / RATE
    hum, clicks = 0.3 * np.sin(2 * np.pi * 100 * time), 0.8 * (np.arange(2 * RATE) % 4000 < 8)
    for noise in (hiss(2, 0.1), hum, clicks):
        assert listen_to(in_a_room(noise.astype("f4"))).speech_frames == 0


def test_the_wake_word_wakes_once_and_other_speech_does_not():
    wake_word = WakeWord("hey_jarvis")
    for name, times in [("capital", 0), ("wake", 1), ("order", 0)]:
        assert sum(map(wake_word.ends_with, frames(in_a_room(clip(name))))) == times


@pytest.mark.parametrize("content", [None, "[]", '{"model": "word.json"}'])
def test_a_bad_wake_word_is_named(tmp_path, content):
    if content:
        (tmp_path / "word.json").write_text(content)
    with pytest.raises(UsageError, match=r"word\.json.*hey_jarvis"):
        WakeWord(str(tmp_path / "word.json"))


def test_webrtcvad_imports_without_pkg_resources():
    code = "import sys; sys.modules['pkg_resources'] = None; import webrtcvad; webrtcvad.Vad()"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
