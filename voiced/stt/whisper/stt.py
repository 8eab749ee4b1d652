"""Whisper as an STT: a short window first, and faster-whisper's full one if that fails."""

import asyncio
import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio

from voiced import models
from voiced.config.sections.listen import ListenSettings
from voiced.models import catalogue
from voiced.pcm import RATE, Samples, normalised
from voiced.softmax import softmax
from voiced.stt.base import EMPTY, STT, Commands, STTHints, STTStream, Transcription
from voiced.stt.whisper.decoding import Decoded, GreedyDecoder
from voiced.stt.whisper.languages import LanguageGuess
from voiced.stt.whisper.loading import THREADS, check_language, load_chosen, vocabulary_tokens
from voiced.stt.whisper.onnx_model import DecoderState, ShortWindowModel
from voiced.stt.whisper.stream import WhisperHints, WhisperStream, WhisperTranscription, tokens_of

log = logging.getLogger(__name__)

_CONTEXT_TOKENS = 24  # of the words before a segment; more slows every pass
_COMMAND_TOKENS = 7
_UNCLEAR = -0.45  # a mean log-probability
_NO_SPEECH = 0.6  # a probability
_MAX_TOKENS = 220

# Whisper small gets more short requests right after examples of them.
_EXAMPLES = " Pause the music. Resume. Stop the timer. What time is it?"
_REQUEST_TOKENS = 12
_UNSURE = -0.3  # a mean log-probability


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
        self.choice, self._model = load_chosen(settings, short_window)
        self.device: str = self._model.model.device
        self._language_tokens = self._known_languages()
        languages = list(self._language_tokens) if any_language else settings.languages
        self._tokenizers = {code: self._load_tokenizer(code) for code in languages}
        self._tokenizer = self._tokenizers[languages[0]]  # all share one vocabulary
        self._greedy = GreedyDecoder(self._tokenizer)
        self._vocabulary = vocabulary_tokens(settings.vocabulary, self._model.hf_tokenizer)
        self._commands = commands
        hint = "".join(f" {word}." for word in commands.vocabulary) if commands else ""
        self._command_prompt: list[int] = self._tokenizer.encode(hint)
        self._examples: list[int] = []
        # Fine-tuning can make a model's language detection unreliable.
        self._tells_foreign = self.choice.name in catalogue.entries("whisper")
        if "zh" in self._tokenizers:
            _simplifier()  # now, not in the first turn
        self._mel = functools.partial(self._model.feature_extractor, padding=0)
        self._short_window: ShortWindowModel | None = None
        self.cancellable = self.device == "cuda"
        if short_window and self.device == "cpu":  # a GPU is quick on the full window
            self._load_short_window(models.whisper_folder(self.choice.name))
        self._thread = ThreadPoolExecutor(1, "whisper")
        silence = np.zeros(RATE, np.float32)
        self._transcribe(silence, STTHints(interim=True), onnxruntime.RunOptions())

    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        if hints.language:
            check_language(hints.language, self._language_tokens)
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
            self._short_window = ShortWindowModel(folder, self._mel, THREADS)
            if self._short_window.is_small:
                self._examples = self._tokenizer.encode(_EXAMPLES)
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
            return self._transcription(*self._on_full_window(samples, hints, limit), hints)
        try:
            state = self._short_window.encode(samples, run)
            guess, decoded = self._on_short_window(state, len(samples) / RATE, hints, limit)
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
            guess, decoded = self._on_full_window(samples, replace(hints, preceding=EMPTY), limit)
            self._model.model.unload_model()
        return self._transcription(guess, decoded, hints)

    def _on_short_window(
        self, state: DecoderState, seconds: float, hints: STTHints, limit: int
    ) -> tuple[LanguageGuess, Decoded]:
        preceding = tokens_of(hints.preceding)
        draft = tokens_of(hints.draft)[:limit]

        def chances() -> dict[str, float]:
            """They come with the check of the draft, unless a context could sway a choice."""
            start = self._tokenizer.sot
            tokens = [*self._prompt(self._likely_language(hints), preceding), *draft]
            if tokens[0] != start and len(self._tokenizers) > 1:
                tokens = [start]
            logits = state.logits(tokens)[tokens.index(start)]
            among_all = softmax(logits[list(self._language_tokens.values())])
            return dict(zip(self._language_tokens, among_all.tolist(), strict=True))

        guess = self._guess_language(hints, seconds, chances)
        language = guess.language
        prompt = self._prompt(language, preceding)
        progress = hints.progress if isinstance(hints, WhisperHints) else None
        decoded = self._greedy.decode(state, prompt, draft, limit, progress)
        if guess.is_foreign(decoded) or preceding:  # the end of a long utterance is no command
            return guess, decoded
        if language == "en":
            decoded = self._as_request(state, decoded) or decoded
        return guess, self._as_command(state, language, decoded) or decoded

    def _transcription(
        self, guess: LanguageGuess, decoded: Decoded, hints: STTHints
    ) -> Transcription:
        text = self._tokenizer.decode(decoded.tokens).replace("\ufffd", "")
        if _is_noise(decoded) or not any(map(str.isalnum, text)):
            return EMPTY
        is_foreign = hints.preceding.is_foreign  # the start of an utterance decides
        is_suspect = self._tells_foreign and guess.may_be_foreign(decoded)
        if is_suspect and not hints.preceding.text and not self._is_command(decoded):
            is_foreign = guess.is_foreign(decoded)
            if hints.interim and not is_foreign:  # nonsense must not be prefilled
                return Transcription(inconclusive=True)
        text = _simplifier()(text) if guess.language == "zh" else text
        return WhisperTranscription(
            text.strip(),
            guess.language,
            confidence=decoded.mean_log_probability,
            continuation=decoded.continuation,
            last_word_stable=decoded.last_word_stable,
            is_foreign=is_foreign,
            tokens=tuple(decoded.tokens),
        )

    def _as_request(self, state: DecoderState, decoded: Decoded) -> Decoded | None:
        """Decode a short, unsure sentence again after examples; None unless that is surer."""
        unsure = len(decoded.tokens) <= _REQUEST_TOKENS and decoded.mean_log_probability < _UNSURE
        is_speech = decoded.no_speech_probability <= _NO_SPEECH
        if not (unsure and is_speech and self._examples) or self._is_command(decoded):
            return None
        prompt = self._prompt("en", self._examples)
        hinted = self._greedy.decode(state, prompt, decoded.tokens, _REQUEST_TOKENS + 2)
        if not hinted.ended or hinted.mean_log_probability <= decoded.mean_log_probability:
            return None
        text = self._tokenizer.decode(hinted.tokens)
        if text in _EXAMPLES and len(text.split()) > 1:  # it copies one when it hears nothing
            return None
        if self._is_command(hinted) and hinted.mean_log_probability > _UNCLEAR:
            return hinted
        # Examples make Whisper surer even of a cough, so the first confidence stands.
        return replace(
            hinted,
            mean_log_probability=decoded.mean_log_probability,
            no_speech_probability=decoded.no_speech_probability,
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

    def _on_full_window(
        self, samples: Samples, hints: STTHints, limit: int
    ) -> tuple[LanguageGuess, Decoded]:
        model = self._model.model
        states = self._model.encode(self._mel(pad_or_trim(samples, 30 * RATE)))
        guess = self._guess_language(
            hints,
            len(samples) / RATE,
            lambda: {token.strip("<|>"): p for token, p in model.detect_language(states)[0]},
        )
        prompt = self._prompt(guess.language, tokens_of(hints.preceding))
        [result] = model.generate(
            states,
            [prompt],
            beam_size=1,
            max_length=2 * max(limit, len(prompt)),  # it writes half of this at most
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        return guess, Decoded(tokens, len(tokens) < limit, result.scores[0], result.no_speech_prob)

    def _guess_language(
        self, hints: STTHints, seconds: float, chances: Callable[[], dict[str, float]]
    ) -> LanguageGuess:
        if hints.language:
            return LanguageGuess.certain(hints.language)
        if len(self._tokenizers) == 1 and not self._tells_foreign:
            return LanguageGuess.certain(self._likely_language(hints))
        among_all = chances()
        return LanguageGuess({code: among_all.get(code, 0) for code in self._tokenizers}, seconds)

    def _likely_language(self, hints: STTHints) -> str:
        drafted = hints.draft.language
        return drafted if drafted in self._tokenizers else next(iter(self._tokenizers))

    def _prompt(self, language: str, preceding: Sequence[int]) -> list[int]:
        tokenizer = self._tokenizers.get(language) or self._load_tokenizer(language)
        context = [*self._vocabulary, *preceding[-_CONTEXT_TOKENS:]]
        lead = [tokenizer.sot_prev, *context] if context else []
        return [*lead, *tokenizer.sot_sequence, tokenizer.no_timestamps]

    def _is_garbled(self, decoded: Decoded) -> bool:
        """Whether decoding ran into a loop or was very unsure."""
        repetition = get_compression_ratio(self._tokenizer.decode(decoded.tokens))
        return not decoded.ended or repetition > 2.4 or decoded.mean_log_probability < -1.6

    def _known_languages(self) -> dict[str, int]:
        """With their tokens. The library lists Cantonese, for which few models have one."""
        token_of = self._model.hf_tokenizer.token_to_id
        codes = self._model.supported_languages
        return {code: token for code in codes if (token := token_of(f"<|{code}|>"))}

    def _load_tokenizer(self, language: str) -> Tokenizer:
        check_language(language, self._language_tokens)
        multilingual = len(self._language_tokens) > 1  # an unloaded model cannot be asked
        return Tokenizer(self._model.hf_tokenizer, multilingual, "transcribe", language)


def _is_noise(decoded: Decoded) -> bool:
    return decoded.no_speech_probability > _NO_SPEECH and decoded.mean_log_probability < -1


@functools.cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
