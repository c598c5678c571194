"""Beverton-Holt and Ricker competition among stages: K is the equilibrium, and R an eigenvalue.

Counts are so large that noise is under a tenth of each tolerance.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from support.driver import read_result
from support.landscapes import plain_grid, simulate_on

K = 10**8
MONTHS = {"start": "2021-01-01", "step_length": "1 month"}

EGG = {"name": "egg", "survival": 0.6, "advance": 0.5}
NYMPH = {"name": "nymph", "survival": 0.8, "advance": 0.4, "fecundity": 0.1}
ADULT = {"name": "adult", "survival": 0.7, "fecundity": 4}
FREE_EGG = EGG | {"uses_capacity": False}
DELAYED = (
    FREE_EGG | {"advance": None, "duration": 2},
    NYMPH | {"advance": None, "duration": 1, "develop": 0.4},
    ADULT | {"duration": 4, "fecundity": 9},
)
QUALITY = np.linspace(0.7, 1, 12).reshape(3, 4)

LIFE_CYCLES = {
    "stages": {"stages": (EGG, NYMPH, ADULT)},
    "free-eggs": {"stages": (FREE_EGG, NYMPH, ADULT)},
    "durations": {"stages": DELAYED},
    "survive-first": {"stages": DELAYED, "survive_first": True},
    "one-stage-first": {"survive_first": True, "fecundity": 0.4},
    "layers": {
        "stages": (FREE_EGG, NYMPH | {"survival": "quality"}, ADULT),
        "establishment": "quality",
    },
    "layer-of-develop": {
        "stages": (DELAYED[0], DELAYED[1] | {"develop": (0.6, "quality")}, DELAYED[2])
    },
}


def settle(kudzu, population, time, layers=None, every=0):
    """The count that crowds, in each step and cell. It starts with adults."""
    stages = population.get("stages")
    residents = [stage["name"] for stage in stages or () if stage.get("uses_capacity", True)]
    settings = {
        "grid": None if layers else plain_grid(1, 1),
        "time": time,
        "population": {"capacity": K} | population,
        "introductions": ({"fraction": 1, "count": K // 2, "stage": stages and "adult"},),
        "analysis": stages and {"stages": residents},
        "output": {"every": every},
    }
    return simulate_on(kudzu, settings, layers or {})["abundance"]


@pytest.mark.parametrize("name", LIFE_CYCLES)
@pytest.mark.parametrize("crowding", ["destination", "source"])
@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_capacity_is_the_equilibrium(kudzu, competition, crowding, name):
    population = {"competition": competition, "crowding": crowding}
    population |= {"survival": 0.9, "establishment": 0.8} | LIFE_CYCLES[name]
    layers = {"quality": QUALITY} if "layer" in name else None
    assert_allclose(settle(kudzu, population, {"steps": 300}, layers)[-1], K, rtol=2e-3)


def rate_in(rate, month):
    """A test's rate is a number, or a list with one for each month."""
    return rate[month] if isinstance(rate, list) else rate


def eigenvalue(stages, establishment=1, first_survival=1, months=range(12)):
    """What births must be divided by for the product of the steps' matrices to have a spectral
    radius of 1. A state is a stage and the progress in it, which is in whole units."""
    ages = [stage.get("duration") or 1 for stage in stages]
    starts = np.cumsum([0, *ages])
    size = starts[-1]
    lives, births = np.zeros((2, len(months), size + 1, size))
    for step, month in enumerate(months):
        first = rate_in(first_survival, month)
        for stage, start, end in zip(stages, starts, starts[1:], strict=False):
            rates = {"survival": 1, "fecundity": 0, "advance": 0, "develop": 1} | stage
            now = {key: rate_in(rate, month) for key, rate in rates.items()}
            for state in range(start, end):
                births[step, 0, state] = first * now["fecundity"] * rate_in(establishment, month)
                alive = first * now["survival"]
                if stage.get("duration"):
                    lives[step, min(state + now["develop"], end), state] = alive
                else:
                    lives[step, state, state] = alive * (1 - now["advance"])
                    lives[step, end, state] = alive * now["advance"]

    def growth(log_divisor):
        year = np.eye(size)
        for matrix in (lives + births / np.exp(log_divisor))[:, :size]:
            year = matrix @ year
        return np.abs(np.linalg.eigvals(year)).max() - 1

    return np.exp(optimize.brentq(growth, -5, 12))


