"""Every occasion of a schedule acts, however many fall in one step, and in their dates' order."""

import numpy as np
import pytest
from scipy import stats

from support.landscapes import plain_grid
from support.significance import assert_distributed, assert_drawn_from

CROWD = 100_000
THREE_DATES = ["2020-04-01", "2020-06-01", "2020-09-01"]


def still(kudzu, length="1 year", steps=1, start="2020-01-01", **plan):
    """Nine cells of a hectare, with a crowd that neither breeds nor dies in the middle one."""
    settings = {
        "grid": plain_grid(3, 3),
        "time": {"start": start, "steps": steps, "step_length": length},
        "population": {"capacity": CROWD},
        "introductions": ({"row": 1, "col": 1, "count": CROWD},),
    }
    return kudzu.simulate(settings | plan)


@pytest.mark.parametrize("rng", ["philox", "xorwow"])
@pytest.mark.parametrize(
    "schedule",
    [
        {"dates": THREE_DATES},
        {"dates": THREE_DATES[:1] * 3},
        {"at_steps": [1, 1, 1]},
        {"months": [4, 6, 9]},
    ],
)
def test_three_treatments_in_one_step_act_and_cost_three_times(kudzu, schedule, rng):
    result = still(kudzu, treatments=(schedule | {"kill": 0.5, "cost_per_ha": 1},), rng=rng)
    assert_drawn_from(result["total"][0, 1], stats.binom(CROWD, 0.125))
    assert result["cost"][0].tolist() == result["treated_ha"][0].tolist() == [0, 27]


def test_the_occasions_of_one_step_draw_independently(kudzu):
    """With one individual a cell, draws that repeated themselves would spare and find the same."""
    full = {"grid": plain_grid(60, 60), "introductions": ({"fraction": 1},), "population": {}}
    result = still(kudzu, treatments=({"dates": THREE_DATES, "kill": 0.5},), **full)
    assert_drawn_from(result["total"][0, 1], stats.binom(3600, 0.125))
    result = still(kudzu, surveys=({"dates": THREE_DATES, "detect": 0.5},), **full)
    assert_distributed(result["found"][1], stats.binom(3, 0.5))


def test_the_map_of_finds_has_room_for_every_survey_of_a_step(kudzu):
    result = still(
        kudzu,
        population={"capacity": 200},
        surveys=({"months": list(range(1, 13)), "cost_per_ha": 2},),
    )
    assert result["found"][1, 1, 1] == result["detected"][0, 1] == 12 * 200
    assert result["cost"][0, 1] == 12 * 18


@pytest.mark.parametrize(
    ("length", "start", "schedule", "times"),
    [
        ("3 months", "2020-01-01", {"months": [2, 3, 8]}, [2, 0, 1, 0]),
        ("3 months", "2020-01-10", {"months": [1, 4, 12]}, [1, 1, 0, 1]),
        ("3 months", "2020-01-20", {"months": [1, 4, 12]}, [1, 0, 0, 2]),
        ("70 days", "2020-01-01", {"months": [1, 2, 3, 4, 5]}, [2, 3, 0, 0]),
        ("2 years", "2020-01-01", {"months": [6]}, [2, 2, 2, 2]),
        ("1 year", "2020-01-01", {"months": [4, 9], "from": "2020-07-01"}, [1, 2, 2, 2]),
        ("1 year", "2020-01-01", {"months": [4, 9], "until": "2021-04-02"}, [2, 1, 0, 0]),
        ("1 year", "2020-01-01", {"months": [4, 9], "from_step": 3}, [0, 0, 2, 2]),
        ("1 month", "2020-01-20", {"months": [2]}, [0, 1, 0, 0]),
        ("2 weeks", "2020-01-01", {"months": [1]}, [1, 1, 1, 0]),
    ],
)
def test_a_month_acts_once_in_a_long_step_and_in_each_short_one(
    kudzu, length, start, schedule, times
):
    result = still(kudzu, length, 4, start, treatments=(schedule | {"kill": 0.1},))
    assert (result["treated_ha"][0, 1:] / 9).tolist() == times


@pytest.mark.parametrize(
    ("survey", "treatment", "removed"),
    [
        ({"dates": ["2020-05-01"]}, {"dates": ["2020-06-01", "2021-01-01"]}, [CROWD, 0]),
        ({"dates": ["2020-06-01"]}, {"dates": ["2020-06-01", "2021-01-01"]}, [CROWD, 0]),
        ({"dates": ["2020-07-01"]}, {"dates": ["2020-06-01", "2021-01-01"]}, [0, CROWD]),
        ({"months": [9]}, {"months": [4]}, [0, CROWD]),
        ({"months": [6]}, {"dates": ["2020-06-02", "2021-01-01"]}, [CROWD, 0]),
        ({"dates": ["2020-06-29"]}, {"months": [6]}, [CROWD, 0]),
        ({"every": 1}, {"months": [1]}, [CROWD, 0]),
        ({"months": [12]}, {"every": 1}, [CROWD, 0]),
    ],
)
def test_a_treatment_responds_to_earlier_surveys_alone(kudzu, survey, treatment, removed):
    cull = treatment | {"where": "detected", "kill": 1}
    result = still(kudzu, steps=2, surveys=(survey,), treatments=(cull,))
    assert result["removed"][0, 1:].tolist() == removed


def test_each_round_of_survey_and_response_takes_its_share(kudzu):
    rounds = {"months": [3, 6, 9]}
    cull = rounds | {"where": "detected", "kill": 0.5}
    result = still(kudzu, surveys=(rounds,), treatments=(cull,))
    assert_drawn_from(result["total"][0, 1], stats.binom(CROWD, 0.125))
    assert result["detected"][0, 1] == pytest.approx(1.75 * CROWD, rel=0.01)


def test_a_treatment_spares_those_who_are_introduced_after_it(kudzu):
    days = {"2020-03-01": 1, "2020-06-01": 10, "2020-06-02": 100, "2020-11-01": 1000}
    result = still(
        kudzu,
        introductions=tuple({"row": 1, "col": 1, "date": d, "count": n} for d, n in days.items()),
        treatments=({"dates": ["2020-06-01"], "kill": 1},),
    )
    assert (result["removed"][0, 1], result["total"][0, 1]) == (11, 1100)


@pytest.mark.parametrize(
    ("length", "start", "schedule", "budget", "costs"),
    [
        ("1 year", "2020-01-01", {"months": [4, 6, 9]}, {"per_step": 20}, [20, 20]),
        ("1 year", "2020-01-01", {"months": [4, 6, 9]}, {"per_year": 20}, [20, 20]),
        # March 2021 leaves 3 for that September.
        ("1 year", "2020-07-01", {"months": [3, 9]}, {"per_year": 12}, [9 + 9, 3 + 9]),
        ("2 years", "2020-01-01", {"months": [3, 9]}, {"per_year": 12}, [24, 24]),
        ("2 years", "2020-01-01", {"dates": THREE_DATES}, {"per_year": 12}, [12, 0]),
        ("2 years", "2020-01-01", {"every": 1}, {"per_year": 4}, [8, 8]),
    ],
)
def test_each_occasion_is_paid_from_the_budget_of_its_date(
    kudzu, length, start, schedule, budget, costs
):
    cull = schedule | {"kill": 0.1, "cost_per_ha": 1}
    result = still(kudzu, length, 2, start, treatments=(cull,), budget=budget)
    np.testing.assert_array_equal(result["cost"][0, 1:], costs)
