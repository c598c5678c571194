"""What a user asks for takes effect, or a message says why not."""

import json

import numpy as np
import pytest
from osgeo import ogr

from support.outbreaks import outbreak
from support.studies import study

MAPPED = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 2000, 2000]}
CROWD = 10**6
SMALL = "POLYGON ((1060 1060, 1140 1060, 1140 1140, 1060 1140, 1060 1060))"
LARGE = "POLYGON ((500 500, 800 500, 800 800, 500 800, 500 500))"
FAR = "POLYGON ((9000 0, 9500 0, 9500 500, 9000 0))"


def mapped(kudzu, shapes, layer=None, **changes):
    """A full map, with the shapes as the layer "shapes". Their codes count from 1."""
    features = [
        {
            "type": "Feature",
            "properties": {"code": code, "name": "Berks"},
            "geometry": json.loads(ogr.CreateGeometryFromWkt(shape).ExportToJson()),
        }
        for code, shape in enumerate(shapes, 1)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (kudzu.folder / "shapes.geojson").write_text(text)
    return {
        "grid": MAPPED,
        "time": {"steps": 1},
        "layers": {"shapes": {"file": "shapes.geojson", "crs": "EPSG:5070"} | (layer or {})},
        "population": {"capacity": CROWD},
        "introductions": ({"fraction": 1, "count": CROWD},),
    } | changes


def share_killed(kudzu, shapes, layer=None):
    cull = {"where": "shapes", "kill": 1, "at_steps": [1], "cost_per_ha": 1}
    result = kudzu.simulate(mapped(kudzu, shapes, layer, treatments=(cull,)))
    return 1 - result["abundance"][-1] / CROWD, result["cost"].sum()


def test_a_treatment_covers_the_share_of_each_cell_that_polygons_do(kudzu):
    centre = ogr.CreateGeometryFromWkt("POINT (1630 420)")
    shapes = [
        "POLYGON ((540 1540, 560 1540, 560 1560, 540 1560, 540 1540))",
        SMALL,
        "POLYGON ((-300 -170, 1890 730, 130 910, -300 -170))",
        centre.Buffer(610).Difference(centre.Buffer(230)).ExportToWkt(),
    ]
    union = ogr.CreateGeometryFromWkt(shapes[0])
    for shape in shapes[1:]:
        union = union.Union(ogr.CreateGeometryFromWkt(shape))
    exact = np.zeros((20, 20))
    for row, col in np.ndindex(exact.shape):
        w, e, s, n = 100 * col, 100 * col + 100, 1900 - 100 * row, 2000 - 100 * row
        cell = f"POLYGON (({w} {s}, {e} {s}, {e} {n}, {w} {n}, {w} {s}))"
        part = union.Intersection(ogr.CreateGeometryFromWkt(cell))
        exact[row, col] = part.GetArea() / 1e4 if part.GetDimension() == 2 else 0

    killed, cost = share_killed(kudzu, shapes)
    assert killed == pytest.approx(exact, abs=0.015)
    assert killed[4, 5] == pytest.approx(0.04, abs=0.002)
    assert cost == pytest.approx(exact.sum(), rel=1e-3)


def test_polygons_are_recoded_before_their_mean_and_points_take_whole_cells(kudzu):
    layer = {"attribute": "code", "classes": ((1, 0.5), (2, 0.9)), "fill": 0.25}
    killed, _ = share_killed(kudzu, [SMALL, "POINT (1010 1010)"], layer)
    mixed = 0.16 * 0.5 + 0.84 * 0.25
    assert killed[9, 9:12] == pytest.approx([0.25, 0.9, mixed], abs=0.003)


def test_features_off_the_map_are_named(kudzu):
    def check(shapes, attribute="code", status=0):
        zones = {"county": {"layer": "shapes", "by_code": True}}
        settings = mapped(kudzu, shapes, {"attribute": attribute}, zones=zones)
        return kudzu("check", kudzu.scenario(settings), status=status).stderr

    said = check([LARGE, SMALL, FAR])
    assert "the map leaves out 1 of its features (feature 2)" in said
    assert "feature" not in check([LARGE])
    assert "Check its crs" in check([FAR], status=2)


@pytest.mark.parametrize(
    ("step_length", "months", "missed"),
    [("1 month", [12], True), ("2 months", [1, 2], True), ("2 months", [11], False)],
)
def test_a_season_outside_the_run_is_reported(kudzu, step_length, months, missed):
    season = {"value": 2, "months": months, "otherwise": 0, "per": "1 month"}
    settings = outbreak(
        time={"start": "2020-04-01", "steps": 4, "step_length": step_length},
        population={"capacity": 10, "fecundity": season},
    )
    said = kudzu("check", kudzu.scenario(settings)).stderr
    assert said.count("`value` never applies") == missed


def test_a_setting_that_draws_would_replace_is_refused(kudzu):
    path = kudzu.scenario(study(kudzu.folder))
    for command in "calibrate", "sweep":
        said = kudzu.refused(command, path, "--set", "population.fecundity=1")
        assert f"would be lost, since `{command}` varies population.fecundity" in said
    kudzu("calibrate", path, "-o", "fit.h5", "--set", "population.survival=0.8")
    run = ("run", path, "-o", "forecast.h5", "--posterior", "fit.h5", "--set")
    for setting in ("population.fecundity=0", "dispersal[0].scale = 50"):
        assert "--posterior draws" in kudzu.refused(*run, setting)
    kudzu(*run, "population.survival=0.5")


def test_commands_that_do_not_simulate_take_the_shared_flags(kudzu):
    result = kudzu.run(outbreak())
    shared = ("--threads", 1, "--backend", "cpu", "--device", 0, "--quiet")
    assert kudzu.json("compare", result, result, *shared)["misses"] == 0
    assert "abundance" in kudzu.json("info", result, *shared)["maps"]
    for command in (
        ("init", "-o", "new.cfg"),
        ("report", result, "-o", "page.html"),
        ("export", result, "abundance", "-o", "map.tif"),
        ("view", result, "--screenshot", "window.png"),
    ):
        assert kudzu.json(*command, *shared) == {"file": command[-1]}
    assert "whole number" in kudzu.refused("info", result, "--threads", 0)


def test_a_lone_layer_is_not_compared_with_others(kudzu):
    kudzu.raster("gaps.tif", np.array([[1, np.nan]], np.float32))
    settings = {"time": {"steps": 1}, "layers": {"gaps": "gaps.tif"}}
    assert "has no data in 1 cell, first" in kudzu("check", kudzu.scenario(settings)).stderr


def test_hdf5_is_not_written_under_a_maps_name(kudzu):
    path = kudzu.scenario(study(kudzu.folder))
    for command in (("run", path), ("sweep", path), ("analyse", kudzu.run(path), "--window", 3)):
        assert "kudzu export" in kudzu.refused(*command, "-o", "map.TIF")
    assert not (kudzu.folder / "map.TIF").exists()


def test_entries_that_read_one_table_of_links_each_have_their_own_columns(kudzu):
    table = "from_x,from_y,to_x,to_y,weight\n50,50,150,50,1\n50,50,250,50,0\n"
    (kudzu.folder / "links.csv").write_text(table)
    alike = {"file": "links.csv", "columns": {"weight": ""}}
    movement = ({"links": "links.csv", "share": 0.5}, {"links": alike, "share": 0.5})
    settings = {
        "grid": {"rows": 1, "cols": 3, "cell_size": 100},
        "time": {"steps": 1},
        "population": {"capacity": CROWD, "competition": "none", "movement": movement},
        "introductions": ({"row": 0, "col": 0, "count": 10000},),
    }
    moved = kudzu.simulate(settings)["abundance"][-1, 0] / 10000
    assert moved == pytest.approx([0, 0.75, 0.25], abs=0.03)
