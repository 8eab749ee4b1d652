import asyncio
import logging
import ssl

import aiohttp
import pytest

from tests.support.server import TOKEN, stand_in_server
from voiced.config import Settings
from voiced.errors import UsageError, VoicedError
from voiced.server import credentials, listener, self_signed


async def status(this, path="/v1/models", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    async with aiohttp.request("GET", this.url + path, headers=headers) as response:
        return response.status


async def raw(this, request):
    """What the server sends until it hangs up."""
    reader, writer = await asyncio.open_connection("127.0.0.1", this.server.port)
    writer.write(request)
    try:
        return await asyncio.wait_for(reader.read(), 30)
    finally:
        writer.close()


async def test_the_api_needs_the_token_even_on_loopback():
    async with stand_in_server() as this:
        assert await status(this, Authorization=f"Bearer {TOKEN}") == 200
        protocols = f"realtime, openai-insecure-api-key.{TOKEN}"
        assert await status(this, Sec_WebSocket_Protocol=protocols) == 200
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer ü"):
            assert await status(this, Authorization=wrong) == 401
        for path in (f"/v1/models?token={TOKEN}", "/%761/models", "/v1/realtime", "/v1/none"):
            assert await status(this, path) == 401
        assert await status(this, "/") == 200


async def test_without_a_setting_the_token_is_random_and_in_the_pages_address():
    async with stand_in_server(server={"token": None}) as this:
        assert len(this.token) == 32
        assert this.server.page_url == f"http://127.0.0.1:{this.server.port}/#token={this.token}"
        assert (await this.http.get("/v1/models")).status == 200


async def test_only_the_servers_own_names_are_hosts():
    async with stand_in_server(server={"allowed_hosts": ["Voice.Example"]}) as this:
        for host in ("localhost:1", "[::1]:80", "127.0.0.1", "voice.example", "VOICE.example:443"):
            assert await status(this, "/", Host=host) == 200, host
        for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", "a:b"):
            assert await status(this, "/", Host=host) in (400, 403), host


async def test_pages_of_other_sites_are_refused_unless_allowed():
    async with stand_in_server(server={"allowed_origins": ["https://Chat.example:443/"]}) as this:
        for origin in ("https://other.example", "null", "http://127.0.0.1:1", "http://[", ""):
            response = await this.http.get("/v1/models", headers={"Origin": origin})
            assert response.status == 403
            assert "Access-Control-Allow-Origin" not in response.headers
        assert (await this.http.get("/v1/models", headers={"Origin": this.url})).status == 200
        asked = {
            "Origin": "https://chat.example",
            "Access-Control-Request-Headers": "authorization",
        }
        async with aiohttp.request("OPTIONS", f"{this.url}/v1/models", headers=asked) as response:
            assert response.headers["Access-Control-Allow-Origin"] == "https://chat.example"
            assert response.headers["Access-Control-Allow-Headers"] == "authorization"


async def test_requests_past_the_rate_are_refused_and_strangers_do_not_use_it_up():
    async with stand_in_server(server={"max_requests_per_minute": 1}) as this:
        assert [await status(this) for _ in range(3)] == [401] * 3
        assert (await this.http.get("/v1/models")).status == 200
        refused = await this.http.get("/v1/models")
        assert refused.status == 429
        assert "server.max_requests_per_minute" in (await refused.json())["error"]["message"]


async def test_the_token_is_in_no_log_even_from_a_malformed_request(caplog):
    caplog.set_level(logging.DEBUG)
    async with stand_in_server() as this:
        await this.server.load_models()
        await status(this, f"/v1/models?key={TOKEN}")
        head = (
            f"GET /v1/models HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\x01\r\n"
        )
        assert b" 400 " in await raw(this, f"{head}\r\n".encode())
    assert "Serving on" in caplog.text
    assert TOKEN not in caplog.text
    assert TOKEN not in this.engine.settings.model_dump_json()


async def test_a_client_that_says_nothing_or_half_a_request_is_dropped():
    async with stand_in_server(server={"stall_timeout_s": 0.2}) as this:
        assert await raw(this, b"") == b""
        assert await raw(this, b"GET /health HTTP/1.1\r\nHo") == b""


async def test_connections_past_the_limit_are_closed_at_once(monkeypatch):
    monkeypatch.setattr(listener, "SPARE_CONNECTIONS", -1)
    async with stand_in_server(server={"max_sessions": 1, "max_requests": 1}) as this:
        await (await this.http.get("/v1/models")).read()  # which keeps its connection
        assert await raw(this, b"") == b""
        assert (await this.http.get("/v1/models")).status == 200


async def test_health_needs_no_token_and_fails_until_the_models_are_loaded():
    async with stand_in_server() as this:
        assert await status(this, "/health") == 503
        await this.server.load_models()
        assert await status(this, "/health") == 200


async def test_a_port_in_use_is_explained():
    async with stand_in_server() as this:
        with pytest.raises(VoicedError, match=r"Address already in use.*server\.port"):
            async with stand_in_server(server={"port": this.server.port}):
                pass


@pytest.mark.parametrize(
    ("server", "complaint"),
    [
        ({"host": "0.0.0.0"}, "needs TLS"),
        ({"host": "::"}, "needs TLS"),
        ({"host": "voice.example"}, "needs TLS"),
        ({"host": "http://localhost:1"}, "no scheme"),
        ({"tls": "proxy", "token": "hunter2"}, "16 to 512"),
        ({"token": "hunter2 and more"}, "letters, digits"),
        ({"token": ""}, "letters, digits"),
        ({"token_file": "/none/such"}, "server.token_file"),
        ({"certificate": __file__}, "PEM"),
        ({"key": __file__}, "server.certificate"),
        ({"allowed_origins": ["*"]}, "https://"),
        ({"grants": ["everything"]}, "grants"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(server, complaint):
    with pytest.raises(UsageError, match=complaint) as refusal:
        credentials.check_settings(Settings(server=server).server)
    assert "hunter2" not in str(refusal.value)


async def test_a_self_signed_certificate_is_kept_and_verifies_and_so_does_the_users(tmp_path):
    async def served_certificate(**server):
        async with stand_in_server(server=server) as this:
            trusting = ssl.create_default_context(cafile=self_signed.certificate_file())
            trusting.verify_flags |= ssl.VERIFY_X509_STRICT
            assert this.url.startswith("https://")
            assert (await this.http.get("/v1/models", ssl=trusting)).status == 200
        return self_signed.certificate_file().read_text()

    first = await served_certificate(tls="self-signed")
    assert "PRIVATE" not in first
    assert await served_certificate(tls="self-signed") == first
    assert await served_certificate(tls="self-signed", allowed_hosts=["new.example"]) != first
    key = self_signed.certificate_file().with_name("server-key.pem")
    assert key.stat().st_mode & 0o077 == 0
    await served_certificate(certificate=self_signed.certificate_file(), key=key)
