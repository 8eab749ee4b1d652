from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiced.llm.reasoning import ReasoningFilter


@pytest.mark.parametrize(
    ("written", "visible"),
    [
        ("<think>a <b> c</think>\n\nYes.", "Yes."),
        ("One <thinking>x</think>y</thinking>two[THINK]z[/THINK].", "One two."),
        ("Yes.<think>never closed </thi", "Yes."),
        ("3 < 4 and [a] <thin", "3 < 4 and [a] <thin"),
    ],
)
@settings(derandomize=True, max_examples=20)
@given(cuts=st.sets(st.integers(0, 60)))
def test_reasoning_is_left_out_however_the_tokens_are_cut(written, visible, cuts):
    thoughts = ReasoningFilter()
    tokens = [written[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert "".join(map(thoughts.feed, tokens)) + thoughts.flush() == visible
