"""Zones by code, up to their limits."""

import csv

import numpy as np

from support.driver import read_result

MOST_CODES = 2047


def counties(kudzu, codes, zones=1):
    """A cell for each code, and those of the even codes occupied."""
    layer = np.arange(1, codes + 1)[None]
    kudzu.raster("codes.tif", layer)
    kudzu.raster("start.tif", 1 - layer % 2)
    return {
        "time": {"steps": 1},
        "layers": {"codes": "codes.tif", "start": "start.tif"},
        "introductions": ({"layer": "start"},),
        "zones": {f"z{i}": {"layer": "codes", "by_code": True} for i in range(zones)},
    }


def test_a_layer_with_the_most_codes_runs_and_its_result_opens(kudzu):
    path = kudzu.run(counties(kudzu, MOST_CODES) | {"output": {"checkpoint_every": 1}})
    result = read_result(path)
    occupied = [result[f"occupied_z0_{code}"][0, 1] for code in range(1, MOST_CODES + 1)]
    assert occupied == [1 - code % 2 for code in range(1, MOST_CODES + 1)]
    assert "z0_2046" in kudzu("info", path, "--json").stdout
    kudzu("export", path, "series", "-o", "series.csv")
    with open(kudzu.folder / "series.csv") as table:
        assert float(next(csv.DictReader(table))["occupied_z0_2046"]) == 1
    kudzu("report", path, "-o", "page.html")
    assert "occupied_z0_2047" in (kudzu.folder / "page.html").read_text()
