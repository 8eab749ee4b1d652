"""Splits a turn's audible latency into stages that add up to it."""

# Each stage ends at the mark of its name.
STAGES = ("pause", "transcribe", "first_token", "first_words", "end_of_turn", "output")


def split(origin: float, marks: dict[str, float]) -> dict[str, float]:
    """Milliseconds by stage. Work done before `origin`, or alongside an earlier stage, is free."""
    stages, reached = {}, origin
    for name in STAGES:
        if name in marks:
            end = max(reached, marks[name])
            stages[name], reached = milliseconds(end - reached), end
    return stages


def milliseconds(seconds: float) -> float:
    return round(1000 * seconds, 1)
