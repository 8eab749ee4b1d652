"""Whisper as an STT: a short window first, and faster-whisper's full one if that fails."""

import asyncio
import functools
import logging
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import ctranslate2
import numpy as np
import onnxruntime
import tokenizers
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import _LANGUAGE_CODES, Tokenizer
from faster_whisper.transcribe import get_compression_ratio

from voiced import cores, models
from voiced.config.sections.listen import ListenSettings
from voiced.errors import UsageError, VoicedError
from voiced.pcm import RATE, Samples, normalised
from voiced.stt.base import EMPTY, STT, Commands, STTHints, STTStream, Transcription
from voiced.stt.whisper.decoding import Decoded, GreedyDecoder
from voiced.stt.whisper.onnx_model import DecoderState, ShortWindowModel
from voiced.stt.whisper.stream import WhisperStream, WhisperTranscription, tokens_of

log = logging.getLogger(__name__)

_THREADS = min(cores.usable(), 8)
_CONTEXT_TOKENS = 24  # of the words before a segment; more slows every pass
_VOCABULARY_TOKENS = 180
_COMMAND_TOKENS = 7
_UNCLEAR = -0.45  # a mean log-probability
_MAX_TOKENS = 220
_SPECIAL_TOKENS = ("<|endoftext|>", "<|startoftranscript|>", "<|startofprev|>", "<|notimestamps|>")


