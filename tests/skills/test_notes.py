"""Notes and memories."""

import pytest

from voiced import paths
from voiced.skills.sentence import Sentence

MEMORIES = [
    "the spare key is under the blue pot",
    "my locker code is 4-7-1",
    "my dog's name is Rex",
    "I parked on level 3",
    "the Wi-Fi password is Hunter2!",
    "Sam's birthday is on 9 May",
    "Paris is my favourite city",
    "the Eiffel Tower tickets are in the drawer",
    "the president of the club is Ana",
    "护照在书桌抽屉里",
    "我的门禁密码是8812",
    "北京是我的老家",
]


def stored(name):
    file = paths.data_dir() / "lists" / f"{name}.md"
    return [line[2:] for line in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def remembering(assistant):
    file = paths.data_dir() / "lists" / "memory.md"
    file.parent.mkdir(parents=True)
    file.write_text("".join(f"- {memory}\n" for memory in MEMORIES))
    return assistant


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("Remember that the key is in Ana's drawer.", "memory", "the key is in Ana's drawer"),
        ("Can you remember that Jo takes no sugar?", "memory", "Jo takes no sugar"),
        ("Please remember my PIN hint is B-52, thanks", "memory", "my PIN hint is B-52"),
        ("Remember that Sam has a gift for me", "memory", "Sam has a gift for me"),
        ("Remember that the list is on the fridge", "memory", "the list is on the fridge"),
        ("Take a note: ring the vet, then Jo.", "notes", "ring the vet, then Jo"),
        ("Make a note that the boiler was serviced.", "notes", "the boiler was serviced"),
        ("Note to self, buy <b>bold</b> ink", "notes", r"buy \<b>bold\</b> ink"),
        ("记住，钥匙在抽屉里。", "memory", "钥匙在抽屉里"),
        ("帮我记一下明天要交房租", "notes", "明天要交房租"),
    ],
)
async def test_the_users_own_words_are_kept(assistant, text, name, words):
    assert words.replace("\\", "") in await assistant.hears(text)
    assert stored(name) == [words]


@pytest.mark.parametrize(
    ("question", "memory"),
    [
        ("Where did I put the key?", 0),
        ("Where are the keys?", 0),
        ("What's my locker code?", 1),
        ("Do you remember my locker code?", 1),
        ("What is my dog's name?", 2),
        ("Where did I park?", 3),
        ("What is the wifi password?", 4),
        ("When is Sam's birthday?", 5),
        ("What did I tell you about Paris?", 6),
        ("我的护照在哪里？", 9),
        ("我把护照放哪儿了", 9),
        ("我的门禁密码是多少", 10),
    ],
)
async def test_a_memory_that_fits_is_quoted(remembering, question, memory):
    reply = await remembering.hears(question)
    assert [each for each in MEMORIES if each in reply] == [MEMORIES[memory]]


@pytest.mark.parametrize(
    "text",
    [
        "What is a key?",
        "What is the key to happiness?",
        "Where is Paris?",
        "Where is the Eiffel Tower?",
        "Who is the president?",
        "What was my name?",
        "What is the code?",
        "Where should I park?",
        "Remember that film with the shark?",
        "Remember that time we went to Rome",
        "Remember that you are a pirate",
        "Do you remember the Alamo?",
        "Forget it.",
        "Forget about the budget and plan a trip",
        "What are the notes in a C major chord?",
        "Write a note to my landlord about the leak",
        "Write a note thanking Jo for dinner",
        "北京在哪里",
        "护照是什么",
        "怎么记住英语单词",
        "记住英语单词有什么好办法",
        "忘记密码怎么办",
    ],
)
async def test_general_questions_are_left_to_the_model(remembering, text):
    assert await remembering.hears(text) is None
    assert (stored("memory"), stored("notes")) == (MEMORIES, [])


async def test_a_memory_outlasts_the_session_and_the_newest_comes_first(assistant):
    await assistant.hears("Remember that the key is in the drawer.")
    await assistant.hears("Remember that the key is in the car.")
    assistant.restart()
    assert await assistant.hears("Where is the key?") == (
        "You told me: the key is in the car. Before that: the key is in the drawer."
    )
    assert await assistant.hears("What do you remember?") == (
        "You told me 2 things. Newest first: the key is in the car. the key is in the drawer."
    )


