"""What shapes give each cell follows from the layer's use, and no small shape is lost."""

import json

import numpy as np
import pytest
from osgeo import ogr

from support.maps import assert_same, load, scenario

GRID = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 2000, 2000]}
COUNT = {"population": {"capacity": "a"}}
MEAN = {"population": {"capacity": 9, "establishment": "a"}}
PRESENCE = {"zones": {"z": "a"}}
CODES = {"zones": {"z": {"layer": "a", "by_code": True}}}
KERNEL = {"kernel": "exponential", "scale": 200, "start": "centre"}


def box(west, south, east, north):
    corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    return f"POLYGON (({', '.join(f'{x} {y}' for x, y in corners)}))"


def write(kudzu, features, **keys):
    """Features are pairs of a shape and its `n`. A key of None is left out."""
    features = [
        {
            "type": "Feature",
            "properties": {"n": value},
            "geometry": json.loads(ogr.CreateGeometryFromWkt(shape).ExportToJson()),
        }
        for shape, value in features
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (kudzu.folder / "a.geojson").write_text(text)
    layer = {"file": "a.geojson", "crs": "EPSG:5070", "attribute": "n"} | keys
    return {"a": {key: value for key, value in layer.items() if value is not None}}


def burn(kudzu, features, use, **keys):
    result, remarks = load(kudzu, write(kudzu, features, **keys), grid=GRID, **use)
    assert not [line for line in remarks.splitlines() if "warning" in line and "geojson" in line]
    return result["layer_a"]


def refused(kudzu, features, use, **keys):
    settings = scenario(write(kudzu, features, **keys), grid=GRID, **use)
    return kudzu.refused("check", kudzu.scenario(settings))


def shares(shape):
    """Of the shape in each cell, by GEOS."""
    shape = ogr.CreateGeometryFromWkt(shape)
    dimension = shape.GetDimension()
    size = ogr.Geometry.GetArea if dimension == 2 else ogr.Geometry.Length
    found = np.zeros((20, 20))
    for row, col in np.ndindex(found.shape):
        cell = box(100 * col, 1900 - 100 * row, 100 * col + 100, 2000 - 100 * row)
        part = shape.Intersection(ogr.CreateGeometryFromWkt(cell))
        found[row, col] = size(part) if part.GetDimension() == dimension else 0
    return found / size(shape)


@pytest.mark.parametrize(
    "shape",
    [
        "POLYGON ((130 170, 1890 730, 430 1910, 130 170), (500 600, 900 700, 600 1000, 500 600))",
        "POLYGON ((-330 -170, 2490 730, 130 2910, -330 -170))",
        "MULTIPOLYGON (((10 10, 30 10, 10 40, 10 10)), ((500 500, 500 800, 700 500, 500 500)))",
        box(1090, 1093, 1104, 1102),
        "LINESTRING (-250 30, 1234 987, 1234 1777, 40 1777)",
    ],
)
def test_a_count_is_shared_out_by_area_or_length_in_whole_numbers(kudzu, shape):
    hosts = burn(kudzu, [(shape, 100003)], COUNT)
    exact = 100003 * shares(shape)
    assert np.array_equal(hosts, hosts.round())
    assert abs(hosts - exact).max() <= 1
    assert hosts.sum() == round(exact.sum())


def test_small_counts_add_up_and_stay_in_their_features(kudzu):
    features = [
        (box(0, 0, 1000, 1000), 3),
        (box(1510, 1510, 1510.001, 1510.001), 1),
        ("POINT (1550 1550)", 20),
        ("LINESTRING (1560 1560, 1560 1560)", 300),
        ("MULTIPOINT (50 1950, 1950 1950)", 5),
    ]
    hosts = burn(kudzu, features, COUNT)
    assert (hosts[10:, :10].sum(), hosts[4, 15], hosts[0].sum(), hosts.sum()) == (3, 321, 5, 329)


def test_a_value_for_each_cell_is_no_total(kudzu):
    features = [(box(0, 0, 1000, 1000), 30)]
    assert burn(kudzu, features, COUNT, resample="mean").sum() == 3000
    assert burn(kudzu, features, COUNT, attribute=None, burn=30).sum() == 3000
    assert burn(kudzu, features, COUNT, classes=((30, 7),)).sum() == 700
    doubled = {"population": {"capacity": (2, "a")}}
    assert 'resample = "sum"' in refused(kudzu, features, doubled)
    assert burn(kudzu, features, doubled, resample="sum").sum() == 30


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ({}, 0.75),
        ({"population": {"capacity": (100, "a")}}, 0.75),
        ({"population": {"fecundity": 1}, "dispersal": (KERNEL | {"attraction": "a"},)}, 0.75),
        (MEAN, 0.25),
        (PRESENCE, 0.5),
    ],
)
def test_points_in_one_cell_combine_by_their_use(kudzu, use, expected):
    features = [(f"POINT ({x} 1950)", n) for x, n in [(10, 0.5), (20, 0.25), (30, 0)]]
    assert burn(kudzu, features, use)[0, 0] == expected


