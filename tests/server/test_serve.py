"""`voiced serve` and the daemon's server, as their users run them."""

import asyncio
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import aiohttp
import httpx
import openai
import psutil
import pytest

from tests.support import clips
from tests.support.daemon import SMALL, Daemon, results, voiced
from tests.support.llm_servers import ScriptedServer, free_port
from tests.support.server import TOKEN, Served
from tests.support.sound_server import SoundServer, wait_until
from voiced import paths
from voiced.config import Settings
from voiced.server import self_signed

DOCS = (Path(__file__).parents[2] / "docs/server.md").read_text()
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


async def ask(connection, text):
    """Over the Realtime socket."""
    item = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
    await connection.send_json({"type": "conversation.item.create", "item": item})
    await connection.send_json({"type": "response.create"})
    reply = ""
    while (event := await connection.receive_json())["type"] != "response.done":
        assert event["type"] != "error", event
        reply += event["delta"] if event["type"].endswith("transcript.delta") else ""
    return reply


def in_docs(language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)
    return next(block for block in blocks if containing in block)


@contextmanager
def nginx(folder, port, instances):
    """The configuration in the docs, with our ports and certificate."""
    self_signed.self_signed_context(Settings().server)
    site = in_docs("nginx", "upstream").replace("listen 443", f"listen 127.0.0.1:{port}")
    site = re.sub(r"/etc/ssl/\S+pem", str(paths.state_dir() / "server-key.pem"), site)
    for example, instance in zip(("8765", "8766"), instances, strict=True):
        site = site.replace(f"127.0.0.1:{example};", f"{instance.url.removeprefix('http://')};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; pid {folder}/pid; user root;"  # for anyone but root, `user` is ignored
    (folder / "nginx.conf").write_text(
        f"{main} events {{}} http {{ access_log off; {temporary} {site} }}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            process.terminate()


@pytest.mark.slow
@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
async def test_two_instances_behind_nginx(tmp_path):
    config = tmp_path / "config.toml"
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    port = free_port()
    async with ScriptedServer("openai") as llm:
        config.write_text(in_docs("toml", '"proxy"').replace("http://127.0.0.1:8000", llm.url))
        with ExitStack() as stack:
            instances = [Served({}, "--config", config) for _ in range(2)]
            for instance in instances:
                stack.push(instance)
            for instance in instances:
                await asyncio.to_thread(instance.__enter__)
            stack.enter_context(nginx(tmp_path, port, instances))
            tls = ssl.create_default_context(cafile=self_signed.certificate_file())
            url = f"https://127.0.0.1:{port}"
            site = "voice.example.org"
            headers = {
                "Authorization": f"Bearer {TOKEN}",
                "Host": site,
                "Origin": f"https://{site}",
            }
            connector = aiohttp.TCPConnector(ssl=tls)
            async with aiohttp.ClientSession(url, headers=headers, connector=connector) as http:
                sockets = [await http.ws_connect("/v1/realtime") for _ in range(2)]
                assert [await ask(each, "Why is that?") for each in sockets] == ["Hello there."] * 2
                health = [httpx.get(f"{each.url}/health", trust_env=False) for each in instances]
                assert [each.json()["sessions"] for each in health] == [1, 1]

                instances[0].process.terminate()  # with a conversation open
                assert await asyncio.to_thread(instances[0].process.wait, 60) == 0
                log = instances[0].log
                assert "Serving on" in log
                assert TOKEN not in log and "Traceback" not in log

            client = openai.DefaultAsyncHttpxClient(verify=tls, trust_env=False)
            options = {"base_url": f"{url}/v1", "api_key": TOKEN, "max_retries": 0}
            async with openai.AsyncOpenAI(http_client=client, **options) as api:
                text = clips.TEXTS["capital"]
                speech = await api.audio.speech.create(model="any", voice="alloy", input=text)
                heard = await api.audio.transcriptions.create(model="any", file=speech.content)
                assert "capital of France" in heard.text


@pytest.mark.slow
def test_the_daemon_serves_beside_its_own_conversation_and_across_a_reload(tmp_path):
    async def ask_remotely():
        async with (
            aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http,
            http.ws_connect(f"{url}/v1/realtime") as first,
            http.ws_connect(f"{url}/v1/realtime") as second,
        ):
            return [await ask(each, "Name the capital of Italy.") for each in (first, second)]

    def reload(port):
        config.write_text(f"[server]\nenabled = true\ncache_slots = 1\nport = {port}")
        daemon.process.send_signal(signal.SIGHUP)

    config = tmp_path / "config.toml"
    config.write_text("[server]\nenabled = true\ncache_slots = 1\nport = 0")
    with SoundServer() as room, Daemon(room.env | SMALL, "--config", config) as daemon:
        wait_until(lambda: "server" in results("status")[0], 120)
        url, _, token = voiced("address").stdout.strip().partition("/#token=")
        results("ask", "Name the capital of France.", "--silent")
        assert all("Rome" in reply for reply in asyncio.run(ask_remotely()))
        assert results("ask", "And of Spain?", "--silent")[0]["cache"] == "hit"
        assert "Italy" not in voiced("history").stdout + str(daemon.events)

        with socket.create_server(("127.0.0.1", 0)) as taken:
            reload(port := taken.getsockname()[1])
            wait_until(lambda: any("Cannot listen" in str(e) for e in daemon.seen("Failure")), 120)
            assert "Cannot listen" in voiced("address", check=False).stderr
        reload(port)
        wait_until(lambda: "server" in results("status")[0], 120)
        assert voiced("address").stdout == f"http://127.0.0.1:{port}/#token={token}\n"
        assert token not in "".join(daemon.log) + voiced("status").stdout

        children = daemon.process.children()
        daemon.process.terminate()
        assert daemon.process.wait(60) == 0
        assert not psutil.wait_procs(children, 30)[1]


@pytest.mark.slow
def test_serve_refuses_wrong_options_before_it_loads_anything():
    for options, complaint in [(("--host", "0.0.0.0"), "TLS"), (("--port", "70000"), "port")]:
        done = voiced("serve", *options, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert complaint in done.stderr


@pytest.mark.slow
def test_only_serving_imports_the_web_library():
    modules = "voiced.service.daemon, voiced.cli.preflight, voiced.server.checks"
    check = f"import sys, {modules}; assert 'aiohttp' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
