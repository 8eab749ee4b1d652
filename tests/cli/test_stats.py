import json
import re
import time

import pytest

from voiced.cli.dispatch import dispatch
from voiced.metrics import statistics
from voiced.metrics.stages import STAGES


def turn(latency, cache="hit", cause="", stored=None, days_ago=0, cut_in=None):
    stages = [latency if stage == "output" else None for stage in STAGES]
    return time.time() - 86_400 * days_ago, "model", cache, cause, stored, latency, *stages, cut_in


@pytest.fixture
def stats(capsys):
    def run(*arguments):
        assert dispatch(["stats", *arguments]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else " ".join(out.split())

    return run


@pytest.fixture
def history():
    statistics.append(
        [
            turn(9000, "cold", "loaded", days_ago=40),
            turn(100, stored=True),
            turn(200, "miss", "rare", stored=False),
            turn(300, "miss", "[red]common\x1b", stored=False),
            turn(400, "miss", "[red]common\x1b", stored=False),
            turn(500, "cold", "loaded"),
            turn(None, "unknown"),
        ]
    )


def test_no_turns_is_no_failure(stats):
    assert stats().startswith("No turns since")
    assert stats("--json")["turns"] == 0


def test_figures(stats, history):
    found = stats("--json")
    spread = {"p50": 300, "p90": 460, "p99": 496}
    assert found["milliseconds"] == {"latency": spread, "output": spread}
    assert found["prompt_cache"] == {"hit": 1, "miss": 3, "cold": 1, "unknown": 1}
    assert list(found["miss_causes"].values()) == [2, 1]
    assert found["reply_cache"] == {"hit": 1, "miss": 3}
    assert [day["cold"] for day in stats("--json", "--days", "50")["days"]] == [1, 1]


@pytest.mark.parametrize("columns", ["30", "200"])
def test_bars(stats, history, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    shown = stats()
    for part in (
        "6 turns",
        "300 460 496",
        "█",
        "20.0% 1",
        "25.0% 1",
        "2 missed: [red]common 1 missed",
    ):
        assert part in shown


def test_the_cut_in_rate_leaves_out_turns_that_a_key_ended(stats):
    statistics.append([turn(100, cut_in=each) for each in (True, False, False, False, None)])
    assert stats("--json")["turn_ends"] == {"waited": 3, "cut_in": 1}
    assert re.search(r"waited \S+ 75.0% 3 cut in \S+ 25.0% 1", stats())


def test_silent_turns_alone(stats):
    statistics.append([turn(None, "unknown")])
    assert stats().endswith("No turn waited for the model to load.")


def test_a_long_history_is_shown_by_month(stats):
    statistics.append([turn(100, "cold", days_ago=days) for days in range(100)])
    assert stats("--days", "200").partition("Cold loads")[2].count("-") in (4, 5)


@pytest.mark.parametrize("days", ["0", "-1", "x", "99999999999"])
def test_impossible_days_are_refused(days, capsys):
    with pytest.raises(SystemExit, match="2"):
        dispatch(["stats", "--days", days])
    assert "from 1 to 3650" in capsys.readouterr().err
