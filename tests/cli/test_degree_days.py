"""Layers of degree-days, against a numerical integral of each day's sine."""

import netCDF4
import numpy as np
import pytest
from osgeo import gdal

from support.driver import read_result

DAYS = {"start": "2020-01-01", "step_length": "1 day"}
RULE = {"min": "tmin", "max": "tmax", "base": 10, "upper": 30}
SINE = np.sin(2 * np.pi * (np.arange(2000) + 0.5) / 2000)


def integral(low, high, base=10, upper=30):
    day = ((low + high) / 2)[..., None] + ((high - low) / 2)[..., None] * SINE
    return (np.clip(day, base, upper) - base).mean(axis=-1)


def weather(bands, shape=(2, 3)):
    """Days below, between, across and above both thresholds."""
    rng = np.random.default_rng(1)
    low = rng.uniform(-8, 33, (bands, *shape))
    return low, low + rng.uniform(0, 26, low.shape)


def write(kudzu, low, high, **placement):
    kudzu.raster("tmin.tif", low, **placement)
    kudzu.raster("tmax.tif", high, **placement)


def settings(dates=DAYS, rule=None, layer=None, steps=4, length="1 week", **others):
    """Each cell is filled to a capacity of 1000 times its degree-days."""
    return {
        "time": {"start": "2020-01-01", "steps": steps, "step_length": length},
        "layers": {
            "warmth": {"degree_days": RULE | (rule or {})} | (layer or {}),
            "tmin": {"file": "tmin.tif"} | dates,
            "tmax": {"file": "tmax.tif"} | dates,
        },
        "population": {"capacity": (1000, "warmth")},
        "introductions": ({"rate": 1e8},),
    } | others


def sums(kudzu, scenario):
    return kudzu.simulate(scenario)["abundance"][1:] / 1000


def by_week(days):
    return days.reshape(-1, 7, *days.shape[1:]).sum(axis=1)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=2e-3)


@pytest.mark.parametrize("upper", [30, None])
def test_daily_temperatures(kudzu, upper):
    low, high = weather(28)
    write(kudzu, low, high)
    result = kudzu.simulate(settings(rule={"upper": upper}))
    expected = by_week(integral(low, high, upper=upper))
    assert_close(result["abundance"][1:] / 1000, expected)
    assert_close(result["layer_warmth"], expected[0])


def test_coarse_temperatures_with_a_gap(kudzu):
    low, high = weather(28)
    low[:, 1, 2] = np.nan
    write(kudzu, low, high, cell=800)
    grid = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 2400, 1600]}
    found = sums(kudzu, settings(grid=grid))
    expected = np.kron(by_week(integral(low, high)), np.ones((8, 8)))
    assert_close(found[:, :8], expected[:, :8])
    assert_close(found[:, :, :16], expected[:, :, :16])
    assert (found[:, 8:, 16:] == np.iinfo("u4").max / 1000).all()


def test_bands_stand_for_each_of_their_days(kudzu):
    low, high = weather(12)
    write(kudzu, low, high)
    days = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])[:, None, None]
    months = days * integral(low, high)
    climate = {"repeat": True}
    assert_close(sums(kudzu, settings(climate, steps=12, length="1 month")), months)

    summer = settings(climate, {"months": [5, 6, 7]}, {"curve": ((0, 0), (4000, 8))}, 2, "1 year")
    assert_close(sums(kudzu, summer), [months[4:7].sum(axis=0) / 500] * 2)

    undated = settings({"band": 1}, steps=3, length="1 month")
    assert_close(sums(kudzu, undated), days[:3] * integral(low[0], high[0]))


