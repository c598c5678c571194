"""Where propagules land, cell by cell and into the tail, against SciPy's distributions."""

import numpy as np
import pytest
from scipy import signal, stats

from reference.kernels import cells_touched, shares
from support.landscapes import landing_chances, point, release
from support.significance import FALSE_ALARM, assert_drawn_from, assert_poisson_map

PARENTS, FECUNDITY = 2000, 1000
PROPAGULES = PARENTS * FECUNDITY

KERNELS = [
    {"kernel": "exponential", "scale": 300},
    {"kernel": "weibull", "scale": 250, "shape": 0.7},
    {"kernel": "gaussian", "scale": 400},
    {"kernel": "cauchy", "scale": 150},
    {"kernel": "lognormal", "scale": 300, "shape": 1.1},
    {"kernel": "power-law", "scale": 400, "shape": 1.8},
    {"kernel": "2dt", "scale": 350, "shape": 1.2},
    {"kernel": "exponential-power", "scale": 60, "shape": 0.6},
    {"kernel": "gamma", "scale": 150, "shape": 2.5},
    {"kernel": "half-normal", "scale": 500},
    {"kernel": "logistic", "scale": 250},
    {"kernel": "hyperbolic-secant", "scale": 400},
    {"kernel": "table", "distances": [0, 120, 900, 4000], "probabilities": [0, 0.3, 0.95, 1]},
]

VARIANTS = {
    "median": [{"kernel": "gamma", "median": 420, "shape": 0.8}],
    "max_distance": [{"kernel": "cauchy", "scale": 500, "max_distance": 1730}],
    "toward": [{"kernel": "exponential", "scale": 300, "toward": "NE", "concentration": 2}],
    "wind_from": [{"kernel": "cauchy", "scale": 200, "wind_from": 110, "concentration": 6}],
    "mixture": [
        {"kernel": "exponential", "scale": 80},
        {"kernel": "cauchy", "scale": 2000, "share": 0.05, "toward": "W", "concentration": 1},
    ],
}


def check_release(kudzu, dispersal, reach=60, **options):
    cell = options.get("cell", (100, 100))
    chances = sum(
        share * landing_chances(entry, reach, cell)
        for share, entry in zip(shares(dispersal), dispersal, strict=True)
    )
    landed = release(kudzu, dispersal, {}, point(chances.shape, PARENTS), FECUNDITY, **options)
    assert_poisson_map(landed, PROPAGULES * chances)


@pytest.mark.parametrize("entry", KERNELS, ids=lambda entry: entry["kernel"])
def test_each_kernel(kudzu, entry):
    check_release(kudzu, [entry])


@pytest.mark.parametrize("name", VARIANTS)
def test_kernel_options(kudzu, name):
    check_release(kudzu, VARIANTS[name])


def test_xorwow(kudzu):
    check_release(kudzu, VARIANTS["mixture"], rng="xorwow")


def test_cells_that_are_not_square(kudzu):
    check_release(kudzu, VARIANTS["wind_from"], cell=(150, 60))


@pytest.mark.parametrize("kernel", ["exponential", "cauchy"])
def test_start_anywhere(kudzu, kernel):
    check_release(kudzu, [{"kernel": kernel, "scale": 60, "start": "anywhere"}], reach=12)


@pytest.mark.parametrize("entry", KERNELS[:4], ids=lambda entry: entry["kernel"])
def test_a_scale_off_by_two_percent_is_noticed(kudzu, entry):
    landed = release(kudzu, [entry], {}, point((41, 41), PARENTS), FECUNDITY)
    wrong = landing_chances(entry | {"scale": 1.02 * entry["scale"]}, 20)
    with pytest.raises(AssertionError):
        assert_poisson_map(landed, PROPAGULES * wrong)


def test_a_thin_tail_is_not_cut_off(kudzu):
    """Of 2 x 10^10 propagules, some 40 go further than 20 scales."""
    entry = {"kernel": "exponential", "scale": 300}
    landed = release(kudzu, [entry], {}, point((161, 161), 200_000), 100_000)
    expected = 2e10 * landing_chances(entry, 80)
    tail = expected < 1e4
    assert_poisson_map(landed[tail], expected[tail])

    far = np.hypot(*(np.indices(landed.shape) - 80)) > 60
    beyond = stats.poisson(expected[far].sum())
    assert beyond.pmf(0) < FALSE_ALARM / 2, "a cut at 20 scales would go unnoticed"
    assert_drawn_from(landed[far].sum(), beyond)


