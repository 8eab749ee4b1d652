import os
import pty
import socket
import threading

import pytest

from tests.support.pdfs import pdf
from voiced.cli import standard_streams
from voiced.cli.typed_text import read_piped, read_text
from voiced.errors import UsageError


@pytest.fixture
def stdin(monkeypatch):
    opened = []

    def use(descriptor):
        opened.append(os.fdopen(descriptor))
        monkeypatch.setattr("sys.stdin", opened[-1])

    yield use
    for file in opened:
        file.close()


def socket_pair():
    return [end.detach() for end in socket.socketpair()]


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("connect", [os.pipe, socket_pair])
def test_late_text_is_waited_for_with_one_notice(stdin, monkeypatch, capsys, connect, blocking):
    monkeypatch.setattr(standard_streams, "NOTICE_AFTER_S", 0)
    ours, theirs = connect()
    os.set_blocking(ours, blocking)
    stdin(ours)
    os.write(theirs, b"early, ")
    threading.Timer(0.2, lambda: (os.write(theirs, b"late"), os.close(theirs))).start()
    assert read_piped(False) == "early, late"
    assert capsys.readouterr().err.count("Waiting for the end of standard input") == 1


@pytest.mark.parametrize("flags", [os.O_RDONLY, os.O_WRONLY])
def test_dev_null_is_empty_at_once(stdin, capsys, flags):
    stdin(os.open(os.devnull, flags))
    assert read_piped(False) == ""
    assert capsys.readouterr().err == ""


def test_a_pipe_that_ends_empty_is_allowed_with_a_notice(stdin, capsys):
    ours, theirs = os.pipe()
    os.close(theirs)
    stdin(ours)
    assert read_piped(False) == ""
    assert capsys.readouterr().err == "voiced: Standard input was empty, so nothing is attached.\n"


def test_a_closed_standard_input_is_empty(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert read_piped(False) == ""


def test_a_terminal_is_read_only_on_request(stdin):
    keyboard, terminal = pty.openpty()
    stdin(terminal)
    os.write(keyboard, b"typed\n\x04")
    assert read_piped(False) == ""
    assert read_piped(True) == "typed\n"
    os.close(keyboard)


@pytest.mark.parametrize("padding", [0, 1 << 20])
def test_a_pdf_of_any_size_gives_its_text(stdin, tmp_path, padding):
    head, _, rest = pdf("The gate code is 4711.").rpartition(b"startxref")
    (tmp_path / "a").write_bytes(head + b"\n" * padding + b"startxref" + rest)
    stdin(os.open(tmp_path / "a", os.O_RDONLY))
    assert read_piped(False) == "The gate code is 4711."


def test_a_scan_is_refused_rather_than_left_out(stdin, tmp_path):
    (tmp_path / "a").write_bytes(pdf(""))
    stdin(os.open(tmp_path / "a", os.O_RDONLY))
    with pytest.raises(UsageError, match="no text"):
        read_text(["-"])
