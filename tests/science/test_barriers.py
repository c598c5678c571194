"""Where propagules land among barriers, against the product over every cell of every path."""

import numpy as np
import pytest
from scipy import signal

from reference.kernels import cells_touched
from support.landscapes import landing_chances, release, simulate_on
from support.significance import assert_poisson_map

pytestmark = pytest.mark.optimised

SHAPE = 45, 150
NEAR = {"kernel": "exponential", "scale": 80}
WINDY = {"kernel": "gaussian", "scale": 300, "toward": "NE", "concentration": 2}
LOPSIDED = np.random.default_rng(1).uniform(0, 1, (5, 9))
MATRIX = {"kernel": "matrix", "weights": LOPSIDED.tolist()}


def fenced(shape=SHAPE):
    """Mostly open, with a slanting fence that has a gap, and a marsh."""
    row, col = np.indices(shape)
    ground = np.where((col - row == 40) & (abs(row - 20) > 2), 0.0, 1.0)
    marsh = np.hypot(row - 30, col - 125) < 7
    return np.where(marsh, np.random.default_rng(2).uniform(0.5, 1, shape), ground)


def chances_of(entry, reach):
    if entry["kernel"] != "matrix":
        return landing_chances(entry, reach)
    weights = np.array(entry["weights"])
    margins = [(reach - side // 2,) * 2 for side in weights.shape]
    return np.pad(weights / weights.sum(), margins)


def arrivals(entry, sent, ground, reach, wrap=False):
    chances = chances_of(entry, reach)
    mode = "wrap" if wrap else "constant"
    sent, ground = (np.pad(values, reach, mode) for values in (sent, ground))

    def seen(values, south, east):
        return values[reach + south :, reach + east :][: SHAPE[0], : SHAPE[1]]

    expected = np.zeros(SHAPE)
    for south, east in np.argwhere(chances > 0) - reach:
        through = seen(sent, -south, -east) * chances[reach + south, reach + east]
        for i, j in cells_touched(south, east):
            through = through * seen(ground, i - south, j - east)
        expected += through
    return expected


def scattered(count):
    return count * (np.random.default_rng(3).uniform(size=SHAPE) < 0.3)


@pytest.mark.parametrize(
    ("entry", "edge", "reach"),
    [
        (NEAR, "absorbing", 13),
        (WINDY, "wrap", 16),
        (MATRIX, "wrap", 4),
        ({"kernel": "cauchy", "scale": 200, "max_distance": 1900}, "absorbing", 19),
    ],
    ids=["near", "wind", "matrix", "fat-tail"],
)
def test_a_fence_and_a_marsh(kudzu, entry, edge, reach):
    sources, layers = scattered(100), {"ground": fenced()}
    landed = release(kudzu, [entry | {"permeability": "ground"}], layers, sources, 10, edge=edge)
    assert_poisson_map(landed, arrivals(entry, 10 * sources, fenced(), reach, edge == "wrap"))


def test_each_entry_meets_its_own_barriers(kudzu):
    sources, layers = scattered(100), {"a": fenced(), "b": fenced()[::-1, ::-1]}
    entries = [
        (NEAR | {"permeability": "a"}, layers["a"]),
        (NEAR | {"permeability": (0.9, "b")}, 0.9 * layers["b"]),
        (NEAR | {"permeability": 0.7}, np.full(SHAPE, 0.7)),
        (NEAR, np.ones(SHAPE)),
    ]
    landed = release(kudzu, [e | {"share": 0.25} for e, _ in entries], layers, sources, 20)
    assert_poisson_map(landed, sum(arrivals(e, 5 * sources, ground, 13) for e, ground in entries))


def test_the_barriers_are_those_of_the_step(kudzu):
    """Parents stay for ever, and their young are sterile and live for one step."""
    months = np.array([fenced(), fenced()[::-1, ::-1], np.ones(SHAPE)])
    stages = {"name": "young", "survival": 0, "advance": 0}, {"name": "old", "fecundity": 10}
    settings = {
        "grid": {"like": "sources"},
        "time": {"start": "2021-01-01", "end": "2021-03-31", "step_length": "1 month"},
        "population": {"competition": "none", "stages": stages},
        "dispersal": (NEAR | {"permeability": "ground"},),
        "introductions": ({"layer": "sources", "stage": "old"},),
        "output": {"every": 1},
    }
    sources = scattered(100)
    counts = simulate_on(kudzu, settings, {"sources": sources, "ground": months})["abundance"]
    for young, ground in zip(counts[1:] - sources, months, strict=True):
        assert_poisson_map(young, arrivals(NEAR, 10 * sources, ground, 13))


def test_a_wide_kernel_beside_a_wall(kudzu):
    """So many fly that a Fourier transform carries those who start far from the wall."""
    entry, reach, wall = {"kernel": "gaussian", "scale": 1500}, 100, 330
    ground = np.ones((201, 400))
    ground[:, wall] = 0
    sources = np.zeros(ground.shape)
    sources[100, [110, 250, 320]] = 30_000, 100, 100
    open_land = signal.fftconvolve(1000 * sources, landing_chances(entry, reach), "same")
    barred = np.where(np.arange(400) < wall, np.maximum(open_land, 1e-6), 0)
    walkers = signal.convolve2d(1000 * sources, LOPSIDED / LOPSIDED.sum(), "same")
    dispersal = [entry | {"permeability": "ground"}, MATRIX | {"share": 0.2}]
    landed = release(kudzu, dispersal, {"ground": ground}, sources, 1000)
    assert_poisson_map(landed, 0.8 * barred + 0.2 * walkers)
