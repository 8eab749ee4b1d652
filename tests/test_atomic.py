from voiced import atomic


def test_a_file_that_others_could_read_becomes_private_again(tmp_path):
    (file := tmp_path / "history.json").write_text("old")
    file.chmod(0o644)
    atomic.write(file, b"new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
