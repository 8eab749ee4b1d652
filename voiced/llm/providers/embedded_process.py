"""The embedded server's process: one JSON line of options in, one with its address out.

The options come on standard input, where no process list shows the key, and the end of that input
means that the parent is gone. Each further line is the number of threads to compute on.
"""

import ctypes
import json
import os
import sys
import threading
from typing import Any

import xllamacpp

from voiced import cores

CPU_BATCH = 64  # a batch cannot be cancelled, so it is the longest that a turn waits for stale work
GPU_BATCH = 512

_LogCallback = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


class ThreadLimit:
    """Limits the threads of a running server, which llama-server itself cannot do.

    llama.cpp computes on as many threads as OpenMP grants. OpenMP's limit can be set only by the
    thread that it applies to, and the log callback is the one way onto that thread: llama.cpp
    logs a debug line before each batch.
    """

    def __init__(self) -> None:
        self._threads = cores.usable()
        self._library = ctypes.CDLL(xllamacpp.xllamacpp.__file__)
        self._callback = _LogCallback(self._apply)

    def set(self, threads: int) -> None:
        self._threads = threads

    def attach(self) -> None:
        """Call this once the model has loaded, since it replaces llama.cpp's log."""
        if hasattr(self._library, "GOMP_teams"):  # not every build has OpenMP
            self._library.llama_log_set(self._callback, None)

    def _apply(self, *_: object) -> None:
        self._library.GOMP_teams(0, self._threads)  # `omp teams thread_limit(threads)`


def main() -> None:
    options = json.loads(sys.stdin.readline())
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # llama.cpp prints to both
    limit = ThreadLimit()
    watcher = threading.Thread(target=_follow_parent, args=(limit,), daemon=True)
    watcher.start()
    gpu = _gpu()
    server = xllamacpp.Server(_parameters(options, on_gpu=gpu is not None))
    limit.attach()
    print(json.dumps({"url": server.listening_address, "device": gpu or "CPU"}), file=answer)
    answer.close()
    watcher.join()


def _follow_parent(limit: ThreadLimit) -> None:
    # Not `sys.stdin`: Python aborts if it exits while a thread has that one's lock.
    for line in os.fdopen(os.dup(sys.stdin.fileno())):
        limit.set(int(line))
    os._exit(0)


def _gpu() -> str | None:
    kinds = xllamacpp.ggml_backend_dev_type
    processors = (kinds.GGML_BACKEND_DEVICE_TYPE_CPU, kinds.GGML_BACKEND_DEVICE_TYPE_ACCEL)
    found = (device for device in xllamacpp.get_device_info() if device["type"] not in processors)
    return next((device["description"] for device in found), None)


def _parameters(options: dict[str, Any], *, on_gpu: bool) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = options["model"]
    params.mmproj.path = options["projector"]
    params.chat_template = options["template"]
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [options["key"]]
    params.ui = False
    params.offline = True
    params.verbosity = 1  # errors only
    params.n_ctx = options["context_tokens"] * options["slots"]
    params.n_batch = params.n_ubatch = GPU_BATCH if on_gpu else CPU_BATCH
    params.n_parallel = options["slots"]
    params.swa_full = True  # lets sliding-window models rewind to any point
    params.cache_ram_mib = 0  # copying the cache aside would delay the turn that displaces it
    kv_type = xllamacpp.ggml_type[f"GGML_TYPE_{options['kv_cache'].upper()}"]
    params.cache_type_k = params.cache_type_v = kv_type
    # On a CPU, flash attention is the slower one for a few tokens behind a long conversation.
    if not on_gpu and options["kv_cache"] == "f16":  # a quantised cache needs it
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.slot_save_path = options["snapshots"]
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = cores.usable()
        cpu.poll = 0
    return params


if __name__ == "__main__":
    main()
