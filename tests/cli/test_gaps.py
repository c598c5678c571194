"""Neither a gap nor a mark for no data that a file does not declare becomes a number."""

import numpy as np
import pytest

from support.maps import load, scenario

YEARS = {"start": "2020", "steps": 3, "step_length": "1 year"}
START = ({"row": 0, "col": 1, "count": 5},)


def yearly(kudzu, values, **keys):
    kudzu.raster("a.tif", values)
    layer = {"file": "a.tif", "start": "2020", "step_length": "1 year"} | keys
    return scenario({"a": layer}, time=YEARS, population={"capacity": "a"}, introductions=START)


@pytest.mark.parametrize("band", [0, 1, 2])
def test_a_cloud_on_any_date_is_refused_until_it_is_filled(kudzu, band):
    hosts = np.full((3, 1, 2), 9.0)
    hosts[band, 0, 1] = np.nan
    message = kudzu.refused("check", kudzu.scenario(yearly(kudzu, hosts)))
    assert f"row 0, column 1 on {2020 + band}-01-01" in message
    assert "`fill`" in message
    assert kudzu.simulate(yearly(kudzu, hosts, fill=9))["total"][0].tolist() == [5] * 4


def test_a_cloud_inside_a_step_is_refused(kudzu):
    hosts = np.full((36, 1, 2), 9.0)
    hosts[17] = np.nan
    settings = yearly(kudzu, hosts, step_length="1 month")
    assert "on 2021-06-01" in kudzu.refused("check", kudzu.scenario(settings))


def test_the_sea_and_gaps_out_of_season_are_no_clouds(kudzu):
    warmth = np.ones((12, 1, 2))
    warmth[:, 0, 0] = warmth[10] = np.nan
    kudzu.raster("a.tif", warmth)
    season = {"value": 0.5, "months": [6], "otherwise": 0, "per": "1 month"}
    result, _ = load(
        kudzu,
        {"a": {"file": "a.tif", "repeat": True}},
        time=YEARS | {"steps": 1},
        population={"competition": "none", "fecundity": (season, "a")},
        introductions=({"row": 0, "col": 1, "count": 10**8},),
    )
    assert result["total"][0, 1] == pytest.approx(1.5e8, rel=1e-3)


@pytest.mark.parametrize(
    "use",
    [
        {"impacts": {"loss": "a"}},
        {"treatments": ({"every": 1, "kill": "a"},)},
        {"dispersal": ({"kernel": "exponential", "scale": 100, "permeability": "a"},)},
        {"dispersal": ({"kernel": "exponential", "scale": 100, "attraction": "a"},)},
    ],
)
def test_a_gap_in_a_value_is_refused(kudzu, use):
    kudzu.raster("a.tif", [[1, np.nan]])
    settings = scenario(
        {"a": {"file": "a.tif"}}, population={"fecundity": 1}, introductions=START, **use
    )
    assert "no data at row 0, column 1" in kudzu.refused("check", kudzu.scenario(settings))
    kudzu("check", kudzu.scenario(settings), "--set", "layers.a.fill=0.5")


def test_a_gap_in_a_mask_marks_nothing(kudzu):
    kudzu.raster("a.tif", [[1, np.nan]])
    treatments = ({"where": "a", "every": 1, "kill": 1},)
    result, _ = load(kudzu, {"a": "a.tif"}, introductions=({"layer": "a"},), treatments=treatments)
    assert result["total"][0].tolist() == [1, 0]
    assert result["treated_ha"][0, 1] == 1


@pytest.mark.parametrize(
    ("mark", "kind", "keys"),
    [
        (255, "u1", {}),
        (65535, "u2", {}),
        (32767, "i2", {"times": 2}),
        (1e20, "f4", {}),
        (-9999, "i2", {"curve": ((0, 0), (100, 100))}),
        (-999.9, "f4", {"curve": ((0, 0), (100, 100))}),
        (-32768, "i2", {"classes": ((40, 40), (100, 100))}),
    ],
)
@pytest.mark.parametrize("grid", [None, {"like": "a", "cell_size": 50}])
def test_an_undeclared_fill_value_is_refused_until_it_is_declared(kudzu, mark, kind, keys, grid):
    kudzu.raster("a.tif", np.array([[40, 100, mark]], kind))
    layer = {"file": "a.tif"} | keys
    path = kudzu.scenario(scenario({"a": layer}, grid=grid))
    assert f"nodata = {mark:g}" in kudzu.refused("check", path)
    result, _ = load(kudzu, {"a": layer | {"nodata": mark}}, grid=grid)
    assert np.isnan(result["layer_a"][0, -1])
    assert np.nanmax(result["layer_a"]) == 100 * keys.get("times", 1)


@pytest.mark.parametrize(
    ("values", "keys", "highest"),
    [
        ([0, 255], {}, 255),
        ([240, 255], {}, 255),
        ([10, 255], {"range": [0, 255]}, 1),
        ([10, 255], {"classes": ((255, 7),)}, 7),
        ([10, 255], {"nodata": -1}, 255),
    ],
)
def test_the_same_number_may_be_a_value(kudzu, values, keys, highest):
    kudzu.raster("a.tif", np.array([values], "u1"))
    assert load(kudzu, {"a": {"file": "a.tif"} | keys})[0]["layer_a"].max() == highest


def test_a_fill_value_on_a_later_date_is_refused(kudzu):
    hosts = np.full((3, 1, 2), 9)
    hosts[2, 0, 0] = 9999
    message = kudzu.refused("check", kudzu.scenario(yearly(kudzu, hosts)))
    assert "band 3 of" in message
    assert "a.tif holds 9999" in message
