"""Requests that are wrapped in other words, or misheard."""

import pytest

RICE = "set a rice timer for 20 minutes"
ALARM = "set an alarm for 7 am tomorrow"
BANANAS = "add bananas to my shopping list"
WASHING = "remind me at 5 pm to hang out the washing"
ELSE = "what time is it"


async def last_reply(assistant, turns):
    return [await assistant.hears(text) for text in turns][-1]


@pytest.mark.parametrize(
    ("turns", "part"),
    [
        (["I'm bad at sums, what's 17 times 23?"], "391"),
        (["What's 12 times 14, I can't do it in my head."], "168"),
        (["I have half a pound, what's that in grams?"], "226.8 grams"),
        (["I weigh 11 stone 4, what's that in kilos?"], "71.67"),
        (["The bill's $84 and there are four of us, how much each?"], "$21"),
        (["Dinner came to $63, what's a 20% tip?"], "$12.60"),
        (["It's $80 with 15% off, what do I pay?"], "$68"),
        (["What's 8 times for?"], "32"),
        (["My sister's in Sydney, what time is it there?"], "in Sydney"),
        (["What'll the date be 45 days from now?"], "April 18"),
        (["How many days have I got until Valentine's?"], "347 days"),
        (["What is the current eastern time?"], "in Eastern Time"),
        (["I can never spell necessary, how does it go?"], "N, E, C"),
        (["Give me 25 minutes on the clock for the rice."], "rice timer is set for 25"),
        ([RICE, ELSE, "How long has the rice got left?"], "20 minutes left"),
        ([RICE, ELSE, "Never mind the rice timer, get rid of it."], "cancelled"),
        ([RICE, "It's not quite done, give it another two minutes."], "22 minutes"),
        ([ALARM, "Push that back to 715."], "7:15"),
        ([ALARM, ELSE, "Cancel my alarm, I'm having a lie in."], "Cancelled"),
        ([BANANAS, ELSE, "Take the bananas off, I found some."], "Took bananas off"),
        ([WASHING, ELSE, "Scrap the one about the washing."], "Cancelled"),
        (["The potatoes are in, give me a shout in forty minutes."], "Timer set for 40"),
        (["Wake me in twenty, I'm having a nap."], "20 minutes from now"),
        ([ALARM, "Is that definitely on?"], "You have 1 alarm"),
        ([ALARM, "Hmm, better make that half five."], "5:30"),
        ([ALARM, ELSE, "The trip's off, no need to wake me."], "Cancelled"),
        (["At milk and bread to the shopping."], "Added milk and bread"),
        (["It came to 137 dollars 50 for five of us, what's that each?"], "$27.50"),
        (["My rent is 950 a month, what's that over a year?"], "11,400"),
        (["What's 100 divided by 4?", "And with ten percent on top?"], "27.5"),
        (["It needs half a cup and I only have a jug with millilitres."], "118.29"),
        (["If I invite 14 at $18 each, what's 14 times 18?"], "252"),
        (["What time is it in Perth just now?"], "in Perth"),
        (["Date 45 days from today."], "April 18"),
        ([RICE, ELSE, "Time left?"], "20 minutes left"),
        ([RICE, "And another one for the beans, 30 minutes."], "beans timer is set for 30"),
        ([RICE, "Pause the timer a sec."], "paused with 20"),
        ([RICE, "pause it", ELSE, "Okay, start the timer again."], "has 20 minutes left"),
        ([ALARM, ELSE, "Shut that alarm off."], "Cancelled"),
        ([ALARM, "Nah, scrap that."], "Cancelled"),
        ([ALARM, "And a second one at 7:20, just in case.", "list my alarms"], "2 alarms"),
        (["wake me at 6 am on Friday", "And another at 6:15."], "set for 06:15 on Friday"),
        ([BANANAS, "Better add rice while you're at it."], "Added rice to"),
        ([BANANAS, "And put tea on."], "Added tea to"),
        (["Watch the date today."], "March 4"),
        (["Walks 350 Fahrenheit in Celsius."], "176.67"),
        (["Speak slower.", "A little more."], "Slower."),
        ([ALARM, "No weight. Change it to 830."], "8:30"),
        (["Roll to dice."], "2 dice"),
        (["周五早上六点叫我起床", "再定一个六点半的", "我有哪些闹钟"], "2"),
        (["我数学不好，17乘23是多少"], "391"),
        (["菜谱上写的350华氏度，是多少摄氏度"], "176.67"),
    ],
)
async def test_a_roundabout_request_is_carried_out(assistant, turns, part):
    assert part in await last_reply(assistant, turns)


