"""When the members of a stage with a duration pass on."""

import numpy as np
import pytest
from scipy import stats

from support.landscapes import plain_grid
from support.significance import assert_drawn_from

LAID = 1000
EVERY_STEP = ({"rate": LAID},)


def hatch(kudzu, egg, time, introductions):
    """The eggs that have been laid, and those that have hatched, up to each step."""
    settings = {
        "grid": plain_grid(1, 1),
        "time": time,
        "population": {
            "competition": "none",
            "fecundity": 0,
            "stages": ({"name": "egg"} | egg, {"name": "larva"}),
        },
        "introductions": introductions,
        "output": {"maps": False},
    }
    result = kudzu.simulate(settings)
    return (np.ravel(result[name]).astype(int) for name in ("total", "total_larva"))


def delayed(counts, steps):
    return np.concatenate([np.zeros(steps, int), counts[:-steps]])


def test_eggs_of_24_days_all_hatch_on_day_24(kudzu):
    days = {"start": "2021-05-01", "steps": 30, "step_length": "1 day"}
    _, hatched = hatch(kudzu, {"duration": "24 days"}, days, ({"row": 0, "col": 0, "count": LAID},))
    assert hatched.tolist() == [0] * 24 + [LAID] * 7


@pytest.mark.parametrize(
    ("duration", "develop", "steps"),
    [
        (1, None, 1),
        (3, None, 3),
        (63, None, 63),
        (64, None, 64),
        (240, 10, 24),
        (1, 0.3, 4),
        (4.9, 0.1, 49),
        (2, 7, 1),
    ],
)
def test_up_to_64_steps_are_exact_under_continuous_laying(kudzu, duration, develop, steps):
    egg = {"duration": duration, "develop": develop}
    laid, hatched = hatch(kudzu, egg, {"steps": 300}, EVERY_STEP)
    assert hatched.tolist() == delayed(laid, steps).tolist()


@pytest.mark.parametrize("steps", [65, 100, 129, 365, 1000])
def test_beyond_64_steps_they_are_early_by_under_a_64th(kudzu, steps):
    laid, hatched = hatch(kudzu, {"duration": steps}, {"steps": 3 * steps}, EVERY_STEP)
    assert np.all(hatched >= delayed(laid, steps))
    assert np.all(hatched <= delayed(laid, steps - (steps - 1) // 64))


def test_uneven_progress_is_summed_and_zero_stops_the_clock(kudzu):
    monthly = [0, 0, 3, 40, 170, 310, 420, 390, 200, 55, 4, 0]
    time = {"start": "2021-01-01", "steps": 60, "step_length": "1 month"}
    duration = 1000
    egg = {"duration": duration, "develop": {"monthly": monthly}}
    laid, hatched = hatch(kudzu, egg, time, EVERY_STEP)
    clock = np.cumsum([0, *monthly * 5])
    progress = np.subtract.outer(clock, clock)
    each_step = np.diff(laid, prepend=0)
    assert np.all(hatched >= (progress >= duration) @ each_step)
    assert np.all(hatched <= (progress >= duration * 63 / 64) @ each_step)


def test_each_cohort_has_had_the_risks_of_its_whole_stay(kudzu):
    rate, survival, steps = 1e6, 0.9, 24
    egg = {"duration": steps, "survival": survival}
    _, hatched = hatch(kudzu, egg, {"steps": 200}, ({"rate": rate},))
    assert_drawn_from(np.diff(hatched)[steps:], stats.poisson(rate * survival**steps))
