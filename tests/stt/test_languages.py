import asyncio
from dataclasses import replace

import pytest
from faster_whisper.tokenizer import _LANGUAGE_CODES

from tests.support.clips import clip, in_a_room
from tests.support.scene import scene
from voiced.config.sections.listen import ListenSettings
from voiced.events import TurnEnded
from voiced.models import catalogue
from voiced.stt.base import STTHints
from voiced.stt.whisper.languages import LanguageGuess
from voiced.stt.whisper.stt import WhisperSTT


@pytest.mark.parametrize(
    ("variables", "settings", "languages"),
    [
        ({"LANG": "de_DE.UTF-8"}, {}, ["de", "en"]),
        ({"LANG": "zh_CN.UTF-8"}, {}, ["zh", "en"]),
        ({"LANG": "nb_NO.UTF-8"}, {}, ["no", "en"]),
        ({"LANG": "ca_ES@valencia"}, {}, ["ca", "en"]),
        ({"LANG": "de_DE.UTF-8", "LC_MESSAGES": "en_GB.UTF-8"}, {}, ["en"]),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:en"}, {}, ["fr", "en"]),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "fr", "LC_ALL": "C.UTF-8"}, {}, ["en"]),
        ({"LANG": "eo"}, {}, ["en"]),
        ({"LANG": "not a locale"}, {}, ["en"]),
        ({}, {}, ["en"]),
        ({"LANG": "de_DE.UTF-8"}, {"language": "en"}, ["en"]),
        ({"LANG": "de_DE.UTF-8"}, {"model": "Systran/faster-whisper-small.en"}, ["en"]),
        ({"LANG": "de_DE.UTF-8"}, {"url": "tcp://127.0.0.1:10300"}, ["en"]),
    ],
)
def test_the_default_is_the_locales_and_english(monkeypatch, variables, settings, languages):
    for name in ("LANG", "LANGUAGE", "LC_MESSAGES", "LC_ALL"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert ListenSettings(**settings).languages == languages


def test_whisper_knows_every_language_that_a_locale_can_bring():
    spoken = {code for (voice,) in catalogue.entries("voice").values() for code in voice.languages}
    assert spoken <= set(_LANGUAGE_CODES)


def test_a_close_call_goes_to_english_only_if_the_speech_is_short():
    close = {"de": 0.4, "en": 0.2}
    assert [LanguageGuess(close, seconds).language for seconds in (1.5, 4)] == ["en", "de"]
    assert LanguageGuess({"de": 0.8, "en": 0.1}, 1.5).language == "de"


@pytest.mark.slow
@pytest.mark.parametrize("short_window", [True, False])
async def test_speech_in_a_language_that_is_not_set_is_marked(short_window):
    whisper = WhisperSTT(ListenSettings(model="base", language="en"), short_window=short_window)
    for name in ("german", "capital", "yes"):
        heard = await whisper.transcribe(in_a_room(clip(name), 0.5, 0.2), STTHints())
        assert heard.is_foreign == (name == "german")


@pytest.mark.looptime(noop_cycles=1)
@pytest.mark.parametrize("mode", ["push-to-talk", "open"])
async def test_it_gets_a_sentence_and_reaches_neither_model_nor_history(monkeypatch, mode):
    async with scene(mode) as this:
        transcribe = this.recogniser.transcribe

        async def as_foreign(samples, hints):
            return replace(await transcribe(samples, hints), is_foreign=True)

        monkeypatch.setattr(this.recogniser, "transcribe", as_foreign)
        monkeypatch.setattr(this.chat, "record", lambda *said, **_: this.chat.history.append(said))
        this.chat.by_word = True
        say = this.say if mode == "open" else this.hold_and_say
        await say("King tien tien chi fen mu yang ni how ma.")
        await asyncio.sleep(10)
        [turn] = this.seen(TurnEnded)
        assert "listen.language" in turn.reply
        assert this.chat.asked == this.chat.prefilled == this.chat.history == []


@pytest.mark.looptime(noop_cycles=1)
async def test_a_first_word_too_short_to_tell_does_not_hide_the_rest(monkeypatch):
    async with scene("open") as this:
        transcribe = this.recogniser.transcribe

        async def foreign_if_long(samples, hints):
            heard = await transcribe(samples, hints)
            return replace(heard, is_foreign=" " in heard.text)

        monkeypatch.setattr(this.recogniser, "transcribe", foreign_if_long)
        this.chat.delay_s = 2
        await this.say("Ching.", 0.8)
        await this.say("King tien tien chi fen mu yang.", 10)
        assert "listen.language" in this.seen(TurnEnded)[-1].reply
        assert set(this.chat.asked) == {"Ching."}
        assert this.chat.history == []
