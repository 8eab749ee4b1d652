import asyncio
import csv
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import ctranslate2
import jiwer
import numpy as np
import pytest
import soundfile
from opencc import OpenCC

from tests.support.clips import TEXTS, clip, hiss, in_a_room, says
from tests.support.rooms import Room
from voiced import models
from voiced.audio import files
from voiced.config.sections.listen import ListenSettings
from voiced.errors import UsageError, VoicedError
from voiced.pcm import RATE
from voiced.skills.intents import Intents
from voiced.stt import recording
from voiced.stt.base import EMPTY, STTHints
from voiced.stt.whisper import loading
from voiced.stt.whisper.decoding import Decoded
from voiced.stt.whisper.onnx_model import ShortWindowModel
from voiced.stt.whisper.stt import WhisperSTT
from voiced.stt.whisper.weights import Weights
from voiced.words import words

pytestmark = pytest.mark.slow
SHARED_SPEECH = Path(__file__).parents[2].parent / "shared/speech"


@pytest.fixture(scope="module")
def whisper():
    return WhisperSTT(ListenSettings(model="base"))


@pytest.fixture(scope="module")
def small():
    return WhisperSTT(ListenSettings(model="small"), commands=Intents(["en"]))


def hear(whisper, samples, draft=EMPTY, interim=False):
    return whisper.transcribe(samples, STTHints(draft=draft, interim=interim))


@pytest.mark.parametrize("name", ["capital", "weather", "order", "yes"])
async def test_the_short_window_gets_the_words(whisper, name):
    assert says((await hear(whisper, clip(name), interim=True)).text, name)


@pytest.mark.parametrize("name", ["order", "yes", "stop", "quieter"])
async def test_small_gets_the_words_as_soon_as_they_end(small, name):
    assert says((await hear(small, in_a_room(clip(name), 0.5, 0), interim=True)).text, name)


@pytest.mark.parametrize("name", ["german", "mandarin"])
async def test_small_tells_a_language_that_is_not_set(small, name):
    assert (await hear(small, in_a_room(clip(name), 0.5, 0.2))).is_foreign


async def test_a_draft_is_of_use_after_its_mistake(whisper, monkeypatch):
    plain = await hear(whisper, clip("order"))
    model, runs = whisper._short_window, []
    run_decoder = model.run_decoder
    monkeypatch.setattr(model, "run_decoder", lambda *given: runs.append(1) or run_decoder(*given))
    tokens = (*plain.tokens[:-6], 400, *plain.tokens[-5:])
    assert (await hear(whisper, clip("order"), replace(plain, tokens=tokens))).text == plain.text
    assert len(runs) == 2


async def test_a_draft_changes_nothing_be_it_right_partly_right_or_wrong(whisper):
    plain = await hear(whisper, clip("order"))
    wrong = await hear(whisper, clip("capital"))
    for tokens in (plain.tokens, plain.tokens[:4] + wrong.tokens, wrong.tokens, plain.tokens * 2):
        drafted = await hear(whisper, clip("order"), replace(plain, tokens=tokens))
        assert drafted.tokens == plain.tokens


async def test_a_loop_falls_back_to_the_full_window_unless_interim(whisper, monkeypatch):
    looping = Decoded([400] * 30, False, -0.2, 0.0)
    monkeypatch.setattr(whisper._greedy, "decode", lambda *_: looping)
    assert (await hear(whisper, clip("capital"), interim=True)).inconclusive
    assert says((await hear(whisper, clip("capital"))).text, "capital")


@pytest.mark.parametrize("stage", ["_run_encoder", "run_decoder"])
async def test_cancelling_stops_a_pass_in_onnx_runtime(whisper, monkeypatch, stage):
    model = whisper._short_window
    run_stage = getattr(model, stage)
    reached, cancelled, outcomes = threading.Event(), threading.Event(), []

    def run_once_cancelled(*arguments):
        reached.set()
        cancelled.wait(60)
        try:
            result = run_stage(*arguments)
        except Exception as error:
            outcomes.append(str(error))
            raise
        outcomes.append("completed")
        return result

    with monkeypatch.context() as patch:
        patch.setattr(model, stage, run_once_cancelled)
        stale = asyncio.create_task(hear(whisper, clip("order")))
        assert await asyncio.to_thread(reached.wait, 60)
        stale.cancel()
        await asyncio.wait([stale])
        cancelled.set()
        await asyncio.wrap_future(whisper._thread.submit(lambda: None))  # the pass has ended
    assert len(outcomes) == 1
    assert "terminate flag" in outcomes[0]
    assert says((await hear(whisper, clip("capital"))).text, "capital")


async def test_sessions_that_share_it_get_their_own_words_and_cancel_only_their_own(whisper):
    names = ["capital", "order", "weather"]
    passes = [
        asyncio.create_task(whisper.stream().transcribe(clip(name), interim=False))
        for name in names
    ]
    await asyncio.sleep(0)
    passes[0].cancel()
    assert says((await passes[1]).text, "order")
    assert says((await passes[2]).text, "weather")