def as_keys(rates):
    return {k: {"monthly": v} if isinstance(v, list) else v for k, v in rates.items()}


def measured(kudzu, population, births, time, layers=None, step=1):
    """Under Ricker competition K adults have 1 / R of their `births`. The run's first stage must
    be empty before `step`."""
    settings = {
        "grid": None if layers else plain_grid(1, 1),
        "time": time,
        "population": {"competition": "ricker", "capacity": K} | population,
        "introductions": ({"fraction": 1, "count": K, "stage": "adult", "step": step - 1},),
        "analysis": {"stages": ["egg"]},
        "output": {"every": 1},
    }
    return K * births / simulate_on(kudzu, settings, layers or {})["abundance"][step]


def season(first, last, value=1, otherwise=0):
    return [value if first <= month <= last else otherwise for month in range(1, 13)]


SUMMER = season(6, 9, 12)
WINTER = season(4, 10, 0.95, 0.8)
WARMTH = [0, 0, 1, 1, 2, 3, 4, 3, 2, 1, 0, 0]
UNIVOLTINE = (
    FREE_EGG | {"survival": 0.95, "advance": season(4, 5, 0.9)},
    {"name": "nymph", "survival": 0.8, "duration": 2},
    ADULT | {"survival": season(1, 10, 0.85), "fecundity": season(7, 10, 3)},
)
SEASONAL = {
    "univoltine": UNIVOLTINE,
    "overlapping": (EGG | {"survival": WINTER}, NYMPH, ADULT | {"fecundity": SUMMER}),
    "by-warmth": (
        {"name": "egg", "survival": WINTER, "duration": 5, "develop": WARMTH},
        ADULT | {"fecundity": SUMMER, "duration": 2},
    ),
    # Cohorts that never mix, so that the timing of births never settles.
    "strict-generations": (
        {"name": "egg", "survival": WINTER, "duration": 4},
        ADULT | {"fecundity": season(6, 9, 12, 2), "duration": 1},
    ),
    "three-years": (
        {"name": "egg", "survival": season(4, 10, 0.99, 0.95), "duration": 45, "develop": WARMTH},
        ADULT | {"fecundity": SUMMER},
    ),
}


@pytest.mark.parametrize("name", SEASONAL)
def test_lifetime_offspring_are_the_eigenvalue_of_a_year(kudzu, name):
    """The run is a single month."""
    stages = SEASONAL[name]
    population = {"stages": tuple(map(as_keys, stages)), "establishment": 0.8}
    time = MONTHS | {"start": "2021-08-01", "steps": 1}
    found = measured(kudzu, population, 0.8 * stages[-1]["fecundity"][7], time)
    assert_allclose(found, eigenvalue(stages, 0.8), rtol=2e-3)


