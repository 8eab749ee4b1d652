"""Named lists: what is said, what is answered and what the files then hold."""

import pytest

from voiced import paths
from voiced.skills.sentence import Sentence


def files():
    return {file.stem: file.read_text() for file in (paths.data_dir() / "lists").glob("*.md")}


def store(**lists):
    folder = paths.data_dir() / "lists"
    folder.mkdir(parents=True, exist_ok=True)
    for name, items in lists.items():
        (folder / f"{name.replace('_', '-')}.md").write_text("".join(f"- {i}\n" for i in items))


@pytest.mark.parametrize(
    ("text", "name", "items"),
    [
        ("Add oat milk to my shopping list.", "shopping", ["oat milk"]),
        ("Hey, could you put Marmite on the shopping list, please?", "shopping", ["Marmite"]),
        (
            "Add leeks, 2 limes, and rye bread to the grocery list",
            "grocery",
            ["leeks", "2 limes", "rye bread"],
        ),
        ("add leeks and mac and cheese to shopping list", "shopping", ["leeks", "mac and cheese"]),
        ("Put call Mum and Dad on my to-do list.", "to-do", ["call Mum and Dad"]),
        ("add go to the bank to my list of things to do", "to-do", ["go to the bank"]),
        ("Add socks and sandals to my Lisbon packing list", "Lisbon packing", ["socks", "sandals"]),
        ("Add Dune to my list of films", "films", ["Dune"]),
        ("We're out of lentils, so put them on the shopping list.", "shopping", ["lentils"]),
        ("Is tahini on the shopping list? If not, add it.", "shopping", ["tahini"]),
        ("To my work to-do list, add email Priya", "work to-do", ["email Priya"]),
        ("add a kitchen timer to my shopping list", "shopping", ["a kitchen timer"]),
        ("Add jam to my shopping list, and figs too.", "shopping", ["jam", "figs"]),
        ("把牛奶加到购物清单", "购物", ["牛奶"]),
        ("请帮我在购物清单里加上鸡蛋、和牛和面包。", "购物", ["鸡蛋", "和牛", "面包"]),
        ("把给爸爸和妈妈打电话加入我的待办事项", "待办", ["给爸爸和妈妈打电话"]),
        ("添加三体到读书清单", "读书", ["三体"]),
    ],
)
async def test_items_are_stored_in_the_users_words(assistant, text, name, items):
    reply = await assistant.hears(text)
    assert files() == {name: "".join(f"- {item}\n" for item in items)}
    assert all(part in reply for part in (name, *items))


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("What's on my shopping list?", "Your shopping list has 3 items: eggs, oat milk and tea."),
        ("Read me the grocery list", "Your shopping list has 3 items: eggs, oat milk and tea."),
        ("Is there anything on my todo list?", "Your to-do list has one item: fix the gate."),
        ("Is an egg on my shopping list?", "Yes, your shopping list has eggs."),
        ("Do we have milk on the shopping list?", "Your shopping list has oat milk."),
        ("Is jam on my shopping list?", "I did not find jam on your shopping list."),
        ("Which lists do I have?", "You have 2 lists: shopping and to-do."),
        ("Read my garden list", "You have no garden list. You have 2 lists: shopping and to-do."),
        ("Add Eggs to my shopping list", "Your shopping list already has eggs."),
        ("Create a grocery list", "You already have a list called shopping."),
        ("Take jam off my shopping list", "I did not find jam on your shopping list."),
        ("购物清单里有什么？", "购物清单里有3项：eggs、oat milk和tea。"),
        ("购物清单上有没有盐", "购物清单里没找到盐。"),
        ("我有哪些清单", "你有2个清单：购物和待办。"),
    ],
)
async def test_questions_change_nothing(assistant, text, reply):
    store(shopping=["eggs", "oat milk", "tea"], to_do=["fix the gate"])
    before = files()
    assert await assistant.hears(text) == reply
    assert files() == before


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Take the eggs off my shopping list.", ["oat milk", "tea", "盐"]),
        ("Remove milk and tea from the shopping list", ["eggs", "盐"]),
        ("Cross off item two on my shopping list", ["eggs", "tea", "盐"]),
        ("delete the last thing from my shopping list", ["eggs", "oat milk", "tea"]),
        ("Remove tea from my list", ["eggs", "oat milk", "盐"]),
        ("Take tea off the shopping list and add cocoa", ["eggs", "oat milk", "盐", "cocoa"]),
        ("Remove tea and add cocoa to my shopping list", ["eggs", "oat milk", "盐", "cocoa"]),
        ("Empty the shopping list", []),
        ("Wipe everything off my shopping list", []),
        ("把盐从购物清单里删掉", ["eggs", "oat milk", "tea"]),
        ("删除购物清单里的第一项", ["oat milk", "tea", "盐"]),
        ("清空购物清单", []),
        ("Get rid of my shopping list", None),
        ("删除购物清单", None),
    ],
)
async def test_removals_can_be_undone(assistant, text, left):
    store(shopping=["eggs", "oat milk", "tea", "盐"], to_do=["fix the gate"])
    before = files()
    await assistant.hears(text)
    assert files().get("shopping") == (None if left is None else "".join(f"- {i}\n" for i in left))
    assert await assistant.hears("Undo that.") == "Undone."
    assert files() == before
    assert "changed nothing" in await assistant.hears("Undo that.")


