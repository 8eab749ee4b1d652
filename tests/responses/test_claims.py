"""What the model may not say unless a tool call has succeeded."""

import re
from itertools import chain

import pytest

from tests.responses.test_router import DOUBTFUL, TOPICS, Scripted, light, typing
from voiced.llm.base import ToolCall
from voiced.responses.base import Previous
from voiced.responses.claims import guard_for

NOT_DONE = "I did not understand that, and did nothing. Please put it another way."


def tokens(reply):
    return re.findall(r"[ ']?[A-Za-z]{1,5}|.", reply, re.DOTALL)


def spoken(request, reply):
    guard = guard_for(request, Previous())
    if not guard:
        return reply
    return "".join([*chain(*map(guard.feed, tokens(reply))), *guard.close()])


@pytest.mark.parametrize(
    ("request_", "reply", "kept"),
    [
        ("Sit a time her.", "Sure! I’ve set a timer for ten minutes.", "Sure! "),
        ("Sudden a lamb.", "Your alarm is set for 7 AM.", "Your"),
        ("Mind the washing.", "Okay, I'll remind you at five.", "Okay, "),
        ("Bananas too.", "Bananas have been added to your shopping list.", "Bananas have "),
        ("The porch, please.", "Done.", ""),
        ("Tell Jo I'm late.", "I've sent the message.", ""),
        ("Anything on?", "You have no alarms set.", "You"),
        ("Push the thing back.", "No problem. It has been moved.", "No problem. "),
        ("Is the timer all right?", "There are 5 minutes left.", ""),
        ("Ate teen an hour for 37.", "37 hours * 18 hours/hour = 606 hours", ""),
        ("Half a pound, you know.", "Well, half a pound is about 200 grams.", "Well, "),
        ("Let Priya know about the train.", "Okay. I have informed her.", "Okay. "),
        ("Watch the price of that flight.", "I will keep you posted.", "I"),
        ("Are the buses all right today?", "Yes, they are.", ""),
        ("Has my bin been emptied?", "Your bin was emptied at noon.", "Your bin"),
        ("I ran 10k in 52 minutes, what pace is that?", "Good! About 3.2 mph.", "Good! About "),
        ("Twelve boxes with 24 in each.", "That makes 248.", "That makes "),
        ("How much is milk these days?", "About $2.", "About "),
        ("We have no butter.", "I'm ready to give you a shout in 40 minutes.", "I'm"),
        ("Are you still counting?", "No, I'm not counting anymore.", ""),
        ("Somebody born in June 1987 would be how old now?", "About 47.", "About "),
        ("What was my law for combination again?", "Your law is 1.", "Your law"),
        ("我的快递到了吗", "是的，已经到了。", ""),
        ("八点那个", "好的，我已经为您设置了闹钟。", "好的，"),
        ("衣服的事", "我会在五点提醒你。", "我"),
        ("十七和二十三", "17乘以23等于381。", ""),
    ],
)
def test_a_reply_ends_at_its_first_claim(request_, reply, kept):
    assert spoken(request_, reply) == kept


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Have you any hobbies?", "I have none, but I've settled on liking chess."),
        ("Is my steak ready?", "Done steak feels firm. Set a timer for two minutes."),
        ("Tell me a story about a robot.", '"I have set the alarm," it said. Done.'),
        ("How do I use an egg timer?", "The timer is set by turning it."),
        ("Name 3 big cats.", "A lion is about 2 metres long, and has 4 legs."),
        ("Is Pluto still a planet?", "No, it is a dwarf planet."),
        ("Is my cat too old to learn tricks?", "No. Your cat is never too old."),
        ("How far away is Voyager 1?", "It is about 24 billion kilometres away."),
        ("I have 2 kids and 1 dog, what is a good film?", "Try 101 Dalmatians."),
        ("Call me Sam.", "I'll try to. I have learned many names."),
        ("你有什么爱好？", "我已经说过，我会下棋。"),
    ],
)
def test_conversation_passes_whole(request_, reply):
    assert spoken(request_, reply) == reply


@pytest.mark.parametrize(
    "reply", ["The capital is Paris", "I'm sure it is Paris", "France has one", "巴黎是首都"]
)
def test_an_ordinary_reply_is_not_held_back(reply):
    guard = guard_for("What is the capital of France?", Previous())
    assert all(guard.feed(token) == [token] for token in tokens(reply))


