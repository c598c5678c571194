"""Steps that begin anew each 1 January."""

from datetime import date, timedelta

import numpy as np
import pytest

from support.maps import scenario

WEEKS = {"start": "2011", "end": "2013", "step_length": "1 week", "restart_yearly": True}
CELL = {"rows": 1, "cols": 1, "cell_size": 100}


def first_days(start, last_year, length):
    """Walks on while a whole step is left of 365 days. The last entry is the day after the run."""
    days = [start]
    while days[-1].year <= last_year:
        fits = days[-1].timetuple().tm_yday - 1 + 2 * length <= 365
        days.append(days[-1] + timedelta(length) if fits else date(days[-1].year + 1, 1, 1))
    return days


@pytest.mark.parametrize(
    ("start", "length", "steps"),
    [
        ("2011-01-01", 7, 156),
        ("2011-01-01", 5, 219),
        ("2012-01-01", 2, 364),
        ("2012-03-10", 7, 42 + 52),
        ("2012-12-29", 14, 1 + 26),
    ],
)
def test_dates_of_steps(kudzu, start, length, steps):
    time = WEEKS | {"start": start, "step_length": f"{length} days"}
    result = kudzu.simulate({"grid": CELL, "time": time, "introductions": ({"row": 0, "col": 0},)})
    expected = first_days(date.fromisoformat(start), 2013, length)
    assert len(expected) == steps + 1
    assert result["date"].tolist() == [(day - date(1970, 1, 1)).days for day in expected]


def bands_read(kudzu, bands, **keys):
    kudzu.raster("a.tif", np.arange(1, bands + 1).reshape(-1, 1, 1) * 100)
    settings = scenario(
        {"a": {"file": "a.tif", **keys}},
        time=WEEKS,
        population={"capacity": "a"},
        introductions=({"rate": 1e6},),
        output={"every": 0},
    )
    return (kudzu.simulate(settings)["total"][0, 1:] / 100).tolist()


def test_weekly_stacks_keep_to_the_steps(kudzu):
    rule = {"start": "2011", "step_length": "1 week"}
    assert bands_read(kudzu, 156, **rule) == list(range(1, 157))
    assert bands_read(kudzu, 52, repeat=True) == 3 * list(range(1, 53))
    unbroken = bands_read(kudzu, 157, **rule, restart_yearly=False)
    assert unbroken[52] == pytest.approx((6 * 53 + 54) / 7, abs=0.01)


def test_what_is_given_by_the_year_adds_up(kudzu):
    result = kudzu.simulate(
        {
            "grid": CELL,
            "time": WEEKS | {"step_length": "100 days"},
            "population": {"competition": "none", "survival": {"value": 0.5, "per": "1 year"}},
            "introductions": ({"row": 0, "col": 0, "count": 10**8},),
        }
    )
    np.testing.assert_allclose(result["total"][0, ::3], 1e8 / 2 ** np.arange(4), rtol=2e-3)


def test_dated_treatment_falls_in_the_long_last_step(kudzu):
    result = kudzu.simulate(
        {
            "grid": CELL,
            "time": WEEKS,
            "population": {"survival": 1},
            "introductions": ({"row": 0, "col": 0},),
            "treatments": ({"dates": ["2012-12-31"], "where": 1, "kill": 1},),
        }
    )
    assert result["total"][0].tolist().index(0) == 104


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"step_length": "1 month"}, "no days to spare"),
        ({"step_length": "1 day"}, "no days to spare"),
        ({"step_length": "183 days"}, '"1 year"'),
        ({"start": None, "end": None, "step_length": None, "steps": 3}, "start"),
    ],
)
def test_steps_that_cannot_restart(kudzu, keys, words):
    message = kudzu.refused("check", kudzu.scenario({"grid": CELL, "time": WEEKS | keys}))
    assert "restart_yearly" in message
    assert words in message
