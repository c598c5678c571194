"""The series, window statistics, levels and arrival times against brute force."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.landscapes import simulate_on

FLOAT32_ROUNDING = 2.0**-23


def moments(counts):
    """The mean and population variance, exactly, rounded once."""
    counts = [int(count) for count in counts]
    mean = Fraction(sum(counts), len(counts))
    return float(mean), float(Fraction(sum(c * c for c in counts), len(counts)) - mean * mean)


def window_moments(counts, inside, window):
    half, found = window // 2, []
    for row, col in np.argwhere(inside):
        around = np.s_[max(row - half, 0) : row + half + 1, max(col - half, 0) : col + half + 1]
        found.append(moments(counts[around][inside[around]]))
    return np.array(found).T


def check_analysis(result, inside, window):
    for step, counts in enumerate(result["abundance"]):
        living = np.where(inside, counts, 0).astype(np.int64)
        assert result["total"][0, step] == living.sum()
        assert result["occupied"][0, step] == np.count_nonzero(living)
        series = result["mean"][0, step], result["variance"][0, step]
        assert_allclose(series, moments(counts[inside]), rtol=1e-12)
        centroid = result["centroid_x"][0, step], result["centroid_y"][0, step]
        weighted = living.sum(axis=0) @ result["x"], living.sum(axis=1) @ result["y"]
        assert_allclose(centroid, np.divide(weighted, living.sum()), rtol=1e-12)

        expected = window_moments(counts, inside, window)
        for name, values in zip(("window_mean", "window_variance"), expected, strict=True):
            assert_allclose(result[name][step][inside], values, rtol=FLOAT32_ROUNDING)
            assert_allclose(result[f"{name}_max"][0, step], values.max(), rtol=FLOAT32_ROUNDING)


def invasion(kudzu, shape, analysis, edge="absorbing"):
    rng = np.random.default_rng(1)
    inside = rng.random(shape) > 0.15
    inside[0, 0] = True
    settings = {
        "grid": {"like": "hosts", "edge": edge},
        "time": {"steps": 3},
        "population": {"capacity": "hosts", "survival": 0.8, "fecundity": 2},
        "dispersal": ({"kernel": "exponential", "scale": 100},),
        "introductions": ({"row": 0, "col": 0, "count": 25}, {"fraction": 0.03, "count": 20}),
        "analysis": analysis,
    }
    hosts = np.where(inside, rng.integers(30, 60, shape), np.nan)
    return simulate_on(kudzu, settings, {"hosts": hosts}), inside


@pytest.mark.parametrize(
    ("shape", "window"),
    [((1, 1), 3), ((2, 5), 1), ((1, 131), 9), ((67, 1), 5), ((37, 71), 7), ((13, 17), 255)],
    ids=str,
)
def test_series_and_windows(kudzu, shape, window):
    check_analysis(*invasion(kudzu, shape, {"window": window}), window)


def test_windows_are_clipped_even_where_the_edge_wraps(kudzu):
    check_analysis(*invasion(kudzu, (11, 13), {"window": 5}, "wrap"), 5)


@pytest.mark.parametrize("typical", [10**6, 2 * 10**9])
def test_a_tiny_variance_of_huge_counts(kudzu, typical):
    extra = np.random.default_rng(2).integers(3, size=(19, 23))
    extra[:8, :8] = 1
    settings = {
        "time": {"steps": 1},
        "population": {"competition": "none"},
        "introductions": ({"fraction": 1, "count": typical - 1}, {"layer": "extra"}),
        "analysis": {"window": 5},
    }
    result = simulate_on(kudzu, settings, {"extra": extra})
    assert_array_equal(result["abundance"][-1], typical - 1 + extra)
    check_analysis(result, np.ones(extra.shape, bool), 5)


@pytest.mark.parametrize("levels", [[7], [0, 10, 20, 50], [0.5, 1.5, 2.25, 8, 30.5]], ids=str)
def test_a_level_is_the_nearest_and_ties_go_down(kudzu, levels):
    result, inside = invasion(kudzu, (37, 53), {"levels": levels})
    counts = result["abundance"][:, inside]
    assert {1, 5, 15} <= set(counts.ravel()), "the ties must occur"
    assert_array_equal(result["level"][:, inside], np.abs(counts[..., None] - levels).argmin(-1))


def test_arrival_is_the_first_step_occupied(kudzu):
    result, inside = invasion(kudzu, (37, 53), None)
    occupied = result["abundance"][:, inside] > 0
    expected = np.where(occupied.any(axis=0), occupied.argmax(axis=0), -1)
    assert set(expected) == {-1, 0, 1, 2, 3}
    assert_array_equal(result["arrival"][inside], expected)