async def test_closing_ends_its_thread():
    others = set(threading.enumerate())
    whisper = WhisperSTT(ListenSettings(model="tiny"))
    await hear(whisper, clip("yes"))
    [thread] = set(threading.enumerate()) - others
    whisper.close()
    assert not thread.is_alive()


async def test_a_cut_off_sentence_sounds_less_finished(whisper):
    samples = clip("order")
    whole, cut = [await hear(whisper, samples[:end]) for end in (None, int(1.0 * RATE))]
    assert whole.continuation < -3
    assert cut.continuation > -2.5


async def test_settling_a_long_utterance_loses_no_word(small):
    samples, stream = clip("long"), small.stream()
    for end in range(2 * RATE, len(samples), 2 * RATE):
        await stream.transcribe(samples[:end], interim=True)
        await stream.settle(samples[:end])
    assert not stream.needs_settling(19)
    assert says((await stream.transcribe(samples, interim=False)).text, "long")


async def test_a_recording_longer_than_the_window_with_silence_in_it(whisper):
    parts = [clip("long"), hiss(40), clip("capital") * 0.02, hiss(3)]
    text = await recording.transcribe(whisper, np.array_split(np.concatenate(parts), 70))
    assert words(text) == words(f"{TEXTS['long']} {TEXTS['capital']}")


async def test_no_sentence_is_skipped_when_speakers_take_turns(whisper):
    names = ["capital", "order", "weather"] * 3
    talk = np.concatenate([in_a_room(clip(name), 0.1, 0.2) for name in names])
    text = await recording.transcribe(whisper, [talk])
    assert words(text) == words(" ".join(TEXTS[name] for name in names))


async def test_noise_is_not_turned_into_words_but_a_quiet_yes_is(whisper):
    assert await recording.transcribe(whisper, [hiss(3, 0.2)]) == ""
    assert says(await recording.transcribe(whisper, [in_a_room(clip("yes") * 0.03)]), "yes")


async def test_an_unclear_command_is_tried_again_with_a_hint(whisper):
    hinted = WhisperSTT(ListenSettings(), commands=Intents(["en"]))
    far = Room(echo_db=0, delay_s=0, ringing_s=0.65).echo(in_a_room(clip("quieter"), 0.2, 0.1))
    assert not says((await hear(whisper, far.astype("f4"))).text, "quieter")
    assert says((await hear(hinted, far.astype("f4"))).text, "quieter")
    assert says((await hear(hinted, clip("yes"))).text, "yes")


async def test_the_vocabulary_is_spelt_as_given(whisper):
    biased = WhisperSTT(ListenSettings(vocabulary=["Kathryn Smyth", "Kubernetes"]))
    assert "Smyth" not in (await hear(whisper, clip("names"))).text
    assert says((await hear(biased, clip("names"))).text, "names")
    assert says((await hear(biased, clip("yes"))).text, "yes")


@pytest.mark.parametrize("short_window", [True, False])
async def test_the_language_is_chosen_among_those_listed(short_window):
    whisper = WhisperSTT(ListenSettings(language=["de", "en"]), short_window=short_window)
    assert (await hear(whisper, clip("yes"))).language == "en"
    assert (await hear(whisper, clip("german"))).language == "de"


@pytest.mark.parametrize("short_window", [True, False])
async def test_any_language_is_named_if_asked_for(short_window):
    whisper = WhisperSTT(ListenSettings(model="base"), short_window=short_window, any_language=True)
    assert (await hear(whisper, clip("capital"))).language == "en"
    assert (await hear(whisper, clip("german"))).language == "de"


@pytest.mark.skipif(not SHARED_SPEECH.is_dir(), reason="needs the recordings in ../shared/speech")
@pytest.mark.parametrize("language", ["zh", ["en", "zh"]])
async def test_real_mandarin_speech_is_recognised_in_simplified_characters(language):
    with (SHARED_SPEECH / "mandarin.tsv").open(encoding="utf-8") as table:
        row = next(csv.DictReader(table, delimiter="\t"))
    stream = WhisperSTT(ListenSettings(language=language)).stream()
    heard = await stream.transcribe(files.read(SHARED_SPEECH / row["file"]), interim=False)
    assert heard.language == "zh"
    # The default model gets a quarter of this sentence wrong, and over half if left Traditional.
    assert jiwer.cer(row["transcript"], "".join(words(heard.text))) < 0.45
    assert heard.text == OpenCC("t2s").convert(heard.text)


