"""Loads a Whisper model on its device, and checks the settings against it."""

import logging
from collections.abc import Collection
from pathlib import Path

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import _LANGUAGE_CODES

from voiced import cores, models
from voiced.config.sections.listen import AUTO, ListenSettings
from voiced.errors import UsageError, VoicedError
from voiced.pcm import RATE
from voiced.stt import choice
from voiced.stt.choice import Choice

log = logging.getLogger(__name__)

THREADS = min(cores.usable(), 8)
_VOCABULARY_TOKENS = 180
_SPECIAL_TOKENS = ("<|endoftext|>", "<|startoftranscript|>", "<|startofprev|>", "<|notimestamps|>")


def load_chosen(settings: ListenSettings, short_window: bool) -> tuple[Choice, WhisperModel]:
    chosen = choice.obtain(settings, short_window=short_window)
    model = _load(models.whisper_folder(chosen.name), settings.device)
    if model.model.device == "cuda" or chosen != choice.FOR_GPU:
        return chosen, model
    # The choice counted on a GPU, which does not work.
    on_cpu = choice.obtain(settings.model_copy(update={"device": "cpu"}), short_window=short_window)
    if on_cpu.name != chosen.name:
        model = _load(models.whisper_folder(on_cpu.name), "cpu")
    return on_cpu, model


def _load(folder: Path, device: str) -> WhisperModel:
    try:
        model = _load_on_cuda(folder, device) or WhisperModel(
            str(folder), device="cpu", compute_type="int8", cpu_threads=THREADS
        )
        for token in _SPECIAL_TOKENS:
            if model.hf_tokenizer.token_to_id(token) is None:
                raise ValueError(f"its tokenizer lacks {token}")
    except VoicedError:
        raise
    except Exception as error:  # the tokenizers library raises nothing narrower
        raise VoicedError(
            f"The Whisper model in {folder} does not load ({error}); run `voiced models verify`."
        ) from error
    return model


def _load_on_cuda(folder: Path, device: str) -> WhisperModel | None:
    if device == "cpu" or (device == "auto" and not ctranslate2.get_cuda_device_count()):
        return None
    try:
        model = WhisperModel(str(folder), device="cuda", compute_type="auto")
        # Missing CUDA libraries show only once something is computed.
        model.encode(model.feature_extractor(np.zeros(RATE, np.float32)))
    except (RuntimeError, ValueError) as error:
        if device == "cuda":
            raise VoicedError(
                f'Whisper cannot use CUDA ({error}); set listen.device to "cpu".'
            ) from error
        log.warning("Whisper runs on the CPU, because CUDA does not work: %s", error)
        return None
    return model


def check_listen_settings(settings: ListenSettings) -> None:
    """Raises the UsageErrors of `WhisperSTT` that need neither its weights nor a download."""
    for language in settings.languages:
        check_language(language, ["en"] if settings.model.endswith(".en") else _LANGUAGE_CODES)
    names = choice.CANDIDATES if settings.model == AUTO else [settings.model]  # one tokenizer
    stored = next((name for name in names if models.is_stored("whisper", name)), None)
    if settings.vocabulary and stored:
        file = models.whisper_folder(stored) / "tokenizer.json"
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(file))
        except Exception:  # the library raises no narrower kind
            raise VoicedError(f"{file} is damaged; run `voiced models verify`.") from None
        vocabulary_tokens(settings.vocabulary, tokenizer)


def check_language(language: str, supported: Collection[str]) -> None:
    if language not in supported:
        known = ", ".join(sorted(supported))
        raise UsageError(f"This Whisper model has no language {language!r}; it has {known}.")


def vocabulary_tokens(terms: list[str], tokenizer: tokenizers.Tokenizer) -> list[int]:
    text = f" {', '.join(terms)}." if terms else ""
    tokens: list[int] = tokenizer.encode(text, add_special_tokens=False).ids
    if len(tokens) > _VOCABULARY_TOKENS:
        raise UsageError(
            f"listen.vocabulary takes {len(tokens)} tokens and Whisper has room for "
            f"{_VOCABULARY_TOKENS}; keep the terms that it gets wrong."
        )
    return tokens
