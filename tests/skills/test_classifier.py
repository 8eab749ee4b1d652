import logging
import random

import numpy as np
import pytest

from tests.support.hub import standing_in
from tests.support.optional_models import wait_for_optional_models
from voiced import models
from voiced.config import Settings
from voiced.engine import Engine
from voiced.models.catalogue import DEFAULT_EMBEDDING
from voiced.skills.classifier.classifier import MAX_CHARACTERS, RequestClassifier
from voiced.skills.classifier.encoder import Encoder
from voiced.skills.classifier.heads import LABELS, TOPICS
from voiced.skills.classifier.normalise import language_of, normalise

REQUESTS = {
    "timer": ["Could you put a 14 minute timer on for the lentils?", "给汤设一个十二分钟的计时器"],
    "alarm": ["Wake me up at 5:50 on Thursday.", "周四早上五点五十叫我起床"],
    "reminder": ["Remind me at 4 to phone the garage.", "四点提醒我给修车厂打电话"],
    "list": ["Put lentils on my shopping list.", "把扁豆加到购物清单里"],
    "note": ["Make a note that the meter read 5120.", "帮我记一下电表读数是5120"],
    "arithmetic": ["What's 35% of 260?", "三十五乘以二十六等于多少"],
    "units": ["Convert 14 ounces to grams.", "十四英里等于多少公里"],
    "time": ["What time is it in Nairobi?", "内罗毕现在几点"],
    "spelling": ["How do you spell lieutenant?", "lieutenant怎么拼写"],
    "chance": ["Roll three dice for us.", "帮我们掷三个骰子"],
    "volume": ["Turn the volume down to 15%.", "把音量调到十五"],
    "media": ["Skip to the next song, would you?", "帮我切到下一首歌"],
    "desktop": ["Lock my screen, please.", "请帮我锁定屏幕"],
    "weather": ["Will it snow in Tromsø on Friday?", "周五哈尔滨会下雪吗"],
    "help": ["So what sort of things can you do?", "你到底有什么功能"],
    "message": ["Send a text to Ingrid that I'm outside.", "给小周发短信说我到楼下了"],
    "calendar": ["What's on my calendar for the 9th?", "我九号有什么日程"],
    "home": ["Turn off the porch lights.", "把阳台的灯关掉"],
    "order": ["Book me a taxi to the harbour.", "帮我订一张去成都的机票"],
    "account": ["How much money is in my savings account?", "我的账户余额还有多少"],
    "news": ["What's the latest news from Chile?", "今天有什么体育新闻"],
    "travel": ["How's the traffic on the ring road?", "导航去最近的加油站"],
    "library": ["Play some Nina Simone.", "播放张学友的歌"],
    "device": ["Turn off Bluetooth on this computer.", "帮我重启一下电脑"],
    "unseen": ["Did I water the plants yesterday?", "我昨天吃药了没有"],
}
CONVERSATION = [
    "List four noble gases.",
    "Write an email to my landlord about the damp.",
    "Remind me who wrote Middlemarch.",
    "Why do some people sleep through alarms?",
    "How do I reverse a list in Haskell?",
    "Tell me a story about a lighthouse.",
    "And why is that?",
    "Go on.",
    "Next.",
    "Yes.",
    "为什么冬天会下雪",
    "给我讲一个关于灯塔的故事",
    "列举四种惰性气体",
    "然后呢？",
]
OTHER_LANGUAGES = [
    "Stell bitte einen Timer auf zwölf Minuten.",
    "Mets une alarme à huit heures, s'il te plaît.",
    "Pon un temporizador de doce minutos.",
    "Поставь таймер на 5 минут.",
    "Открой Firefox",
    "明日の天気は？",
    "5분 타이머 맞춰 줘",
]


def encoder_file():
    return models.obtain("embedding", DEFAULT_EMBEDDING)


@pytest.fixture(scope="module", params=["ngrams", pytest.param("joined", marks=pytest.mark.slow)])
def classifier(request):
    return RequestClassifier(Encoder(encoder_file()) if request.param == "joined" else None)


@pytest.mark.parametrize("topic", TOPICS)
def test_a_request_gets_its_topic(classifier, topic):
    assert [classifier.topic(text) for text in REQUESTS[topic]] == [topic, topic]


@pytest.mark.parametrize("text", [*CONVERSATION, *OTHER_LANGUAGES, "", " ?! ", "\ud800", "🙂", "7"])
def test_anything_else_gets_none(classifier, text):
    assert classifier.topic(text) is None


