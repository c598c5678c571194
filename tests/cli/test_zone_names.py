"""Zones take their names from polygons, a raster's categories, a table or a list."""

import json

import numpy as np
import pytest
from osgeo import gdal

from support.driver import read_result

NAMES = ["Liège", "北海道", '=1+1 <b>Kent</b>, "East"']
GRID = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 600, 100]}
CODES = np.array([[1, 2, 2, 3, 3, 3]], np.uint8)


def settings(kudzu, layer, **zone):
    """Every cell is occupied, so a zone's series counts its cells."""
    kudzu.raster("all.tif", np.ones_like(CODES))
    kudzu.raster("codes.tif", CODES)
    return {
        "grid": GRID,
        "time": {"steps": 0},
        "layers": {"all": "all.tif", "regions": layer},
        "introductions": ({"layer": "all"},),
        "zones": {"region": {"layer": "regions", "by_code": True} | zone},
    }


def cells_by_name(kudzu, scenario):
    result = read_result(kudzu.run(scenario))
    pairs = zip(result["zone"], result["zone_name"], strict=True)
    return {name: result[f"occupied_{zone}"][0, 0] for zone, name in pairs}


def write_polygons(kudzu, names=NAMES):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "code": code},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[w, 0], [e, 0], [e, 100], [w, 100], [w, 0]]],
            },
        }
        for name, code, (w, e) in zip(
            names, (70, 8, 9), ((0, 100), (100, 300), (300, 600)), strict=True
        )
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (kudzu.folder / "a.geojson").write_text(text)
    return {"file": "a.geojson", "crs": "EPSG:5070", "attribute": "name"}


EXPECTED = dict(zip(NAMES, (1, 2, 3), strict=True))


def test_polygons_are_named_by_an_attribute(kudzu):
    assert cells_by_name(kudzu, settings(kudzu, write_polygons(kudzu))) == EXPECTED
    zones = kudzu.json("info", "result.h5")["management"]["zones"]
    assert {zone["name"]: round(zone["area"] * 100) for zone in zones.values()} == EXPECTED
    assert "北海道 (region_3): 0.02 km2" in kudzu("info", "result.h5").stdout
    assert kudzu.json("check", "scenario.cfg")["zone_names"]["region_2"] == "Liège"


def test_features_of_one_name_make_one_zone(kudzu):
    scenario = settings(kudzu, write_polygons(kudzu, ["Kent", "Essex", " Kent "]))
    assert cells_by_name(kudzu, scenario) == {"Kent": 4, "Essex": 2}
    assert '"Kent", count as one region' in kudzu("check", "scenario.cfg").stderr


def test_names_are_no_amounts_or_presences(kudzu):
    scenario = settings(kudzu, write_polygons(kudzu), by_code=False)
    assert "by_code = true" in kudzu.refused("check", kudzu.scenario(scenario))


@pytest.mark.parametrize("kind", ["categories", "table"])
def test_a_raster_names_its_codes(kudzu, kind):
    scenario = settings(kudzu, "codes.tif")
    raster = gdal.Open(str(kudzu.folder / "codes.tif"))
    if kind == "categories":
        raster.GetRasterBand(1).SetCategoryNames(["", *NAMES])
    else:
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_Generic)
        table.CreateColumn("Province", gdal.GFT_String, gdal.GFU_Generic)
        for row, code in enumerate((3, 1, 2)):
            table.SetValueAsInt(row, 0, code)
            table.SetValueAsString(row, 1, NAMES[code - 1])
        raster.GetRasterBand(1).SetDefaultRAT(table)
    del raster
    assert cells_by_name(kudzu, scenario) == EXPECTED
    scenario["layers"]["regions"] = {"file": "codes.tif", "classes": ((1, 2), (2, 1), (3, 1))}
    assert cells_by_name(kudzu, scenario) == {"region_1": 5, "region_2": 1}


def test_a_list_or_a_table_names_codes(kudzu):
    listed = {"file": "codes.tif", "names": ((3, "Kent"), (1, "Liège"), (9, "Elsewhere"))}
    expected = {"Liège": 1, "region_2": 2, "Kent": 3}
    assert cells_by_name(kudzu, settings(kudzu, listed)) == expected
    table = "Regions\n\nREGION;Region no.\nKent;3\nLiège;1\n\nKent;3\n"
    (kudzu.folder / "names.csv").write_bytes(table.encode("cp1252"))
    tabled = {"file": "codes.tif", "names_from": "names.csv"}
    assert cells_by_name(kudzu, settings(kudzu, tabled)) == expected
    assert "names.csv" in str(kudzu.json("info", "result.h5")["inputs"])
    own = write_polygons(kudzu) | {"attribute": "code", "names_from": "a.geojson"}
    assert cells_by_name(kudzu, settings(kudzu, own)) == EXPECTED


@pytest.mark.parametrize(
    ("names", "said"),
    [(((1, "A"), (1, "B")), "has two names"), ((("A", 1),), "a whole number and its name")],
)
def test_a_wrong_list_is_refused(kudzu, names, said):
    scenario = settings(kudzu, {"file": "codes.tif", "names": names})
    assert said in kudzu.refused("check", kudzu.scenario(scenario))


def test_a_sweep_names_its_zones(kudzu):
    scenario = settings(kudzu, write_polygons(kudzu))
    parameters = ({"key": "population.survival", "min": 0, "max": 1},)
    scenario["sweep"] = {"parameters": parameters, "outputs": ["occupied_region_3"], "samples": 16}
    assert "cells in 北海道" in kudzu("sweep", kudzu.scenario(scenario), "-o", "sweep.h5").stdout
