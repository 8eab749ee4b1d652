import os

import pytest

from tests.support.desktop_session import export_to_user_manager
from voiced import login
from voiced.config.sections.tools import ToolsSettings
from voiced.tools.toolbox import Toolbox


@pytest.fixture
def service(systemctl, monkeypatch, tmp_path):
    monkeypatch.setenv("SYSTEMD_EXEC_PID", str(os.getpid()))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{systemctl.parent}:/usr/bin:/bin")
    return systemctl


async def test_a_command_gets_the_display_and_path_of_each_login(service, tmp_path):
    program = tmp_path / ".local/bin/show"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho "$DISPLAY $PATH $SECRET."\n')
    program.chmod(0o755)
    settings = ToolsSettings(commands={"show": {"description": "Shows.", "run": ["show"]}})
    async with Toolbox(settings) as tools:
        for display in (":0", ":1"):
            export_to_user_manager(service, DISPLAY=display, PATH="/mine:/usr/bin:/bin", SECRET="x")
            path = f"{service.parent}:{program.parent}:/mine:/usr/bin:/bin"
            assert (await tools.prepare("show", {}).run()).strip() == f"{display} {path} ."


async def test_a_display_is_dropped_after_its_logout(service, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    export_to_user_manager(service)
    assert "DISPLAY" not in await login.environment()


async def test_outside_the_service_systemd_is_not_asked(systemctl):
    export_to_user_manager(systemctl, DISPLAY=":0")
    assert await login.environment() == dict(os.environ)
    assert not systemctl.with_suffix(".log").exists()