class WhisperSTT(STT):
    """Runs one pass at a time on its own thread. Cancelling stops a short-window pass at once."""

    def __init__(
        self,
        settings: ListenSettings,
        *,
        short_window: bool = True,
        commands: Commands | None = None,
        any_language: bool = False,
    ) -> None:
        """Loads and warms the model, which takes seconds.

        With `any_language` each pass chooses among all the model's languages, not those set.
        """
        folder = models.whisper_folder(settings.model)
        self._model = _load(folder, settings.device)
        self.device: str = self._model.model.device
        self._languages = self._known_languages()
        languages = self._languages if any_language else settings.languages
        self._tokenizers = {code: self._load_tokenizer(code) for code in languages}
        self._tokenizer = self._tokenizers[languages[0]]  # all share one vocabulary
        self._greedy = GreedyDecoder(self._tokenizer)
        self._vocabulary = _vocabulary_tokens(settings.vocabulary, self._model.hf_tokenizer)
        self._commands = commands
        hint = "".join(f" {word}." for word in commands.vocabulary) if commands else ""
        self._command_prompt: list[int] = self._tokenizer.encode(hint)
        if "zh" in self._tokenizers:
            _simplifier()  # now, not in the first turn
        self._mel = functools.partial(self._model.feature_extractor, padding=0)
        self._short_window: ShortWindowModel | None = None
        self.cancellable = self.device == "cuda"
        if short_window and self.device == "cpu":  # a GPU is quick on the full window
            self._load_short_window(folder)
        self._thread = ThreadPoolExecutor(1, "whisper")
        silence = np.zeros(RATE, np.float32)
        self._transcribe(silence, STTHints(interim=True), onnxruntime.RunOptions())

    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        if hints.language:
            _check_language(hints.language, self._languages)
        run = onnxruntime.RunOptions()
        run.log_severity_level = 4  # being stopped is no error
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._thread, self._transcribe, samples, hints, run
            )
        finally:
            run.terminate = True

    def stream(self) -> STTStream:
        return WhisperStream(self)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _load_short_window(self, folder: Path) -> None:
        self._model.model.unload_model()  # the full window is rare, and loads in a moment
        try:
            self._short_window = ShortWindowModel(folder, self._mel, _THREADS)
            self.cancellable = True
        except Exception as error:  # onnx's and onnxruntime's errors share no narrower base
            self._drop_short_window(error)

    def _drop_short_window(self, error: Exception) -> None:
        log.warning(
            "Whisper runs on its full window, which is slower, because the short one does not "
            "work with this model or these libraries: %s",
            error,
        )
        self._short_window = None
        self.cancellable = False
        self._model.model.load_model()

    def _transcribe(
        self, samples: Samples, hints: STTHints, run: onnxruntime.RunOptions
    ) -> Transcription:
        samples = normalised(samples)
        limit = min(16 + len(samples) * 14 // RATE, _MAX_TOKENS)
        if not self._short_window:
            return self._transcription(*self._on_full_window(samples, hints, limit))
        try:
            state = self._short_window.encode(samples, run)
            language, decoded = self._on_short_window(state, hints, limit)
        except Exception as error:
            if run.terminate:
                raise
            self._drop_short_window(error)
            return self._transcribe(samples, hints, run)
        garbled = self._is_garbled(decoded)
        noise = _is_noise(decoded)
        if hints.interim and (garbled or noise):  # the full window is slow and cannot be stopped
            return Transcription(inconclusive=True)
        if garbled and not noise:
            self._model.model.load_model()
            # The preceding words can start a loop, and this is the last resort.
            language, decoded = self._on_full_window(
                samples, replace(hints, preceding=EMPTY), limit
            )
            self._model.model.unload_model()
        return self._transcription(language, decoded)

    def _on_short_window(
        self, state: DecoderState, hints: STTHints, limit: int
    ) -> tuple[str, Decoded]:
        language = self._choose_language(
            hints, lambda tokenizer: state.logits([tokenizer.sot])[0][tokenizer.language]
        )
        prompt = self._prompt(language, tokens_of(hints.preceding))
        decoded = self._greedy.decode(state, prompt, tokens_of(hints.draft), limit)
        return language, self._as_command(state, language, decoded) or decoded

    def _transcription(self, language: str, decoded: Decoded) -> Transcription:
        text = self._tokenizer.decode(decoded.tokens).replace("\ufffd", "")
        if _is_noise(decoded) or not any(map(str.isalnum, text)):
            return EMPTY
        text = _simplifier()(text) if language == "zh" else text
        return WhisperTranscription(
            text.strip(),
            language,
            confidence=decoded.mean_log_probability,
            continuation=decoded.continuation,
            last_word_stable=decoded.last_word_stable,
            tokens=tuple(decoded.tokens),
        )

    def _as_command(self, state: DecoderState, language: str, decoded: Decoded) -> Decoded | None:
        """Decode a few unclear words again with the commands as prompt; None if that finds none.

        The prompt is not used from the start, because it harms ordinary sentences.
        """
        unclear = len(decoded.tokens) <= _COMMAND_TOKENS and decoded.mean_log_probability < _UNCLEAR
        if not (unclear and self._command_prompt) or self._is_command(decoded):
            return None
        prompt = self._prompt(language, self._command_prompt)
        hinted = self._greedy.decode(state, prompt, (), _COMMAND_TOKENS + 1)
        clear = hinted.ended and hinted.mean_log_probability > _UNCLEAR
        return hinted if clear and self._is_command(hinted) else None

    def _is_command(self, decoded: Decoded) -> bool:
        return bool(self._commands and self._commands.match(self._tokenizer.decode(decoded.tokens)))

    def _on_full_window(self, samples: Samples, hints: STTHints, limit: int) -> tuple[str, Decoded]:
        model = self._model.model
        states = self._model.encode(self._mel(pad_or_trim(samples, 30 * RATE)))
        chances = functools.cache(lambda: dict(model.detect_language(states)[0]))
        language = self._choose_language(hints, lambda each: chances()[f"<|{each.language_code}|>"])
        prompt = self._prompt(language, tokens_of(hints.preceding))
        [result] = model.generate(
            states,
            [prompt],
            beam_size=1,
            max_length=2 * max(limit, len(prompt)),  # it writes half of this at most
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        return language, Decoded(
            tokens, len(tokens) < limit, result.scores[0], result.no_speech_prob
        )

    def _choose_language(self, hints: STTHints, score: Callable[[Tokenizer], float]) -> str:
        if hints.language:
            return hints.language
        if len(self._tokenizers) == 1:
            return next(iter(self._tokenizers))
        return max(self._tokenizers, key=lambda code: score(self._tokenizers[code]))

    def _prompt(self, language: str, preceding: Sequence[int]) -> list[int]:
        tokenizer = self._tokenizers.get(language) or self._load_tokenizer(language)
        context = [*self._vocabulary, *preceding[-_CONTEXT_TOKENS:]]
        lead = [tokenizer.sot_prev, *context] if context else []
        return [*lead, *tokenizer.sot_sequence, tokenizer.no_timestamps]

    def _is_garbled(self, decoded: Decoded) -> bool:
        """Whether decoding ran into a loop or was very unsure."""
        repetition = get_compression_ratio(self._tokenizer.decode(decoded.tokens))
        return not decoded.ended or repetition > 2.4 or decoded.mean_log_probability < -1.6

    def _known_languages(self) -> list[str]:
        """The library also lists Cantonese, for which only the newest models have a token."""
        token = self._model.hf_tokenizer.token_to_id
        return [code for code in self._model.supported_languages if token(f"<|{code}|>")]

    def _load_tokenizer(self, language: str) -> Tokenizer:
        _check_language(language, self._languages)
        multilingual = self._languages != ["en"]  # an unloaded model cannot be asked
        return Tokenizer(self._model.hf_tokenizer, multilingual, "transcribe", language)


def _is_noise(decoded: Decoded) -> bool:
    return decoded.no_speech_probability > 0.6 and decoded.mean_log_probability < -1


@functools.cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


def _load(folder: Path, device: str) -> WhisperModel:
    try:
        model = _load_on_cuda(folder, device) or WhisperModel(
            str(folder), device="cpu", compute_type="int8", cpu_threads=_THREADS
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
        _check_language(language, ["en"] if settings.model.endswith(".en") else _LANGUAGE_CODES)
    if settings.vocabulary and models.is_stored("whisper", settings.model):
        file = models.whisper_folder(settings.model) / "tokenizer.json"
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(file))
        except Exception:  # the library raises no narrower kind
            raise VoicedError(f"{file} is damaged; run `voiced models verify`.") from None
        _vocabulary_tokens(settings.vocabulary, tokenizer)


def _check_language(language: str, supported: Collection[str]) -> None:
    if language not in supported:
        known = ", ".join(sorted(supported))
        raise UsageError(f"This Whisper model has no language {language!r}; it has {known}.")


def _vocabulary_tokens(terms: list[str], tokenizer: tokenizers.Tokenizer) -> list[int]:
    text = f" {', '.join(terms)}." if terms else ""
    tokens: list[int] = tokenizer.encode(text, add_special_tokens=False).ids
    if len(tokens) > _VOCABULARY_TOKENS:
        raise UsageError(
            f"listen.vocabulary takes {len(tokens)} tokens and Whisper has room for "
            f"{_VOCABULARY_TOKENS}; keep the terms that it gets wrong."
        )
    return tokens
