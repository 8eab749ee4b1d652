import subprocess
import sys

import pytest

from voiced.config import Settings
from voiced.config.overrides import digest, given_keys


def test_a_named_file_gives_every_section(tmp_path):
    assert given_keys(None) == []
    assert given_keys(tmp_path / "config.toml") == sorted(Settings.model_fields)


def test_each_variable_gives_its_key(monkeypatch):
    for name in "LLM__MODEL", "SPEAK__VOICES__DE", "SPEAK__PRONOUNCE__A.B":
        monkeypatch.setenv(f"VOICED_{name}", "x")
    assert given_keys(None) == ["llm.model", "speak.pronounce", "speak.voices.de"]


@pytest.mark.parametrize(
    ("sections", "differing"),
    [
        ({"llm": {"model": "other"}}, ["llm", "llm.model"]),
        ({"llm": {"api_key": "made-up"}}, ["llm", "llm.api_key"]),
        ({"speak": {"voices": {"de": "a"}}}, ["speak", "speak.voices.de"]),
        ({"listen": {"patience": 1.0}, "llm": {"keep_alive_minutes": "60"}}, []),
    ],
)
def test_a_digest_differs_exactly_where_the_value_does(sections, differing):
    keys = ["listen", "llm", "llm.api_key", "llm.model", "speak", "speak.voices.de"]
    settings = Settings(**sections)
    assert [key for key in keys if digest(settings, key) != digest(Settings(), key)] == differing


def test_secrets_count_by_their_real_values():
    def with_secret(secret):
        return Settings(tools={"servers": {"a": {"run": ["a"], "env": {"KEY": secret}}}})

    assert digest(with_secret("one"), "tools") == digest(with_secret("one"), "tools")
    assert digest(with_secret("one"), "tools") != digest(with_secret("two"), "tools")


@pytest.mark.parametrize("key", ["", "nothing", "llm.nothing", "llm.model.x", "profiles.a.model"])
def test_a_key_that_is_lacking_differs_from_one_that_is_unset(key):
    unset = digest(Settings(profiles={"a": {}}), "profiles.a.model")
    assert digest(Settings(), key) not in (unset, digest(Settings(), "llm.model"))


def test_one_relative_path_in_two_folders_is_two_files(tmp_path, monkeypatch):
    settings = Settings(llm={"context_files": ["notes.md"]})
    here = digest(settings, "llm")
    monkeypatch.chdir(tmp_path)
    assert digest(settings, "llm") != here


def test_another_process_with_another_order_gets_the_same_digest():
    code = (
        "from voiced.config import Settings, overrides\n"
        "print(overrides.digest(Settings(speak={'voices': {'de': 'a', 'fr': 'b'}}), 'speak'))"
    )
    theirs = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert digest(Settings(speak={"voices": {"fr": "b", "de": "a"}}), "speak") == theirs
