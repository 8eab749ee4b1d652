from voiced.desktop import programs


async def test_programs_run_on_a_python_without_memfd_create(monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    assert await programs.run(["cat"], "Grüße", remedy="") == "Grüße".encode()