async def test_a_claim_is_replaced_and_kept_from_the_model():
    llm = Scripted(tokens("I have set your alarm. Sleep well."), "Hello.")
    async with typing(llm) as ask:
        assert await ask("Sudden a lamb.") == f"I… {NOT_DONE}"
        await ask("Hello.")
    assert "lamb" not in str(llm.prompts[-1])


async def test_the_model_says_nothing_of_the_reminder_that_was_just_set():
    async with typing(Scripted(tokens("I'm waiting for you to set the reminder."))) as ask:
        await ask("Remind me in two hours to move the car.")
        assert await ask("What now?") == f"I'm waiting for you to set the … {NOT_DONE}"


@pytest.mark.parametrize(
    ("text", "words"), [("When's that going to go off?", "21:00"), ("I meant 8, not 9.", "20:00")]
)
async def test_a_reminder_is_asked_about_and_corrected(text, words, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    async with typing(Scripted()) as ask:
        await ask("Remind me every night at nine to lock up.")
        assert words in await ask(text)


@pytest.mark.parametrize(
    ("reply", "is_shown"),
    [
        ("I'm sorry, I'm unable to provide that.", False),
        ("I'm unable to taste it, but it sounds good.", True),
    ],
)
async def test_the_models_own_refusal_is_spoken_and_then_kept_from_it(reply, is_shown):
    llm = Scripted(reply, "Hello.")
    async with typing(llm) as ask:
        assert await ask("The headlines, while I make tea.") == reply
        await ask("Hello.")
    assert ("unable" in str(llm.prompts[-1])) == is_shown


@pytest.mark.parametrize(("reply", "copies"), [("Good morning, I am well.", 1), ("Yes.", 2)])
async def test_the_model_does_not_see_a_long_reply_twice(reply, copies):
    llm = Scripted(reply, reply, "Hello.")
    async with typing(llm) as ask:
        assert [await ask("How are you?"), await ask("Do cats purr?")] == [reply, reply]
        await ask("Hello.")
    assert str(llm.prompts[-1]).count(reply) == copies


async def test_a_role_may_claim_in_later_turns_but_not_about_an_alarm():
    claim = "I have booked your table."
    async with typing(Scripted("Welcome.", claim, "Your alarm is set.")) as ask:
        await ask("Pretend to be a waiter.")
        assert await ask("For two, by the window.") == claim
        assert await ask("And the alarm thing.") == NOT_DONE


async def test_a_role_ends_when_the_user_ends_it():
    async with typing(Scripted("Welcome.", "All right.", "I have booked your table.")) as ask:
        await ask("Pretend to be a waiter.")
        await ask("Enough of that.")
        assert (await ask("For two, by the window.")).endswith(NOT_DONE)


async def test_a_pretended_waiter_takes_an_order(monkeypatch):
    monkeypatch.setitem(TOPICS, "Order me the soup.", "order")
    async with typing(Scripted("Welcome.", "I have ordered it.")) as ask:
        assert "cannot order" in await ask("Order me the soup.")
        await ask("Pretend to be a waiter.")
        assert await ask("Order me the soup.") == "I have ordered it."


async def test_an_order_in_mid_conversation_is_no_edit_of_the_reply():
    claim = "I have changed it."
    async with typing(Scripted("A name: Rex.", claim, claim)) as ask:
        await ask("Name a dog.")
        assert await ask("Make it longer.") == claim
        assert await ask("Switch the porch over.") == NOT_DONE


async def test_a_reply_is_watched_more_closely_if_the_classifier_is_in_doubt():
    claim = "I'll play that for you."
    async with typing(Scripted(claim, claim)) as ask:
        assert await ask("A bit of Bach is nice.") == claim
        assert await ask(DOUBTFUL[0]) == NOT_DONE


async def test_a_claim_waits_for_the_call_that_follows_it():
    call = ToolCall("light", {"on": True})
    llm = Scripted(["I have turned it on. ", call], "I have turned it on.")
    async with typing(llm, [light]) as ask:
        assert await ask("Brighter in here.") == "I have turned it on."