@pytest.mark.parametrize("survive_first", [False, True])
def test_cell_survival_counts_only_before_breeding(kudzu, survive_first):
    stages = SEASONAL["overlapping"]
    population = {"stages": tuple(map(as_keys, stages)), "survive_first": survive_first}
    population |= as_keys({"survival": 0.9, "cell_survival": season(3, 11, 1, 0.9)})
    found = measured(kudzu, population, 12, MONTHS | {"start": "2021-08-01", "steps": 1})
    if survive_first:
        expected = eigenvalue(stages, first_survival=season(3, 11, 0.9, 0.81)) / 0.9
    else:
        expected = eigenvalue(stages, 1 / 0.9, first_survival=0.9)
    assert_allclose(found, expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("steps", "step", "months"),
    [(5, 2, [0, 1, 2, 3, 4] * 2 + [0, 1]), (12, 7, range(12))],
)
def test_each_cell_has_its_own_year(kudzu, steps, step, months):
    """A run of under a year repeats its dates, while the seasons go on."""
    rng = np.random.default_rng(1)
    weather = rng.uniform(0.5, 1, (steps, 2, 3))
    cover, shelter = rng.uniform(0.5, 1, (2, 2, 3))
    fecundity = season(2, 9, 5)
    stages = (
        EGG | {"survival": "weather"},
        ADULT | {"survival": "shelter", "fecundity": ({"monthly": fecundity}, "cover")},
    )
    layers = {"weather": weather, "cover": cover, "shelter": shelter}
    found = measured(kudzu, {"stages": stages}, 5 * cover, MONTHS | {"steps": steps}, layers, step)
    for cell in np.ndindex(cover.shape):
        own = (
            EGG | {"survival": [weather[month][cell] for month in months]},
            ADULT | {"survival": shelter[cell], "fecundity": fecundity},
        )
        assert_allclose(found[cell], eigenvalue(own, cover[cell]), rtol=2e-3)


def test_the_last_part_of_a_year_reads_the_whole_year_before_the_end(kudzu):
    weather = np.linspace(0.3, 0.9, 15)
    files = [kudzu.raster(f"{i}.tif", np.full((1, 1), v)).name for i, v in enumerate(weather)]
    settings = {
        "layers": {
            "weather": {
                "files": files,
                "dates": [f"{2021 + i // 12}-{i % 12 + 1:02}-01" for i in range(15)],
            }
        },
        "time": MONTHS | {"steps": 15},
        "population": {
            "competition": "ricker",
            "capacity": K,
            "stages": (EGG | {"survival": "weather"}, ADULT),
        },
        "introductions": ({"fraction": 1, "count": K, "stage": "adult", "step": 13},),
    }
    found = 4 * K / kudzu.simulate(settings)["total_egg"][0, 14]
    expected = eigenvalue((EGG | {"survival": list(weather)}, ADULT), months=range(3, 15))
    assert_allclose(found, expected, rtol=2e-3)


def test_layers_are_rounded_where_cells_are_too_many(kudzu):
    """Daily steps and 16 stages leave room for fewer classes than this map has cells."""
    young, old = np.random.default_rng(2).uniform(0.5, 0.9, (2, 80, 80))
    chain = tuple({"name": f"instar{i}", "advance": 1} for i in range(14))
    adult = {"name": "adult", "survival": "old", "fecundity": {"monthly": [3] * 12}}
    population = {"stages": (EGG | {"survival": "young"}, *chain, adult)}
    time = MONTHS | {"step_length": "1 day", "steps": 1}
    found = measured(kudzu, population, 3, time, {"young": young, "old": old})
    errors = np.abs(found / (young / (2 - young) * 3 / (1 - old)) - 1)
    assert 0.005 < errors.max() < 0.1
    assert errors.mean() < 0.02


def test_each_species_and_trial_has_its_own_equilibrium(kudzu):
    """Runs share their maps of R, which must then be the right ones."""

    def population(survival):
        stages = (FREE_EGG | {"survival": "quality"}, ADULT | {"survival": survival})
        start = ({"fraction": 1, "count": K, "stage": "adult"},)
        keys = {"competition": "beverton-holt", "capacity": K, "stages": stages}
        return {"population": keys, "introductions": start}

    settings = population(0.7) | {
        "layers": {"quality": {"file": kudzu.raster("quality.tif", QUALITY).name}},
        "time": {"steps": 80},
        "replicates": 2,
        "species": {"rival": population(0.3)},
        "analysis": {"stages": ["adult"]},
    }
    settings["species"]["rival"]["population"]["stages"][0]["uses_capacity"] = True
    result = kudzu.simulate(settings)
    for name in "total", "total_rival":
        assert_allclose(result[name][:, -1], K * QUALITY.size, rtol=1e-3)

    varied = {"survival": [0.5, 0.7], "fecundity": [4, 6]}
    settings["sweep"] = {
        "design": "grid",
        "parameters": tuple(
            {"key": f"population.stages.[1].{key}", "values": values}
            for key, values in varied.items()
        ),
    }
    kudzu("sweep", kudzu.scenario(settings), "-o", "sweep.h5")
    assert_allclose(read_result(kudzu.folder / "sweep.h5")["total"], K * QUALITY.size, rtol=1e-3)


