"""The benchmark compares times only between sides that agree."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

harness = SimpleNamespace(**runpy.run_path(Path(__file__).parents[3] / "apps/bench/harness.py"))


def contest(their_answer, target):
    costs = iter([4, 6, 50])
    peer = harness.Peer("peer", lambda: harness.Timing(next(costs), their_answer), target)
    return harness.Contest("s", lambda: harness.Timing(2, 1.0), [peer], tolerance=0.1)


@pytest.mark.parametrize(("target", "missed"), [(3, False), (3.1, True), (None, False)])
def test_the_median_ratio_meets_or_misses_the_target(target, missed):
    (outcome,) = harness.play(contest(1.05, target), rounds=3)
    assert outcome.ratios == [2, 3, 25]
    assert outcome.missed == missed


@pytest.mark.parametrize("answer", [1.2, math.nan])
def test_a_different_answer_fails_the_row(answer):
    with pytest.raises(harness.RowFailed, match="peer answers"):
        harness.play(contest(answer, 1), rounds=3)
