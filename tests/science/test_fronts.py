"""Fronts along a strip whose edges wrap, against the theory of integrodifference models."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from support.landscapes import landing_chances, simulate_on


def spread(kudzu, population, entry, shape, steps, seeded=1, **settings):
    """Starts `seeded` full columns in the middle of the strip."""
    start = np.zeros(shape)
    start[:, shape[1] // 2 : shape[1] // 2 + seeded] = population["capacity"]
    settings = {
        "grid": {"like": "start", "edge": "wrap"},
        "time": {"steps": steps},
        "population": population,
        "dispersal": (entry,),
        "introductions": ({"layer": "start"},),
        "output": {"every": 0},
    } | settings
    return simulate_on(kudzu, settings, {"start": start})


def front_position(result, capacity):
    """How many cells each of the two fronts has gone, by the area filled; a mean of replicates."""
    return result["total"].mean(axis=0) / (2 * capacity * len(result["y"]))


def logistic(capacity, survival, fecundity):
    return {
        "competition": "beverton-holt",
        "capacity": capacity,
        "survival": survival,
        "fecundity": fecundity,
    }


@pytest.mark.parametrize(
    ("entry", "survival", "fecundity"),
    [
        ({"kernel": "gaussian", "scale": 150}, 0, 2.5),
        ({"kernel": "exponential", "scale": 80}, 0.5, 1.2),
    ],
    ids=["gaussian", "exponential"],
)
def test_front_speed_is_the_linear_one(kudzu, entry, survival, fecundity):
    """The speed is min over s of ln(R M(s)) / s, where survivors add to R M(s) but do not move.

    Whole individuals make a front lag. The leading term, in 1 / ln^2 N (Brunet and Derrida), is 1%
    and 4% here and overstates the lag, so the speed lies between the two theories: more than five
    standard errors from either.
    """
    capacity, reach = 4 * 10**8, 40
    along = landing_chances(entry, reach).sum(axis=0)
    along[along < 1e-14] = 0

    def speed(s):
        return np.log(survival + fecundity * along @ np.exp(s * np.arange(-reach, reach + 1))) / s

    best = optimize.minimize_scalar(speed, bounds=(0.1, 1.1), method="bounded")
    s, linear = best.x, best.fun
    curvature = (speed(s + 0.01) - 2 * linear + speed(s - 0.01)) / 0.01**2
    lag = np.pi**2 * s**2 * curvature / (2 * np.log(capacity) ** 2)

    population = logistic(capacity, survival, fecundity)
    result = spread(kudzu, population, entry, (1, 2600), 600, replicates=2)
    position = front_position(result, capacity)
    measured = (position[600] - position[150]) / 450
    assert linear - lag < measured < linear


def test_a_cauchy_front_accelerates_unless_its_tail_is_cut(kudzu):
    def speeds(entry):
        result = spread(kudzu, logistic(1000, 0, 2), entry, (1, 6000), 20, replicates=8)
        return np.diff(front_position(result, 1000)[8::4]) / 4

    cauchy = {"kernel": "cauchy", "scale": 50}
    # In the reference model the speed grows 3.4-fold and then 2.6-fold.
    assert all(later > 2 * earlier for earlier, later in pairwise(speeds(cauchy)))
    cut = speeds(cauchy | {"max_distance": 300})
    assert cut[-1] > 0.5, "a front that stands still is steady too"
    assert_allclose(cut[-1], cut[-2], rtol=0.1)


def test_a_strong_allee_effect_halts_a_front(kudzu):
    """The cells beside the front get too few propagules to pass the threshold, and stay sinks."""
    capacity, allee, weights = 10_000, 5_000, [0.02, 0.96, 0.02]
    population = {"capacity": capacity, "survival": 0.5, "fecundity": 2}
    entry = {"kernel": "matrix", "weights": (weights,)}
    free = spread(kudzu, population, entry, (200, 41), 150, seeded=5)["abundance"][-1]
    held = spread(kudzu, population | {"allee": allee}, entry, (200, 41), 150, seeded=5)

    n = held["abundance"][0, 0].astype(float)
    for _ in range(150):
        arrivals = np.convolve(2 * n * n / (n + allee), weights, "same")
        n = 0.5 * n + (capacity - 0.5 * n) * -np.expm1(-arrivals / capacity)
    assert np.all(free > capacity / 2)
    assert np.all(np.sum(held["abundance"][-1] > capacity / 2, axis=1) == 5)
    # Ten individuals and 1% are together more than seven standard errors in every column.
    assert_allclose(held["abundance"][-1].mean(axis=0), n, rtol=0.01, atol=10)
