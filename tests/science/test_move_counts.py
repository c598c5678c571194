"""A cell's movers are one multinomial draw, whatever their number, their kernel and the land.

Sources and land repeat on a map that wraps, so that every source has the same chances. The period
is odd, which puts sources at many places in a tile and beside the edges.
"""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from reference.kernels import cells_touched
from support.landscapes import landing_chances, point, simulate_on
from support.significance import FALSE_ALARM, assert_distributed, assert_drawn_from

pytestmark = pytest.mark.optimised

RING = np.array([[1, 2, 1], [2, 1, 2], [1, 2, 1]])
SKEWED = np.array([[0, 1, 2, 3, 1e-3], [5, 5, 8, 5, 5], [0.5, 0.5, 7, 7, 40]])
WIDE = np.exp(-np.hypot(*np.mgrid[-14:15, -14:15]) / 4)
FAT = {"kernel": "cauchy", "scale": 500, "max_distance": 4000, "toward": "NE", "concentration": 1}
LANDS = {
    "even": (),
    "barrier": ("permeability",),
    "attraction": ("attraction",),
    "both": ("permeability", "attraction"),
}


def draw_land(period):
    rng = np.random.default_rng(period)
    land = {
        "permeability": rng.choice([0, 0.5, 0.9, 1], (period, period), p=[0.03, 0.07, 0.2, 0.7]),
        "attraction": rng.choice([0, 0.5, 1, 6], (period, period)),
    }
    land["permeability"][period // 2, period // 2 + 1] = 0.7
    land["attraction"][period // 2, period // 2 + 1] = 1
    land["attraction"][0, 1] = 40
    return land


@cache
def path_to(south, east):
    return np.array(list(cells_touched(south, east)), int).reshape(-1, 2).T


def chances_in_period(kernel, period, keys):
    """Where a mover from the middle of a period ends, modulo the period."""
    land, middle = draw_land(period), period // 2
    south, east = np.indices(kernel.shape) - np.reshape(kernel.shape, (2, 1, 1)) // 2
    ends = (middle + south) % period, (middle + east) % period
    chances = kernel * (land["attraction"][ends] if "attraction" in keys else 1)
    chances = chances / chances.sum()
    if "permeability" in keys:
        for at in zip(*np.nonzero(chances), strict=True):
            path = (middle + path_to(int(south[at]), int(east[at]))) % period
            chances[at] *= land["permeability"][tuple(path)].prod()
    folded = np.zeros((period, period))
    np.add.at(folded, ends, chances)
    return folded + point(folded.shape, max(1 - folded.sum(), 0))


def move_once(kudzu, entries, period, repeats, count, rng=None):
    """The counts after a step, as sources by cells of a period."""
    layers = {k: v for k, v in draw_land(period).items() if any(k in entry for entry in entries)}
    layers["start"] = point((period, period), count)
    settings = {
        "rng": rng,
        "grid": {"like": "start", "edge": "wrap"},
        "time": {"steps": 1},
        "population": {"competition": "none", "movement": tuple(entries)},
        "introductions": ({"layer": "start"},),
    }
    layers = {name: np.tile(layer, (repeats, repeats)) for name, layer in layers.items()}
    counts = simulate_on(kudzu, settings, layers)["abundance"][1].astype(np.int64)
    return counts.reshape(repeats, period, repeats, period).swapaxes(1, 2).reshape(repeats**2, -1)


def assert_shared_out(counts, count, chances):
    movers, chances, observed = count * len(counts), chances.ravel(), counts.sum(axis=0)
    assert observed.sum() == movers
    assert_drawn_from(observed, stats.binom(movers, chances))
    busy = movers * chances >= 20
    misfit = np.sum((observed - movers * chances)[busy] ** 2 / (movers * chances[busy]))
    assert stats.chi2.sf(misfit, busy.sum()) > FALSE_ALARM


def entry_of(kernel, keys, share):
    if isinstance(kernel, np.ndarray):
        kernel = {"kernel": "matrix", "weights": kernel.tolist()}
    return kernel | {key: key for key in keys} | {"share": share}


@pytest.mark.parametrize("land", LANDS)
@pytest.mark.parametrize(
    ("kernel", "count", "rng"),
    [
        (RING, 3, None),
        (RING, 120, "xorwow"),
        (RING, 900, None),
        (SKEWED, 25, None),
        (SKEWED, 3_000_000, None),
        (WIDE, 40, "xorwow"),
        (WIDE, 1500, None),
    ],
    ids=lambda value: str(np.shape(value) or value),
)
def test_each_source_is_multinomial(kudzu, kernel, count, rng, land):
    period, share = max(kernel.shape) + 2, 0.8
    chances = share * chances_in_period(kernel, period, LANDS[land])
    chances += point(chances.shape, 1 - share)
    entries = [entry_of(kernel, LANDS[land], share)]
    counts = move_once(kudzu, entries, period, 24 if kernel is WIDE else 80, count, rng)
    assert np.all(counts.sum(axis=1) == count)
    assert_shared_out(counts, count, chances)
    # A sum over cells has the wrong spread if their draws share random bits.
    row, col = np.indices(chances.shape) - period // 2
    for cells in (row == 0) & (col == 1), row < 0, col > 0, row * col > 0, (row + col) % 2 == 1:
        law = stats.binom(count, chances[cells].sum())
        assert_distributed(counts[:, cells.ravel()].sum(axis=1), law)


@pytest.mark.parametrize("land", LANDS)
def test_a_fat_tail_joins_the_stencil_among_other_entries(kudzu, land):
    period, count = 45, 4000
    entries = [
        entry_of(RING, LANDS["barrier"], 0.1),
        entry_of(FAT, LANDS[land], 0.7),
        entry_of(SKEWED, (), 0.2),
    ]
    chances = (
        0.1 * chances_in_period(RING, period, LANDS["barrier"])
        + 0.7 * chances_in_period(landing_chances(FAT, 41), period, LANDS[land])
        + 0.2 * chances_in_period(SKEWED, period, ())
    )
    assert_shared_out(move_once(kudzu, entries, period, 8, count), count, chances)


@pytest.mark.parametrize("count", [20, 300_000])
def test_towns_draw_movers_from_far_on_a_map_with_edges(kudzu, count):
    """Only here is the tail proposed from the sums of the attraction."""
    reach = 41
    attraction = np.random.default_rng(1).choice([0.5, 1, 2], (2 * reach + 1, 2 * reach + 1))
    attraction[6:8, 44:46], attraction[41, 78], attraction[50, 30] = 3000, 9000, 200
    chances = landing_chances(FAT, reach) * attraction
    settings = {
        "grid": {"like": "start"},
        "time": {"steps": 1},
        "replicates": 200 if count < 100 else 1,
        "population": {"competition": "none", "movement": (entry_of(FAT, ["attraction"], 1),)},
        "introductions": ({"layer": "start"},),
    }
    layers = {"start": point(attraction.shape, count), "attraction": attraction}
    result = simulate_on(kudzu, settings, layers)
    if count < 100:
        counts = np.rint(result["abundance_mean"][1] * 200).astype(np.int64)
        count *= 200
    else:
        counts = result["abundance"][1].astype(np.int64)
    assert_shared_out(counts.reshape(1, -1), count, chances / chances.sum())


def test_a_tiny_share_is_not_rounded_away(kudzu):
    kernel, count = np.array([[1e-8, 1, 1]]), 4_000_000_000
    counts = move_once(kudzu, [entry_of(kernel, (), 1)], 3, 10, count)
    assert_shared_out(counts, count, chances_in_period(kernel, 3, ()))
