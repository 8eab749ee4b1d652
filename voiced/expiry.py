"""The rule of llm.forget_after_minutes, for the history, its copies and the last reply."""

import time


def has_expired(at: float, minutes: float) -> bool:
    """Whether `minutes` have passed since `at`, on the wall clock. 0 for either means never."""
    return bool(minutes and at) and time.time() - at > 60 * minutes
