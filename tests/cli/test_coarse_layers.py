"""A coarse layer that changes gives the very results of the same values on the grid's own cells."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.maps import load

pytestmark = pytest.mark.optimised

SMALL, LARGE = (45, 139), (331, 709)
BANDS = 6
MONTHS = {"start": "2021-01-01", "end": "2021-06-30", "step_length": "1 month"}
LONG_STEPS = MONTHS | {"step_length": "2 months"}
DATED = {"start": "2021-01-01", "step_length": "1 month"}
NEAR = {"kernel": "exponential", "scale": 80}
FAR = {"kernel": "cauchy", "scale": 9000, "share": 0.02}
STAGES = (
    {"name": "egg", "advance": "rain", "uses_capacity": False},
    {"name": "adult", "fecundity": (4, "heat"), "movement": (FAR | {"share": 0.1},)},
)


def grid_of(shape):
    bounds = [0, 1500000, 100 * shape[1], 1500000 + 100 * shape[0]]
    return {"crs": "EPSG:5070", "cell_size": 100, "bounds": bounds}


def write_sources(kudzu, shape, heat=None):
    """Rain on cells that cut the grid's, heat in degrees, and soil on the grid with a lake."""
    rng = np.random.default_rng(1)
    north = 1500000 + 100 * shape[0]
    rain = rng.uniform(0.3, 1, (BANDS, shape[0] // 7 + 2, shape[1] // 7 + 2))
    rain[:, 2, 3] = np.nan
    kudzu.raster("rain.tif", rain, cell=730, origin=(-270, north + 310))
    heat = rng.integers(0, 40, (BANDS, 40, 70), np.uint8) if heat is None else heat
    kudzu.raster("heat.tif", heat, cell=0.013, origin=(-96.05, 36.95), crs="EPSG:4326")
    soil = rng.uniform(0.5, 1, shape)
    soil[20:30, 60:75] = np.nan
    kudzu.raster("soil.tif", soil, origin=(0, north))


def coarse_layers(rain):
    return {
        "rain": {"file": "rain.tif"} | rain,
        "heat": {"file": "heat.tif", "curve": ((0, 0.4), (30, 1), (40, 0.7))},
    }


def on_the_grid(kudzu, layers, shape):
    """The same layers, each band of which is warped by itself as a map that never changes."""
    bands = range(1, BANDS + 1)
    singles = {f"{name}{b}": layer | {"band": b} for name, layer in layers.items() for b in bands}
    warped, _ = load(kudzu, singles, grid=grid_of(shape))
    for name in layers:
        stack = np.array([warped[f"layer_{name}{band}"] for band in bands])
        kudzu.raster(f"fine_{name}.tif", stack, origin=(0, 1500000 + 100 * shape[0]))
    return {name: {"file": f"fine_{name}.tif"} for name in layers}


def model(layers, shape, population, over_step=None, **settings):
    dated = {name: layer | DATED | {"over_step": over_step} for name, layer in layers.items()}
    return {
        "seed": 5,
        "grid": grid_of(shape),
        "time": MONTHS,
        "layers": dated | {"soil": {"file": "soil.tif"}},
        "population": {"capacity": 50, "survival": (0.9, "soil"), "fecundity": 2} | population,
        "dispersal": (NEAR, FAR),
        "introductions": ({"fraction": 0.5, "count": 20},),
        "output": {"every": 1},
    } | settings


def outbreak(**population):
    start = ({"row": 31, "col": 127, "radius": 400, "count": 30},)
    return {"shape": LARGE, "population": population, "introductions": start}


SEASON = {"value": "soil", "months": [2, 3, 6], "otherwise": 1}
TWICE = {"fecundity": (3, "rain"), "establishment": "rain"}
CASES = {
    "one layer twice": {"population": TWICE},
    "minimum": {"population": TWICE, "rain": {"resample": "min"}},
    "mode, filled": {"population": TWICE, "rain": {"resample": "mode", "fill": 0.25}},
    "two coarse and a fine": {"population": {"fecundity": (4, "rain", "soil", "heat")}},
    "powers": {"population": {"survival": {"value": ("soil", "heat"), "per": "2 months"}}},
    "capacity": {"population": {"capacity": None, "capacity_per_ha": (300, "heat")}},
    "capacity with a fine": {
        "population": {"capacity": None, "capacity_per_ha": (70, "soil", "heat")}
    },
    "mean of a product": {"population": {"fecundity": (4, "rain", "heat")}, "time": LONG_STEPS},
    "lowest band": {"population": {"survival": "heat"}, "over_step": "min", "time": LONG_STEPS},
    "mean with a fine season": {
        "population": {"fecundity": (SEASON | {"over_step": "mean"}, "heat", 3)},
        "over_step": "mean",
        "time": LONG_STEPS,
    },
    "barrier and attraction": {
        "population": {},
        "dispersal": (NEAR | {"permeability": "heat"}, FAR | {"attraction": "heat"}),
    },
    "replicates": {"population": TWICE | {"survival": ("heat", "soil")}, "replicates": 5},
    "outbreak": outbreak(**TWICE, survival="heat"),
    "outbreak with stages": outbreak(
        fecundity=None, establishment="heat", cell_survival="rain", stages=STAGES
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_same_results_as_on_the_grid(kudzu, name):
    case = {"shape": SMALL} | CASES[name]
    layers = coarse_layers(case.pop("rain", {}))
    write_sources(kudzu, case["shape"])
    expected = kudzu.simulate(model(on_the_grid(kudzu, layers, case["shape"]), **case))
    found = kudzu.simulate(model(layers, **case), "--threads", 2)

    assert expected["total"][:, -1].all()
    assert found.keys() == expected.keys()
    for key in expected:
        assert_array_equal(found[key], expected[key], key)


@pytest.mark.parametrize(
    ("fault", "population"),
    [
        (np.nan, {"survival": "heat"}),
        (1.5, {"survival": "heat"}),
        (3, {"survival": ("heat", "soil")}),
    ],
)
def test_a_fault_in_a_later_band_is_found_at_the_same_cell(kudzu, fault, population):
    heat = np.full((BANDS, 40, 70), 0.5)
    heat[3, 28:, 9:] = fault
    write_sources(kudzu, SMALL, heat)
    layers = {"heat": {"file": "heat.tif"}}
    messages = [
        kudzu.refused("check", kudzu.scenario(model(each, SMALL, population))).splitlines()[-1]
        for each in (on_the_grid(kudzu, layers, SMALL), layers)
    ]
    assert "2021-04-01" in messages[0]
    assert "column 0" not in messages[0]
    assert messages[1] == messages[0].replace("fine_", "")
