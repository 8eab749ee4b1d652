import json

from voiced import paths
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
