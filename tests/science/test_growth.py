"""Local dynamics against their theory: branching, the stage matrix, equilibria, Allee's threshold.

Cells hold thousands and maps have hundreds of cells, so that noise and the bias of a deterministic
theory are each under a tenth of the tolerance: false alarms are far rarer than one in a million.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from support.landscapes import plain_grid, simulate_on
from support.significance import assert_distributed, assert_drawn_from

CAPACITY = 20_000


def grow(kudzu, population, count, steps, side=30, **settings):
    """Every cell starts with `count`, and no propagule leaves its cell."""
    settings |= {
        "grid": plain_grid(side, side),
        "time": {"steps": steps},
        "population": population,
        "introductions": ({"fraction": 1, "count": count},),
    }
    return simulate_on(kudzu, settings, {})


def iterate(update, start, steps):
    path = [start]
    for _ in range(steps):
        path.append(update(path[-1]))
    return np.array(path)


@pytest.mark.parametrize("mean", [0.05, 3, 40, 10**6])
def test_recruits_without_competition_are_poisson(kudzu, mean):
    population = {"competition": "none", "survival": 0, "fecundity": mean, "establishment": 0.5}
    assert_distributed(grow(kudzu, population, 2, 1, side=300)["abundance"][1], stats.poisson(mean))


@pytest.mark.parametrize("rng", ["philox", "xorwow"])
@pytest.mark.parametrize(
    ("eggs", "pupae", "room"), [(9, 14, 6), (70, 40, 60), (30_000, 9000, 20_000)]
)
def test_stages_that_compete_for_room_share_it_hypergeometrically(kudzu, rng, eggs, pupae, room):
    waiting = {"advance": 1, "uses_capacity": False}
    stages = (
        {"name": "egg"} | waiting,
        {"name": "larva", "advance": 0},
        {"name": "pupa"} | waiting,
        {"name": "adult"},
    )
    settings = {
        "grid": plain_grid(200, 200),
        "time": {"steps": 1},
        "rng": rng,
        "population": {"capacity": room, "stages": stages},
        "introductions": (
            {"fraction": 1, "count": eggs, "stage": "egg"},
            {"fraction": 1, "count": pupae, "stage": "pupa"},
        ),
        "analysis": {"stages": ["larva"]},
    }
    result = simulate_on(kudzu, settings, {})
    assert_distributed(result["abundance"][1], stats.hypergeom(eggs + pupae, eggs, room))
    assert result["total_larva"][0, 1] + result["total_adult"][0, 1] == room * 200**2
    assert result["total_egg"][0, 1] + result["total_larva"][0, 1] == eggs * 200**2


@pytest.mark.parametrize("rng", ["philox", "xorwow"])
def test_lineages_die_out_as_a_branching_process(kudzu, rng):
    result = grow(
        kudzu, {"competition": "none", "survival": 0.4, "fecundity": 0.9}, 1, 12, 300, rng=rng
    )
    extinct = iterate(lambda q: (0.6 + 0.4 * q) * np.exp(0.9 * (q - 1)), 0, 12)
    assert_drawn_from(result["occupied"][0, 1:], stats.binom(300**2, 1 - extinct[1:]))


def test_stages_grow_by_the_leading_eigenvalue(kudzu):
    names = "egg", "nymph", "adult"
    survival, advance, fecundity = np.array([[0.6, 0.7, 0.8], [0.5, 0.4, 0], [0, 0.3, 5]])
    stages = tuple(
        {"name": name, "survival": s, "fecundity": f, "advance": a or None}
        for name, s, a, f in zip(names, survival, advance, fecundity, strict=True)
    )
    population = {"competition": "none", "survival": 0.9, "establishment": 0.8, "stages": stages}
    result = grow(kudzu, population, 10_000, 30, side=50)
    totals = np.array([result[f"total_{name}"][0] for name in names]).T

    survival *= 0.9
    matrix = np.diag(survival * (1 - advance)) + np.diag((survival * advance)[:-1], -1)
    matrix[0] += 0.8 * fecundity
    values, vectors = np.linalg.eig(matrix)
    leading = np.argmax(values.real)
    stable = vectors[:, leading].real
    assert_allclose(totals[-1].sum() / totals[-2].sum(), values[leading].real, rtol=1e-3)
    assert_allclose(totals[-1] / totals[-1].sum(), stable / stable.sum(), rtol=2e-3)
    assert_allclose(totals, iterate(matrix.dot, totals[0], 30), rtol=0.01)


@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_density_dependence_settles_at_capacity(kudzu, competition):
    survival, fecundity, establishment = 0.2, 8, 0.6
    growth = fecundity * establishment / (1 - survival)

    def update(n):
        crowding = {
            "beverton-holt": 1 / (1 + (growth - 1) * n / CAPACITY),
            "ricker": growth ** (-n / CAPACITY),
        }
        return n * (survival + fecundity * establishment * crowding[competition])

    population = {
        "competition": competition,
        "capacity": CAPACITY,
        "survival": survival,
        "fecundity": fecundity,
        "establishment": establishment,
    }
    mean = grow(kudzu, population, 2000, 30)["mean"][0]
    assert_allclose(mean, iterate(update, 2000, 30), rtol=5e-3)
    assert_allclose(mean[-1], CAPACITY, rtol=5e-3)
    assert (mean.max() > 1.02 * CAPACITY) == (competition == "ricker")


@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_a_declining_population_feels_no_crowding(kudzu, competition):
    population = {"competition": competition, "capacity": 100, "survival": 0.5, "fecundity": 0.3}
    mean = grow(kudzu, population, CAPACITY, 4)["mean"][0]
    assert_allclose(mean, CAPACITY * 0.8 ** np.arange(5), rtol=5e-3)


@pytest.mark.parametrize("sites", [CAPACITY, 2 * CAPACITY])
def test_competition_for_sites_settles_where_recruits_replace_deaths(kudzu, sites):
    def gain(n):
        return (CAPACITY - 0.7 * n) * -np.expm1(-1.5 * 0.8 * n / sites) - 0.3 * n

    population = {
        "capacity": CAPACITY,
        "sites": sites,
        "survival": 0.7,
        "fecundity": 1.5,
        "establishment": 0.8,
    }
    mean = grow(kudzu, population, 2000, 60)["mean"][0]
    assert_allclose(mean[-1], optimize.brentq(gain, 1, CAPACITY), rtol=5e-3)


@pytest.mark.parametrize("start", [9_000, 11_000])
def test_an_allee_effect_has_its_threshold(kudzu, start):
    """Births replace deaths where n / (n + allee) = 1/2, at 10,000."""
    population = {"competition": "none", "survival": 0.5, "fecundity": 1, "allee": 10_000}
    mean = grow(kudzu, population, start, 5, side=100)["mean"][0]
    assert_allclose(mean, iterate(lambda n: n * (0.5 + n / (n + 10_000)), start, 5), rtol=5e-3)
    assert (mean[-1] > start) == (start > 10_000)


def test_an_epidemic_that_kills_its_hosts_has_the_final_size_of_kermack_and_mckendrick(kudzu):
    stages = (
        {"name": "latent", "fecundity": 0, "advance": 0.8},
        {"name": "infectious", "fecundity": 1.2, "survival": 0.4, "kills_host": True},
    )
    result = grow(kudzu, {"capacity": CAPACITY, "stages": stages}, 1000, 70)
    reproduction = 1.2 / (1 - 0.4)
    spared = optimize.brentq(lambda s: s - 0.95 * np.exp(-reproduction * (1 - s)), 0, 1)
    assert_allclose(result["hosts"][-1].mean(), spared * CAPACITY, rtol=0.01)
    assert result["hosts_killed"].sum() + result["hosts"][-1].sum() == CAPACITY * 30**2


def test_temperature_drives_development_and_winter_kill(kudzu):
    """Each row has its temperature, from -20 to 35 degrees, and each cell 100 eggs."""
    degrees, cells = np.arange(-20, 36), 500
    kudzu.raster("temperature.tif", np.tile(degrees[:, None], cells).astype(np.float32))
    curves = {"development": ((10, 0), (25, 0.8), (32, 0)), "winter": ((-15, 0), (5, 1))}
    eggs = {"name": "egg", "advance": "development"}
    settings = {
        "time": {"steps": 1},
        "layers": {name: {"file": "temperature.tif", "curve": c} for name, c in curves.items()},
        "population": {"capacity": 100, "cell_survival": "winter", "stages": (eggs, {"name": "a"})},
        "introductions": ({"fraction": 1, "count": 100},),
    }
    result = kudzu.simulate(settings)
    development, winter = (np.interp(degrees, *np.transpose(c)) for c in curves.values())
    spared = np.count_nonzero(result["abundance"][1], axis=1)
    assert_drawn_from(spared, stats.binom(cells, winter), "cells spared")
    hatched = result["abundance_a"][1].sum(axis=1)
    assert_drawn_from(hatched, stats.binom(100 * spared, development), "eggs hatched")


def test_stages_that_always_advance_make_a_fixed_latency(kudzu):
    latent = tuple({"name": f"latent{day}", "advance": 1} for day in range(3))
    population = {"capacity": 100, "stages": (*latent, {"name": "infectious", "fecundity": 1})}
    result = grow(kudzu, population, 10, 8, side=5)
    assert np.flatnonzero(np.diff(result["total"][0]))[0] + 1 == 4
    assert (np.flatnonzero(np.diff(result["total_infectious"][0]))[:2] + 1).tolist() == [3, 7]
