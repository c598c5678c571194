"""Attracted propagules from many cells at once, which a stencil and jumps carry between them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from support.landscapes import landing_chances, point, release, simulate_on
from support.significance import assert_drawn_from, assert_poisson_map

SHAPE = 45, 150
NEAR = {"kernel": "exponential", "scale": 80, "max_distance": 4000}
WINDY = NEAR | {"scale": 200, "toward": "NE", "concentration": 2}
FAT = {"kernel": "power-law", "scale": 100, "shape": 1.2, "max_distance": 7000}
LOPSIDED = {"kernel": "matrix", "weights": ([1, 0, 2, 7, 0], [0, 3, 1, 0, 1], [5, 0, 0, 1, 2])}
LONG = {"kernel": "matrix", "weights": ([0.1] * 20 + [0] * 19 + [900, 300, 50] + [0.2] * 39,)}


def towns(seed=1):
    """Most of the attraction is in a few cells, and a wide belt has none."""
    rng = np.random.default_rng(seed)
    people = rng.pareto(0.8, SHAPE) * (rng.random(SHAPE) < 0.7)
    people[:, 40:75] = 0
    return people.astype(np.float32).astype(float)


def scattered_sources(most):
    sources = np.zeros(SHAPE)
    sources[::11, 2::21] = np.random.default_rng(2).integers(1, most, sources[::11, 2::21].shape)
    return sources


def chances_of(entry):
    if entry["kernel"] == "matrix":
        return np.array(entry["weights"], float)
    return landing_chances(entry, entry["max_distance"] // 100 + 1, rays=8192)


def expected_arrivals(entry, people, output, edge="absorbing"):
    chances = chances_of(entry)
    offsets = np.indices(chances.shape) - np.reshape(chances.shape, (2, 1, 1)) // 2
    expected = np.zeros(SHAPE)
    for place in np.argwhere(output):
        row, col = offsets + place.reshape(2, 1, 1)
        kept = (edge == "wrap") | ((row >= 0) & (row < SHAPE[0]) & (col >= 0) & (col < SHAPE[1]))
        at = row[kept] % SHAPE[0], col[kept] % SHAPE[1]
        pull = chances[kept] * people[at]
        if pull.any():
            np.add.at(expected, at, output[tuple(place)] * pull / pull.sum())
    return expected


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("entry", "options"),
    [
        (NEAR, {}),
        (WINDY, {"rng": "xorwow"}),
        (FAT, {}),
        (FAT | {"toward": "W", "concentration": 1}, {}),
        (FAT, {"edge": "wrap"}),
        (LOPSIDED, {"edge": "wrap"}),
        (LONG, {}),
    ],
    ids=["thin", "wind", "fat", "fat in wind", "fat wrapped", "matrix", "long matrix"],
)
def test_each_source_has_its_own_normaliser(kudzu, entry, options):
    people, sources = towns(), scattered_sources(100)
    fecundity = 5 if entry is FAT and options else 100
    dispersal = [entry | {"attraction": "people"}]
    landed = release(kudzu, dispersal, {"people": people}, sources, fecundity, **options)
    edge = options.get("edge", "absorbing")
    assert_poisson_map(landed, expected_arrivals(entry, people, sources * fecundity, edge))


def test_the_stencil_carries_more_than_could_jump(kudzu):
    people, sources = 1 + towns(), point(SHAPE, 10**5, 31, 127)
    landed = release(kudzu, [LOPSIDED | {"attraction": "people"}], {"people": people}, sources, 1e4)
    assert_poisson_map(landed, expected_arrivals(LOPSIDED, people, sources * 1e4))


@pytest.mark.parametrize("unit", [1e-10, 1e-5, 1e4, 1e7])
def test_only_ratios_matter(kudzu, unit):
    people, sources = 1 + towns(), scattered_sources(20)
    dispersal = [LOPSIDED | {"attraction": ("people", "unit", "unit", "unit")}]
    layers = {"people": people, "unit": np.full(SHAPE, unit)}
    landed = release(kudzu, dispersal, layers, sources, 50)
    assert_poisson_map(landed, expected_arrivals(LOPSIDED, people, sources * 50))


def test_a_barrier_acts_after_the_choice(kudzu):
    """Along a row, a path is the cells up to the destination. No jumps could carry so many."""
    people, sources = 1 + towns(), point(SHAPE, 10**5, 9, 126)
    ground = np.random.default_rng(5).choice([0.5, 0.75, 1], SHAPE)
    entry = {"kernel": "matrix", "weights": ([3, 1, 2, 1, 4, 1, 2],)}
    expected = expected_arrivals(entry, people, sources * 1e3)
    expected[9, 127:] *= np.cumprod(ground[9, 127:])
    expected[9, 125::-1] *= np.cumprod(ground[9, 125::-1])
    dispersal = [entry | {"attraction": "people", "permeability": "ground"}]
    landed = release(kudzu, dispersal, {"people": people, "ground": ground}, sources, 1e3)
    assert_poisson_map(landed, expected)


def test_entries_add_up(kudzu):
    layers, sources = {"people": 1 + towns(), "roads": 1 + towns(3)}, scattered_sources(100)
    dispersal = [
        LOPSIDED | {"attraction": "people", "share": 0.5},
        WINDY | {"attraction": "roads", "share": 0.3},
        {"kernel": "matrix", "weights": ([1],)},
    ]
    output = sources * 100
    expected = (
        expected_arrivals(LOPSIDED, layers["people"], 0.5 * output)
        + expected_arrivals(WINDY, layers["roads"], 0.3 * output)
        + 0.2 * output
    )
    assert_poisson_map(release(kudzu, dispersal, layers, sources, 100), expected)


@pytest.mark.optimised
def test_beside_fft_dispersal(kudzu):
    """As jumps, the plain entry's propagules would pass the limit and end the run."""
    people, sources = 1 + towns(), point(SHAPE, 10**7, 22, 70)
    block = {"kernel": "matrix", "weights": ([1] * 101,) * 3}
    dispersal = [block | {"share": 0.9}, LOPSIDED | {"attraction": "people"}]
    landed = release(kudzu, dispersal, {"people": people}, sources, 10)
    expected = expected_arrivals(block, np.ones(SHAPE), 9 * sources)
    assert_poisson_map(landed, expected + expected_arrivals(LOPSIDED, people, sources))


