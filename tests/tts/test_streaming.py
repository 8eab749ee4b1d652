import asyncio
import math
import os
import re
import subprocess
import sys
from contextlib import aclosing
from functools import partial

import jiwer
import numpy as np
import onnx
import pytest
import pytest_asyncio
import soxr

from tests.support.kokoro import VOICE, kokoro_files
from voiced import models
from voiced.config.sections.speak import DEFAULT_VOICE, SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.errors import VoicedError
from voiced.pcm import RATE, level_db
from voiced.tts.base import TruncatedTextError
from voiced.tts.piper.voice import SplitPiperTTS, load_voice
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.streaming import StreamingTTS
from voiced.tts.voices import voice_names
from voiced.tts.words import Chunk, Word

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

TEXT = "The capital of France is Paris, a city on the river. Many people visit it every year."


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def tts():
    async with StreamingTTS(SpeakSettings(), SpeedSettings(), ["en"]) as tts:
        yield tts


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def kokoro():
    kokoro_files()
    async with StreamingTTS(SpeakSettings(voice=VOICE), SpeedSettings(), ["en"]) as tts:
        yield tts


@pytest.fixture(params=["piper", "kokoro"])
def each_tts(request, tts, kokoro):
    return kokoro if request.param == "kokoro" else tts


async def at_once(*tokens):
    for token in tokens:
        yield token


async def trickle(text):
    for token in re.findall(r" ?\w+|\W", text):
        yield token
        await asyncio.sleep(0.03)


def speak(tts, tokens, played_s, language=None, rate=1.0, volume=1.0):
    return tts.speak(tokens, played_s, language=language, rate=rate, volume=volume)


async def hear(tts, tokens, **options):
    """A listener who has always heard everything, so that every chunk is cut in haste."""
    return [sound async for sound in speak(tts, tokens, lambda: math.inf, **options)]


def joined(sounds):
    return np.concatenate([sound.samples for sound in sounds])


async def test_a_reply_spoken_as_it_is_written_is_understood(each_tts):
    from faster_whisper import WhisperModel

    def played_s():
        return max(sum(len(sound.samples) / sound.rate for sound in sounds) - 1, 0)

    sounds = []
    async for sound in speak(each_tts, trickle(TEXT), played_s):
        sounds.append(sound)
    samples = soxr.resample(np.pad(joined(sounds), 8000), sounds[0].rate, RATE)
    whisper = WhisperModel(str(models.whisper_folder("base")), compute_type="int8", cpu_threads=2)
    transcript = "".join(part.text for part in whisper.transcribe(samples, "en", beam_size=1)[0])
    expected, found = (" ".join(re.findall(r"\w+", text.lower())) for text in (TEXT, transcript))
    assert jiwer.wer(expected, found) < 0.3


@pytest.mark.parametrize("word", ["The", "A", "To", "I", "It", "He", "In", "You", "I'm"])
async def test_a_short_first_word_is_heard_alone(each_tts, word, monkeypatch):
    async def tokens():
        yield f"{word} do"
        await asyncio.Future()

    monkeypatch.setattr(ChunkScheduler, "min_size", lambda self, lead_s: 1)  # a quick machine
    async with aclosing(speak(each_tts, tokens(), lambda: 0)) as sounds, asyncio.timeout(10):
        assert level_db((await anext(sounds)).samples) > -35


@pytest.mark.parametrize("rest", [" cat sat.", " — no.", " 好", ""])
async def test_a_word_too_short_to_start_with_waits_for_the_next(tts, rest):
    sounds = await hear(tts, trickle(f"A{rest}"))
    assert len(joined(sounds)) > 0.06 * sounds[0].rate
    assert sounds[-1].text_end == len(f"A{rest}")


@pytest.mark.parametrize("tokens", [("Un", "believ", "able"), ("Yes", ",", " no"), ("I", "'m")])
async def test_a_wrong_prediction_of_the_first_word_is_not_heard(each_tts, tokens):
    async def slowly():
        for token in tokens:
            yield token
            await asyncio.sleep(0.05)

    ends = {sound.text_end for sound in await hear(each_tts, slowly())}
    assert len("".join(tokens)) in ends
    assert len(tokens[0]) not in ends


