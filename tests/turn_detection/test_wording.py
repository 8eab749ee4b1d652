import pytest

from voiced.turn_detection import wording


@pytest.mark.parametrize(
    ("text", "hanging"),
    [
        ("A coffee with a.", True),
        ("I was thinking...", True),
        ("First of all,", True),
        ("我想要咖啡和", True),
        ("我先吃饭然后", True),
        ("开会的时候", True),
        ("今天很暖和", False),
        ("几点了现在", False),
        ("不是。", False),
        ("我要这个", False),
        ("我的意思是", True),
        ("What is it for?", False),
        ("Turn the heating on.", False),
        ("Play it in the studio.", False),
        ("今天天气怎么样", False),
    ],
)
def test_hanging(text, hanging):
    assert wording.is_hanging(text) == hanging


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("How far is the moon?", True),
        ("how far is the moon", True),
        ("Okay, please play some jazz.", True),
        ("I’d like a recipe for soup.", True),
        ("明天会下雨吗", True),
        ("请帮我打开台灯。", True),
        ("把灯打开", True),
        ("今天星期几", True),
        ("为什么天是蓝色的", True),
        ("谁写了红楼梦", True),
        ("关于这个问题", False),
        ("说实话", False),
        ("放假的时候", False),
        ("When I got home yesterday.", False),
        ("My printer is broken.", False),
        ("Opening hours are odd here.", False),
        ("Play some jazz. It has been a long day.", False),
        ("我昨天去了医院。", False),
    ],
)
def test_requests(text, request_):
    assert wording.is_request(text) == request_


@pytest.mark.parametrize(
    "text",
    [
        "My number is 202.",
        "It is 202-555",
        "Can you call 202?",
        "Could you add milk, eggs?",
        "The code is four seven.",
        "It's spelt K-E-L.",
        "The part is XB12.",
        "Add flour, butter.",
        "We need rice, beans, olive oil.",
        "我的号码是138",
        "验证码是幺三八",
        "我要买苹果、香蕉",
        "我要买苹果,香蕉",
    ],
)
def test_digits_letters_and_lists_are_open_ended(text):
    assert wording.is_open_ended(text, "")


@pytest.mark.parametrize(
    "text",
    [
        "What is 12 times 345?",
        "Set the volume to 100.",
        "Make it 25.",
        "I was born in 1984.",
        "Wake me at 7:30.",
        "Convert 1,500.",
        "I'll take that one.",
        "Tell me about vitamin C.",
        "Add flour, butter and eggs.",
        "Play some jazz, please.",
        "Okay, stop.",
        "Good morning, Jarvis.",
        "Tell me the weather in Paris, France.",
        "谢谢,再见",
        "我要买苹果、香蕉和梨",
        "今天星期一",
    ],
)
def test_amounts_and_closed_lists_are_not(text):
    assert not wording.is_open_ended(text, "")


@pytest.mark.parametrize(
    ("reply", "open_ended"),
    [
        ("I can send it. What is your address?", True),
        ("Please spell the name.", True),
        ("你的地址是什么？", True),
        ("Your address is stored. Anything else?", False),
        ("Seven is a prime number.", False),
        ("", False),
    ],
)
def test_the_answer_to_a_question_for_details_is_open_ended(reply, open_ended):
    assert wording.is_open_ended("Twelve Mill Lane.", reply) == open_ended


@pytest.mark.parametrize(("text", "open_ended"), [("12 Mill Lane?", True), ("Yes, please.", False)])
def test_details_are_open_ended_in_a_rising_tone_too_but_a_yes_is_not(text, open_ended):
    assert wording.is_open_ended(text, "Can you give me the address?") == open_ended


@pytest.mark.parametrize(
    ("text", "whole"),
    [("It is 202-555-0142.", True), ("It is 202-555.", False), ("号码是13800138000", True)],
)
def test_whole_numbers(text, whole):
    assert wording.ends_in_whole_number(text) == whole