@pytest.mark.slow
@pytest.mark.parametrize("text", ["No, make it twenty.", "Scrap that one.", "Did that work?"])
def test_a_follow_up_has_the_topic_that_it_follows(text):
    classifier = RequestClassifier(Encoder(encoder_file()))
    assert (classifier.topic(text), classifier.may_be_request(text)) == (None, True)
    assert not classifier.may_be_request(text, follows_chat=True)
    assert [classifier.topic(text, topic) for topic in ("alarm", "order")] == ["alarm", "order"]


def test_conversation_may_follow_a_request(classifier):
    texts = ["Lovely, thanks.", "Who painted Guernica?", "Why is it so hard to wake up?"]
    assert [classifier.topic(text, "alarm") for text in texts] == [None] * 3
    assert not classifier.may_be_request("Who painted Guernica?")


def test_a_long_text_goes_by_its_opening(classifier):
    prose = "The valley was quiet, and the river ran slowly past the mill. " * 8
    errands = "collect the parcel, take the dog to the vet and pick up the dry cleaning, " * 4
    assert classifier.topic(f"Remind me tomorrow at nine to {errands}") == "reminder"
    assert classifier.topic(f"Summarise this: {prose} Set an alarm for six.") is None
    assert classifier.topic("Set an alarm for six. ".ljust(MAX_CHARACTERS + 1, "z")) is None


def test_no_text_is_an_error(classifier):
    chance = random.Random(0)
    for _ in range(200):
        text = "".join(chance.choices("a5 .:'%$-/一点の\0\n\udc80İ½٣", k=chance.randrange(60)))
        assert classifier.topic(text) in (None, *TOPICS)


def test_the_same_words_are_encoded_once():
    class Counting:
        def logits(self, text):
            texts.append(text)
            return np.zeros(len(LABELS), np.float32)

    texts = []
    classifier = RequestClassifier(Counting())
    assert classifier.topic("Tell me a story.") == classifier.topic("Tell me a story.")
    assert texts == ["tell me a story"]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Wake me at 6:30 A.M.", "wake me at six thirty am"),
        ("What’s 15% of 1,200?", "what's fifteen percent of twelve hundred"),
        ("12*7", "twelve times seven"),
        ("Send $20 on the 23rd.", "send twenty dollars on the twenty third"),
        ("\ufeff计时２５分钟。\r\n", "计时二十五分钟"),
    ],
)
def test_written_and_spoken_forms_are_one(written, spoken):
    assert normalise(written) == normalise(spoken)


@pytest.mark.parametrize(
    ("text", "language"),
    [("打开 Visual Studio Code", "zh"), ("What does 你好 mean?", "en"), ("Γεια σου", None)],
)
def test_the_language_goes_by_the_script(text, language):
    assert language_of(normalise(text)) == language


async def warnings_on_loading(caplog):
    async with Engine(Settings()) as engine:
        classifier = await engine.classifier()
        assert classifier is await engine.classifier()
    assert classifier.topic("Turn off the porch lights.") == "home"
    wait_for_optional_models()
    return [each.message for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.mark.slow
async def test_the_encoder_comes_from_the_hub(caplog, monkeypatch, tmp_path):
    file = encoder_file()
    with standing_in(monkeypatch, tmp_path) as hub:
        hub.repositories["Xenova/all-MiniLM-L6-v2"] = {
            f"onnx/{file.name}": file.read_bytes(),
            "tokenizer.json": file.with_name("tokenizer.json").read_bytes(),
        }
        assert not await warnings_on_loading(caplog)


@pytest.mark.parametrize(
    ("files", "cause"),
    [(None, "401"), ({"onnx/model_quantized.onnx": b"x", "tokenizer.json": b"x"}, "does not load")],
)
async def test_a_missing_encoder_is_said_once(files, cause, caplog, monkeypatch, tmp_path):
    with standing_in(monkeypatch, tmp_path) as hub:
        if files:
            hub.repositories["Xenova/all-MiniLM-L6-v2"] = files
        [warning] = await warnings_on_loading(caplog)
    assert "recognises fewer" in warning
    assert cause in warning


async def test_without_built_in_commands_nothing_is_loaded(monkeypatch, tmp_path):
    with standing_in(monkeypatch, tmp_path) as hub:
        async with Engine(Settings(tools={"builtin": False})) as engine:
            assert await engine.classifier() is None
    assert not hub.requests