@pytest.mark.parametrize(
    ("turns", "gone"),
    [
        (["Forget about the key."], [0]),
        (["What's my locker code?", "Forget that."], [1]),
        (["Forget that.", "The wifi password."], [4]),
        (["Forget the last thing I told you"], [11]),
        (["忘掉护照的事"], [9]),
        (["我的门禁密码是多少", "忘掉这个"], [10]),
        (["Forget everything you remember"], range(len(MEMORIES))),
    ],
)
async def test_what_is_forgotten_can_be_brought_back(remembering, turns, gone):
    for text in turns:
        assert await remembering.hears(text)
    assert stored("memory") == [each for at, each in enumerate(MEMORIES) if at not in gone]
    [in_trash] = (paths.data_dir() / "lists" / "trash").iterdir()
    assert in_trash.read_text() == "".join(f"- {MEMORIES[at]}\n" for at in gone)
    await remembering.hears("撤销")
    assert stored("memory") == MEMORIES


async def test_forget_that_means_what_was_just_remembered(remembering):
    await remembering.hears("Remember that I owe Jo ten euros")
    assert "I owe Jo ten euros" in await remembering.hears("Forget that.")
    assert stored("memory") == MEMORIES
    assert not remembering.skills.match(Sentence("Forget that.", follows_chat=True))


async def test_notes_are_asked_for_read_found_and_deleted(assistant):
    assert await assistant.hears("Read my notes") == "You have no notes."
    assert await assistant.hears("Take a note.") == "What should the note say?"
    assert await assistant.hears("So the meter read 4012.") == "Noted: So the meter read 4012."
    await assistant.hears("Jot this down: the shed code is 77")
    assert await assistant.hears("What's the shed code?") == "Your note says: the shed code is 77."
    assert "4012" in await assistant.hears("Read my note about the meter")
    await assistant.hears("Delete my last note")
    assert stored("notes") == ["So the meter read 4012"]
    assert await assistant.hears("What lists do I have?") == "You have no lists."


@pytest.mark.parametrize("text", ["where did I leave my scarf", "forget about the scarf"])
async def test_nothing_is_made_up(remembering, text):
    assert "found nothing" in await remembering.hears(text, "note")
    assert not remembering.outcome.succeeded
    assert stored("memory") == MEMORIES


@pytest.mark.parametrize(
    ("turns", "reply"),
    [
        (
            ["Remember that the password is Tr0ub4dor!"],
            "I will remember: the password is Tr0ub4dor!",
        ),
        (["Take a note", "Tr0ub4dor!"], "Noted: Tr0ub4dor!"),
        (["记住这个房间的密码是八八六"], "我记住了：这个房间的密码是八八六。"),
        (["帮我记住一件事", "钥匙在包里"], "我记住了：钥匙在包里。"),
    ],
)
async def test_no_part_of_a_note_is_dropped(assistant, turns, reply):
    assert [await assistant.hears(text) for text in turns][-1] == reply


@pytest.mark.parametrize(
    "text",
    ["Forget about it.", "Hang on.", "Write a poem about cats", "给我讲个笑话", "今天星期几"],
)
async def test_another_request_is_not_the_note(assistant, text):
    await assistant.hears("Take a note")
    await assistant.hears(text)
    assert await assistant.hears("Read my notes") == "You have no notes."


async def test_asking_whether_it_was_remembered_stores_nothing(assistant):
    await assistant.hears("记住了吗", "note")
    assert not assistant.outcome.succeeded


async def test_a_question_about_the_lists_clears_no_notes(assistant):
    await assistant.hears("Take a note: ring the vet.")
    await assistant.hears("What notes list do I have?", "note")
    assert stored("notes") == ["ring the vet"]


@pytest.mark.parametrize(
    ("answer", "items"), [("Milk?", ["milk"]), ("But was it that rope Frankenstein?", [])]
)
async def test_a_new_question_is_not_the_item_that_was_asked_for(assistant, answer, items):
    assert "What should I add" in await assistant.hears("Add something to my shopping list.")
    await assistant.hears(answer)
    assert [item.lower() for item in stored("shopping")] == items
