"""Language model servers for tests: a real Ollama, a real llama-server, and a scripted one."""

import asyncio
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path

import httpx
import psutil
import pytest

from voiced import models

SMALL_MODEL = "smollm2-135m"
CHATML = (
    "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n"
    "{{ end }}<|im_start|>assistant\n"
)
TOOL_MODEL = "smollm2-1.7b"
# Ollama learns how to find a call in the model's output from the text before `range .ToolCalls`.
TOOL_TEMPLATE = Path(__file__).with_name("smollm2_tools.gotmpl").read_text()
_LLAMA_SERVER = """
import sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.slot_save_path = sys.argv[1:3]
params.port, params.cache_prompt = int(sys.argv[3]), sys.argv[4] == "True"
params.n_ctx = 2048
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 2
server = xllamacpp.Server(params)
sys.stdin.read()
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def closed_url():
    """An address of ours that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)


def _launch(command, env, health_url):
    process = subprocess.Popen(
        command,
        env=os.environ | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    deadline = time.monotonic() + 60
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(health_url).is_success:
                    return process
            time.sleep(0.05)
    _kill(process)
    raise RuntimeError(f"{command[0]} did not start")


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


class RealOllama:
    """`with RealOllama(folder) as ollama:` serves `ollama.model` at `ollama.url`, or skips."""

    model = "small"

    def __init__(self, folder, chat_model=SMALL_MODEL, template=CHATML, **env):
        self._program = shutil.which("ollama") or pytest.skip("ollama is not on PATH")
        self._folder, self._chat_model, self._template = folder, chat_model, template
        self.url = f"http://127.0.0.1:{free_port()}"
        self._env = env | {
            "HOME": str(folder),
            "OLLAMA_HOST": self.url,
            "OLLAMA_MODELS": str(folder / "models"),
            "OLLAMA_NO_CLOUD": "1",
        }

    def __enter__(self):
        recipe = self._folder / "Modelfile"
        file = models.chat_file(self._chat_model)
        recipe.write_text(f'FROM {file}\nTEMPLATE """{self._template}"""\n')
        self.start()
        try:
            self.run("create", self.model, "-f", recipe)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = _launch([self._program, "serve"], self._env, f"{self.url}/api/version")

    def kill(self):
        _kill(self._process)

    def runners(self):
        """The processes that hold its models."""
        return psutil.Process(self._process.pid).children()

    def run(self, *arguments):
        command = [self._program, *arguments]
        subprocess.run(command, env=os.environ | self._env, check=True, capture_output=True)


@contextmanager
def real_llama_server(folder, *, cache_prompt=True, chat_model=SMALL_MODEL):
    """A llama-server as a user would run one; gives its URL. Its snapshots go into `folder`."""
    port = free_port()
    options = [models.chat_file(chat_model), f"{folder}/", port, cache_prompt]
    command = [sys.executable, "-c", _LLAMA_SERVER, *map(str, options)]
    process = _launch(command, {"GOMP_SPINCOUNT": "2000"}, f"http://127.0.0.1:{port}/health")
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        _kill(process)


@dataclass
class Answer:
    """What a scripted server does with one question."""

    tokens: tuple[str, ...] = ("Hello", " there.")
    end: str = "done"  # or "cut" (no end mark), "error", "stall", "endless" (repeats its start)
    status: int = 200
    error: str | dict = "scripted failure"
    headers: dict[str, str] = field(default_factory=dict)
    reason: str = "stop"  # why it says that it is done
    thought: str = ""
    calls: tuple[tuple[str, dict | str], ...] = ()  # names and arguments; text is sent as it is
    deltas: tuple[dict | str, ...] = ()  # sent first, as they are; a text is a whole data line


class ScriptedServer:
    """`async with ScriptedServer("ollama" or "openai")`: plays `answers`, then default ones.

    Requests for a single token are warm-ups: they take no answer, and wait while `gate` is clear.
    It has a prompt cache, at four characters a token, and says what the prefill would have cost.
    `pages` adds objects, or functions of the request's body, to what it serves. `judge(body)` may
    give an Answer that goes ahead of all others.
    """

    model = "scripted"

    def __init__(self, dialect="ollama", *answers):
        self.dialect, self.answers = dialect, deque(answers)
        self.url = f"http://127.0.0.1:{free_port()}"
        self.models = [{"name": f"{self.model}:latest", "size": 10**9}]
        self.capabilities = ["completion", "tools", "vision"]
        self.bodies, self.headers = [], []  # of every chat request
        self.questions, self.warmups, self.loads = [], [], []  # the same bodies, sorted
        self.loaded, self.rewinds, self.context = False, True, 4096
        self.cached, self.fresh, self.hangups = "", [], 0
        self.pages, self.paths = {}, []  # the paths of all requests
        self.overhead_tokens = 0  # what each prefill costs besides its tokens
        self.judge = lambda body: None
        self.gate = asyncio.Event()
        self.gate.set()
        self._connections = set()
        self._answer = lambda body: Answer()

    async def __aenter__(self):
        self._server = await asyncio.start_server(
            self._serve, "127.0.0.1", httpx.URL(self.url).port
        )
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections)
        self.evict()

    @property
    def open_connections(self):
        return sum(not connection.done() for connection in self._connections)

    def answer_with(self, answer):
        """`answer` makes the Answer to a request's body, once `answers` have run out."""
        self._answer = answer

    def evict(self):
        self.loaded, self.cached = False, ""

    async def _serve(self, reader, writer):
        self._connections.add(asyncio.current_task())
        with suppress(OSError, EOFError, asyncio.CancelledError):
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = httpx.Headers([line.split(": ", 1) for line in lines])
            content = await reader.readexactly(int(headers.get("content-length", 0)))
            path = first.split()[1]
            self.paths.append(path)
            if path in ("/api/chat", "/v1/chat/completions"):
                self.headers.append(headers)
                await self._chat(json.loads(content), reader, writer)
            else:
                page = (self._pages() | self.pages).get(path)
                page = page(json.loads(content or "{}")) if callable(page) else page
                _respond(writer, 404 if page is None else 200, page or {})
        writer.close()

    def _pages(self):
        if self.dialect == "openai":
            return {"/v1/models": {"data": [{"id": self.model, "max_model_len": self.context}]}}
        running = [self.models[0] | {"context_length": self.context}] if self.loaded else []
        return {
            "/api/version": {"version": "0.24.0"},
            "/api/tags": {"models": self.models},
            "/api/ps": {"models": running},
            "/api/show": {"capabilities": self.capabilities},
        }

    async def _chat(self, body, reader, writer):
        self.bodies.append(body)
        if not body["messages"]:
            self.loads.append(body)
            self.loaded = body["keep_alive"] != 0
            return _respond(writer, 200, {"done": True})
        if answer := self.judge(body):
            self.questions.append(body)
        elif token_limit(body) == 1:
            self.warmups.append(body)
            await self.gate.wait()
            answer = Answer(("Hm",))
        else:
            self.questions.append(body)
            answer = self.answers.popleft() if self.answers else self._answer(body)
        prompt = rendered(body)
        if len(prompt) // 4 > self.context:
            answer = Answer(status=400, error="the input length exceeds the context length")
        if answer.status != 200:
            return _respond(writer, answer.status, {"error": answer.error}, answer.headers)
        kind = "text/event-stream" if self.dialect == "openai" else "application/x-ndjson"
        _respond(writer, 200, None, {"content-type": kind})
        self._send(writer, answer, prompt)
        while answer.end == "endless":
            await writer.drain()
            await asyncio.sleep(0.01)
            self._send(writer, answer, prompt)
        if answer.end == "stall":
            with suppress(OSError):
                await reader.read()
            self.hangups += 1
        return None

    def _send(self, writer, answer, prompt):
        for event in self._events(answer, prompt):
            line = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            framed = f": ping\n\ndata: {line}\n\n" if self.dialect == "openai" else f"{line}\n"
            writer.write(framed.encode(errors="backslashreplace"))  # as JSON writes surrogates

    def _events(self, answer, prompt):
        kept = len(commonprefix([self.cached, prompt])) if self.rewinds else 0  # noqa: RUF071
        total, fresh = len(prompt) // 4, (len(prompt) - kept) // 4 + 1
        self.cached = f"{prompt}<assistant>\n{''.join(answer.tokens)}"
        self.fresh.append(fresh)
        load, self.loaded = 0.03 if self.loaded else 5.0, True
        parts = [{"thinking": answer.thought, "reasoning_content": answer.thought}]
        yield from (delta for delta in answer.deltas if isinstance(delta, str))
        parts += [delta for delta in answer.deltas if isinstance(delta, dict)]
        parts += [{"content": token} for token in answer.tokens]
        for part in parts + [{"tool_calls": [piece]} for piece in self._call_pieces(answer)]:
            yield {"message": part} if self.dialect == "ollama" else {"choices": [{"delta": part}]}
        if answer.end == "error":
            yield {"error": answer.error}
        elif answer.end == "done" and self.dialect == "ollama":
            prefill_ns = (self.overhead_tokens + fresh) * 5e6
            times = {"prompt_eval_duration": prefill_ns, "load_duration": load * 1e9}
            yield {"done": True, "done_reason": answer.reason, "prompt_eval_count": total, **times}
        elif answer.end == "done":
            cached = {"prompt_tokens_details": {"cached_tokens": total - fresh}}
            yield {"choices": [{"delta": {}, "finish_reason": answer.reason}]}
            yield {"choices": [], "usage": {"prompt_tokens": total, **cached}}
            yield "[DONE]"

    def _call_pieces(self, answer):
        """Whole calls from Ollama; else fragments, with those of different calls interleaved."""
        if self.dialect == "ollama":
            return [{"function": {"name": name, "arguments": a}} for name, a in answer.calls]
        starts, middles, ends = [], [], []
        for index, (name, arguments) in enumerate(answer.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            starts.append({"index": index, "id": f"id{index}", "function": {"name": name}})
            middles.append({"index": index, "function": {"arguments": text[:3]}})
            ends.append({"index": index, "function": {"arguments": text[3:]}})
        return starts + middles + ends


def token_limit(body):
    limits = (body.get("max_tokens"), body.get("max_completion_tokens"))
    return body.get("options", {}).get("num_predict") or next(filter(None, limits), None)


def rendered(body):
    """A request as a chat template would write it."""
    tools = "".join(map(json.dumps, body.get("tools", ())))
    return "".join(
        f"<{m['role']}>\n{m.get('images', '')}{m['content']}{m.get('tool_calls', '')}"
        f"{tools if m['role'] == 'system' else ''}</end>\n"
        for m in body["messages"]
    )


def schema(name, description="Does something.", **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def offering(*schemas):
    """What LLMPool.chat takes as `schemas`."""
    return lambda names: [s for s in schemas if names is None or s["function"]["name"] in names]


def _respond(writer, status, page, headers=None):
    lines = [f"HTTP/1.1 {status} Scripted", "connection: close"]
    lines += [f"{name}: {value}" for name, value in (headers or {}).items()]
    content = "" if page is None else json.dumps(page)
    writer.write(("\r\n".join(lines) + "\r\n\r\n" + content).encode())


async def take_turn(chat, question, run=None, **options):
    """A whole recorded turn, in which `run` gives each call's result: its completion and text."""
    with chat.in_turn():
        completion = chat.complete(question, **options)
        text = await text_of(completion, run)
        completion.record(text)
    return completion, text


async def text_of(completion, run=None):
    """The text of all rounds."""
    text = ""
    with completion:
        while True:
            async for token in completion.stream():
                text += token
            if not completion.tool_calls:
                return text
            for call in completion.tool_calls:
                completion.set_result(call.id, await run(call))


def route_of(chat, profile=None):
    return chat._route(profile)


async def warmed(chat, profile=None):
    """Wait until the server has prefilled all that the next turn begins with."""
    window = route_of(chat, profile).window
    await until(lambda: window.client.loaded and window.client.tracker.holds(window.prompt()))


def contents(body):
    return [message["content"] for message in body["messages"]]
