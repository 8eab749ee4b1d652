import re

import pytest

from tests.support.settings_reference import reference
from voiced import paths
from voiced.config import Settings, load
from voiced.config.writing import record, template
from voiced.errors import UsageError


def test_the_template_with_every_line_switched_on_gives_the_defaults(tmp_path):
    text, count = re.subn(r"(?m)^# (\w+ = (?!\.\.\.))", r"\1", template())
    (file := tmp_path / "config.toml").write_text(text, encoding="utf-8")
    assert count > 20
    assert load(file).model_dump() == Settings().model_dump()
    assert f"## {Settings.model_fields['llm'].annotation.model_fields['url'].description}" in text


def test_the_reference_of_settings_is_current():
    page = paths.bundled("docs") / "settings.md"
    assert page.read_text(encoding="utf-8") == reference() + "\n", "its top says how to renew it"


def test_record_keeps_comments_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.toml", tmp_path / "link.toml"
    real.write_text('# mine\n[llm]\nmax_tokens = 5  # short\nmodel = "m"\n')
    real.chmod(0o640)
    link.symlink_to(real)
    record(link, "llm", max_tokens=7)
    record(link, "speak", voice='a"b')
    assert real.read_text().startswith("# mine\n[llm]\nmax_tokens = 7  # short\n")
    assert (load(real).llm.model, load(real).speak.voice) == ("m", 'a"b')
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_record_starts_a_private_file():
    record(None, "listen", mode="open")
    assert load().listen.mode == "open"
    assert paths.config_file().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("text", "mode"), [("# mine\n", "ptt"), ("[listen", "open")])
def test_record_leaves_the_file_alone_rather_than_break_it(tmp_path, text, mode):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(UsageError):
        record(file, "listen", mode=mode)
    assert file.read_text() == text
