"""What kudzu design reads and writes, and what it refuses."""

import csv
import json

import numpy as np
import pytest
from osgeo import ogr, osr

from support.driver import read_result
from support.studies import study

WEST, SOUTH = 1_700_000, 2_100_000


def ports(kudzu, crs="EPSG:5070", **design):
    """The pest comes in anywhere in the west of 10 x 12 cells, and stays there."""
    west = np.tile(np.arange(12) < 6, (10, 1)).astype(np.uint8)
    kudzu.raster("west.tif", west, origin=(WEST, SOUTH + 1000), crs=crs)
    settings = {
        "name": "ports",
        "time": {"steps": 2},
        "replicates": 100,
        "layers": {"west": "west.tif"},
        "population": {"capacity": "west", "survival": 1, "fecundity": 0},
        "introductions": ({"fraction": 0.05},),
        "design": {"traps": 4, "detect": 0.5, "every": 1} | design,
    }
    return settings


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_table_has_places_in_both_systems(kudzu):
    found = kudzu.json("design", kudzu.scenario(ports(kudzu)))
    rows = rows_of(kudzu.folder / found["sites"])
    assert list(rows[0]) == ["x", "y", "lon", "lat", "rank", "gain"]
    assert [row["rank"] for row in rows] == ["1", "2", "3", "4"]
    albers, degrees = osr.SpatialReference(), osr.SpatialReference()
    albers.ImportFromEPSG(5070)
    degrees.ImportFromEPSG(4326)
    for x, y, lon, lat, *_ in (map(float, row.values()) for row in rows):
        assert WEST < x < WEST + 600
        expected = osr.CoordinateTransformation(albers, degrees).TransformPoint(x, y)[:2]
        assert (lat, lon) == pytest.approx(expected, abs=2e-5)
    assert kudzu.json("info", found["file"])["score"] == found["score"]
    assert (kudzu.folder / found["report"]).exists()


@pytest.mark.parametrize("kind", ["csv", "gpkg", "geojson", "gpx"])
def test_every_format_gives_a_survey_the_same_traps(kudzu, kind):
    settings = ports(kudzu)
    kudzu("design", kudzu.scenario(settings), "-o", f"sites.{kind}")
    kudzu("export", "sites-design.h5", "sites", "-o", f"again.{kind}")
    if kind != "csv":
        source = ogr.Open(str(kudzu.folder / f"sites.{kind}"))
        assert source.GetLayer(0).GetFeatureCount() == 4
    design = read_result(kudzu.folder / "sites-design.h5")
    expected = np.zeros((10, 12))
    rows, cols = (SOUTH + 1000 - design["site_y"]) // 100, (design["site_x"] - WEST) // 100
    expected[rows.astype(int), cols.astype(int)] = 1
    settings |= {"replicates": 1, "introductions": ({"fraction": 1},)}
    for name in "sites", "again":
        survey = {"sites": f"{name}.{kind}", "detect": 1, "every": 1}
        found = kudzu.simulate(settings | {"surveys": (survey,)})["found"][-1]
        np.testing.assert_array_equal(found, expected)


def test_candidate_points_keep_their_places(kudzu):
    places = [(WEST + 37 + 100 * i, SOUTH + 512) for i in range(12)]
    lines = "".join(f"{y};{x}\n\n" for x, y in places)
    (kudzu.folder / "roads.csv").write_text(f"Roadside sites\nY;X\n{lines}")
    settings = ports(kudzu, candidates="roads.csv", traps=6)
    assert kudzu.json("design", kudzu.scenario(settings), "-o", "a.csv")["candidates"] == 12
    chosen = {(float(row["x"]), float(row["y"])) for row in rows_of(kudzu.folder / "a.csv")}
    assert chosen == set(places[:6])


def test_traps_that_gain_nothing_are_placed_with_a_warning(kudzu):
    said = kudzu("design", kudzu.scenario(ports(kudzu, traps=70)), "-o", "a.csv").stderr
    assert "of the 70 traps, none adds anything" in said
    assert len({(row["x"], row["y"]) for row in rows_of(kudzu.folder / "a.csv")}) == 70


def test_later_finds_score_the_sites_and_do_not_move_them(kudzu):
    settings = ports(kudzu)
    kudzu("design", kudzu.scenario(settings), "-o", "a.csv")
    late = np.repeat(np.arange(10) < 5, 12).reshape(10, 12).astype(np.uint8)
    kudzu.raster("late.tif", late, origin=(WEST, SOUTH + 1000))
    settings["layers"]["late"], settings["design"]["validate"] = "late.tif", "late"
    found = kudzu.json("design", kudzu.scenario(settings), "-o", "b.csv")
    rows = rows_of(kudzu.folder / "b.csv")
    assert rows == rows_of(kudzu.folder / "a.csv")
    assert found["validation_cells"] == 60
    assert found["validated"]["design"] == sum(float(row["y"]) > SOUTH + 500 for row in rows)


