import asyncio
import json

import pytest

from tests.support.llm_servers import ScriptedServer, closed_url
from voiced import models, paths
from voiced.cli.dispatch import dispatch
from voiced.config import Settings, load


def test_show_gives_what_is_in_effect_and_hides_secrets(monkeypatch, capsys):
    monkeypatch.setenv("VOICED_LLM__API_KEY", "made-up-key")
    monkeypatch.setenv("VOICED_LLM__MAX_TOKENS", "77")
    assert dispatch(["config", "show", "--json"]) == dispatch(["config"]) == 0
    line, text = capsys.readouterr().out.split("\n", 1)
    assert json.loads(line)["llm"]["max_tokens"] == 77
    assert "max_tokens = 77" in text
    assert "made-up-key" not in line + text


def test_what_show_prints_is_a_configuration(capsys, tmp_path):
    dispatch(["config", "show"])
    (file := tmp_path / "shown.toml").write_text(capsys.readouterr().out)
    assert load(file).model_dump() == Settings().model_dump()


def test_path(capsys):
    dispatch(["config", "path"])
    assert capsys.readouterr().out == f"{paths.config_file()}\n"


def test_edit_starts_from_the_template_and_checks_the_result(monkeypatch, capsys):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i 's/^# max_tokens.*/max_tokens = 50/'")
    assert dispatch(["config", "edit"]) == 0
    assert load().llm.max_tokens == 50
    monkeypatch.setenv("EDITOR", "sed -i s/^max_tokens/max_token/")
    assert dispatch(["config", "edit"]) == 2
    assert "did you mean llm.max_tokens?" in capsys.readouterr().err
    monkeypatch.setenv("EDITOR", "no-such-editor")
    assert dispatch(["config", "edit"]) == 2
    assert "set EDITOR" in capsys.readouterr().err
    assert "max_token = 50" in paths.config_file().read_text()


def write_config(text):
    paths.config_file().parent.mkdir(exist_ok=True)
    paths.config_file().write_text(text)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("VOICED_AUDIO__MICROPHON", "did you mean VOICED_AUDIO__MICROPHONE?"),
        ("VOICED_AUDIO_MICROPHONE", "did you mean VOICED_AUDIO__MICROPHONE?"),
        ("VOICED_AUDOI__MICROPHONE", "did you mean VOICED_AUDIO__MICROPHONE?"),
        ("VOICED_MODE", "did you mean VOICED_LISTEN__MODE?"),
        ("VOICED_PROFILES__CODE__MODLE", "did you mean VOICED_PROFILES__CODE__MODEL?"),
        ("VOICED_LLM", "unset it"),
        ("VOICED_XYZZY__PLUGH", "unset it"),
    ],
)
def test_a_misspelt_variable_is_an_error(monkeypatch, capsys, name, remedy):
    monkeypatch.setenv(name, "on-key")
    for command in (["config", "show"], ["ask", "--no-stdin", "Hello?"]):
        assert dispatch(command) == 2
        assert f"{name} names no setting; {remedy}" in capsys.readouterr().err


def test_languages_are_read_as_people_write_them(monkeypatch, capsys):
    write_config("""
        listen.language = ["EN", "zh-CN", "en-US", "zh_CN", "de_DE.UTF-8"]
        speak.voices = { zh-CN = "zh_CN-huayan-x_low", EN = "en_US-john-medium" }
    """)
    monkeypatch.setenv("VOICED_SPEAK__VOICES__ZH_CN", "zh_CN-huayan-medium")
    settings = load()
    assert settings.listen.languages == ["en", "zh", "de"]
    assert settings.speak.voices == {"zh": "zh_CN-huayan-medium", "en": "en_US-john-medium"}
    monkeypatch.setenv("VOICED_LISTEN__LANGUAGE", "en-US")
    assert dispatch(["say", "--dry-run", "--json", "It costs $3."]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "text": "It costs three dollars.",
        "language": "en",
    }


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        slow("listen.wake_word = 'computer'", "'computer' cannot be loaded"),
        slow("listen.language = 'xx'", "no language 'xx'"),
        slow(f"listen.vocabulary = {[f'term{n}' for n in range(99)]}", "room for 180"),
        ("listen.language = 'English'", 'such as "en"'),
        ("listen.model = 'bsae'", "did you mean 'base'?"),
        ("speak.voice = 'john'", "no voice model called 'john'"),
        ("speak.voice = './gone.onnx'", "does not exist"),
        ("speak.voices.de = 'hans'", "no voice model called 'hans'"),
        ("speak.voices = { en-US = 'a', en-GB = 'b' }", 'two voices for "en"'),
        ("profiles.a.voice = 'john'", "no voice model called 'john'"),
        ("profiles.a.tools = ['lamp']", "no tool lamp"),
        ("profiles.a.model = 'gone.gguf'", "does not exist"),
        ("llm.context_files = ['gone.md']", "is not a file"),
        ("llm.backend = 'openai'", "set llm.url"),
        ("llm = { backend = 'embedded', model = 'nobody' }", "no chat model called"),
        ("llm = { backend = 'embedded', projector = 'gone' }", "correct llm.projector"),
        ("llm = { url = 'http://127.0.0.1:1', api_key_file = 'gone' }", "llm.api_key_file"),
        ("desktop.hotkey = 'ctrl+spacebar'", "No key is called 'spacebar'"),
        ("profiles.a.hotkey = 'alt+ctrl+space'", "set as a hotkey twice"),
    ],
)
def test_what_would_not_start_is_not_called_valid(monkeypatch, capsys, text, complaint):
    if "vocabulary" in text:
        models.obtain("whisper", "base")
    write_config(text)
    monkeypatch.setenv("VISUAL", "true")
    for action in ("show", "edit"):
        assert dispatch(["config", action]) == 2
        assert complaint in capsys.readouterr().err


def test_what_only_a_server_can_judge_is_valid():
    write_config("""
        listen = { url = "tcp://127.0.0.1:1", language = "xx", model = "theirs" }
        speak = { url = "tcp://127.0.0.1:1", voice = "theirs" }
        llm.model = "qwen2.5:3b"
        tools.commands.lamp = { description = "Light.", run = ["true"] }
        profiles.a = { tools = ["lamp"], hotkey = "F9", voice = "theirs" }
    """)
    assert dispatch(["config", "show"]) == 0


async def test_a_model_that_is_not_ours_is_valid_only_if_ollama_has_it(monkeypatch, capsys):
    write_config("llm.model = 'smollm2-135x'")
    with closed_url() as url:
        monkeypatch.setenv("OLLAMA_HOST", url)
        assert await asyncio.to_thread(dispatch, ["config", "show"]) == 2
    assert "did you mean 'smollm2-135m'?" in capsys.readouterr().err
    async with ScriptedServer() as ollama:
        ollama.pages["/api/tags"] = {"models": [{"name": "smollm2-135x:latest"}]}
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        assert await asyncio.to_thread(dispatch, ["config", "show"]) == 0


@pytest.mark.parametrize(("context", "status"), [(2048, 2), (131_072, 0)])
def test_context_files_must_fit_the_context(tmp_path, capsys, context, status):
    (manual := tmp_path / "manual.md").write_text("word " * 68_000)
    write_config(f"llm = {{ context_files = ['{manual}'], context_tokens = {context} }}")
    assert dispatch(["config", "show"]) == status
    assert ("raise llm.context_tokens" in capsys.readouterr().err) == bool(status)
