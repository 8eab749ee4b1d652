import threading

from tests.support.optional_models import wait_for_optional_models
from voiced import models
from voiced.models.optional import load_optional


def test_a_download_is_not_waited_for(monkeypatch, tmp_path):
    answered, loaded = threading.Event(), []
    monkeypatch.setattr(models, "obtain", lambda *_: answered.wait(30) and tmp_path)
    load_optional("turn", "nobody/slow-hub", loaded.append)
    assert not loaded
    answered.set()
    wait_for_optional_models()
    assert loaded == [tmp_path]


def test_a_stored_model_is_loaded_at_once(tmp_path):
    file, threads = tmp_path / "turn.onnx", []
    file.touch()
    load_optional("turn", str(file), lambda _: threads.append(threading.current_thread()))
    assert threads == [threading.current_thread()]
