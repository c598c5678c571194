"""Ensembles against theory. On a map of one cell, the series tell all that the maps should."""

import numpy as np
import pytest
from scipy import optimize, stats

from support.outbreaks import outbreak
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
    ranked = [*sorted(arrival), *[-1] * 201]
    for name, rank in {"arrival_q05": 11, "arrival_median": 101, "arrival_q95": 191}.items():
        assert result[name] == ranked[rank - 1], name


@pytest.mark.parametrize(("replicates", "steps"), [(21, 300), (255, 30), (256, 31)])
def test_quantiles_of_arrival_do_not_wait_for_a_snapshot(kudzu, replicates, steps):
    """Few replicates are listed one by one, and many are counted by step."""
    result = kudzu.simulate(
        {
            "replicates": replicates,
            "grid": ONE_CELL,
            "time": {"steps": steps},
            "population": {"capacity": 1},
            "introductions": ({"row": 0, "col": 0, "count": 1, "rate": 2 / steps},),
            "output": {"every": 0},
        }
    )
    occupied = result["total"] > 0
    arrival = occupied.argmax(axis=1)[occupied.any(axis=1)]
    assert result["arrival_mean"] == np.float32(arrival.mean())
    ranked = [*sorted(arrival), *[-1] * replicates]
    for name, share in {"arrival_q05": 0.05, "arrival_median": 0.5, "arrival_q95": 0.95}.items():
        exact = ranked[int(np.ceil(share * replicates)) - 1]
        assert result[name] == exact, name


@pytest.mark.parametrize("replicates", [9, 300])
def test_quantiles_of_arrival_are_where_the_chance_passes_them(kudzu, replicates):
    """Nobody dies, so a cell's chance of being occupied is its chance of having been reached."""
    grid = {"rows": 35, "cols": 131, "cell_size": 100}
    settings = outbreak(grid=grid, time={"steps": 24}, replicates=replicates)
    arrived = np.rint(
        kudzu.simulate(settings | {"output": {"every": 1}})["probability"] * replicates
    )
    result = kudzu.simulate(settings | {"output": {"every": 12}})
    for name, percent in {"arrival_q05": 5, "arrival_median": 50, "arrival_q95": 95}.items():
        enough = 100 * arrived >= percent * replicates
        np.testing.assert_array_equal(result[name], np.where(enough[-1], enough.argmax(axis=0), -1))
        assert (result[name] == 0).sum() == 1