def test_each_small_shape_starts_an_outbreak(kudzu):
    shapes = [box(10, 10, 20, 20), box(595, 597, 604, 602), "POINT (910 10)", "POINT (920 10)"]
    layers = write(kudzu, [(shape, 1) for shape in shapes], attribute=None)
    start = {"population": {"capacity": 99}, "introductions": ({"layer": "a", "count": 5},)}
    first = load(kudzu, layers, grid=GRID, **start)[0]["abundance"][0]
    assert (first[19, 0], first[14, 5], first[19, 9], first.sum()) == (5, 5, 10, 20)


def test_a_presence_keeps_its_area_however_it_is_cut_up(kudzu):
    steps = range(330, 1330, 40)
    tiles = [(box(x, y, x + 40, y + 40), 1) for x in steps for y in steps]
    assert burn(kudzu, tiles, PRESENCE).sum() == 100
    apart = (box(1370, 510, 1380, 520), 1)
    found = burn(kudzu, [*tiles, apart], PRESENCE)
    assert (found[14, 13], found.sum()) == (1, 101)


@pytest.mark.parametrize("use", [PRESENCE, CODES])
def test_a_strip_marks_the_cells_along_it(kudzu, use):
    found = burn(kudzu, [(box(200, 493, 1700, 503), 4)], use)
    assert np.argwhere(found).tolist() == [[15, col] for col in range(2, 17)]


def test_no_code_is_lost_or_mixed(kudzu):
    features = [(box(0, 0, 1020, 2000), 1), (box(1020, 0, 2000, 2000), 9)]
    features += [(box(510, 510, 520, 520), 4), (box(710, 510, 720, 520), 9)]
    codes, cells = np.unique(burn(kudzu, features, CODES), return_counts=True)
    assert (codes.tolist(), cells.tolist()) == ([1, 4, 9], [199, 1, 200])
    assert "Use smaller cells" in refused(kudzu, [*features, (box(570, 570, 580, 580), 5)], CODES)


def test_narrow_polygons_are_averaged_by_area(kudzu):
    strip = "POLYGON ((1100 130, 1900 1730, 1890 1740, 1090 140, 1100 130))"
    features = [(box(0, 0, 1000, 2000), 0.5), (box(540, 540, 560, 560), 1), (strip, 1)]
    expected = 0.25 + 0.75 * shares(strip) * ogr.CreateGeometryFromWkt(strip).GetArea() / 1e4
    expected[:, :10] = 0.5
    expected[14, 5] = 0.52
    assert_same(burn(kudzu, features, MEAN, fill=0.25), expected)


def test_a_treatment_covers_a_polygon_that_lies_between_samples(kudzu):
    cull = {"treatments": ({"where": "a", "kill": 1, "at_steps": [1]},)}
    assert_same(burn(kudzu, [(box(500, 500, 500.2, 500.25), 1)], cull).sum(), 5e-6)


def test_a_thin_river_bars_the_way_and_leaves_other_uses_alone(kudzu):
    river = "POLYGON ((710 -10, 720 -10, 1320 2010, 1310 2010, 710 -10))"
    result, _ = load(
        kudzu,
        write(kudzu, [(river, 0)], fill=1),
        grid=GRID,
        time={"steps": 8},
        population={"capacity": 50, "fecundity": 9, "establishment": "a"},
        dispersal=(KERNEL | {"permeability": "a"},),
        introductions=({"row": 10, "col": 3, "count": 50},),
    )
    assert result["abundance"][-1][:, :7].all()
    assert not result["abundance"][-1][:, 14:].any()
    assert result["layer_a"].min() > 0.85


@pytest.mark.parametrize(("gap", "keys"), [(None, {}), ("", {}), ("NA", {}), (-1, {"nodata": -1})])
def test_a_missing_value_on_the_map_needs_a_fill(kudzu, gap, keys):
    known = ("POINT (50 1950)", 5)
    features = [known, (box(500, 500, 900, 900), gap)]
    assert "feature 1 has no value of n" in refused(kudzu, features, COUNT, **keys)
    assert burn(kudzu, features, COUNT, fill=0, **keys).sum() == 5
    assert burn(kudzu, [known, ("POINT (9000 0)", gap)], COUNT, **keys).sum() == 5


def test_an_undeclared_fill_value_is_refused(kudzu):
    features = [("POINT (50 1950)", 5), ("POINT (60 1950)", -9999)]
    assert "nodata = -9999" in refused(kudzu, features, {})
