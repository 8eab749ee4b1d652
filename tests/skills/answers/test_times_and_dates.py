from datetime import UTC, date, datetime

import pytest

from voiced.skills.answers.days import Day
from voiced.skills.answers.places import places
from voiced.skills.sentence import Sentence
from voiced.skills.wording import language_file

TIMES = {
    "What time is it in Tokyo?": "It is 23:05 in Tokyo.",
    "Is it still morning in New York?": "It is 09:05 in New York.",
    "what time is it >> And in Tokyo? >> What about São Paulo?": "It is 11:05 in São Paulo.",
    "the time in Sydney, Australia": "It is 01:05 on Wednesday in Sydney.",
    "what's the time in Nepal": "It is 19:50 in Nepal.",
    "what time is it in Paris, Texas": "It is 08:05 in most of Texas.",
    "what time is it in Seattle, Washington": "It is 06:05 in Seattle.",
    "what time is it >> and in the US?": (
        "The United States has several time zones. It is 09:05 in New York. "
        "It is 06:05 in Los Angeles."
    ),
    "What time is 3 p.m. EST?": "When it is 15:00 in Eastern Time, it is 20:00 here.",
    "what's 3pm in Tokyo": "When it is 15:00 here, it is 00:00 the next day in Tokyo.",
    "When it's 9 a.m. in Berlin, what time is it here?": (
        "When it is 09:00 in Berlin, it is 08:00 here."
    ),
    "what time is it in Delhi when it's seven thirty am in Rome": (
        "When it is 07:30 in Rome, it is 12:00 in Delhi."
    ),
    "if it's noon in Russia, what time is it in Paris": (
        "Russia has several time zones. Which city?"
    ),
    "if it's noon in Russia, what time is it in Paris >> Moscow": (
        "When it is 12:00 in Moscow, it is 10:00 in Paris."
    ),
    "how many hours ahead is India": "India is 5 hours and 30 minutes ahead of here.",
    "what time zone is Lisbon in": "Lisbon is on Western European Standard Time.",
    "what time will it be in 90 minutes": "In 1 hour and 30 minutes it will be 15:35.",
    "how long until 5 o'clock": "It is 2 hours and 55 minutes until 17:00.",
    "东京现在几点？ >> 那纽约呢": "纽约现在是09:05。",
    "美国洛杉矶现在几点": "洛杉矶现在是06:05。",
    "三亚现在几点": "三亚现在是22:05。",
    "北京时间下午三点半是纽约几点": "北京的15:30是纽约的02:30。",
    "北京和伦敦的时差是多少": "北京比伦敦快8小时。",
}
DATES = {
    "what's the date >> and tomorrow?": "Tomorrow is Wednesday, March 5, 2031.",
    "what was yesterday's date": "Yesterday was Monday, March 3, 2031.",
    "what day is it in Auckland": "It is Wednesday, March 5, 2031 in Auckland.",
    "How many days until Christmas?": (
        "It is 296 days until Christmas, on Thursday, December 25, 2031."
    ),
    "how many weeks until June 3rd": "It is 13 weeks until Tuesday, June 3, 2031.",
    "how many days until March 1": "It is 363 days until Monday, March 1, 2032.",
    "how many days since March 1": "It has been 3 days since Saturday, March 1, 2031.",
    "how many days until March 4": "That is today: Tuesday, March 4, 2031.",
    "how many days until my birthday >> April ninth": (
        "It is 36 days until Wednesday, April 9, 2031."
    ),
    "how many days between March 10 and April 1": (
        "It is 22 days from Monday, March 10, 2031 to Tuesday, April 1, 2031."
    ),
    "what day was July 4, 1976": "July 4, 1976 was a Sunday.",
    "what day was december seventh nineteen forty one": "December 7, 1941 was a Sunday.",
    "what day is February 29": "February 29, 2032 is a Sunday.",
    "what day is February 29, 2033": "There is no such date.",
    "what day is the 31st of next month": "There is no such date.",
    "what's the date next Tuesday": "March 11, 2031 is a Tuesday.",
    "what day is the end of next month": "April 30, 2031 is a Wednesday.",
    "what's the date in three weeks": "In 21 days it will be Tuesday, March 25, 2031.",
    "what day was it 10 days ago": "10 days ago it was Saturday, February 22, 2031.",
    "what date is a month after January 31st 2032": (
        "1 month after Saturday, January 31, 2032 is Sunday, February 29, 2032."
    ),
    "when is Thanksgiving next year": "US Thanksgiving is on Thursday, November 25, 2032.",
    "when is Chinese New Year": "That follows the moon, and I cannot work out its date.",
    "how many days in February 2032": "February 2032 has 29 days.",
    "is 2100 a leap year": "2100 is not a leap year.",
    "what year is it": "It is 2031.",
    "what's the date in 99999999 days": (
        "I can work with dates from the year 1583 to the year 9999."
    ),
    "明天几号 >> 后天呢": "后天是2031年3月6日，星期四。",
    "下周三是几号": "2031年3月12日是星期三。",
    "离国庆节还有多少天": "还有211天到国庆节，2031年10月1日，星期三。",
    "明年五月二十号是星期几": "2032年5月20日是星期四。",
    "二零三二年二月有多少天": "2032年2月有29天。",
    "现在是哪一年": "今年是2031年。",
    "一百天后是几号": "100天后是2031年6月12日，星期四。",
    "离春节还有几天": "我算不了农历和节气的日期。",
}
TALK = [
    "What is time?",
    "What is Christmas?",
    "Today is the day.",
    "What is Midnight in Paris?",
    "We are in Rome at 5 pm.",
    "What time is it in the story?",
    "What day was the moon landing?",
    "When was the first Christmas?",
    "How many days should I spend in Japan?",
    "How many working days until Christmas?",
    "what time is it >> Paris is lovely",
    "明天几点出发",
    "东京有什么好玩的",
]


