"""`replay`, `ask` and `transcribe`, on real models and with no sound card."""

import numpy as np
import pytest
import soundfile
import soxr

from tests.support import clips
from tests.support.clips import clip, hiss, says
from tests.support.daemon import SMALL, results, voiced
from tests.support.llm_servers import RealOllama, closed_url
from voiced import paths
from voiced.metrics.stages import STAGES
from voiced.pcm import RATE
from voiced.words import words

pytestmark = pytest.mark.slow


def test_replay_answers_the_example_on_the_embedded_server(tmp_path):
    [turn] = results("replay", "--out", tmp_path / "reply.wav", env=SMALL)
    assert says(turn["transcript"], "capital")
    assert "Paris" in turn["reply"]
    assert list(turn["stages"]) == list(STAGES)
    assert turn["first_token_ms"] > 0
    assert "paris" in words(results("transcribe", tmp_path / "reply.wav")[0]["text"])
    assert not list(paths.state_dir().iterdir())


def test_with_no_configuration_a_running_ollama_is_chosen_and_open_mode_finds_turns(tmp_path):
    soundfile.write(tmp_path / "noise.wav", hiss(1, 0.2), RATE)
    files = tmp_path / "noise.wav", clips.path("capital"), clips.path("yes")
    with RealOllama(tmp_path) as ollama:
        env = {"OLLAMA_HOST": ollama.url, "VOICED_LISTEN__MODE": "open"}
        turns = results("replay", *files, env=env | {"VOICED_LLM__MAX_TOKENS": "4"})
    assert [words(turn["transcript"])[-1] for turn in turns] == ["france", "yes"]
    assert turns[0]["model"].startswith(ollama.model)


def test_wake_mode_answers_the_request_after_its_word_and_nothing_else():
    env = SMALL | {"VOICED_LISTEN__MODE": "wake", "VOICED_LISTEN__WAKE_WORD": "hey_jarvis"}
    [turn] = results("replay", clips.path("capital"), clips.path("wake"), env=env)
    assert words(turn["transcript"]) == words("what is the capital of Italy")


def test_ask_runs_on_its_own():
    [turn] = results("ask", "--silent", "What is the capital of France?", env=SMALL)
    assert "Paris" in turn["reply"]
    assert turn["latency_ms"] is None


def test_a_dead_server_and_a_missing_model_get_one_sentence_each():
    with closed_url() as url:
        done = voiced("ask", "--silent", "Hi", env={"VOICED_LLM__URL": url}, check=False)
    assert (done.returncode, done.stderr.count("\n"), url in done.stderr) == (1, 1, True)
    env = {"VOICED_LISTEN__MODEL": "./nowhere"}
    done = voiced("transcribe", clips.path("yes"), env=env, check=False)
    assert (done.stderr.count("\n"), "nowhere" in done.stderr) == (1, True)


def test_files_as_people_have_them_give_one_transcript_and_a_bad_one_costs_only_itself(tmp_path):
    forms = {
        "phone.wav": (8000, 1, "PCM_U8", 1),
        "studio.wav": (192_000, 2, "PCM_24", 1),
        "quiet.flac": (44_100, 1, "PCM_16", 0.01),
        "note.ogg": (48_000, 2, "VORBIS", 1),
        "note.mp3": (44_100, 1, "MPEG_LAYER_III", 1),
    }
    for name, (rate, channels, subtype, gain) in forms.items():
        samples = soxr.resample(clip("capital"), RATE, rate) * gain
        dead_first = np.pad(samples[:, None], ((0, 0), (channels - 1, 0)))
        soundfile.write(tmp_path / name, dead_first, rate, subtype)
    (tmp_path / "empty.wav").touch()
    done = voiced("transcribe", tmp_path / "empty.wav", *(tmp_path / n for n in forms), check=False)
    texts = [line.partition(": ")[2] for line in done.stdout.splitlines()]
    assert [says(text, "capital") for text in texts] == [True] * len(forms)
    assert (done.returncode, "empty.wav is empty" in done.stderr) == (1, True)