@pytest.mark.parametrize(
    ("turns", "result"),
    [
        (
            ["Add jam to my shopping list", "And eggs too.", "Also tea"],
            {"shopping": "- jam\n- eggs\n- tea\n"},
        ),
        (["Add jam to my shopping list", "Add figs", "Take that off."], {"shopping": "- jam\n"}),
        (["Add something to my shopping list", "Figs and jam."], {"shopping": "- Figs\n- jam\n"}),
        (["Add jam to my list", "The picnic list."], {"picnic": "- jam\n"}),
        (["Add dust to my list", "To do."], {"to-do": "- dust\n"}),
        (["Add jam to my shopping list", "delete a list"], {"shopping": "- jam\n"}),
        (["Add to my list", "Shopping", "jam"], {"shopping": "- jam\n"}),
        (["Begin a new list", "Call it Garden", "add bulbs"], {"Garden": "- bulbs\n"}),
        (
            ["Start a list called Trip to Rome", "Put maps on my Trip to Rome list"],
            {"Trip to Rome": "- maps\n"},
        ),
        (["Is jam on my shopping list?", "Add it."], {"shopping": "- jam\n"}),
        (
            ["Add oat milk and soy milk to my shopping list", "remove milk", "soy"],
            {"shopping": "- oat milk\n"},
        ),
        (["Add jam to my shopping list", "clear it", "read it", "undo"], {"shopping": "- jam\n"}),
        (["Add jam to my shopping list", "and tea", "Forget that"], {"shopping": "- jam\n"}),
        (["把盐加到购物清单", "还有醋", "再加一个西瓜", "把它删掉"], {"购物": "- 盐\n- 醋\n"}),
        (["新建一个清单", "叫旅行", "加上护照"], {"旅行": "- 护照\n"}),
        (["往购物清单里加点东西", "酱油"], {"购物": "- 酱油\n"}),
    ],
)
async def test_follow_ups(assistant, turns, result):
    for text in turns:
        assert await assistant.hears(text), text
    assert files() == result


@pytest.mark.parametrize("first", ["Add jam to my shopping list", "Add to my shopping list"])
@pytest.mark.parametrize(
    "text",
    [
        "And what is the capital of Peru?",
        "And set a timer for ten minutes",
        "Add five minutes to the timer",
        "add 2 and 2",
        "Me too.",
        "Never mind.",
        "Thank you.",
        "Also, tell me a joke",
        "Delete my alarm",
        "还有什么好看的电影吗",
        "Hmm, let me think.",
        "And good night.",
        "And one more thing.",
        "Love you too.",
        "Also write a haiku about autumn",
        "And describe the French revolution",
        "等一下",
        "还有一件事",
        "另外写一首诗",
    ],
)
async def test_another_request_is_not_an_item(assistant, first, text):
    await assistant.hears(first)
    before = files()
    await assistant.hears(text)
    assert files() == before


