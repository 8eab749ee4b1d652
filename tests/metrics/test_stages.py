from voiced.metrics.stages import split


def test_stages_come_in_order_and_add_up():
    stages = split(10, {"output": 10.3, "transcribe": 10.1, "pause": 10.04})
    assert list(stages.items()) == [("pause", 40), ("transcribe", 60), ("output", 200)]


def test_work_before_the_origin_or_alongside_other_work_is_free():
    marks = {"transcribe": 9, "first_token": 10.2, "end_of_turn": 10.1, "output": 10.25}
    assert split(10, marks) == {"transcribe": 0, "first_token": 200, "end_of_turn": 0, "output": 50}