def test_a_calibration_gives_the_rates_and_the_cells_that_are_known(kudzu):
    design = {"traps": 3, "detect": 0.5, "at_steps": [4], "goal": "new-cells"}
    path = kudzu.scenario(study(kudzu.folder, design=design))
    kudzu("calibrate", path, "-o", "fit.h5")
    kudzu("design", path, "--posterior=fit.h5", "--replicates=40", "-o", "a.csv")
    result = read_result(kudzu.folder / "a-design.h5")
    assert result["known"].sum() == 13
    assert not result["probability"][0][result["known"] == 1].any()
    assert np.hypot(result["site_x"] - 1550, result["site_y"] - 1150).min() > 200


def test_the_same_sites_in_another_order_are_no_better_or_worse(kudzu):
    done = kudzu("design", kudzu.scenario(ports(kudzu, traps=60, candidates="west")), "-o", "a.csv")
    assert done.stdout.replace("\n", " ").count("not significantly better") == 3


def test_a_sure_detection_asks_for_another_goal(kudzu):
    path = kudzu.scenario(ports(kudzu, detect=1) | {"introductions": ({"fraction": 0.95},)})
    assert 'try goal = "new-cells"' in kudzu("design", path).stderr


def test_ground_that_no_polygon_prices_is_not_free(kudzu):
    def district(west, east, price):
        corners = [(west, 0), (east, 0), (east, 1000), (west, 1000), (west, 0)]
        ring = [[WEST + x, SOUTH + y] for x, y in corners]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"price": price}, "geometry": shape}

    def priced(*districts, **keys):
        crs = {"type": "name", "properties": {"name": "EPSG:5070"}}
        collection = {"type": "FeatureCollection", "crs": crs, "features": districts}
        (kudzu.folder / "price.geojson").write_text(json.dumps(collection))
        settings = ports(kudzu, traps=60, candidates="west", cost_per_site="price")
        settings["layers"]["price"] = {"file": "price.geojson", "attribute": "price"} | keys
        return "design", kudzu.scenario(settings), "--overwrite"

    first, strip = district(0, 300, 2), district(300, 340, 7)
    assert "Give the layer a `fill`" in kudzu.refused(*priced(first))
    assert kudzu.json(*priced(first, fill=5))["cost"] == 2 * 30 * (2 + 5)
    whole = kudzu.json(*priced(first, strip, district(340, 1200, 2)))
    assert whole["cost"] == pytest.approx(2 * (50 * 2 + 10 * (0.4 * 7 + 0.6 * 2)))


REFUSED = {
    "more traps than candidates": ({"traps": 61, "candidates": "west"}, "only 60 candidate sites"),
    "a site off the map": ({"candidates": "far.csv"}, "off the map"),
    "no such candidates": ({"candidates": "east"}, "east"),
    "all is known": ({"candidates": "west", "known": "west"}, "no candidate site"),
    "nothing to find": ({"known": "west"}, "no trap at any candidate site adds"),
    "a budget for no trap": ({"traps": None, "budget": 5, "cost_per_site": 3}, "pays for no trap"),
    "a budget without a cost": ({"traps": None, "budget": 5}, "cost_per_site"),
    "traps and a budget": ({"budget": 5, "cost_per_site": 1}, "budget"),
    "neither": ({"traps": None}, "traps"),
    "no visit": ({"every": 3}, "schedule"),
    "no detection": ({"detect": 0}, "`detect` is 0"),
    "an unknown goal": ({"goal": "detect"}, "detection"),
}


@pytest.mark.parametrize(("keys", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_cause_and_writes_nothing(kudzu, keys, cause):
    (kudzu.folder / "far.csv").write_text(f"x,y\n{WEST + 50},{SOUTH + 50}\n{WEST - 50},{SOUTH}\n")
    assert cause in kudzu.refused("design", kudzu.scenario(ports(kudzu, **keys)), "-o", "a.csv")
    assert not list(kudzu.folder.glob("a*"))


def test_check_refuses_what_design_would(kudzu):
    path = kudzu.scenario(ports(kudzu, traps=61, candidates="west"))
    assert "only 60 candidate sites" in kudzu.refused("check", path)


def test_degrees_need_a_crs(kudzu):
    path = kudzu.scenario(ports(kudzu, crs=None))
    assert "has no CRS" in kudzu.refused("design", path, "-o", "a.gpx")
    assert ".geojson or .gpx" in kudzu.refused("design", path, "-o", "a.shp")
    kudzu("design", path, "-o", "a.csv")
    assert {row["lon"] for row in rows_of(kudzu.folder / "a.csv")} == {""}


def test_a_file_of_sites_is_not_replaced_unasked(kudzu):
    path = kudzu.scenario(ports(kudzu))
    (kudzu.folder / "a.csv").write_text("mine")
    assert "--overwrite" in kudzu.refused("design", path, "-o", "a.csv")
    assert (kudzu.folder / "a.csv").read_text() == "mine"


def test_the_candidates_are_not_replaced_by_the_sites(kudzu):
    text = f"x,y\n{WEST + 50},{SOUTH + 50}\n"
    (kudzu.folder / "a.csv").write_text(text)
    path = kudzu.scenario(ports(kudzu, candidates="a.csv", traps=1))
    assert "a.csv" in kudzu.refused("design", path, "-o", "a.csv", "--overwrite")
    assert (kudzu.folder / "a.csv").read_text() == text
