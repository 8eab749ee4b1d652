import pytest

from voiced import paths
from voiced.turn_detection.patience import LEAST, MOST, LearntPatience


def after(*cut_ins, stored=False):
    patience = LearntPatience(stored=stored)
    patience.load()
    for cut_in in cut_ins:
        patience.learn(cut_in=cut_in)
    return patience


def test_it_rests_at_one_cut_in_in_twenty_turns():
    assert after(True).factor > after(True, *[False] * 10).factor > 1
    assert after(True, *[False] * 20).factor == pytest.approx(1)


def test_it_stays_within_bounds():
    assert after(*[True] * 100).factor == MOST
    assert after(*[False] * 1000).factor == LEAST


async def test_only_a_stored_one_outlasts_a_restart():
    await after(True, True).aclose()
    assert after(stored=True).factor == 1
    await after(True, True, stored=True).aclose()
    assert after(stored=True).factor == pytest.approx(1.21)
    assert after().factor == 1


@pytest.mark.parametrize(("factor", "loaded"), [("50", MOST), ("-1", LEAST), ("NaN", 1), ("", 1)])
def test_an_edited_file_cannot_take_it_out_of_bounds(factor, loaded):
    (paths.state_dir() / "patience.json").write_text(f'{{"version": 1, "factor": {factor}}}')
    assert after(stored=True).factor == loaded