@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_a_univoltine_insect_lays_its_eggs_near_capacity(kudzu, competition):
    population = {"competition": competition, "stages": tuple(map(as_keys, UNIVOLTINE))}
    years = settle(kudzu, population, MONTHS | {"steps": 360}, every=1)[:-1].reshape(-1, 12)
    assert_allclose(years[-1], years[-2], rtol=0.01)
    assert_allclose(years[-1, 6:10].mean(), K, rtol=0.05)


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(
    ("survival", "place"),
    [(1, ","), ({"monthly": [1] * 12}, ","), ("quality", " at row 2, column 3")],
)
def test_a_breeder_that_never_dies_is_refused(kudzu, command, survival, place):
    settings = {
        "layers": {"quality": {"file": kudzu.raster("quality.tif", QUALITY).name}},
        "time": MONTHS | {"steps": 2},
        "population": {
            "competition": "ricker",
            "capacity": 10,
            "stages": (EGG | {"survival": "quality"}, ADULT | {"survival": survival}),
        },
        "introductions": ({"row": 0, "col": 0},),
    }
    if survival != "quality":
        settings["population"]["stages"] = (EGG, ADULT | {"survival": survival})
    message = kudzu(command, kudzu.scenario(settings), status=2).stderr
    assert f"stages.[1].survival: a stage that breeds never dies{place}" in message


@pytest.mark.parametrize("duration", [64, 120, 200])
def test_capacity_is_the_equilibrium_where_cohorts_are_pooled(kudzu, duration):
    survival = 0.97 ** (120 / duration)
    egg = FREE_EGG | {"survival": survival, "advance": None, "duration": duration}
    stages = (egg, ADULT | {"survival": 0.95, "fecundity": 2.3})
    population = {"competition": "beverton-holt", "capacity": K // 10, "stages": stages}
    counts = settle(kudzu, population, {"steps": 12000}, every=1)[-12:]
    assert_allclose(counts.mean(), K // 10, rtol=5e-3)


LARVA = {"name": "larva", "survival": 0.8, "duration": 3}
MOTH = {"name": "adult", "duration": 1, "fecundity": 5, "uses_capacity": False}
SPRING_EGG = as_keys(FREE_EGG | {"survival": 1, "advance": season(4, 4)})


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ((SPRING_EGG, LARVA, MOTH), "all but absent when the young are born,"),
        ((SPRING_EGG, LARVA | {"survival": "quality"}, MOTH), "are born at row 0, column 0"),
        ((LARVA, MOTH), "generations never overlap"),
        ((LARVA, MOTH | {"duration": None, "survival": 0}), "generations never overlap"),
    ],
)
def test_a_crowd_that_is_gone_before_the_births_is_refused(kudzu, stages, cause):
    settings = {
        "layers": {"quality": {"file": kudzu.raster("quality.tif", QUALITY).name}},
        "time": MONTHS | {"steps": 24},
        "population": {"competition": "beverton-holt", "capacity": 1000, "stages": stages},
        "introductions": ({"row": 0, "col": 0},),
    }
    message = kudzu.refused("run", kudzu.scenario(settings))
    assert cause in message
    assert "Let the stage that breeds use capacity" in message


def test_larvae_alone_may_crowd_where_generations_overlap(kudzu):
    larva = {"name": "larva", "survival": 0.8, "advance": 0.3}
    moth = MOTH | {"duration": None, "survival": 0.5, "fecundity": {"monthly": [2] * 12}}
    population = {"competition": "beverton-holt", "stages": (larva, moth)}
    assert_allclose(settle(kudzu, population, MONTHS | {"steps": 300})[-1], K, rtol=2e-3)
