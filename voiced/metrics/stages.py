"""Splits a turn's audible latency into stages that add up to it."""

# Each stage ends at the mark of its name.
STAGES = ("pause", "transcribe", "first_token", "first_words", "end_of_turn", "output")


def split(origin: float, marks: dict[str, float]) -> dict[str, float]:
    """Milliseconds by stage, from the times at which the stages ended.

    Work done before `origin`, or alongside an earlier stage, is not counted.
    """
    stages = {}
    reached = origin
    for name in STAGES:
        if name in marks:
            end = max(reached, marks[name])
            stages[name] = milliseconds(end - reached)
            reached = end
    return stages


def milliseconds(seconds: float) -> float:
    return round(1000 * seconds, 1)
