"""The weather, against a stand-in for Open-Meteo on loopback."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.llm_servers import closed_url
from tests.support.open_meteo import open_meteo
from voiced.config import Settings
from voiced.errors import UsageError
from voiced.skills.sentence import Sentence

RAIN = {"precipitation": 2.5, "precipitation_probability": 80, "weather_code": 63}
SNOW = {"precipitation": 5, "snowfall": 3.5, "precipitation_probability": 60, "weather_code": 73}


@pytest.fixture
async def service(assistant, monkeypatch):
    """It is Tuesday afternoon in Leeds. Tomorrow brings rain, and Saturday snow."""
    monkeypatch.setenv("LC_ALL", "C")
    assistant.now = datetime(2031, 3, 4, 14, 5, tzinfo=UTC).timestamp()
    async with open_meteo(lambda: assistant.now) as service:
        service.hours = {
            "2031-03-04T05:00": {"temperature_2m": 3.2} | RAIN,
            "2031-03-04T14:00": {"temperature_2m": 12.4, "weather_code": 3},
            "2031-03-05T04:00": {"temperature_2m": -0.4},
            "2031-03-05T15:00": RAIN | {"wind_speed_10m": 48.3},
            "2031-03-05T16:00": RAIN,
            "2031-03-08T10:00": SNOW,
            "2031-03-14T10:00": {"precipitation_probability": 30},
        }
        service.configure = lambda **keys: assistant.restart(weather=service.urls | keys)
        service.configure(place="Leeds")
        yield service


@pytest.mark.parametrize(
    ("text", "report"),
    [
        (
            "How's the weather looking?",
            "right now: 12°C, overcast. Today: partly cloudy; a high of 12°C and a low of 3°C.",
        ),
        ("Will it rain tomorrow?", "tomorrow: rain is likely, 80% chance, about 5 mm."),
        ("Do I need an umbrella?", "today: no rain is expected."),
        ("Is it going to rain tomorrow morning?", "tomorrow morning: no rain is expected."),
        ("How cold will it be tonight?", "tonight: a high of 10°C and a low of 0°C."),
        (
            "Will it rain on Saturday?",
            "Saturday, March 8: no rain is expected; snow is likely, 60% chance, about 4 cm.",
        ),
        ("Will it rain on Friday next week?", "Friday, March 14: rain is possible, 30% chance."),
        (
            "Will it snow next weekend?",
            "Saturday, March 15: no snow is expected. Sunday, March 16: no snow is expected.",
        ),
        (
            "What's this week's forecast?",
            "over the next 7 days: a high of 12°C and a low of 0°C; "
            "it may rain tomorrow; it may snow Saturday.",
        ),
        ("Will it rain next week?", "next week: it may rain Friday."),
        ("Will it be windy tomorrow?", "tomorrow: wind of up to 48 km/h."),
        ("What's the humidity?", "right now: humidity of about 70%."),
        ("Will it snow Saturday night?", "the night of Saturday, March 8: no snow is expected."),
        ("When is sunset?", "today: the sun sets at 17:55."),
        ("What time does the sun rise?", "tomorrow: the sun rises at 06:40."),
        (
            "What's the temperature tomorrow in Fahrenheit?",
            "tomorrow: a high of 50°F and a low of 31°F.",
        ),
    ],
)
async def test_questions_about_home(assistant, service, text, report):
    assert await assistant.hears(text) == f"In Leeds, United Kingdom, {report}"


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("明天上海会下雨吗？", "中国 上海，明天：很可能下雨，概率80%，约5毫米。"),
        (
            "上海市周六天气怎么样",
            "中国 上海，3月8日，星期六：部分时段有中雪；10°C左右；很可能下雪，概率60%，约4厘米。",
        ),
        ("上海明晚冷不冷", "中国 上海，明天夜里：10°C左右。"),
        ("上海下周要带伞吗", "中国 上海，下周：星期五可能下雨。"),
        ("上海明天几点日落", "中国 上海，明天：17:55日落。"),
    ],
)
async def test_mandarin(assistant, service, text, reply):
    assert await assistant.hears(text) == reply


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Is it raining in Portland?", "In Portland, Oregon, right now"),
        ("is it raining in portland maine", "In Portland, Maine, right now"),
        ("Jeeves, any idea of the Tokyo weather on Thursday", "In Tokyo, Japan, Thursday, March 6"),
        ("should I pack a scarf for Greenwich this weekend", "In Greenwich, United Kingdom, Sat"),
        ("can I leave my coat at home tomorrow", "In Leeds, United Kingdom, tomorrow"),
        ("Is it raining in Kunming?", "I found no place called Kunming."),
        ("Will it rain in the Azores?", "I found no place called the Azores."),
        ("昆明天气怎么样", "我没找到叫昆明的地方。"),
        ("明天气温多少", "United Kingdom Leeds，明天"),
        ("weather in Atlantis", "I found no place called Atlantis."),
        ("did it rain yesterday", "I have only the forecast"),
        ("will it be sunny on 3 June", "I can look up to two weeks ahead"),
        ("weather in 20 days", "The forecast has no figures"),
        ("how high is the pollen count today", "I cannot look that up"),
    ],
)
async def test_any_wording_once_the_topic_is_known(assistant, service, text, start):
    assert (await assistant.hears(text, "weather")).startswith(start)


async def test_follow_ups_keep_the_rest_of_the_question(assistant, service):
    await assistant.hears("Will it rain today?")
    for text, start in [
        ("And tomorrow?", "In Leeds, tomorrow: rain is likely"),
        ("And in the morning?", "In Leeds, tomorrow morning: no rain"),
        ("What about Tokyo?", "In Tokyo, Japan, tomorrow morning: no rain"),
        ("And the wind?", "In Tokyo, tomorrow morning: wind"),
        ("Will it snow there on Friday?", "In Tokyo, Friday, March 7: no snow"),
        ("上海呢？", "中国 上海，3月7日，星期五：预计不会下雪"),
        ("那明天呢", "上海，明天"),
    ]:
        assert (await assistant.hears(text)).startswith(start)
    assert [path for path, _ in service.requests] == ["/v1/search", "/v1/forecast"] * 3


@pytest.mark.parametrize(
    "text",
    ["Great.", "And you?", "What about dinner?", "Why?", "你呢", "好的", "今天空气质量怎么样"],
)
async def test_other_words_are_no_place(assistant, service, text):
    await assistant.hears("Will it rain today?")
    assert await assistant.hears(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Why does it rain?",
        "What's the weather like on Mars?",
        "What is the weather like in Rome in May?",
        "What's the temperature for roasting a chicken?",
        "What is the temperature in a black hole?",
        "Is it cold in space?",
        "Is it hot?",
        "Write a poem about the weather",
        "How do weather forecasts work?",
        "为什么会下雨",
        "水烧开是多少度",
        "写一首关于天气的诗",
        "三角形内角和是多少度",
        "冰岛冬天冷吗",
    ],
)
async def test_conversation_is_left_to_the_model(assistant, service, text):
    assert await assistant.hears(text) is None


async def test_nothing_is_sent_until_a_place_is_set(assistant, service):
    service.configure()
    for text in ("Will it rain in Tokyo?", "And tomorrow?", "is it shorts time", "明天天气怎么样"):
        reply = await assistant.hears(text, "weather")
        assert "weather" in reply and "place" in reply
        assert not assistant.outcome.succeeded
    assert not service.requests
    assert not any("weather" in skill.abilities("en") for skill in assistant.skills.skills)


async def test_nothing_is_sent_before_the_action_runs(assistant, service):
    assert assistant.skills.match(Sentence("Will it rain in Tokyo?"))
    await assistant.hears("Will it rain?")
    assert [query.get("name") for _, query in service.requests] == ["Leeds", None]


async def test_coordinates_are_rounded_and_need_no_search(assistant, service):
    service.configure(place="53.79648, -1.54785")
    assert await assistant.hears("Will it snow?") == "Today: no snow is expected."
    [(_, query)] = service.requests
    assert (query["latitude"], query["longitude"]) == ("53.80", "-1.55")


async def test_a_forecast_is_fetched_again_after_ten_minutes(assistant, service):
    await assistant.hears("Will it snow?")
    service.hours["2031-03-04T20:00"] = SNOW
    assistant.now += 601
    assert "snow is likely" in await assistant.hears("Will it snow?")


@pytest.mark.parametrize(
    ("locale", "units", "figures"),
    [
        ("en_US.UTF-8", "locale", ["50°F", "0.2 inches", "30 mph"]),
        ("en_GB.UTF-8", "locale", ["10°C", "5 mm", "30 mph"]),
        ("en_US.UTF-8", "metric", ["10°C", "5 mm", "48 km/h"]),
        ("de_DE.UTF-8", "imperial", ["50°F", "0.2 inches", "30 mph"]),
    ],
)
async def test_units(assistant, service, monkeypatch, locale, units, figures):
    monkeypatch.setenv("LC_ALL", locale)
    service.configure(place="Leeds", units=units)
    replies = await assistant.hears("Weather tomorrow") + await assistant.hears("And the wind?")
    assert all(figure in replies for figure in figures)


async def test_days_and_times_are_those_of_the_place(assistant, service):
    assistant.now = datetime(2031, 3, 28, 20, tzinfo=UTC).timestamp()  # Saturday in Tokyo
    assert "today" in await assistant.hears("Will it rain in Tokyo on Saturday?")
    assert (await assistant.hears("When is sunset on Sunday?")).endswith("18:55.")  # summer time


@pytest.mark.parametrize(("hours", "words"), [(0, "stays below"), (24, "stays up")])
async def test_polar_night_and_day(assistant, service, hours, words):
    service.daylight = (timedelta(), timedelta(hours=hours))
    assert words in await assistant.hears("When is sunrise today?")


def hourly(**columns):
    return lambda right: (200, right | {"hourly": right["hourly"] | columns})


@pytest.mark.parametrize(
    ("path", "fault", "words"),
    [
        ("search", lambda _: (200, {"generationtime_ms": 1}), "under weather in the settings"),
        ("search", lambda _: (200, {"results": [{"name": "Leeds"}]}), "make sense"),
        ("search", lambda _: (200, b"<html>Log in to the Wi-Fi</html>"), "make sense"),
        ("forecast", lambda _: (429, {"error": True, "reason": "limit"}), "too many requests"),
        ("forecast", lambda _: (502, b""), "error 502"),
        ("forecast", lambda _: (200, []), "make sense"),
        ("forecast", lambda _: (200, b" " * 1_100_000), "make sense"),
        ("forecast", hourly(snowfall=[0]), "make sense"),
        ("forecast", hourly(temperature_2m=[float("nan")] * 360), "make sense"),
        ("forecast", hourly(precipitation=[None] * 360), "no figures"),
        ("forecast", hourly(temperature_2m=[9] * 30 + [None] * 330), "no figures"),
    ],
)
async def test_an_odd_answer_is_not_passed_on(assistant, service, path, fault, words):
    service.faults[f"/v1/{path}"] = fault
    assert words in await assistant.hears("Will it rain tomorrow?")
    assert not assistant.outcome.succeeded


async def test_a_service_that_is_stale_hung_or_down(assistant, service):
    service.clock = lambda: assistant.now - 3 * 86_400
    assert "date differs" in await assistant.hears("Will it rain?")
    service.hangs = True
    service.configure(place="Leeds", timeout_s=0.1)
    assert "in time" in await assistant.hears("Will it rain?")
    with closed_url() as url:
        service.configure(place="Leeds", geocoding_url=url)
        assert "could not reach" in await assistant.hears("Will it rain?")


def test_an_address_must_be_one_of_the_web():
    with pytest.raises(UsageError, match="forecast_url"):
        Settings(weather={"forecast_url": "localhost"})


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Will it rain on Monday or Tuesday?", "one day at a time"),
        ("Weather for today and tomorrow", "one day at a time"),
        ("Will it rain from Friday to Sunday?", "one day at a time"),
        ("今天和明天天气怎么样", "一次问一天"),
        ("Was it cold on Monday?", "no past weather"),
        ("What was the weather like?", "no past weather"),
        ("周一下雨了吗", "查不了过去"),
        ("Will it rain the week after next?", "two weeks ahead"),
        ("下下周天气怎么样", "未来两周"),
    ],
)
async def test_no_other_day_is_answered_for(assistant, service, text, reply):
    assert reply in await assistant.hears(text, "weather")
    assert not service.requests


async def test_other_words_after_in_are_not_sent_as_a_place(assistant, service):
    reply = await assistant.hears("Will it rain in two hours?", "weather")
    assert reply == "In Leeds, United Kingdom, today: no rain is expected."
    for text in ("in short", "in other words", "And in French?"):
        assert await assistant.hears(text) is None
