import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import clips
from tests.support.llm_servers import SMALL_MODEL
from voiced.cli import benchmark as bench
from voiced.cli.commands import bench as command
from voiced.cli.dispatch import dispatch
from voiced.events import TurnEnded
from voiced.pcm import RATE

CHART = Path(__file__).parents[2] / "benchmarks/chart.py"


class Clockwork:
    """A pipeline whose latency follows from its settings, so that the sums can be checked."""

    def __init__(self, settings):
        self.settings, self.said = settings, 0

    async def say(self, clip, until_s):
        self.said += 1
        speed, model = self.settings.speed, self.settings.llm.model or "usual"
        ms = 100 + 70 * (not speed.speculate) + 200 * (model == "[b]slow") + 9000 * (self.said == 1)
        ms += (50 if speed.settle else 450) * (len(clip) > 15 * RATE)
        return [TurnEnded("", "", ms, 0, {"output": ms}, model=model)] if clip.any() else []


@pytest.fixture
def runs(monkeypatch):
    @asynccontextmanager
    async def replaying(settings):
        runs.append(settings)
        yield Clockwork(settings)

    runs = []
    monkeypatch.setattr(bench, "replaying", replaying)
    monkeypatch.setattr(bench, "_BREATH_S", 0)
    return runs


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr("voiced.cli.running.configure_logging", lambda _: None)

    def run(*arguments, status=0):
        assert dispatch(["bench", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def test_the_first_turn_and_the_long_one_are_kept_apart(runs, run):
    output = run("--json", "--turns", 3, "--without", "speculate", "--mode", "open")
    result = json.loads(output.out)
    assert result["milliseconds"]["latency"] == {"p50": 170, "p90": 170, "p99": 170}
    assert (result["turns"], result["long_ms"], result["without"]) == (3, 220, ["speculate"])
    [used] = runs
    assert (used.listen.mode, used.llm.max_tokens, used.llm.temperature) == ("open", 16, 0)
    assert not used.tools.builtin
    assert "daemon" not in output.err


def test_each_technique_gets_its_worth(runs, run):
    lines = run("--each").out.partition("Saves")[2].splitlines()[1:]
    worth = {words[0]: words[-2:] for words in map(str.split, lines)}
    nothing = {name: ["0", "0"] for name in command.TECHNIQUES}
    assert worth == nothing | {"speculate": ["70", "70"], "settle": ["0", "400"]}


def test_models_are_ranked(runs, run):
    lines = run("--models", "[b]slow", "quick").out.splitlines()[-2:]
    ranking = [(words[0], words[-1]) for words in map(str.split, lines)]
    assert ranking == [("quick", "100"), ("[b]slow", "300")]


def test_the_chart_shows_each_run(runs, run):
    svg = subprocess.check_output(
        [sys.executable, CHART], input=run("--each", "--json").out.encode()
    )
    texts = {text.strip() for text in ElementTree.fromstring(svg).itertext()}
    assert {"100 ms", "170 ms", "550 ms", *(f"without {t}" for t in command.TECHNIQUES)} <= texts


def test_a_running_daemon_is_warned_of(runs, run, monkeypatch):
    monkeypatch.setattr(command.client, "request", lambda _: {"state": "idle"})
    assert "a daemon is running" in run().err


def test_silence_gives_no_figures(runs, run, tmp_path):
    import soundfile

    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    assert "No question got" in run(tmp_path / "silence.wav", status=1).err
    result = json.loads(run(tmp_path / "silence.wav", clips.path("yes"), "--json").out)
    assert (result["turns"], result["unanswered"], result["long_ms"]) == (5, 5, None)


def test_too_long_a_recording_is_refused_before_any_run(runs, run, monkeypatch):
    monkeypatch.setenv("VOICED_LISTEN__MAX_UTTERANCE_S", "5")
    assert "longer than the 5 seconds" in run(clips.path("long"), status=2).err
    assert not runs


@pytest.mark.parametrize("name", [*command.QUESTIONS, "long"])
def test_the_key_comes_up_150_ms_after_the_speech_however_the_recording_ends(name):
    clip = clips.clip(name)
    speech_s = len(clip) / RATE - 0.125
    for recording in clip, clips.in_a_room(clip, lead_s=0, tail_s=2):
        assert len(bench.question(recording)) / RATE - speech_s == pytest.approx(0.15, abs=0.03)


@pytest.mark.slow
def test_a_real_run(run, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__BACKEND", "embedded")
    monkeypatch.setenv("VOICED_LISTEN__MODEL", "tiny")
    output = run(clips.path("capital"), "--turns", 1, "--models", SMALL_MODEL, "--json")
    result = json.loads(output.out)
    latency, *stages = (found["p50"] for found in result["milliseconds"].values())
    assert (result["turns"], result["unanswered"]) == (1, 0)
    assert 0 < latency == pytest.approx(sum(stages), abs=1)
