import asyncio

import pytest
from pydantic import ValidationError
from wyoming.asr import Transcript, TranscriptStart
from wyoming.error import Error

from tests.support.clips import clip, hiss, says
from tests.support.llm_servers import until
from tests.support.wyoming_servers import RealServer, encoded, scripted
from voiced import models, wyoming_client
from voiced.config.sections.listen import ListenSettings
from voiced.errors import UsageError, VoicedError
from voiced.stt.base import STTHints
from voiced.stt.wyoming import WyomingSTT


def recogniser(server, **settings):
    return WyomingSTT(ListenSettings(url=server.url, **settings))


def hear(recogniser, samples=None):
    samples = hiss(1.5) if samples is None else samples
    return recogniser.transcribe(samples, STTHints(interim=True))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = "--compute-type int8 --cpu-threads 2 --beam-size 1 --stt-library faster-whisper"
    folders = (
        "--model",
        models.whisper_folder("tiny"),
        "--data-dir",
        tmp_path_factory.mktemp("data"),
    )
    with RealServer("wyoming-faster-whisper", *folders, *options.split()) as server:
        yield server


@pytest.mark.slow
async def test_a_real_server_hears_quiet_speech(server):
    heard = await hear(recogniser(server), clip("capital") / 300)
    assert says(heard.text, "capital")
    assert heard.language == "en"


@pytest.mark.slow
async def test_a_real_server_stalls_dies_and_comes_back(server, monkeypatch):
    ear = recogniser(server)
    with monkeypatch.context() as patch, server.frozen():
        patch.setattr(wyoming_client, "ANSWER_S", 0.2)
        with pytest.raises(VoicedError, match="did not answer in time"):
            await hear(ear)
    with server.frozen():
        hearing = asyncio.create_task(hear(ear))
        await asyncio.sleep(0.2)
        server.kill()
    with pytest.raises(VoicedError, match=r"broke off|cannot be reached"):
        await hearing
    ear = recogniser(server)
    with pytest.raises(VoicedError, match=r"cannot be reached.*listen\.url"):
        await hear(ear)
    server.start()
    assert says((await hear(ear, clip("capital"))).text, "capital")


@pytest.mark.parametrize(
    ("languages", "sent", "text", "language"),
    [
        (["en"], Transcript("Two  words.\n"), "Two words.", "en"),
        (["zh"], Transcript("今天天氣"), "今天天气", "zh"),
        (["en", "zh"], Transcript("今天天氣"), "今天天气", "zh"),
        (["zh", "en"], Transcript("Hello"), "Hello", "en"),
        (["zh", "ja"], Transcript("時間です"), "時間です", "ja"),
        (["en", "de"], Transcript("Hallo", language="de"), "Hallo", "de"),
        (["en", "de"], Transcript("Hallo"), "Hallo", ""),
        (["en"], Transcript(" ..."), "", ""),
    ],
)
async def test_a_transcript_takes_the_local_form(languages, sent, text, language):
    async with scripted(encoded(TranscriptStart(), sent)) as server:
        heard = await hear(recogniser(server, language=languages))
    assert (heard.text, heard.language) == (text, language)
    assert server.events[0].data.get("language") == (None if languages[1:] else languages[0])
    assert sum(len(event.payload or b"") for event in server.events) == 2 * len(hiss(1.5))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"", "broke off"),
        (encoded(Transcript("cut short"))[:-4], "broke off"),
        (b"HTTP/1.1 400 Bad Request\r\n", r"check listen\.url"),
        (b"[]\n", "unusable"),
        (b'{"type": "transcript"}\n', "unusable"),
        (b'{"type": "transcript", "data": {"text": 5}}\n', "unusable"),
        (encoded(Error("no\nmemory", "Oom")), r"failed \(Oom: no memory\)"),
    ],
)
async def test_a_bad_answer_is_one_sentence(answer, cause):
    async with scripted(answer) as server:
        with pytest.raises(VoicedError, match=cause):
            await hear(recogniser(server))


async def test_an_endless_answer_is_refused(monkeypatch):
    monkeypatch.setattr(wyoming_client, "_LARGEST_ANSWER", 1000)
    async with scripted(b"x" * 50_000, stall=True) as server:
        with pytest.raises(VoicedError, match="unusable"):
            await hear(recogniser(server))


async def test_cancelling_hangs_up(monkeypatch):
    monkeypatch.setattr(wyoming_client, "ANSWER_S", 100)
    async with scripted(stall=True) as server:
        hearing = asyncio.create_task(hear(recogniser(server)))
        await until(lambda: server.requests)
        hearing.cancel()
        await until(lambda: server.hangups)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setattr(wyoming_client, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"voiced\[wyoming\]"):
        WyomingSTT(ListenSettings(url="tcp://127.0.0.1:1"))


@pytest.mark.parametrize(
    "url",
    ["", "box:1", "http://box:1", "tcp://box", "tcp://box:99999", "tcp://a@box:1", "tcp://[:1"],
)
def test_a_wrong_address_is_refused(url):
    with pytest.raises(ValidationError, match="must look like"):
        ListenSettings(url=url)
