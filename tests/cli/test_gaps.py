"""Neither a gap nor a mark for no data that a file does not declare becomes a number."""

import h5py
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
        ([10, 255], {"real_values": 255}, 255),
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


DRAW = np.random.default_rng(1)
SHAPE = (40, 150)
COVER = DRAW.integers(0, 101, SHAPE).astype("u1")
WARMTH = DRAW.uniform(3, 28, SHAPE).astype("f4")


def curve(low, high):
    return {"curve": ((low, 0), (high, 1))}


@pytest.mark.parametrize(
    ("values", "marks", "keys"),
    [
        (COVER, [255, 254], {}),
        (COVER, [255, 253, 200], {}),
        (COVER, [120], curve(0, 100)),
        (COVER // 40, [255, 254], {}),
        (COVER.astype("i2"), [-1], curve(0, 100)),
        (WARMTH, [-9999, -999], curve(5, 25)),
        (WARMTH, [-8888, 999], {}),
        (WARMTH, [-999000000, -9998, 1e15], {}),
        (WARMTH, [-77, 500], curve(5, 25)),
        (WARMTH + 273, [0], curve(278, 298)),
        (WARMTH / 28, [-1], curve(0.2, 0.8)),
        (DRAW.integers(-2000, 9000, SHAPE).astype("i2"), [-3000], curve(2000, 8000)),
    ],
)
def test_every_fill_value_must_be_declared(kudzu, values, marks, keys):
    values = values.copy()
    for row, mark in enumerate(marks):
        values[row, 20:120] = mark
    kudzu.raster("a.tif", values)
    layer = {"file": "a.tif"} | keys
    listed = ", ".join(f"{mark:.10g}" for mark in marks)
    remedy = f"nodata = [{listed}];" if marks[1:] else f"nodata = {listed};"
    assert remedy in kudzu.refused("check", kudzu.scenario(scenario({"a": layer})))
    if marks[1:]:
        partly = layer | {"nodata": marks[0]}
        assert remedy in kudzu.refused("check", kudzu.scenario(scenario({"a": partly})))
    result, _ = load(kudzu, {"a": layer | {"nodata": marks}})
    assert (np.isnan(result["layer_a"]) == np.isin(values, np.array(marks, values.dtype))).all()
    assert not np.isnan(load(kudzu, {"a": layer | {"real_values": marks}})[0]["layer_a"]).any()


def test_skewed_values_codes_and_true_zeros_are_no_fill_values(kudzu):
    draw = np.random.default_rng(2)
    maps = {
        "elevation": np.maximum(draw.gamma(2, 300, SHAPE) - 200, 0).round(),
        "polder": draw.normal(8, 4, SHAPE).round(),
        "codes": draw.choice([0, 20, 30, 40, 50, 60, 80, 90, *range(111, 127), 200], SHAPE),
        "years": draw.choice([0, *range(2014, 2024)], SHAPE),
        "estimates": draw.choice([0, 1, 2, 5, 10, 20, 50, 100, 200, 1000], SHAPE),
        "thresholded": np.where(COVER > 50, COVER / 100, 0),
        "orchards": draw.poisson(200, SHAPE) * (COVER > 50),
        "frost": np.maximum(WARMTH - 12, -5),
    }
    for i in range(10):
        maps[f"people{i}"] = (draw.pareto(1, SHAPE) * 20).round()
        maps[f"counties{i}"] = np.kron(draw.lognormal(4, 1.5, (8, 15)).round(), np.ones((5, 10)))
    layers = {}
    for name, values in maps.items():
        kudzu.raster(f"{name}.tif", values)
        layers[name] = f"{name}.tif"
        layers[f"{name}_curved"] = {"file": f"{name}.tif"} | curve(5, 50)
    result, _ = load(kudzu, layers)
    for name, values in maps.items():
        np.testing.assert_allclose(result[f"layer_{name}"], values, rtol=1e-6)


def test_a_lone_nodata_is_stored_as_checkpoints_of_0_1_have_it(kudzu):
    kudzu.raster("a.tif", np.int16([[4, -9999]]))
    result = kudzu.run(scenario({"a": {"file": "a.tif", "nodata": -9999}}))
    with h5py.File(result) as file:
        assert "nodata = -9999;" in np.asarray(file.attrs["scenario"]).astype(str).item()