@pytest.mark.parametrize(
    "text",
    [
        "List five planets.",
        "Make a list of five dog breeds.",
        "Make a shopping list for a barbecue",
        "How do I add an item to a list in Python?",
        "Add a node to the linked list",
        "Is the panda on the endangered species list?",
        "What's on the bestseller list?",
        "What should I put on my bucket list?",
        "Why do people write to-do lists?",
        "Order everything on my shopping list",
        "列出五个行星",
        "怎么把元素添加到列表",
        "购物清单有什么用",
        "我平时喜欢写清单",
    ],
)
async def test_conversation_is_left_to_the_model(assistant, text):
    store(shopping=["tea"])
    assert await assistant.hears(text) is None


@pytest.mark.parametrize(
    "text",
    ["Remove duplicates from the list", "What do we have to buy?", "Note that it must be vegan"],
)
def test_the_list_in_mid_conversation_is_the_models(assistant, text):
    assert assistant.skills.match(Sentence(text))
    assert not assistant.skills.match(Sentence(text, follows_chat=True))


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Jeeves stick some capers on the picnic list", "Added some capers to your picnic list."),
        ("I need capers added to the shopping list", "Added capers to your shopping list."),
        ("We've run out of capers", "Added capers to your shopping list."),
        ("remember to oil the hinge", "Added oil the hinge to your to-do list."),
        ("I wonder whether tea is on the shopping list", "Yes, your shopping list has tea."),
        ("what do we need from the supermarket", "Your shopping list has one item: tea."),
        ("we bought it so strike tea off the list", "Took tea off your shopping list."),
        ("I need to see all that's on the shopping list", "Your shopping list has one item: tea."),
        ("cross off tea off the shopping list", "Took tea off your shopping list."),
        ("create a task to oil the hinge", "Added oil the hinge to your to-do list."),
        ("I bought the tea, so cross it off", "Took tea off your shopping list."),
        ("家里没醋了，加到购物清单", "已把醋加到购物清单。"),
        ("盐用完了", "已把盐加到购物清单。"),
    ],
)
async def test_any_wording_once_the_topic_is_known(assistant, text, reply):
    store(shopping=["tea"])
    assert await assistant.hears(text, "list") == reply


@pytest.mark.parametrize(
    "text",
    [
        "sort my shopping list",
        "don't delete my shopping list",
        "do not add jam to my shopping list",
        "how do I clear my shopping list",
        "add jam to my shopping list and lock the door",
        "不要清空购物清单",
        "别把盐加到购物清单",
    ],
)
async def test_what_is_not_understood_changes_nothing(assistant, text):
    store(shopping=["tea"])
    await assistant.hears(text, "list")
    assert not assistant.outcome.succeeded
    assert files() == {"shopping": "- tea\n"}


async def test_a_list_of_alarms_is_no_named_list(assistant):
    assert await assistant.hears("read out my list of alarms", "list") == "No alarm is set."


async def test_a_long_list_is_read_in_parts(assistant):
    store(shopping=[f"thing {number}" for number in range(22)])
    assert (await assistant.hears("read our shopping list")).endswith(
        "19. Say more for the other 2."
    )
    assert await assistant.hears("More.") == "thing 20 and thing 21."
    assert await assistant.hears("More.") is None


@pytest.mark.parametrize(
    "text", ["remove the background from this photo", "加班好累", "加拿大很冷"]
)
async def test_talk_that_begins_like_an_edit_is_left_to_the_model(assistant, text):
    await assistant.hears("Add jam to my shopping list")
    assert await assistant.hears(text) is None


@pytest.mark.parametrize(("old", "new"), [("C++", "C#"), ("12 cups", "1/2 cup")])
async def test_a_sign_makes_another_item(assistant, old, new):
    store(work=[old])
    await assistant.hears(f"add {new} to my work list")
    assert files() == {"work": f"- {old}\n- {new}\n"}


async def test_the_very_words_are_removed_and_not_their_plural(assistant):
    store(shopping=["glass", "glasses"])
    await assistant.hears("remove glass from my shopping list")
    assert files() == {"shopping": "- glasses\n"}