async def test_a_first_word_that_was_said_before_needs_no_model(monkeypatch):
    def said(rate=1.0):
        chunk = Chunk([Word("Paris", 5, "en")], open_ended=True)
        return joined(each for piece in voice.stream().synthesize(chunk, rate) for each in piece)

    voice = load_voice(models.voice_file(DEFAULT_VOICE))
    first = said()
    assert len(said(rate=0.5)) > 1.3 * len(first)
    monkeypatch.delattr(voice, "_model")
    monkeypatch.delattr(voice, "_vocoder")
    assert np.array_equal(said(), first)


@pytest.mark.parametrize("start", ["The oven", "The door", "A door", "I'm", "No,"])
async def test_a_prepared_opening_sounds_without_the_model(tts, start, monkeypatch):
    async def tokens():
        yield start
        await asyncio.Future()

    tts.prepare_openings()
    await hear(tts, at_once("Done."))  # it queues behind them
    monkeypatch.setattr(ChunkScheduler, "min_size", lambda self, lead_s: 1)
    monkeypatch.delattr(SplitPiperTTS, "vocode")
    async with aclosing(speak(tts, tokens(), lambda: 0)) as sounds, asyncio.timeout(10):
        assert level_db((await anext(sounds)).samples) > -35


async def test_a_discarded_fork_leaves_the_phrase_as_it_was():
    the, cat = Word("The", 3, "en"), Word("cat", 7, "en")
    voice = load_voice(models.voice_file(DEFAULT_VOICE))
    plain, forked = voice.stream(), voice.stream()
    for stream in plain, forked:
        list(stream.synthesize(Chunk([the], open_ended=True), 1.0))
    fork = forked.fork()
    list(fork.synthesize(Chunk([cat], [the], open_ended=True), 1.0))
    fork.cancel()
    assert np.array_equal(forked.flush(), plain.flush())
    assert list(forked.synthesize(Chunk([cat], [the]), 1.0))


async def test_sound_starts_at_once_with_bounded_pauses_and_marks_each_word(each_tts):
    sounds = await hear(each_tts, at_once(TEXT))
    loud = np.flatnonzero(np.abs(joined(sounds)) > 0.005) / sounds[0].rate
    assert loud[0] < 0.005
    assert 0.2 < np.diff(loud).max() < 0.32
    ends = [sound.text_end for sound in sounds]
    assert ends == sorted(ends)
    assert set(ends) - {0} == {word.end() for word in re.finditer(r"\S+", TEXT)}


async def test_it_speaks_before_the_reply_has_ended_and_closing_stops_the_reading(tts):
    stopped = asyncio.Event()

    async def tokens():
        try:
            yield "The capital of a"
            await asyncio.Future()
        finally:
            stopped.set()

    sounds = speak(tts, tokens(), lambda: 0)
    assert len((await anext(sounds)).samples)
    await sounds.aclose()
    assert stopped.is_set()


async def test_it_waits_for_a_held_reply_and_can_be_cancelled_there(tts):
    length_s, far = 0.0, asyncio.Event()

    async def listen():
        nonlocal length_s
        async for sound in speak(tts, at_once(f"{TEXT} " * 2000), lambda: 0):
            length_s += len(sound.samples) / sound.rate
            if length_s > 2:
                far.set()

    task = asyncio.create_task(listen())
    await far.wait()
    assert await hear(tts, at_once(TEXT))  # time enough to run on, if it would
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    assert length_s < 3.6


async def test_an_error_comes_after_the_complete_words(tts):
    async def tokens():
        yield "It is done. It costs $5"
        raise VoicedError("The server died.")

    ends = []
    with pytest.raises(VoicedError, match="died"):
        async for sound in speak(tts, tokens(), lambda: math.inf):
            ends.append(sound.text_end)
    assert ends[-1] == len("It is done. It costs")


@pytest.mark.parametrize("text", ["", " \n", "...", "<think>No.</think>"])
async def test_nothing_speakable_yields_nothing(tts, text):
    assert await hear(tts, trickle(text)) == []


async def test_rate_and_volume(each_tts):
    text = "Many people visit it every year."
    usual = joined(await hear(each_tts, at_once(text)))
    changed = joined(await hear(each_tts, at_once(text), rate=2.0, volume=0.25))
    assert len(changed) < 0.85 * len(usual)
    assert level_db(changed) < level_db(usual) - 8


