"""Survival, establishment and introduction against their binomial laws."""

import numpy as np
import pytest
from scipy import stats

from support.landscapes import plain_grid, simulate_on
from support.significance import assert_distributed, assert_drawn_from

generators = pytest.mark.parametrize("rng", ["philox", "xorwow"])


def full_map(side, count, steps=1, **population):
    return {
        "grid": plain_grid(side, side),
        "time": {"steps": steps},
        "population": {"capacity": count} | population,
        "introductions": ({"fraction": 1, "count": count},),
    }


@generators
@pytest.mark.parametrize(
    ("count", "chance"),
    [(1, 0.3), (7, 0.5), (20, 0.97), (100, 0.02), (255, 0.6), (5000, 0.999), (10**9, 0.37)],
)
def test_survivors_are_binomial(kudzu, rng, count, chance):
    survivors = kudzu.simulate(full_map(300, count, survival=chance) | {"rng": rng})["abundance"][1]
    assert_distributed(survivors, stats.binom(count, chance))
    assert_drawn_from(survivors.sum(dtype=np.int64), stats.binom(count * survivors.size, chance))


@generators
@pytest.mark.parametrize("key", ["survival", "cell_survival"])
@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("chance", [0, 1])
def test_certainty_has_no_exception(kudzu, rng, key, count, chance):
    total = kudzu.simulate(full_map(200, count, 3, **{key: chance}) | {"rng": rng})["total"][0]
    assert total.tolist() == [count * 200**2] + [chance * count * 200**2] * 3


def test_one_death_in_a_hundred_million_over_64_million_cells(kudzu):
    """Expects 15.4 deaths. A float32 chance would give none, and a 24-bit uniform 92."""
    steps = 24
    settings = full_map(8000, 1, steps, survival=1 - 1e-8) | {"output": {"maps": False}}
    total = kudzu.simulate(settings)["total"][0].astype(np.int64)
    assert total[0] == 8000**2
    assert_drawn_from(total[0] - total[-1], stats.poisson(steps * 8000**2 * 1e-8), "deaths")


@generators
@pytest.mark.parametrize("chance", [1e-8, 1 - 1e-8])
def test_extreme_chances_in_crowded_cells(kudzu, rng, chance):
    """Nine million million individuals, so 90,000 exceptions are expected: 2% would show."""
    total = kudzu.simulate(full_map(300, 10**8, survival=chance) | {"rng": rng})["total"][0]
    exceptions = total[1] if chance < 0.5 else total[0] - total[1]
    assert_drawn_from(exceptions, stats.poisson(90_000))


@generators
def test_draws_are_independent_between_cells_steps_and_replicates(kudzu, rng):
    settings = full_map(500, 1, 2, survival=0.5) | {"rng": rng, "replicates": 3}
    result = kudzu.simulate(settings | {"output": {"every": 1}})
    alive = result["abundance"][1]
    pairs = [(alive[:, :-lag], alive[:, lag:]) for lag in (1, 2, 3, 4, 8, 16, 32)]
    pairs += [(alive[:-lag], alive[lag:]) for lag in (1, 2, 4)]
    agreements = [np.sum(a == b) for a, b in pairs]
    assert_drawn_from(agreements, stats.binom([a.size for a, _ in pairs], 0.5), "agreement")
    assert_drawn_from(result["total"][:, 2], stats.binom(500**2, 0.25))
    assert len({tuple(series) for series in result["total"]}) == 3


@generators
def test_a_cell_dies_whole_with_its_recruits(kudzu, rng):
    settings = full_map(400, 10, survival=0.5, fecundity=1000, cell_survival=0.7) | {"rng": rng}
    counts = kudzu.simulate(settings)["abundance"][1]
    assert set(np.unique(counts)) == {0, 10}
    assert_drawn_from(np.count_nonzero(counts), stats.binom(counts.size, 0.7))


@generators
@pytest.mark.parametrize("sites", [None, 100])
def test_recruits_are_binomial_on_the_free_hosts(kudzu, rng, sites):
    settings = full_map(300, 31, sites=sites, fecundity=4, establishment=0.6)
    settings |= {"rng": rng, "introductions": ({"fraction": 1, "count": 9},)}
    recruits = kudzu.simulate(settings)["abundance"][1] - 9
    assert_distributed(recruits, stats.binom(31 - 9, -np.expm1(-9 * 4 * 0.6 / (sites or 31))))


@generators
def test_occupancy_follows_its_closed_form(kudzu, rng):
    """Even columns are occupied, and send a quarter of their propagules to the next one east."""
    start = np.tile([1, 0], (600, 300))
    settings = {
        "rng": rng,
        "time": {"steps": 1},
        "population": {"survival": 0.4, "cell_survival": 0.9, "fecundity": 2, "establishment": 0.7},
        "dispersal": ({"kernel": "matrix", "weights": ([0, 3, 1],)},),
        "introductions": ({"layer": "start"},),
    }
    after = simulate_on(kudzu, settings, {"start": start})["abundance"][1]
    for n, arrivals in (1, 1.5), (0, 0.5):
        chance = 0.9 * (1 - (1 - n * 0.4) * np.exp(-arrivals * 0.7))
        assert_drawn_from(after[start == n].sum(), stats.binom(start.size // 2, chance))
