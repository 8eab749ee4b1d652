"""The built-in detector, on the real Whisper and the real Smart Turn."""

import logging
from itertools import pairwise

import numpy as np
import pytest

from tests.support.clips import clip, in_a_room
from tests.support.hub import standing_in
from tests.support.optional_models import wait_for_optional_models
from tests.support.smart_turn import smart_turn_file
from voiced import Engine, Pause, Settings
from voiced.config.sections.listen import ListenSettings
from voiced.pcm import RATE
from voiced.stt.base import STTHints, Transcription
from voiced.stt.whisper.stt import WhisperSTT
from voiced.turn_detection import silence
from voiced.turn_detection.fused import FusedTurnDetector
from voiced.turn_detection.smart_turn import SmartTurn


@pytest.fixture(scope="module")
def detector():
    detector = FusedTurnDetector(SmartTurn(smart_turn_file()))
    yield detector
    detector.close()


@pytest.fixture(scope="module")
def whisper():
    whisper = WhisperSTT(ListenSettings(model="base", language=["en", "zh"]))
    yield whisper
    whisper.close()


async def pause_after(whisper, name, seconds=None):
    samples = in_a_room(clip(name)[: seconds and int(seconds * RATE)], 0.3, 0.1)
    return Pause(await whisper.transcribe(samples, STTHints()), samples)


async def wait_s(detector, pause):
    return silence.silence_needed_s(await detector.end_probability(pause))


def test_the_wait_falls_smoothly_with_the_probability():
    waits = [silence.silence_needed_s(each) for each in np.linspace(0, 1, 201)]
    assert (waits[0], waits[-1]) == (silence.MOST_SILENCE_S, silence.LEAST_SILENCE_S)
    assert all(0 <= longer - shorter < 0.05 for longer, shorter in pairwise(waits))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "cut_s"), [("capital", 1.2), ("order", 1.0), ("timer", 1.0)])
async def test_a_whole_request_ends_at_once_and_half_of_it_waits(detector, whisper, name, cut_s):
    assert await wait_s(detector, await pause_after(whisper, name)) < 0.4
    assert await wait_s(detector, await pause_after(whisper, name, cut_s)) > 1


@pytest.mark.slow
async def test_without_smart_turn_it_waits_longer(detector, whisper):
    pause = await pause_after(whisper, "capital")
    assert await wait_s(detector, pause) + 0.2 < await wait_s(FusedTurnDetector(None), pause) < 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "last_reply", "least_s", "most_s"),
    [
        ("Call Sam.", "", 0, 0.3),
        ("Call 202.", "", 1.5, 1.7),
        ("Call 202-555-0142.", "", 0.5, 0.7),
        ("Call Sam, Alex.", "", 1.5, 1.7),
        ("Mill Lane.", "What is your address?", 1.5, 1.7),
        ("明天会下雨吗", "", 0, 0.3),
        ("我的号码是138", "", 1.5, 1.7),
        ("帮我买咖啡和", "", 1.5, 2.1),
    ],
)
async def test_the_words_count_however_finished_the_voice_sounds(
    detector, text, last_reply, least_s, most_s
):
    pause = Pause(Transcription(text, continuation=-6), clip("capital"), last_reply)
    assert least_s <= await wait_s(detector, pause) <= most_s


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "language", "finished"),
    [("What is it for?", "en", True), ("What is the", "en", False), ("几点了", "zh", True)],
)
async def test_an_stt_without_probabilities_is_judged_by_its_text(
    detector, text, language, finished
):
    needed_s = await wait_s(detector, Pause(Transcription(text, language), clip("capital")))
    assert needed_s < 0.3 if finished else needed_s > 1


@pytest.mark.slow
async def test_a_short_built_in_command_ends_soon_although_whisper_is_unsure(detector):
    unsure = Transcription("Next.", continuation=-2.5)
    assert await wait_s(detector, Pause(unsure, clip("yes"), is_command=True)) < 0.6
    assert await wait_s(detector, Pause(unsure, clip("yes"))) > 1


async def warnings_on_loading(caplog, **listen):
    async with Engine(Settings(listen=listen)) as engine:
        assert await engine.turn_detector() is await engine.turn_detector()
    wait_for_optional_models()
    return [each.message for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.mark.slow
async def test_the_model_comes_from_the_hub(caplog, monkeypatch, tmp_path):
    file = smart_turn_file()
    with standing_in(monkeypatch, tmp_path) as hub:
        hub.repositories["pipecat-ai/smart-turn-v3"] = {file.name: file.read_bytes()}
        assert not await warnings_on_loading(caplog)
    assert hub.sent == file.stat().st_size


@pytest.mark.parametrize(
    ("name", "cause"),
    [("smart-turn", "401"), ("./absent.onnx", "does not exist"), ("./text.onnx", "does not load")],
)
async def test_a_missing_model_is_said_once(name, cause, caplog, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.onnx").write_text("No model.")
    with standing_in(monkeypatch, tmp_path):
        [warning] = await warnings_on_loading(caplog, turn_model=name)
    assert "waits longer" in warning
    assert cause in warning


async def test_an_empty_name_asks_the_hub_for_nothing(caplog, monkeypatch, tmp_path):
    with standing_in(monkeypatch, tmp_path) as hub:
        assert not await warnings_on_loading(caplog, turn_model="")
    assert not hub.requests
