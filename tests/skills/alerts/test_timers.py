import pytest

from voiced.skills.alerts.edit import MAX_SET

FIVE = "set a timer for 5 minutes"
TWO = "tea timer 3 minutes|set a pasta timer for 9 minutes"


async def test_plain_requests_and_follow_ups(last_reply):
    replies = {
        "rice timer 8 minutes": "The rice timer is set for 8 minutes.",
        "Timer for 3/4 of an hour.": "Timer set for 45 minutes.",
        "Set a timer for a couple of minutes": "Timer set for 2 minutes.",
        "Set a timer.": "For how long?",
        "Set a timer.|Ten minutes.": "Timer set for 10 minutes.",
        "Set an egg timer|six": "The egg timer is set for 6 minutes.",
        "Set a timer|never mind": "I changed nothing.",
        "Set a timer|Who wrote Emma?": None,
        f"{FIVE}|Cancel it.": "The timer for 5 minutes is cancelled.",
        f"{FIVE}|Cancel it.|Undo that.": "Restored: timer for 5 minutes.",
        f"{FIVE}|undo|timer status": "No timer is set.",
        f"{FIVE}|Make it ten.": "Timer set for 10 minutes.",
        f"{FIVE}|No, 90 seconds.": "Timer set for 1 minute and 30 seconds.",
        "timer for 2 hours|actually make it three": "Timer set for 3 hours.",
        f"{FIVE}|Add five minutes.": "The timer for 10 minutes has 10 minutes left.",
        f"{FIVE}|two more minutes": "The timer for 7 minutes has 7 minutes left.",
        f"{FIVE}|take a minute off": "The timer for 4 minutes has 4 minutes left.",
        f"{FIVE}|take off 9 mins": "The timer for 5 minutes has 5 minutes left. I changed nothing.",
        f"{FIVE}|pause it": "The timer for 5 minutes is paused with 5 minutes left.",
        f"{FIVE}|ten": None,
        f"{FIVE}|make it shorter and funnier": (
            "I did not understand that, and did nothing. Please put it another way."
        ),
        f"{TWO}|add 2 minutes to the tea timer": "The tea timer has 5 minutes left.",
        f"{TWO}|take 4 minutes off the pasta timer": "The pasta timer has 5 minutes left.",
        f"{TWO}|change the tea timer to 4 minutes": "The tea timer is set for 4 minutes.",
        f"{TWO}|extend the tea timer|by a minute": "The tea timer has 4 minutes left.",
        f"{TWO}|cancel the timer": "Which one: tea timer; pasta timer?",
        f"{TWO}|cancel the timer|The pasta one.": "The pasta timer is cancelled.",
        f"{TWO}|cancel the timer|the first": "The tea timer is cancelled.",
        f"{TWO}|cancel the timer|both": "All 2 timers are cancelled.",
        f"{TWO}|cancel the timer|How do I cook pasta?": None,
        f"{TWO}|cancel the rice timer": "There is no rice timer.",
        f"{TWO}|{FIVE}|add 1 minute to the 5 minute timer": (
            "The timer for 6 minutes has 6 minutes left."
        ),
        "add five minutes": None,
        "计时器定8分钟": "开始计时，8分钟。",
        "设定8分钟后启动计时器": "开始计时，8分钟。",
        "米饭计时器8分钟": "米饭计时器开始计时，8分钟。",
        "倒计时四分之三小时": "开始计时，45分钟。",
        "十分钟后提醒我": "开始计时，10分钟。",
        "设置一个计时器|十分钟": "开始计时，10分钟。",
        "倒计时五分钟|改成十分钟": "开始计时，10分钟。",
        "倒计时五分钟|再加两分钟": "7分钟的计时器还剩7分钟。",
        "米饭计时器8分钟|给米饭计时器减一分钟": "米饭计时器还剩7分钟。",
        "倒计时五分钟|取消它|撤销": "已恢复：5分钟的计时器。",
    }
    assert {texts: await last_reply(texts) for texts in replies} == replies


async def test_other_wordings_need_the_topic(last_reply):
    replies = {
        "Jarvis, get a timer running for a quarter of an hour": "Timer set for 15 minutes.",
        "let me know when 40 seconds are over": "Timer set for 40 seconds.",
        "I could use a timer for bread for 50 minutes": "The bread timer is set for 50 minutes.",
        "Set a timer for 5-10 minutes.": "For how long?",
        "Set a timer for one point five hours.": "For how long?",
        "Set a timer for 10": "For how long?",
        "Set a timer for 5 p.m.": "Alarm set for 5 PM today.",
        f"{TWO}|could you get rid of that tea timer": "The tea timer is cancelled.",
        "麻烦弄个二十分钟的倒计时好不好": "开始计时，20分钟。",
    }
    assert {texts: await last_reply(texts, "timer") for texts in replies} == replies
    for text in ("And thirty seconds.", "Cancel all timers except the tea.", "Don't set a timer."):
        assert "changed no timer" in await last_reply(f"{TWO}|{text}", "timer")


async def test_pausing_holds_the_time_left(assistant):
    hears = assistant.hears
    await hears("set a tea timer for 3 minutes")
    assistant.now += 59
    assert "paused with 2 minutes and 1 second left" in await hears("pause the timer")
    assistant.now += 9000
    assert "paused with 3 minutes and 1 second left" in await hears("add a minute")
    assert "has 3 minutes and 1 second left" in await hears("resume the tea timer")
    assistant.now += 180
    assert not assistant.alerts.due
    assistant.now += 1
    assert assistant.alerts.due


async def test_only_the_timer_that_is_meant_is_cancelled(assistant):
    hears = assistant.hears
    assert await hears("cancel the timer") == "No timer is set."
    for text in ("set an eggs timer for 6 minutes", "timer for 5 minutes", "timer for 5 minutes"):
        await hears(text)
    assert await hears("cancel the 5 minute timer") == "The timer for 5 minutes is cancelled."
    assert "starts again, for 1 minute" in await hears("set an eggs timer for a minute")
    assert await hears("check the egg timer") == "The eggs timer has 1 minute left."
    assert (await hears("pause all timers")).count("is paused") == 2
    assert await hears("cancel all timers") == "All 2 timers are cancelled."
    assistant.restart()
    assert assistant.alerts.all == ()


@pytest.mark.parametrize("length", ["0 seconds", "8 days", "9" * 60 + " hours"])
async def test_the_length_is_bounded(last_reply, length):
    assert "from 1 second to 7 days" in await last_reply(f"timer for {length}")


async def test_the_number_is_bounded(last_reply, assistant):
    texts = ["timer for 1 hour"] * (MAX_SET["timer"] + 1)
    assert "cancel one first" in await last_reply("|".join(texts))
    assert len(assistant.alerts.timers) == MAX_SET["timer"]