async def test_espeak_speaks_a_language_without_a_voice(tts):
    sounds = await hear(tts, at_once("今天天气很好。"))
    assert len(joined(sounds)) > sounds[0].rate
    assert level_db(joined(sounds)) > -35


async def test_without_espeak_the_rest_is_still_said(tts, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ends = []
    with pytest.raises(VoicedError, match="install espeak-ng"):
        async for sound in speak(tts, at_once("So 好 is good"), lambda: math.inf):
            ends.append(sound.text_end)
    assert ends[-1] == len("So 好 is good")


def pitch_hz(sounds):
    rate, samples = sounds[0].rate, joined(sounds)
    frames = samples[: len(samples) // 1024 * 1024].reshape(-1, 1024)
    frames = frames[frames.std(axis=1) > samples.std()]
    likeness = np.fft.irfft(np.abs(np.fft.rfft(frames, 2048)) ** 2)
    return rate / np.median(likeness[:, rate // 400 : rate // 70].argmax(axis=1) + rate // 400)


async def test_the_voice_follows_the_language():
    settings = SpeakSettings(voices=dict.fromkeys(["de", "ru"], "en_US-john-medium"))
    async with StreamingTTS(settings, SpeedSettings(), ["en", "de"]) as tts:
        woman, man = [await hear(tts, at_once(TEXT), language=code) for code in ("en", "de")]
        english = "The word for it in that language is"
        mixed = await hear(tts, at_once(english, " замечательная погода сегодня."))
    between = math.sqrt(pitch_hz(woman) * pitch_hz(man))
    assert pitch_hz(woman) > 1.4 * pitch_hz(man)
    assert pitch_hz([sound for sound in mixed if sound.text_end < len(english)]) > between
    assert pitch_hz([sound for sound in mixed if sound.text_end > len(english)]) < between


@pytest.mark.parametrize(
    ("settings", "languages", "expected"),
    [
        ({}, ["zh"], {"zh": "zh_CN-huayan-medium", "en": DEFAULT_VOICE}),
        ({"voice": "ff_siwis"}, ["en", "fr"], {"en": DEFAULT_VOICE, "fr": "ff_siwis"}),
        ({"voice": "mine.onnx"}, ["de"], {"de": "mine.onnx"}),
        ({"voice": "en_GB-x"}, ["zh", "en"], {"zh": "zh_CN-huayan-medium", "en": "en_GB-x"}),
    ],
)
async def test_choice_of_voices(settings, languages, expected):
    assert voice_names(SpeakSettings(**settings), languages) == expected


def synthesised(voice, stream=None):
    chunk = Chunk([Word("We walked along the river", 1, "en", ".")])
    return [joined(piece) for piece in (stream or voice.stream()).synthesize(chunk, 1.0)]


@pytest.fixture
def copy(tmp_path):
    """The default voice without its randomness."""
    file = models.voice_file(DEFAULT_VOICE)
    config = re.sub(r'("noise_\w+": )[\d.]+', r"\g<1>0", file.with_suffix(".onnx.json").read_text())
    (tmp_path / "copy.onnx.json").write_text(config)
    (tmp_path / "copy.onnx").symlink_to(file)
    return tmp_path / "copy.onnx"


async def test_pieces_add_up_to_a_whole_run(copy):
    pieces, (whole,) = (
        synthesised(load_voice(copy)),
        synthesised(load_voice(copy, stream_vocoder=False)),
    )
    assert len(pieces) > 2
    first = len(pieces[0]) + 256  # it looks less far ahead, and is faded from
    assert level_db(np.concatenate(pieces)[:first] - whole[:first]) < level_db(whole[:first]) - 15
    np.testing.assert_allclose(np.concatenate(pieces)[first:], whole[first:], atol=1e-3)


async def test_replies_spoken_at_once_sound_as_they_do_alone(copy):
    first = partial(hear, rate=1.5, volume=0.5)
    other = "We walked along the river until the sun had gone down behind the hills."

    async def abandoned(tts):
        async with aclosing(speak(tts, at_once(other), lambda: 0)) as sounds:
            await anext(sounds)

    async with StreamingTTS(SpeakSettings(voice=str(copy)), SpeedSettings(), ["en"]) as tts:
        alone = [await first(tts, at_once(TEXT)), await hear(tts, at_once(other))]
        *together, _ = await asyncio.gather(
            first(tts, at_once(TEXT)), hear(tts, at_once(other)), abandoned(tts)
        )
    for expected, found in zip(alone, together, strict=True):
        np.testing.assert_array_equal(joined(found), joined(expected))


async def test_a_truncated_sentence_sounds_like_one_that_ended(copy):
    async def truncated():
        yield "We walked along the river"
        raise TruncatedTextError

    async with StreamingTTS(SpeakSettings(voice=str(copy)), SpeedSettings(), ["en"]) as tts:
        ended = await hear(tts, at_once("We walked along the river."))
        np.testing.assert_array_equal(joined(await hear(tts, truncated())), joined(ended))


async def test_a_voice_that_does_not_split_is_run_whole(copy):
    model = onnx.load(copy)
    for node in model.graph.node:
        node.name = ""
    copy.unlink()
    onnx.save(model, copy)
    voice = load_voice(copy)
    (whole,) = synthesised(voice)
    assert level_db(whole) > -35
    stream = voice.stream()
    assert not stream.joins_chunks
    stream.cancel()
    with pytest.raises(Exception, match="terminate"):
        synthesised(voice, stream)


def overwrite_weights(file):
    """Damage that leaves the file its size, and lets it load."""
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size // 2)
        stream.write(b"\xff" * 4096)


@pytest.mark.parametrize("name", ["front.onnx", "vocoder.onnx"])
async def test_a_damaged_split_is_made_again(copy, tmp_path, monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    before = synthesised(load_voice(copy))
    overwrite_weights(next(tmp_path.rglob(name)))
    np.testing.assert_allclose(synthesised(load_voice(copy))[0], before[0], atol=1e-4)


async def test_a_split_that_does_not_run_gives_way_to_the_whole_voice(copy, monkeypatch, caplog):
    monkeypatch.setattr("voiced.tts.piper.voice.MAX_FRAMES_INPUT", "other")
    (whole,) = synthesised(load_voice(copy))
    assert level_db(whole) > -35
    assert "cannot be split" in caplog.text


async def test_a_split_that_cannot_be_stored_gives_way_too(copy, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(copy))  # which is no folder
    (whole,) = synthesised(load_voice(copy))
    assert level_db(whole) > -35
    assert "cannot be split" in caplog.text


async def test_a_voice_with_damaged_weights_gets_a_sentence(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    model = onnx.load(copy)
    weights = next(each for each in model.graph.initializer if "conv_post" in each.name)
    weights.raw_data = b"\xff" * len(weights.raw_data)
    copy.unlink()
    onnx.save(model, copy)
    with pytest.raises(VoicedError, match="not a working Piper voice"):
        load_voice(copy)


async def test_a_file_that_is_no_voice_gets_a_sentence(copy):
    copy.unlink()
    copy.write_text("not a model")
    with pytest.raises(VoicedError, match="not a working Piper voice"):
        load_voice(copy)


USE_A_VOICE = """
import asyncio, locale, logging, math, os, signal, threading, warnings
import numpy  # which adds warning filters of its own

def state():
    return (
        dict(os.environ), os.getcwd(), locale.setlocale(locale.LC_ALL), list(warnings.filters),
        [signal.getsignal(number) for number in signal.valid_signals()],
        logging.root.level, list(logging.root.handlers), threading.enumerate(),
    )

async def main():
    from voiced.config import Settings
    from voiced.tts.streaming import StreamingTTS

    async def tokens():
        yield "It is 5 km."

    settings = Settings.load()
    async with StreamingTTS(settings.speak, settings.speed, ["en"]) as tts:
        sounds = tts.speak(tokens(), lambda: math.inf, language=None, rate=1, volume=1)
        assert [sound async for sound in sounds]

before = state()
asyncio.run(main())
assert state() == before
"""


async def test_loading_and_using_a_voice_changes_nothing_process_wide():
    command = [sys.executable, "-c", USE_A_VOICE]
    await asyncio.to_thread(subprocess.run, command, env=os.environ | {"LC_ALL": "C"}, check=True)