@pytest.mark.parametrize(
    "turns",
    [
        ["The recipe serves 4 and needs 300 grams of flour, how much for 6?"],
        ["My suitcase is 23 kilos. Is that under 50 pounds?"],
        ["how many days in 5 plus 3 weeks"],
        ["what day is 2 days after 3 weeks ago"],
        ["I need twice 8 ounces, what's that in grams?"],
        ["what is 12 times 12", "I have 30 eggs, divide that by 4."],
        ["我有12个苹果，吃了5个又买了3个，还剩几个"],
    ],
)
async def test_a_sum_that_is_not_read_is_kept_from_the_model(assistant, turns):
    assert await last_reply(assistant, turns)
    assert not assistant.outcome.succeeded


@pytest.mark.parametrize(
    "turns",
    [
        ["My hero says, set a timer for five minutes."],
        ["How do you say it in French, what time is it?"],
        ["Set a timer for five minutes, I'm only joking."],
        ["I tried it, next."],
        ["Give me a minute."],
        ["Any ideas for dinner tonight?"],
        ["Is Latin spoken today?"],
        ["I'm 40, how many hours should I sleep after 2 night shifts?"],
        ["How long should I roast a 2 kilo chicken?"],
        [RICE, ELSE, "How long should I soak the rice?"],
        ["Scrap the one about the washing."],
        ["will it rain tomorrow", "What about Shakespeare?"],
        [BANANAS, "Add some humour."],
        [BANANAS, "Are they good for you?"],
        [ALARM, "How old was Mozart when he died?"],
        [ALARM, "Is it rude to leave early?"],
        [ALARM, "That's a relief."],
        [ALARM, "And who wrote Emma?"],
        ["what is 12 times 12", "Is that a lot?"],
    ],
)
async def test_talk_is_left_to_the_model(assistant, turns):
    assert await last_reply(assistant, turns) is None


@pytest.mark.parametrize(
    ("request_", "topic", "follow_up"),
    [
        ("Lock the front door.", "home", "Is it locked?"),
        ("Text Priya.", "message", "Has she got back to me?"),
        ("What's the price of gold?", "news", "And silver?"),
        ("把门锁上", "home", "锁上了吗"),
    ],
)
async def test_a_follow_up_to_a_refusal_is_refused_too(assistant, request_, topic, follow_up):
    refusal = await assistant.hears(request_, topic)
    assert await assistant.hears(follow_up) == refusal
    assert await assistant.hears("Why is that?") is None


async def test_a_change_that_is_not_read_is_kept_from_the_model(assistant):
    reply = await last_reply(assistant, [WASHING, "Can you make that a fortnightly thing?"])
    assert "did nothing" in reply


@pytest.mark.parametrize("text", ["Morning! Anything happen overnight?", "How's the pollen today?"])
async def test_a_question_about_the_present_is_refused(assistant, text):
    assert await assistant.hears(text) == "I cannot see that, or look it up."


async def test_an_idiom_is_no_sum(assistant):
    assert await assistant.hears("What is 24/7?", "arithmetic") is None


async def test_leftover_words_do_not_deny_an_alarm_that_is_set(assistant):
    await assistant.hears(ALARM)
    reply = await assistant.hears("What alarms have I got lined up?", "alarm")
    assert reply.startswith("You have 1 alarm")


async def test_what_follows_an_item_need_not_be_one(assistant):
    await assistant.hears(BANANAS)
    assert await assistant.hears("Put Radio 4 on.") is None
    reply = await assistant.hears("We're out of soap, can you add that too?", "list")
    assert reply == "Added soap to your shopping list."
    reply = await assistant.hears("Cross off the bananas, he grabbed some.")
    assert reply == "Took bananas off your shopping list."


async def test_any_lead_in_may_go_if_the_reply_repeats_the_question(assistant):
    assert "H, A, R" in await assistant.hears("Is it an R or two, spell harass.", "spelling")


async def test_a_coin_may_be_flipped_for_a_purpose(assistant):
    reply = await assistant.hears("Flip a coin to see who does the dishes.", "chance")
    assert reply in ("Heads.", "Tails.")


@pytest.mark.parametrize(
    ("text", "is_knowledge"),
    [
        ("Tell me something about the weather in winter.", True),
        ("Does it rain much in Lisbon in May?", True),
        ("哈尔滨冬天天气怎么样", True),
        ("Will it snow this winter?", False),
        ("Will it rain on May 3rd?", False),
    ],
)
async def test_the_climate_is_knowledge_and_no_forecast(assistant, text, is_knowledge):
    assert (await assistant.hears(text, "weather") is None) == is_knowledge
