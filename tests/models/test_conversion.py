"""Converts the real originals, so these tests download them once."""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from voiced import models, paths
from voiced.audio import files
from voiced.errors import VoicedError
from voiced.models.hub import HubRepository

pytestmark = pytest.mark.slow

# In a process of its own, since llama-server takes over the signals.
ASK = """
import json, os, sys, httpx, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.n_ctx, params.verbosity = sys.argv[1], 512, 1
params.hostnames = ["127.0.0.1"]
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
server = xllamacpp.Server(params)
def post(path, **body):
    url = server.listening_address + path
    return httpx.post(url, json=body, timeout=300, trust_env=False).json()
question = [{"role": "user", "content": "What is the capital of France?"}]
reply = post("/v1/chat/completions", messages=question, temperature=0, max_tokens=60)["choices"][0]
tokens = post("/tokenize", content=sys.argv[2], add_special=True)["tokens"]
print(json.dumps([reply, tokens]), flush=True)
os._exit(0)
"""


def original(name, *patterns):
    folder = paths.cache_dir() / "test-originals" / name
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [file for file in patterns if not (folder / file).exists()]:
        with closing(HubRepository(name)) as repository:
            for file in repository.files(""):
                if file.name in missing:
                    repository.download(file, folder).rename(folder / file.name)
    return {file: folder / file for file in patterns}


@pytest.fixture(scope="module")
def tiny():
    json_files = ("config", "generation_config", "tokenizer", "vocab", "added_tokens")
    names = ("model.safetensors", "merges.txt", *(f"{name}.json" for name in json_files))
    return original("openai/whisper-tiny", *names)


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    import wave

    from piper_tts import PiperVoice, SynthesisConfig

    file = tmp_path_factory.mktemp("speech") / "question.wav"
    voice = PiperVoice.load(models.voice_file("en_US-ljspeech-medium"))
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    with wave.open(str(file), "wb") as sound:
        voice.synthesize_wav("What is the capital of France?", sound, steady)
    return file


def transcribe(folder, file):
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder), device="cpu", compute_type="int8", local_files_only=True)
    (segment,), _ = model.transcribe(files.read(file), "en", beam_size=1, word_timestamps=True)
    return segment


def test_whisper_is_converted_when_the_ready_one_is_refused(tiny, speech, hub):
    hub.repositories["openai/whisper-tiny"] = {n: file.read_bytes() for n, file in tiny.items()}
    folder = models.whisper_folder("tiny")
    segment = transcribe(folder, speech)
    assert segment.text.strip() == "What is the capital of France?"
    assert all(word.start < word.end for word in segment.words[1:])
    config = json.loads((folder / "config.json").read_bytes())
    wanted = json.loads(tiny["generation_config.json"].read_bytes())
    assert config["alignment_heads"] == wanted["alignment_heads"]
    assert config["suppress_ids"] == wanted["suppress_tokens"]
    assert config["lang_ids"] == sorted(wanted["lang_to_id"].values())
    assert (folder / "model.bin").stat().st_size < tiny["model.safetensors"].stat().st_size / 3


def test_a_fine_tune_in_a_folder_with_the_older_tokenizer(tiny, speech, hub, tmp_path):
    from tokenizers import Tokenizer

    tuned = tmp_path / "tuned"
    tuned.mkdir()
    for name in tiny.keys() - {"tokenizer.json", "generation_config.json"}:
        (tuned / name).write_bytes(tiny[name].read_bytes())
    folder = models.whisper_folder(str(tuned))
    assert transcribe(folder, speech).text.strip() == "What is the capital of France?"
    text = "<|startoftranscript|><|zh|> It's 42, 你好.<|endoftext|>"
    ours, theirs = (
        Tokenizer.from_file(str(file)).encode(text, add_special_tokens=False).ids
        for file in (folder / "tokenizer.json", tiny["tokenizer.json"])
    )
    assert ours == theirs
    assert models.is_stored("whisper", str(tuned))

    os.truncate(tuned / "model.safetensors", 1_000_000)
    assert not models.is_stored("whisper", str(tuned))
    with pytest.raises(VoicedError, match="Could not convert"):
        models.whisper_folder(str(tuned))
    assert hub.requests == []


@pytest.fixture(scope="module")
def smol():
    names = ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
    return original("HuggingFaceTB/SmolLM2-135M-Instruct", *names)


def test_converted_smollm_answers_and_tokenises_like_the_original(smol, hub):
    from tokenizers import Tokenizer

    file = models.chat_file(str(smol["config.json"].parent))
    text = "<|im_start|>user\nIt's 12:45,  isn't it?\n\n  Café 你好 🙂 $1,234.50<|im_end|>"
    output = subprocess.check_output([sys.executable, "-c", ASK, file, text], text=True)
    reply, tokens = json.loads(output.splitlines()[-1])
    assert "Paris" in reply["message"]["content"]
    assert tokens == Tokenizer.from_file(str(smol["tokenizer.json"])).encode(text).ids
