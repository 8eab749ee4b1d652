from pathlib import Path

import pytest
from pydantic import ValidationError

from voiced import paths
from voiced.config import Settings, load
from voiced.config.section import ConfigPath, ModelName, Section
from voiced.config.validation_errors import explain
from voiced.errors import UsageError

SAMPLE = '[listen]\nmode = "open"\n[llm]\nsystem_prompt = """Sé bref.\n你好"""\nmax_tokens = 9\n'


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "config.toml").write_text(SAMPLE, encoding="utf-8")
    return file


def test_the_default_file_is_optional_and_a_named_one_is_not(tmp_path):
    assert load().model_dump() == Settings().model_dump()
    paths.config_file().parent.mkdir()
    paths.config_file().write_text(SAMPLE, encoding="utf-8")
    assert load().listen.mode == "open"
    for wrong in (tmp_path / "absent.toml", tmp_path):
        with pytest.raises(UsageError, match="Cannot read"):
            load(wrong)


def test_a_file_saved_on_windows(file):
    file.write_text(SAMPLE, encoding="utf-8-sig", newline="\r\n")
    assert load(file).llm.system_prompt == "Sé bref.\n你好"
    file.write_text(SAMPLE, encoding="utf-16")
    with pytest.raises(UsageError, match="save it as UTF-8"):
        load(file)


def test_variables_win_key_by_key(file, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__MAX_TOKENS", "20")
    monkeypatch.setenv("VOICED_LLM__MODEL", "[7]")
    llm = load(file).llm
    assert (llm.max_tokens, llm.model, llm.system_prompt) == (20, "[7]", "Sé bref.\n你好")


@pytest.mark.parametrize(("text", "languages"), [("zh", ["zh"]), ('["en","zh"]', ["en", "zh"])])
def test_a_variable_holds_one_language_or_a_list(monkeypatch, text, languages):
    monkeypatch.setenv("VOICED_LISTEN__LANGUAGE", text)
    assert load().listen.languages == languages


def test_variables_reach_into_tables_and_clear_settings(file, monkeypatch):
    file.write_text('llm.model = "m"\nllm.api_key = "k"\nspeak.voices.en = "a"')
    monkeypatch.setenv("VOICED_SPEAK__VOICES__DE", "b")
    monkeypatch.setenv("VOICED_LLM__MODEL", "")
    settings = load(file)
    assert settings.speak.voices == {"en": "a", "de": "b"}
    assert (settings.llm.model, settings.llm.api_key.get_secret_value()) == (None, "k")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("VOICED_LISTEN__MODE", "opn", "VOICED_ variables, listen.mode is wrong"),
        ("VOICED_LISTEN__LANGUAGE", "[en,zh]", "VOICED_LISTEN__LANGUAGE is not valid JSON"),
    ],
)
def test_a_wrong_variable_is_not_blamed_on_the_file(file, monkeypatch, name, text, words):
    monkeypatch.setenv(name, text)
    with pytest.raises(UsageError, match=words):
        load(file)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[llm]\ntemprature = 1", "no llm.temprature; did you mean llm.temperature?"),
        ("[llm]\nMax-Tokens = 1", "did you mean llm.max_tokens?"),
        ("[listen]\nvoice = 'x'", "no listen.voice; did you mean speak.voice?"),
        ("temperature = 1", "did you mean llm.temperature?"),
        ("[lisen]\nmode = 'open'", "did you mean listen?"),
        ("[speed]\nxyzzy = 1", "choose from short_window, "),
        ("[listen]\nmode = 'ptt'", "listen.mode is wrong; it must be 'push-to-talk', 'open' or"),
        ("[listen]\nlanguage = 1", "listen.language is wrong; it must be text in quotes or a list"),
        ("[llm]\ntemperature = 9", "llm.temperature is wrong; it must be less than or equal to 2."),
        ("[llm]\ntemperature = nan", "finite"),
        ("[speak]\ncues = 'maybe'", "speak.cues is wrong; it must be true or false."),
        ("llm = 3", "llm is wrong; it must be a section."),
        ("[listen]\nmode = open", "line 2"),
        pytest.param("#" * 4_000_001, "over 4 MB", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_mistakes_are_explained(file, text, words):
    file.write_text(text)
    with pytest.raises(UsageError) as caught:
        load(file)
    assert words in str(caught.value) and str(file) in str(caught.value)


def test_settings_made_in_python_ignore_the_environment_and_loaded_ones_do_not(file, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__MAX_TOKENS", "20")
    made = Settings(listen={"mode": "wake"})
    assert (made.listen.mode, made.llm.max_tokens) == ("wake", 300)
    loaded = Settings.load(str(file))
    assert (loaded.listen.mode, loaded.llm.max_tokens) == ("open", 20)
    assert Settings.load().llm.max_tokens == 20


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"listen": {"mod": "open"}}, "there is no listen.mod; did you mean listen.mode?"),
        ({"lisen": {}}, "there is no lisen; did you mean listen?"),
        ({"speak": {"rate": 9}}, "speak.rate is wrong; it must be less than or equal to 2."),
    ],
)
def test_mistakes_in_python_are_explained(sections, words):
    with pytest.raises(UsageError) as caught:
        Settings(**sections)
    assert str(caught.value) == f"In the settings, {words}"


def test_a_wrong_value_is_not_repeated(file):
    file.write_text("llm.url = 'http://me:made-up@localhost'")
    with pytest.raises(UsageError) as caught:
        load(file)
    assert "made-up" not in str(caught.value)


def test_paths_are_relative_to_where_they_were_written(file, monkeypatch):
    file.write_text('llm.context_files = ["notes.md", "~/a", "/b"]')
    monkeypatch.setenv("VOICED_LLM__API_KEY_FILE", "key")
    llm = load(file).llm
    assert llm.context_files == (file.parent / "notes.md", Path.home() / "a", Path("/b"))
    assert llm.api_key_file == Path("key")


class Server(Section):
    folder: ConfigPath | None = None
    models: tuple[ModelName, ...] = ()


class Servers(Section):
    servers: dict[str, Server]


def test_tables_of_sections(tmp_path):
    (tmp_path / "here.gguf").touch()
    table = {"folder": "x", "models": ["base", "a/b", "served.gguf", "here.gguf", "./c"]}
    server = Servers.model_validate({"servers": {"a": table}}, context={"folder": tmp_path})
    assert server.servers["a"].folder == tmp_path / "x"
    anchored = (f"{tmp_path}/here.gguf", f"{tmp_path}/c")
    assert server.servers["a"].models == ("base", "a/b", "served.gguf", *anchored)
    with pytest.raises(ValidationError) as caught:
        Servers.model_validate({"servers": {"a": {"foldr": "x"}}})
    assert explain(Servers, caught.value).endswith("did you mean servers.a.folder?")
