"""Each scenario in configs/ runs, and does what its comments say."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal
from scipy import ndimage

from support.driver import ROOT

CONFIGS = ROOT / "configs"


def example(kudzu, name, *changes):
    flags = [word for change in changes for word in ("--set", change)]
    return kudzu.simulate(CONFIGS / f"{name}.cfg", *flags)


def counts(result, name="abundance"):
    """The maps with 0 outside."""
    maps = result[name]
    return np.where(maps == np.iinfo(maps.dtype).max, 0, maps)


def test_every_example_has_a_test():
    assert {f"test_{path.stem.replace('-', '_')}" for path in CONFIGS.glob("*.cfg")} <= set(
        globals()
    )


def test_quick(kudzu):
    result = example(kudzu, "quick", "output.every=20")
    assert result["occupied"][0, -1] > 100 * result["occupied"][0, 0] > 0
    assert np.all(result["abundance"] <= np.floor(result["layer_hosts"] + 0.5))
    assert ndimage.label(result["abundance"][1], np.ones((3, 3)))[1] > 3, "outbreaks ahead"


def test_large(kudzu):
    result = example(kudzu, "large", "grid.rows=1500", "time.steps=3", "output.maps=false")
    assert result["total"][0, -1] > result["total"][0, 0] > 0
    np.testing.assert_allclose(result["mean"] * 1500 * 8000, result["total"])


@pytest.mark.usefixtures("shared_data")
def test_oregon(kudzu):
    result = example(kudzu, "oregon", "time.steps=104", "output.every=0")
    start, end = counts(result)
    assert 0 < np.count_nonzero(start) <= 75
    assert np.all(end >= start), "no tree recovers"
    assert np.count_nonzero(end) > 10 * np.count_nonzero(start)
    assert not end[result["layer_hosts"] == 0].any()
    assert result["centroid_y"][0, -1] > result["centroid_y"][0, 0], "the wind blows north"


def test_stink_bug(kudzu):
    result = example(kudzu, "stink-bug")
    winter, bugs = result["layer_winter"], counts(result)
    assert np.nanmax(winter) == 1
    assert not bugs[:, np.isnan(winter)].any()
    assert result["lost"].any()
    crowded = bugs[:-1] > 100
    assert crowded[-1].sum() > 1000
    killed, chance = (bugs[1:] == 0)[crowded], 1 - np.broadcast_to(winter, crowded.shape)[crowded]
    assert abs(killed.sum() - chance.sum()) < 5 * np.sqrt(np.sum(chance * (1 - chance)))


def test_river(kudzu):
    result = example(kudzu, "river")
    bank, adults = result["layer_moisture"] == 1, result["abundance_adult"][-1] > 0
    x, y = np.meshgrid(result["x"] - 4_000_000, result["y"] - 3_000_000)
    assert adults[bank & (x > 2000) & (x < 5000) & (y > 3000)].mean() > 0.9
    assert adults[bank & (x > 5000)].any(), "the plant has passed the confluence"
    assert not adults[(x < 3000) & (y < 2500)].any(), "the tributary stays free"
    assert ndimage.distance_transform_edt(~bank)[adults].max() < 10
    assert result["total_seed"][0, -1] > 10 * result["total"][0, -1]
    assert_array_equal(result["total"], result["total_seedling"] + result["total_adult"])


def test_two_hosts(kudzu):
    result = example(kudzu, "two-hosts")
    tanoak, bay, dead = (result[n][0] for n in ("total_tanoak", "total_bay", "hosts_killed"))
    assert dead.sum() / tanoak[:-1].sum() == pytest.approx(0.25, abs=0.005)
    assert np.all(np.diff(counts(result, "abundance_bay").astype(int), axis=0) >= 0), "bay lives on"
    assert int(result["hosts"][0].sum()) - int(result["hosts"][-1].sum()) == dead.sum()
    assert bay[-1] > tanoak[-1]
    dead_end = example(kudzu, "two-hosts", "population.hosts.bay.competency=0")
    assert dead_end["hosts_killed"].sum() < dead.sum() / 10


def test_parasitoid(kudzu):
    result = example(kudzu, "parasitoid")
    wasps, cost = result["abundance_wasp"], result["cost"][0]
    assert not wasps[:6].any()
    assert set(wasps[6].ravel()) == {0, 10}, "the first release, at step 12"
    assert not wasps[6][~result["found"][:7].any(axis=0)].any()
    assert cost[12] == pytest.approx(cost[8] + 0.5 * wasps[6].sum())
    assert 1995 < cost.max() <= 2000
    free = example(kudzu, "parasitoid", "species.wasp.introductions.[0].count=0")
    assert result["total"][0, -1] < free["total"][0, -1] / 3
    assert result["occupied"][0, -1] > 0.95 * free["occupied"][0, -1], "it spreads as fast"


def daily_degree_days():
    """Above 10 degrees, by day, row and column: the mean of a sine at 96 times of the day."""
    low, high = (
        gdal.Open(str(CONFIGS / f"data/{n}.tif")).ReadAsArray() / 10 for n in ("tmin", "tmax")
    )
    heights = 0.5 + 0.5 * np.sin(np.linspace(0, 2 * np.pi, 96, endpoint=False))
    sums = sum(np.clip(low + (high - low) * height, 10, 35) - 10 for height in heights)
    return sums.repeat(2, axis=1).repeat(2, axis=2) / 96


def test_beetle(kudzu):
    result = example(kudzu, "beetle")
    month = (result["date"] - 1).astype("datetime64[D]").astype("datetime64[M]").astype(
        int
    ) % 12 + 1
    young = result["total_egg"][0] + result["total_larva"][0]
    assert young[month == 6].all()
    assert not young[month < 5].any(), "only adults live through the winter"

    # The first eggs come at the end of the week that begins on 7 May.
    summer = daily_degree_days()[133:].sum(axis=0)
    reached = result["arrival"] > 0
    assert 750 < summer[reached].min() < 820
    assert (summer < 750).mean() > 0.2
    cold = summer < 750
    assert result["abundance_egg"][:, cold].any(), "eggs are laid there too"
    warmer = example(kudzu, "beetle", "layers.warmth.degree_days.base=8")
    assert (warmer["arrival"][cold] > 0).mean() > 0.2


def check_one_generation_a_year(result):
    """Step 0 is the start of May, and step k the end of the k-th month."""
    month = (np.arange(1, result["total"].shape[1]) + 3) % 12 + 1
    for stage, months in ("nymph", [5, 6]), ("adult", [7, 8, 9, 10, 11]):
        assert_array_equal(result[f"total_{stage}"][0, 1:] > 0, np.isin(month, months))
    assert not result["total_egg"][0, 1:][np.isin(month, [6, 7, 8])].any()


@pytest.mark.usefixtures("shared_data")
def test_lanternfly(kudzu):
    result = example(kudzu, "lanternfly")
    check_one_generation_a_year(result)
    springs = result["occupied"][0, ::12].astype(int)
    assert springs[0] == 4, "the records of established populations in 2014"
    assert np.all(np.diff(springs) > 0)


@pytest.mark.usefixtures("shared_data")
def test_lanternfly_usa(kudzu):
    shrunk = "grid.cell_size=4 km", "time.end=2025-04-30", "output.maps=false"
    result = example(kudzu, "lanternfly-usa", *shrunk)
    check_one_generation_a_year(result)
    assert result["occupied"][0, -1] > result["occupied"][0, 0] > 1000
    area = 4**2 * result["total"][0, 0] / result["mean"][0, 0]
    assert 7.6e6 < area < 9e6, "the contiguous USA has 7.7 million square km of land"