@pytest.mark.parametrize("expected", [TIMES, DATES, dict.fromkeys(TALK)])
async def test_replies(replies, expected):
    assert await replies(expected) == expected


async def test_an_unknown_place_is_not_guessed(replies):
    expected = {
        "what time is it in Smallville": (
            "I do not know the time zone of Smallville. Which country or big city is it near?"
        ),
        "what time is it in Smallville >> Denver": "It is 07:05 in Denver.",
        "what time is it in Smallville, Iowa": "It is 08:05 in Iowa.",
        "Olly, have you got the time?": "It is 14:05.",
    }
    assert await replies(expected, "time") == expected


def test_an_ordinal_in_conversation_is_not_a_date(assistant):
    assert assistant.skills.match(Sentence("When was the first?", follows_chat=True)) is None


async def test_the_locale_sets_the_clock_and_the_order_of_a_date(assistant, monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")
    assert await assistant.hears("what time is it") == "It is 2:05 PM."
    assert await assistant.hears("what day is 5/6/2031") == "May 6, 2031 is a Tuesday."
    monkeypatch.setenv("LC_ALL", "en_GB.UTF-8")
    assert await assistant.hears("what time is it") == "It is 14:05."
    assert await assistant.hears("what day is 5/6/2031") == "5 June 2031 is a Thursday."


async def test_a_change_of_zone_and_daylight_saving(assistant, monkeypatch):
    assistant.now = datetime(2031, 3, 30, 0, 30, tzinfo=UTC).timestamp()
    assert await assistant.hears("what time is it") == "It is 00:30."
    monkeypatch.setenv("TZ", "Europe/Berlin")  # where 02:00 becomes 03:00 that night
    assert await assistant.hears("what time is it") == "It is 01:30."
    assert await assistant.hears("what time is it in an hour") == "In 1 hour it will be 03:30."
    assert await assistant.hears("how long until 4:30 am") == "It is 2 hours until 04:30."


@pytest.mark.parametrize(
    "easter", ["1818-03-22", "1943-04-25", "1954-04-18", "1981-04-19", "2024-03-31", "2025-04-20"]
)
def test_easter(easter):
    expected = date.fromisoformat(easter)
    assert Day(year=expected.year, rule="easter 0").resolve(date(2031, 3, 4)) == expected


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_table_of_places_names_real_zones(language):
    table = language_file(language, "places")
    zones = {zone for key in [*table["cities"], *table["regions"]] for zone in key.split()}
    assert zones - {*places(language).cities} == {"UTC"}


async def test_a_count_starts_before_it_ends(replies):
    expected = {
        "how many days from December 25 to today": "It is 69 days from Wednesday, December 25, "
        "2030 to Tuesday, March 4, 2031.",
        "how many days from March 10 to June 1, 2020": "It is 83 days from Tuesday, March 10, "
        "2020 to Monday, June 1, 2020.",
    }
    assert await replies(expected) == expected


async def test_asking_for_patience_is_no_follow_up(replies):
    expected = {
        "what time is it >> one second": None,
        "what time is it >> and in 2 minutes?": "In 2 minutes it will be 14:07.",
    }
    assert await replies(expected) == expected
