"""Ensembles against theory. On a map of one cell, the series tell all that the maps should."""

import numpy as np
import pytest
from scipy import optimize, stats

from support.significance import assert_drawn_from

ONE_CELL = {"rows": 1, "cols": 1, "cell_size": 100}


def test_extinction_follows_branching_theory(kudzu):
    """Each individual survives with 0.5 and has Poisson(0.8) young, on a map without an edge."""
    result = kudzu.simulate(
        {
            "replicates": 3000,
            "grid": {"rows": 2, "cols": 3, "cell_size": 100, "edge": "wrap"},
            "time": {"steps": 25},
            "population": {"competition": "none", "survival": 0.5, "fecundity": 0.8},
            "dispersal": ({"kernel": "matrix", "weights": ([0, 1, 0], [1, 1, 1], [0, 1, 0])},),
            "introductions": ({"row": 0, "col": 0, "count": 2},),
            "output": {"maps": False},
        }
    )

    def generating(q):
        return (0.5 + 0.5 * q) * np.exp(0.8 * (q - 1))

    by_step = [generating(0)]
    while len(by_step) < 25:
        by_step.append(generating(by_step[-1]))
    extinct = (result["total"][:, 1:] == 0).sum(axis=0)
    assert_drawn_from(extinct, stats.binom(3000, np.square(by_step)))
    ultimately = optimize.brentq(lambda q: generating(q) - q, 0, 0.99) ** 2
    assert_drawn_from(extinct[-1], stats.binom(3000, ultimately))


@pytest.mark.parametrize("count", [3, 10**9])
def test_maps_are_exact_summaries_of_the_replicates(kudzu, count):
    result = kudzu.simulate(
        {
            "replicates": 201,
            "grid": ONE_CELL,
            "time": {"steps": 14},
            "population": {"capacity": count, "cell_survival": 0.7},
            "introductions": ({"row": 0, "col": 0, "count": 1, "rate": 0.15},)
            + (({"fraction": 0.5, "count": count, "step": 9},) if count > 3 else ()),
            "output": {"every": 4},
        },
        "--threads=3",
    )
    steps = result["snapshot_step"]
    assert steps.tolist() == [0, 4, 8, 12, 14]
    counts = result["total"][:, steps].astype(float)
    for name, expected in {
        "probability": (counts > 0).mean(axis=0),
        "abundance_mean": counts.mean(axis=0),
        "abundance_variance": counts.var(axis=0),
    }.items():
        np.testing.assert_allclose(result[name].ravel(), expected, rtol=1e-7, err_msg=name)

    occupied = result["total"] > 0
    arrival = occupied.argmax(axis=1)[occupied.any(axis=1)]
    assert 150 < len(arrival) < 201
    assert result["arrival_mean"] == np.float32(arrival.mean())
    nearest = steps[::-1][np.abs(arrival[:, None] - steps[::-1]).argmin(axis=1)]
    ranked = [*sorted(nearest), *[-1] * 201]
    for name, rank in {"arrival_q05": 11, "arrival_median": 101, "arrival_q95": 191}.items():
        assert result[name] == ranked[rank - 1], name