def test_the_normaliser_follows_the_layer_and_the_season(kudzu):
    """The parents are a stage that stays as it is, and their young last one step."""
    maps = [1 + towns(seed) for seed in range(4)]
    sources = scattered_sources(100)
    fairs = {"value": "fairs", "months": [1, 2, 4], "otherwise": 0}
    stages = (
        {"name": "young", "survival": 0, "advance": 0},
        {"name": "old", "survival": 1, "fecundity": 100},
    )
    settings = {
        "grid": {"like": "sources"},
        "time": {"start": "2021-01-01", "end": "2021-04-30", "step_length": "1 month"},
        "population": {"competition": "none", "stages": stages},
        "dispersal": (LOPSIDED | {"attraction": fairs},),
        "introductions": ({"layer": "sources", "stage": "old"},),
    }
    counts = simulate_on(kudzu, settings, {"sources": sources, "fairs": maps})["abundance"]
    assert_array_equal(counts[3], sources)
    for month in 1, 2, 4:
        expected = expected_arrivals(LOPSIDED, maps[month - 1], sources * 100)
        assert_poisson_map(counts[month] - sources, expected)


@pytest.mark.parametrize("fecundity", [0.001, 1000], ids=["jumps", "stencil"])
def test_one_number_keeps_propagules_off_the_sea(kudzu, fecundity):
    settings = {
        "grid": {"like": "start"},
        "time": {"steps": 1},
        "population": {"competition": "none", "survival": ("land", 0), "fecundity": fecundity},
        "dispersal": ({"kernel": "matrix", "weights": ([1, 0, 1],), "attraction": 1},),
        "introductions": ({"layer": "start"},),
    }
    start = np.tile([0, 50, 0], (4000, 1))
    result = simulate_on(
        kudzu, settings, {"start": start, "land": np.tile([np.nan, 1, 1], (4000, 1))}
    )
    assert_drawn_from(result["total"][0, 1], stats.poisson(start.sum() * fecundity))
