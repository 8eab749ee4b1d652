"""It is five past two on Tuesday, March 4, 2031, unless a test says otherwise."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

WEEKDAYS = "wake me at 7 on weekdays"
THREE = f"{WEEKDAYS}|set a gym alarm for 6 pm|set an alarm for 9 am on Saturday"
TWO = "remind me at 5 pm to call Sam|remind me at 6 pm to call Mum"


async def test_when_an_alarm_is_for(last_reply):
    times = {
        "for 7.30 p.m.": "7:30 PM today.",
        "for 7:30am": "7:30 AM tomorrow.",
        "for 19:45": "7:45 PM today.",
        "for 06:05": "6:05 AM tomorrow.",
        "for six oh five in the morning": "6:05 AM tomorrow.",
        "for a quarter to one in the afternoon": "12:45 PM tomorrow.",
        "for half past eight tonight": "8:30 PM today.",
        "for 12 a.m.": "12 AM tomorrow.",
        "for midnight": "12 AM tomorrow.",
        "for 1 tonight": "1 AM tomorrow.",
        "for noon on Friday": "12 PM on Friday, March 7.",
        "for 4 pm on Tuesday": "4 PM today.",
        "for 4 pm next Tuesday": "4 PM on Tuesday, March 11.",
        "for Thursday next week at 8 am": "8 AM on Thursday, March 13.",
        "for March 3rd at 8 am": "8 AM on Wednesday, March 3, 2032.",
        "for February 29 at 8 am": "8 AM on Sunday, February 29, 2032.",
        "for the twenty-first of April at 8 am": "8 AM on Monday, April 21.",
        "for 2031-03-09 08:00": "8 AM on Sunday, March 9.",
        "in 2 days at 8 am": "8 AM on Thursday, March 6.",
        "in an hour and a half": "1 hour and 30 minutes from now.",
        "for 8 am every day": "8 AM every day.",
        "for 8 am on Mondays and Thursdays": "8 AM every Monday and Thursday.",
        "for 8 am Monday through Friday": "8 AM on weekdays.",
        "for 8 am Friday to Monday": "8 AM every Monday, Friday, Saturday and Sunday.",
        "every Friday at midnight": "12 AM every Saturday.",
        "for 8 am on the 31st of every month": "8 AM on day 31 of every month.",
        "for 8 am on May 2 every year": "8 AM every May 2.",
        "for 7": "7 PM today. That is in 4 hours and 55 minutes.",
        "for 7 tomorrow": "7 AM tomorrow. That is in 16 hours and 55 minutes.",
        "for 3 on Friday": "3 PM on Friday, March 7.",
    }
    replies = {time: await last_reply(f"Set an alarm {time}") for time in times}
    assert replies == {time: f"Alarm set for {reply}" for time, reply in times.items()}


async def test_what_a_reminder_is_about(last_reply):
    reminders = {
        "Remind me in 20 minutes to call Sam.": "20 minutes from now: call Sam.",
        "Remind me to call Dr. O'Neil at 5 p.m.": "5 PM today: call Dr. O'Neil.",
        "Tomorrow at 9 am, remind me to pay the $20 fee, please": "9 AM tomorrow: pay the $20 fee.",
        "Remind me at noon to book a table for 7": "12 PM tomorrow: book a table for 7.",
        "Remind me to walk for 10 minutes at 6 pm": "6 PM today: walk for 10 minutes.",
        "Remind me at 2 pm about the 3:30 meeting": "2 PM tomorrow: the 3:30 meeting.",
        "Remind me at 8 pm that tomorrow is bin day": "8 PM today: tomorrow is bin day.",
        "Remind me at 8 pm to take my pills every day": "8 PM every day: take my pills.",
        "Remind me in an hour to cancel the alarm": "1 hour from now: cancel the alarm.",
        "Remind me in an hour to set a timer": "1 hour from now: set a timer.",
        "Remind me tonight to say thank you": "8 PM today: say thank you.",
        "Remind me in 3 days to water {0} plants": "2:05 PM on Friday, March 7: water {0} plants.",
        "Remind me to call Sam|In ten minutes.": "10 minutes from now: call Sam.",
        "Remind me to call Sam tomorrow|Four p.m.": "4 PM tomorrow: call Sam.",
        "Remind me to call Sam|Friday|9 am": "9 AM on Friday, March 7: call Sam.",
        "Set a reminder|at 6 pm|Feed the cat.": "6 PM today: Feed the cat.",
        "Set a reminder|at 6 pm to feed the cat": "6 PM today: feed the cat.",
    }
    replies = {texts: await last_reply(texts) for texts in reminders}
    assert replies == {texts: f"Reminder set for {reply}" for texts, reply in reminders.items()}


async def test_listing_changing_and_cancelling(last_reply):
    replies = {
        WEEKDAYS: "Alarm set for 7 AM on weekdays.",
        "wake me at 3": "Alarm set for 3 PM today. That is in 55 minutes.",
        "set an alarm for 6 am and one for 7 am": "Alarms set for 6 AM tomorrow; 7 AM tomorrow.",
        "Remind me to call Sam.": "When?",
        "Remind me to call Sam.|What is a haiku?": None,
        "Remind me at 6 pm|What is a haiku?": None,
        "set an alarm|six thirty in the morning": "Alarm set for 6:30 AM tomorrow.",
        "set an alarm for 7|No, in the morning.": "Alarm moved to 7 AM tomorrow.",
        "set an alarm for 7 am|Make it 11 pm.": "Alarm moved to 11 PM today.",
        f"{WEEKDAYS}|Make it ten.": "Alarm moved to 10 AM on weekdays.",
        f"{WEEKDAYS}|add five minutes": "Alarm moved to 7:05 AM on weekdays.",
        f"{WEEKDAYS}|half an hour earlier": "Alarm moved to 6:30 AM on weekdays.",
        f"{WEEKDAYS}|Cancel it.": "Cancelled the alarm for 7 AM on weekdays.",
        f"{WEEKDAYS}|{WEEKDAYS}|list my alarms": "You have 1 alarm, for 7 AM on weekdays.",
        "remind me in 20 minutes to go|make it ten": "Reminder moved to 10 minutes from now: go.",
        f"{THREE}|What alarms do I have?": (
            "You have 3 alarms, for 6 PM today: gym; 7 AM on weekdays; 9 AM on Saturday, March 8."
        ),
        f"{THREE}|When is my next alarm?": "I found 1 alarm, for 6 PM today: gym.",
        f"{THREE}|Do I have an alarm on Friday?": "I found 1 alarm, for 7 AM on weekdays.",
        f"{THREE}|cancel the gym alarm": "Cancelled the alarm for 6 PM today: gym.",
        f"{THREE}|cancel my 7 o'clock alarm": "Cancelled the alarm for 7 AM on weekdays.",
        f"{THREE}|cancel the alarm|the 6 pm one": "Cancelled the alarm for 6 PM today: gym.",
        f"{THREE}|delete my morning alarms": "2 alarms are cancelled.",
        f"{THREE}|cancel tomorrow's alarm": (
            "Skipping the alarm for 7 AM on weekdays. It next rings on Thursday, March 6."
        ),
        f"{THREE}|move my 9 am alarm to 10 am": "Alarm moved to 10 AM on Saturday, March 8.",
        f"{THREE}|change the gym alarm to Friday": "Alarm moved to 6 PM on Friday, March 7: gym.",
        f"{THREE}|push the gym alarm back 15 minutes": "Alarm moved to 6:15 PM today: gym.",
        f"{THREE}|change the gym alarm|8 pm": "Alarm moved to 8 PM today: gym.",
        f"{WEEKDAYS}|cancel my 8 am alarm": (
            "There is no such alarm. You have 1 alarm, for 7 AM on weekdays."
        ),
        f"{TWO}|cancel my reminder to call Sam": "Cancelled the reminder for 5 PM today: call Sam.",
        f"{TWO}|{WEEKDAYS}|cancel all alarms and reminders": (
            "All 2 reminders are cancelled. Cancelled the alarm for 7 AM on weekdays."
        ),
        "remind me to stretch at 9 am and 3 pm every day": (
            "Reminders set for 9 AM every day: stretch; 3 PM every day: stretch."
        ),
        "remind me to call Sam at 5 and Jo at 6": "When?",
        f"{TWO}|cancel all alarms": "No alarm is set.",
    }
    assert {texts: await last_reply(texts) for texts in replies} == replies


async def test_one_day_of_a_series_leaves_the_rest(last_reply):
    only_next = (
        "I can skip only the next time, which is tomorrow, of the alarm for 7 AM on weekdays."
    )
    skipping = "Skipping the alarm for 7 AM on weekdays. It next rings on Thursday, March 6."
    moved = f"Alarm moved to 8 AM tomorrow. {skipping}"
    replies = {
        "cancel my alarm on Wednesday": skipping,
        "cancel my alarm on Friday": only_next,
        "skip my alarm on Friday": only_next,
        "cancel my alarm on Fridays": (
            "Alarm moved to 7 AM every Monday, Tuesday, Wednesday and Thursday."
        ),
        "set an alarm for 9 am on Fridays|cancel all alarms on Fridays|list my alarms": (
            "You have 1 alarm, for 7 AM every Monday, Tuesday, Wednesday and Thursday."
        ),
        "cancel my weekday alarm": "Cancelled the alarm for 7 AM on weekdays.",
        "change my alarm to 8 am tomorrow": moved,
        "move tomorrow's alarm to 8 am": moved,
        "move Friday's alarm to 8 am": only_next,
        "cancel Friday's alarm": only_next,
        "move my alarm on Fridays to 8 am|list my alarms": (
            "You have 2 alarms, for 7 AM every Monday, Tuesday, Wednesday and Thursday; "
            "8 AM every Friday."
        ),
        "move tomorrow's alarm to 8 am|list my alarms": (
            "You have 2 alarms, for 8 AM tomorrow; 7 AM on weekdays."
        ),
        "move tomorrow's alarm to 8 am|undo that|list my alarms": (
            "You have 1 alarm, for 7 AM on weekdays."
        ),
    }
    assert {texts: await last_reply(f"{WEEKDAYS}|{texts}") for texts in replies} == replies


async def test_only_what_was_meant_is_cancelled(last_reply):
    assert (await last_reply(f"{THREE}|cancel the alarm|in the morning")).startswith("Which")
    assert "3 alarms are cancelled" in await last_reply(f"{THREE}|cancel the alarm|all of them")
    pills = "remind me at 5 pm to take pills|cancel the reminder about the bills"
    assert (await last_reply(pills)).startswith("There is no such reminder.")


async def test_mandarin(last_reply):
    daily = "每天早上七点半叫我起床"
    replies = {
        "定一个明天早上七点的闹钟": "闹钟已设好，明天早上7:00。",
        "设个闹钟|六点半": "闹钟已设好，今天晚上6:30。还有4小时25分钟。",
        daily: "闹钟已设好，每天早上7:30。",
        "周一到周五早上6点45叫醒我": "闹钟已设好，周一到周五早上6:45。",
        "每周一三五晚上八点提醒我跑步": "提醒已设好，每星期一、星期三和星期五晚上8:00：跑步。",
        "下周三下午三点一刻提醒我开会": "提醒已设好，3月12日星期三下午3:15：开会。",
        "提醒我今晚十点早一点睡": "提醒已设好，今天晚上10:00：早一点睡。",
        "二十分钟后提醒我给妈妈打电话": "提醒已设好，20分钟后：给妈妈打电话。",
        "每月5号上午9点提醒我交房租": "提醒已设好，每月5日上午9:00：交房租。",
        "提醒我买一点水果|明天中午十二点": "提醒已设好，明天中午12:00：买一点水果。",
        f"{daily}|改成八点": "闹钟已改到每天早上8:00。",
        f"{daily}|把七点半的闹钟改到早上六点": "闹钟已改到每天早上6:00。",
        f"{daily}|我有哪些闹钟？": "你有1个闹钟，每天早上7:30。",
        f"{daily}|取消七点半的闹钟": "已取消闹钟，每天早上7:30。",
        f"{daily}|取消所有闹钟|撤销": "已恢复：闹钟，每天早上7:30。",
        "下午五点提醒我喝水|下午六点提醒我吃药|删除喝水的提醒": "已取消提醒，今天下午5:00：喝水。",
    }
    assert {texts: await last_reply(texts) for texts in replies} == replies


async def test_other_wordings_need_the_topic(last_reply):
    replies = {
        "I have to get up at 5:40 on Thursday": ("Alarm set for 5:40 AM on Thursday, March 6."),
        "don't let me forget to ring Ana at 4 pm": "Reminder set for 4 PM today: ring Ana.",
        "remember to ring Ana at 4 pm": "Reminder set for 4 PM today: ring Ana.",
        "I need to be up at quarter to seven tomorrow morning": "Alarm set for 6:45 AM tomorrow.",
        "get me up at ten to seven on Thursday": "Alarm set for 6:50 AM on Thursday, March 6.",
        "I must fetch the kids at 4 pm, remind me": "Reminder set for 4 PM today: fetch the kids.",
        f"{WEEKDAYS}|have I got anything to wake me": "You have 1 alarm, for 7 AM on weekdays.",
        f"{THREE}|I don't need the gym alarm any more": "Cancelled the alarm for 6 PM today: gym.",
        "明早六点我得起床": "闹钟已设好，明天早上6:00。",
    }
    assert {texts: await last_reply(texts, "alarm") for texts in replies} == replies


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("set an alarm for 1 pm today", "has passed"),
        ("set an alarm for 25:00", "no such time"),
        ("set an alarm for 7:75", "no such time"),
        ("set an alarm for February 30 at 8 am", "no such time"),
        ("set an alarm for 7 am on weekdays except Friday", "did not understand"),
        ("set an alarm for 7 am Tokyo time", "did not understand"),
        ("remind me next month at 5 pm to pay", "did not understand"),
        ("remind me 10 minutes before my meeting at 3 pm", "did not understand"),
        ("remind me every other Monday at 9 am to mow", "can repeat"),
        ("remind me every hour to drink", "can repeat"),
        ("remind me in 900 hours to rest", "to 7 days"),
        ("remind me at 5 pm to " + "go on " * 50, "too long"),
        ("每隔两小时提醒我喝水", "重复"),
        ("下个月三点提醒我交钱", "没听懂"),
    ],
)
async def test_a_time_that_is_not_understood_sets_nothing(assistant, text, reason):
    assert reason in await assistant.hears(text, "alarm")
    assert (assistant.outcome.succeeded, assistant.alerts.all) == (False, ())


async def test_conversation_is_not_captured(last_reply):
    texts = [
        "How do alarm clocks work?",
        "Remind me who wrote Emma.",
        "Remind me about the French Revolution.",
        "Remind me of what happened on July 4.",
        "That reminds me of my grandmother.",
        "Make an alarm clock in Python.",
        "Why does my alarm go off at 3 am?",
        "Turn off the smoke alarm.",
        "Wake me up when September ends.",
        "I set an alarm for 7 and slept through it.",
        "Is it bad to snooze?",
        "What did I miss?",
        "Stop.",
        "闹钟是谁发明的？",
        "提醒我一下红楼梦是谁写的",
        "这提醒了我一件事",
    ]
    assert [text for text in texts if await last_reply(text)] == []
    for text in ("Remind me who wrote Emma.", "提醒我一下红楼梦是谁写的"):
        assert await last_reply(text, "reminder") is None


async def test_what_speech_cancels_can_be_brought_back(assistant, last_reply):
    await last_reply(THREE)
    before = assistant.alerts.alarms
    for undo in ("Undo that.", "What time is it?|Restore my alarms."):
        assert await assistant.hears("Cancel all alarms.") == "All 3 alarms are cancelled."
        assert not assistant.alerts.all
        for text in undo.split("|"):
            await assistant.hears(text)
        assert assistant.alerts.alarms == before
    assert "none that was cancelled" in await assistant.hears("restore my alarms")


async def test_times_follow_the_locale(last_reply, monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_GB.UTF-8")
    assert await last_reply("set an alarm for 7 pm") == "Alarm set for 19:00 today."
    assert await last_reply(WEEKDAYS) == "Alarm set for 07:00 on weekdays. That is in the morning."


@pytest.mark.parametrize(("locale", "day"), [("en_GB", "14 May"), ("en_US", "May 14")])
async def test_dates_follow_the_locale(last_reply, monkeypatch, locale, day):
    monkeypatch.setenv("LC_ALL", f"{locale}.UTF-8")
    assert f"day, {day}" in await last_reply("remind me on May 14th at 3 pm to call Sam")
    assert f"every {day}" in await last_reply("remind me every year on May 14th at 4 pm to pay")


WORDS = (
    "remind me|set an alarm|cancel|change|alarm|timer|to|at|for|in|every|on the|and|make it|undo"
    "|0|7|12|24|31st|99|9999|7:30|pm|half past|quarter to|midnight|tonight|tomorrow|Monday|weekends"
    "|February|2099|month|year|next week|days|minutes|snooze"
    "|提醒我|闹钟|改到|每|周一|到|点|号|后|零"
)
SENTENCES = st.lists(st.sampled_from(WORDS.split("|")), min_size=1, max_size=8).map(" ".join)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(SENTENCES, min_size=1, max_size=4))
async def test_any_words_get_a_reply_and_nothing_is_set_in_the_past(assistant, last_reply, texts):
    assert await last_reply("|".join([WEEKDAYS, *texts]), "alarm")
    assert not assistant.alerts.due


async def test_a_lead_in_is_not_the_name_of_the_alarm_to_move(assistant):
    await assistant.hears(WEEKDAYS)
    reply = await assistant.hears("On second thoughts, push that alarm back 15 minutes.", "alarm")
    assert reply == "Alarm moved to 7:15 AM on weekdays."