async def test_the_draft_keeps_whispers_own_tokens_when_the_text_is_simplified(monkeypatch):
    whisper = WhisperSTT(ListenSettings(model="tiny", language="zh"))
    traditional, drafts = whisper._tokenizer.encode("今天天氣怎麼樣"), []

    def decode(state, prompt, draft, limit, progress):
        drafts.append(list(draft))
        return Decoded(traditional, True, -0.1, 0.0)

    monkeypatch.setattr(whisper._greedy, "decode", decode)
    stream = whisper.stream()
    for _ in range(2):
        assert (await stream.transcribe(clip("mandarin"), interim=True)).text == "今天天气怎么样"
    assert drafts == [[], traditional]


def test_an_unknown_language_is_named():
    with pytest.raises(UsageError, match="no language 'eng'"):
        WhisperSTT(ListenSettings(model="tiny", language="eng"))


async def test_a_gpu_without_its_libraries_means_the_cpu(monkeypatch):
    real = loading.WhisperModel

    def model(folder, device, **options):
        if device == "cuda":
            raise RuntimeError("Library libcublas.so.12 is not found")
        return real(folder, device=device, **options)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(loading, "WhisperModel", model)
    assert WhisperSTT(ListenSettings(model="tiny")).device == "cpu"
    with pytest.raises(VoicedError, match="libcublas"):
        WhisperSTT(ListenSettings(model="tiny", device="cuda"))


async def test_a_model_in_half_precision_as_publishers_ship_it(tmp_path):
    folder = models.whisper_folder("tiny")
    for file in folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    weights = Weights(folder)
    spec = ctranslate2.specs.WhisperSpec(4, 6, 4, 6)

    def fill(layer, name, value):
        if name in weights and (value is None or weights[name].ndim) and "_scale" not in name:
            setattr(layer, name.rpartition("/")[2], weights.dequantised(name))

    ctranslate2.specs.model_spec.visit_spec(spec, fill)
    ctranslate2.specs.LayerSpec.validate(spec)
    spec.optimize("float16")
    spec._serialize(tmp_path / "model.bin")
    assert Weights(tmp_path)["decoder/embeddings/weight"].dtype == np.float16
    whisper = WhisperSTT(ListenSettings(model=str(tmp_path)))
    assert says((await hear(whisper, clip("capital"), interim=True)).text, "capital")


@pytest.fixture
def own_model(tmp_path):
    shutil.copytree(models.whisper_folder("tiny"), tmp_path / "model")
    return tmp_path / "model"


async def test_the_silence_is_stored_and_computed_again_only_if_damaged(own_model, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(own_model.parent))
    encode, computed = ShortWindowModel._encode_silence, []
    monkeypatch.setattr(
        ShortWindowModel, "_encode_silence", lambda *args: computed.append(1) or encode(*args)
    )

    async def start():
        whisper = WhisperSTT(ListenSettings(model=str(own_model)))
        assert whisper.cancellable
        return await hear(whisper, clip("capital"))

    first = await start()
    assert (await start(), len(computed)) == (first, 1)
    [file] = own_model.parent.rglob("silence.npy")
    file.write_bytes(file.read_bytes()[:-4000] + bytes(4000))
    assert (await start(), len(computed)) == (first, 2)
    shutil.rmtree(file.parents[1])
    file.parents[1].touch()  # so that nothing can be stored
    assert (await start(), len(computed)) == (first, 3)


@pytest.mark.parametrize(("offset", "cause"), [(0, "format version 9"), (18, "revision 9")])
def test_a_model_bin_of_another_version_is_not_read(own_model, offset, cause):
    with (own_model / "model.bin").open("r+b") as file:
        file.seek(offset)
        file.write(b"\x09")
    with pytest.raises(ValueError, match=cause):
        Weights(own_model)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("stt.whisper.weights._FORMAT_VERSIONS", (7,)),
        ("onnx_graph._CONTRIB_OPS", ()),  # the library lacks an operator
        ("stt.whisper.onnx_model.ShortWindowModel.run_decoder", lambda *_: []),  # only when run
    ],
)
async def test_a_graph_that_does_not_fit_gives_way_to_the_library(monkeypatch, caplog, name, value):
    monkeypatch.setattr(f"voiced.{name}", value)
    whisper = WhisperSTT(ListenSettings(model="tiny"))
    assert says((await hear(whisper, clip("capital"))).text, "capital")
    assert not whisper.cancellable
    assert caplog.text.count("full window") == 1


@pytest.mark.parametrize("damage", [(b'"model"', b"\0" * 7), (b"notimestamps", b"notimestampz")])
def test_a_damaged_tokenizer_gets_a_sentence(own_model, damage):
    tokenizer = own_model / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes().replace(*damage))
    with pytest.raises(VoicedError, match="voiced models verify"):
        WhisperSTT(ListenSettings(model=str(own_model)))


async def test_speech_under_a_dc_offset_is_heard(whisper, tmp_path):
    soundfile.write(tmp_path / "a.wav", 0.8 + 0.01 * in_a_room(clip("capital")), RATE)
    assert says(await recording.transcribe(whisper, files.blocks(tmp_path / "a.wav")), "capital")
