"""The recipes of docs/peers.md against RangeShifter batch bcba91e and steps 874e58e.

The figures are the mean and standard deviation of the last step's total, and the number of runs.
"""

import pytest

from support.landscapes import landing_chances
from support.recipes import Figures, assert_like, last_totals


def run_recipe(kudzu, name, changes=None):
    return last_totals(kudzu, "peers.md", name, {"replicates": 1000} | (changes or {}))


def test_the_share_of_jumps_that_leave_their_cell():
    jumps = {"kernel": "exponential", "scale": 200, "start": "anywhere"}
    assert 1 - landing_chances(jumps, 1)[1, 1] == pytest.approx(0.7984, abs=0.0005)


def test_rangeshifter_without_crowding(kudzu):
    changes = {"population.capacity": 10**6, "population.fecundity": 1.5, "time.steps": 10}
    totals = run_recipe(kudzu, "rangeshifter", changes)
    assert_like(totals, Figures(5149.6, 774.6, 300), visible=0.06)


def test_rangeshifter_crowds_births_at_the_source(kudzu):
    assert_like(run_recipe(kudzu, "rangeshifter"), Figures(16253.5, 1519.9, 200))


def test_steps_without_crowding(kudzu):
    changes = {"population.competition": "none", "population.capacity": None}
    assert_like(run_recipe(kudzu, "steps", changes), Figures(43404.9, 1083.5, 30))


def test_steps_with_a_ceiling(kudzu):
    totals = run_recipe(kudzu, "steps")
    # The first figures are of a ceiling without steps's rounding, which lowers the mean by 4%.
    assert_like(totals, Figures(9303, 92, 30))
    assert totals.mean() == pytest.approx(8932.5, rel=0.05)
