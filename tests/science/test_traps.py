"""Traps and delimiting surveys, against their formulas in NumPy."""

import numpy as np
import pytest
from scipy import stats

from support.posteriors import Posterior
from support.significance import assert_distributed, assert_drawn_from
from support.standing import LOOK, SHAPE, distance_to, still, write_sites

RNG = np.random.default_rng(8)
# Corners, borders of tiles, and two traps in one cell.
SITES = [(0, 0), (69, 149), (31, 127), (32, 128), (40, 64), (40, 64), (2, 148)]
SITES += RNG.integers(SHAPE, size=(20, 2)).tolist()
AT_SITES = tuple(np.transpose(SITES))
EFFORT, SKILL = RNG.integers(0, 9, (2, *SHAPE)) / 8
PRICES = RNG.integers(0, 50, SHAPE) * 1.0
MANY = 10**6
UNLIMITED = {"competition": "none"}


def chance_of_a_find(at_sites, half, cell=(100, 100), wrap=False):
    missed = np.ones(SHAPE)
    for site, chance in zip(SITES, np.broadcast_to(at_sites, len(SITES)), strict=True):
        gaps = abs(np.indices(SHAPE).T - site)
        gaps = np.minimum(gaps, SHAPE - gaps) if wrap else gaps
        halvings = ((gaps * cell[::-1] / half) ** 2).sum(-1).T
        missed *= 1 - chance * np.where(halvings <= 24, 2**-halvings, 0)
    return 1 - missed


def assert_found_with(result, chances, count=MANY):
    found = result["found"][1]
    assert not found[chances == 0].any()
    assert_drawn_from(found[chances > 0], stats.binom(count, chances[chances > 0]))
    assert result["detected"][0, 1] == found.sum()


@pytest.mark.parametrize(
    ("half", "cell", "edge", "rng"),
    [
        (None, (100, 100), "absorbing", "philox"),
        (260, (100, 100), "absorbing", "philox"),
        (260, (150, 60), "wrap", "xorwow"),
        (4000, (100, 100), "wrap", "philox"),  # further than the map is wide
    ],
)
def test_the_chance_of_a_find_falls_with_distance(kudzu, half, cell, edge, rng):
    survey = LOOK | write_sites(kudzu, SITES, cell) | {"detect": 0.3, "half_distance": half}
    plan = {"surveys": (survey,), "grid": {"edge": edge}, "population": UNLIMITED, "rng": rng}
    result = still(kudzu, MANY, cell=cell, **plan)
    assert_found_with(result, chance_of_a_find(0.3, half or 1e-3, cell, edge == "wrap"))


def test_layers_are_read_at_the_trap(kudzu):
    keys = {"where": "effort", "detect": ("skill", 0.5), "cost_per_site": (2, "prices")}
    survey = LOOK | write_sites(kudzu, SITES) | keys | {"half_distance": 330}
    layers = {"effort": EFFORT, "skill": SKILL, "prices": PRICES}
    result = still(kudzu, MANY, layers, surveys=(survey,), population=UNLIMITED)
    assert_found_with(result, chance_of_a_find((EFFORT * SKILL / 2)[AT_SITES], 330))
    assert result["cost"][0].tolist() == [0, (2 * EFFORT * PRICES)[AT_SITES].sum()]


def test_a_budget_thins_the_visits(kudzu):
    survey = LOOK | write_sites(kudzu, SITES) | {"half_distance": 210, "cost_per_site": 8}
    plan = {"surveys": (survey,), "budget": {"per_step": 2 * len(SITES)}, "population": UNLIMITED}
    result = still(kudzu, MANY, **plan)
    assert_found_with(result, chance_of_a_find(0.25, 210))
    assert result["cost"][0, 1] == 2 * len(SITES)