def test_a_fat_tail_reaches_across_a_large_map(kudzu):
    check_release(kudzu, [{"kernel": "cauchy", "scale": 100}], reach=400)


def test_a_wide_kernel_on_a_crowded_map(kudzu):
    entry = {"kernel": "gaussian", "scale": 3000, "toward": "SE", "concentration": 1}
    sources = np.random.default_rng(1).integers(100, size=(150, 211))
    sources[:, 140:] = 0
    expected = 20 * signal.fftconvolve(sources, landing_chances(entry, 210, rays=8192), "same")
    assert_poisson_map(release(kudzu, [entry], {}, sources, 20), expected)


def test_a_matrix_sends_to_its_offsets_with_north_first(kudzu):
    weights = np.array([[1, 0, 0, 2, 3], [0, 4, 5, 0, 0], [6, 0, 0, 7, 0]])
    entry = {"kernel": "matrix", "weights": weights.tolist()}
    landed = release(kudzu, [entry], {}, point((7, 9), PARENTS), FECUNDITY)
    assert_poisson_map(landed, PROPAGULES * np.pad(weights, 2) / weights.sum())


def test_uniform_reaches_every_cell_alike(kudzu):
    landed = release(kudzu, [{"kernel": "uniform"}], {}, point((23, 37), PARENTS, 1, 2), FECUNDITY)
    assert_poisson_map(landed, np.full((23, 37), PROPAGULES / (23 * 37)))


@pytest.mark.parametrize("edge", ["absorbing", "wrap"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (1, 131), (67, 1), (37, 53)], ids=str)
def test_edges_and_odd_shapes(kudzu, edge, shape):
    """The kernel is wider than most of these maps, and leans so that a mirror image would show."""
    entry = {"kernel": "exponential", "scale": 250, "toward": 60, "concentration": 1}
    sources = np.random.default_rng(2).integers(1, 60, size=shape)
    fecundity = PROPAGULES // sources.sum()
    reach = 60
    spread = signal.convolve(fecundity * sources, landing_chances(entry, reach))
    if edge == "wrap":
        expected = np.zeros(shape)
        row, col = np.indices(spread.shape) - reach
        np.add.at(expected, (row % shape[0], col % shape[1]), spread)
    else:
        expected = spread[reach:-reach, reach:-reach]
    assert_poisson_map(release(kudzu, [entry], {}, sources, fecundity, edge=edge), expected)


@pytest.mark.parametrize("entry", [KERNELS[0], KERNELS[3]], ids=lambda entry: entry["kernel"])
def test_permeability_multiplies_along_the_way(kudzu, entry):
    reach = 30
    expected = PROPAGULES * landing_chances(entry, reach)
    ground = np.random.default_rng(3).choice(
        [1, 0.9, 0.5, 0], expected.shape, p=[0.7, 0.2, 0.09, 0.01]
    )
    ground[reach, reach] = 0  # the source is not crossed
    for row, col in np.ndindex(expected.shape):
        for i, j in cells_touched(row - reach, col - reach):
            expected[row, col] *= ground[reach + i, reach + j]
    dispersal = [entry | {"permeability": "ground"}]
    landed = release(kudzu, dispersal, {"ground": ground}, point(ground.shape, PARENTS), FECUNDITY)
    assert_poisson_map(landed, expected)


@pytest.mark.parametrize("entry", [KERNELS[0], KERNELS[3]], ids=lambda entry: entry["kernel"])
def test_attraction_reweights_and_renormalises(kudzu, entry):
    chances = landing_chances(entry, 40)
    people = np.random.default_rng(4).choice([0, 1, 5, 40], chances.shape, p=[0.3, 0.4, 0.25, 0.05])
    dispersal = [entry | {"attraction": "people"}]
    landed = release(kudzu, dispersal, {"people": people}, point(people.shape, PARENTS), FECUNDITY)
    assert_poisson_map(landed, PROPAGULES * chances * people / np.sum(chances * people))