def test_units(kudzu):
    low, high = weather(28)
    expected = by_week(integral(low, high))
    write(kudzu, 1.8 * low + 32, 1.8 * high + 32)
    assert_close(sums(kudzu, settings(DAYS | {"unit": "fahrenheit"})), expected)

    raster = gdal.Open(str(kudzu.folder / "tmin.tif"), gdal.GA_Update)
    raster.GetRasterBand(1).SetUnitType("deg F")
    del raster
    with netCDF4.Dataset(kudzu.folder / "tmax.nc", "w") as file:
        for axis, size in zip(("time", "y", "x"), high.shape, strict=True):
            file.createDimension(axis, size)
        file.createVariable("t", "f8", ("time", "y", "x"))[:] = high + 273.15
        file["t"].units = "K"
    scenario = settings(rule={"base": 50, "upper": 86, "unit": "fahrenheit"})
    scenario["layers"]["tmax"]["file"] = "tmax.nc"
    assert_close(sums(kudzu, scenario), 1.8 * expected)


def eggs(**others):
    stages = ({"name": "egg", "develop": "warmth", "duration": 240}, {"name": "adult"})
    return settings(
        steps=8,
        population={"capacity": 50, "survival": 1, "stages": stages},
        introductions=({"fraction": 1, "count": 1},),
        analysis={"stages": ["adult"]},
        **others,
    )


def hatched(low, high, base=10):
    return np.cumsum(by_week(integral(low, high, base)), axis=0) >= 240


def test_eggs_hatch_in_the_step_that_completes_their_sum(kudzu):
    low, high = weather(56, (4, 5))
    low, high = (each - np.linspace(0, 20, 5) for each in (low, high))
    write(kudzu, low, high)
    expected = hatched(low, high)
    assert len(np.unique(expected.sum(axis=0))) > 3
    np.testing.assert_array_equal(kudzu.simulate(eggs())["abundance"][1:], expected)


def test_study_varies_the_base(kudzu):
    low, high = weather(56, (9, 9))
    write(kudzu, low, high)
    bases = [10, 17, 18, 19]
    sweep = {
        "parameters": ({"key": "layers.warmth.degree_days.base", "values": bases},),
        "design": "grid",
        "outputs": ["total"],
    }
    kudzu("sweep", kudzu.scenario(eggs(sweep=sweep, replicates=2)), "-o", "sweep.h5")
    expected = [hatched(low, high, base)[-1].sum() for base in bases]
    assert len(set(expected)) == len(bases)
    assert read_result(kudzu.folder / "sweep.h5")["total"].T.tolist() == [expected] * 2


def later(low, high):
    low[20, 1, 2] = high[20, 1, 2] + 1
    return low, high


PER_DAY = {"fecundity": {"value": "warmth", "per": "1 day"}}
IN_MAY = {"capacity": {"value": "warmth", "months": [5], "otherwise": 0}}


@pytest.mark.parametrize(
    ("change", "scenario", "words"),
    [
        (lambda a, b: (a + 273.15, b + 273.15), settings(), 'unit = "kelvin"'),
        (lambda a, b: (1.8 * a + 32, 1.8 * b + 32), settings(), 'unit = "fahrenheit"'),
        (None, settings(DAYS | {"unit": "kelvin"}), 'unit = "celsius"'),
        (later, settings(), 'row 1, column 2 on 2020-01-21, above its `max` "tmax"'),
        (None, settings(rule={"upper": 10}), "upper = 10: must be above the `base`"),
        (None, settings(rule={"base": 50, "upper": None}), "If it is Fahrenheit"),
        (None, settings(rule={"unit": "fahrenheit"}), "states no unit"),
        (None, settings(rule={"min": "warmth"}), "name a layer that has a file"),
        (None, settings({"band": 1}, time={"steps": 1}), "degree_days: needs a calendar"),
        (None, settings(steps=5), "does not cover 2020-01-29"),
        (None, settings(population=PER_DAY), "`per` does not apply"),
        (None, settings(length="1 year", population=IN_MAY), "give its `degree_days` the `months`"),
    ],
)
def test_refusals(kudzu, change, scenario, words):
    write(kudzu, *(change(*weather(28)) if change else weather(28)))
    assert words in kudzu.refused("check", kudzu.scenario(scenario))