def test_traps_take_their_stages_and_a_response_goes_to_the_finds(kudzu):
    start = RNG.random(SHAPE) < 0.2
    result = still(
        kudzu,
        start,
        population={"capacity": 9, "stages": ({"name": "egg", "advance": 0}, {"name": "adult"})},
        introductions=({"layer": "start", "stage": "adult"}, {"fraction": 1, "stage": "egg"}),
        surveys=(LOOK | write_sites(kudzu, SITES) | {"half_distance": 410, "stages": "adult"},),
        treatments=(LOOK | {"where": "detected", "kill": 1},),
    )
    found = result["found"][1]
    assert_found_with(result, chance_of_a_find(1, 410) * start, 1)
    assert found.sum() > 100
    assert np.array_equal(result["abundance"][1] == 0, found > 0)


def test_a_trap_on_a_lake_reaches_the_shore(kudzu):
    land = np.ones(SHAPE)
    land[AT_SITES] = np.nan
    survey = LOOK | write_sites(kudzu, SITES) | {"half_distance": 200}
    population = {"capacity": (1000, "land")}
    result = still(
        kudzu, 1000 * (land > 0), {"land": land}, surveys=(survey,), population=population
    )
    chances = chance_of_a_find(1, 200)
    near = (land > 0) & (chances > 0)
    assert_drawn_from(result["found"][1][near], stats.binom(1000, chances[near]))


FIRST, SECOND = np.zeros((2, *SHAPE), bool)
FIRST[[0, 31, 50], [1, 127, 20]] = SECOND[[69, 10], [149, 70]] = True


@pytest.mark.parametrize(
    ("buffer", "cell", "edge"),
    [(None, (100, 100), "absorbing"), (500, (100, 100), "absorbing"), (700, (150, 60), "wrap")],
)
def test_a_delimiting_survey_searches_around_all_that_was_ever_found(kudzu, buffer, cell, edge):
    """Its own finds widen its zone, and a treatment that empties its backlog does not shrink it."""
    surveys = (
        {"at_steps": [1], "where": "first"},
        {"at_steps": [3], "where": "second"},
        {"at_steps": [0, 2, 4], "where": "detected", "buffer": buffer, "cost_per_ha": 3},
    )
    result = still(
        kudzu,
        5,
        {"first": FIRST, "second": SECOND},
        cell,
        steps=4,
        grid={"edge": edge},
        surveys=surveys,
        treatments=({"every": 1, "where": "detected", "buffer": 1500, "protect_steps": 1},),
    )
    early = distance_to(FIRST, cell, edge == "wrap") <= (buffer or 0)
    late = distance_to(early | SECOND, cell, edge == "wrap") <= (buffer or 0)
    assert np.array_equal(result["found"][2], 5 * early)
    assert np.array_equal(result["found"][4], 5 * late)
    price = 3 * cell[0] * cell[1] / 1e4
    assert result["cost"][0] == pytest.approx([0, 0, price * early.sum(), 0, price * late.sum()])


@pytest.mark.parametrize("funded", [1, 0.25])
def test_a_delimiting_survey_has_an_effort_a_price_and_a_budget(kudzu, funded):
    zone = distance_to(FIRST) <= 2500
    price = (EFFORT * PRICES)[zone].sum()
    keys = {"where": ("detected", "effort"), "buffer": 2500, "detect": 0.6, "cost_per_ha": "prices"}
    result = still(
        kudzu,
        80,
        {"first": FIRST, "effort": EFFORT, "prices": PRICES},
        surveys=({"at_steps": [0], "where": "first"}, LOOK | keys),
        budget={"per_step": price * funded},
    )
    found = result["found"][1]
    assert not found[~zone | (EFFORT == 0)].any()
    for share in 0.25, 1:
        assert_distributed(found[zone & (share == EFFORT)], stats.binom(80, 0.6 * share * funded))
    assert result["cost"][0, 1] == pytest.approx(price * funded, rel=1e-9)


def test_a_delimiting_survey_starts_around_the_records_of_a_forecast(kudzu):
    model = Posterior(np.ones((1, *SHAPE), bool), recorded=FIRST)
    plan = {"time": {"steps": 1}, "surveys": (LOOK | {"where": "detected", "buffer": "3 km"},)}
    result = kudzu.simulate(plan | {"replicates": 1}, "--posterior", model.write(kudzu))
    assert np.array_equal(result["found"][1], distance_to(FIRST, (1000, 1000)) <= 3000)
