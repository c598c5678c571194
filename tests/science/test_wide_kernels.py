"""Kernels too wide for a stencil, from so many parents that only the transform can carry them:
as jumps, these propagules would pass the limit and end the run."""

import numpy as np
import pytest
from scipy import stats

from support.landscapes import release, simulate_on
from support.significance import assert_poisson_map

SHAPE = 330, 710
FECUNDITY = 37.3
PLACES = {(0, 0): 4e6, (129, 383): 9e6, (200, 390): 3, (329, 700): 6e6}
MATRIX = np.random.default_rng(1).random((91, 141)).round(3) ** 4


def sources():
    counts = np.zeros(SHAPE)
    for place, count in PLACES.items():
        counts[place] = count
    return counts


def expected_arrivals(chances, edge, places=PLACES):
    """Adds the kernel around each source, cell by cell."""
    expected = np.zeros(SHAPE)
    offsets = np.indices(chances.shape) - np.reshape(chances.shape, (2, 1, 1)) // 2
    for place, count in places.items():
        row, col = offsets + np.reshape(place, (2, 1, 1))
        kept = (edge == "wrap") | ((row >= 0) & (row < SHAPE[0]) & (col >= 0) & (col < SHAPE[1]))
        at = row[kept] % SHAPE[0], col[kept] % SHAPE[1]
        np.add.at(expected, at, count * FECUNDITY * chances[kept])
    return expected


def gaussian_chances(cells):
    beyond = stats.norm.sf(
        np.abs(np.arange(-9 * cells, 9 * cells + 1)) + np.c_[[-0.5, 0.5]], 0, cells
    )
    return np.outer(beyond[0] - beyond[1], beyond[0] - beyond[1])


@pytest.mark.parametrize("edge", ["absorbing", "wrap"])
def test_a_lopsided_matrix(kudzu, edge):
    entry = {"kernel": "matrix", "weights": MATRIX.tolist()}
    landed = release(kudzu, [entry], {}, sources(), FECUNDITY, edge=edge)
    assert_poisson_map(landed, expected_arrivals(MATRIX / MATRIX.sum(), edge))


def test_a_gaussian_keeps_its_tail(kudzu):
    landed = release(kudzu, [{"kernel": "gaussian", "scale": 3000}], {}, sources(), FECUNDITY)
    assert_poisson_map(landed, expected_arrivals(gaussian_chances(30), "absorbing"))


def test_parents_too_few_for_one_quantum_still_breed(kudzu):
    """Beside a crowd, the output of the others rounds to nothing and must fly."""
    counts = np.zeros(SHAPE)
    counts[0, 0], counts[200:, 500:] = 9e6, 1
    landed = release(kudzu, [{"kernel": "gaussian", "scale": 3000}], {}, counts, FECUNDITY)
    along = [
        np.sum(np.diff(stats.norm.cdf(np.arange(side + 1) - 0.5, parents[:, None], 30)), 0)
        for side, parents in ((330, np.arange(200, 330)), (710, np.arange(500, 710)))
    ]
    assert_poisson_map(landed[:, 300:], FECUNDITY * np.outer(*along)[:, 300:])


def test_stages_get_the_same_propagule_pressure(kudzu):
    settings = {
        "time": {"steps": 1},
        "population": {
            "competition": "none",
            "survival": 0,
            "stages": ({"name": "seed", "advance": 0}, {"name": "plant", "fecundity": FECUNDITY}),
        },
        "dispersal": ({"kernel": "gaussian", "scale": 3000},),
        "introductions": ({"layer": "sources", "stage": "plant"},),
    }
    landed = simulate_on(kudzu, settings, {"sources": sources()})["abundance"][-1]
    assert_poisson_map(landed, expected_arrivals(gaussian_chances(30), "absorbing"))
