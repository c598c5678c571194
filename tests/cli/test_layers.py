"""Layers: what a file holds becomes the right values in the right cells, or a clear refusal."""

import hashlib
import json

import h5py
import netCDF4
import numpy as np
import pytest
from osgeo import gdal, osr

from support.driver import read_result
from support.maps import assert_same, geojson, load, scenario

NAN = np.nan
VALUES = np.array([[NAN, 2, 3], [4, 5, NAN]])


def test_ascii_grids_as_programs_write_them(kudzu):
    header = "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 100\nNODATA_value -9999\n"
    plain = header + "-9999 2 3\n4 5 -9999\n"
    texts = {
        "plain": plain,
        "upper": plain.upper(),
        "crlf": plain.replace("\n", "\r\n"),
        "bom": "\ufeff" + plain,
        "centre": plain.replace("corner 1000", "center 1050").replace("corner 2000", "center 2050"),
        "sides": plain.replace("cellsize 100", "dx 100\ndy 100"),
        "words": header + "nan 2 3\n4 5 NA\n",
        "commas": header + "-9999,0 2,0 3,0\n4,0 5,0 -9999,0",
        "flowing": header + "-9999 2\n\n3 4\t5 -9999\n\n",
        "single": plain.replace("-9999", "-9999.9").replace(".9\n", ".900390625\n", 1),
        "unsaid": plain.replace("NODATA_value -9999\n", ""),
        "shuffled": "".join(sorted(header.splitlines(True), reverse=True)) + "NA 2 3\n4 5 NA\n",
        "grass": "north: 2200\nsouth: 2000\neast:1300\nwest: 1000\nrows: 2\ncols: 3\n"
        "type: int\nmultiplier: 0.5\n* 4 6\n8 10 *\n",
    }
    for name, text in texts.items():
        (kudzu.folder / f"{name} é.asc").write_bytes(text.encode())
    result, remarks = load(kudzu, {name: {"file": f"{name} é.asc"} for name in texts})
    for name in texts:
        assert_same(result[f"layer_{name}"], VALUES)
    assert_same(result["x"], [1050, 1150, 1250])
    assert_same(result["y"], [2150, 2050])
    assert "warped" not in remarks


@pytest.mark.parametrize(
    ("name", "frame", "form"),
    [
        ("a.prj", "\ufeff{}", "WKT1_ESRI"),
        ("a.prj", "{}", "WKT2"),
        ("a.asc.aux.xml", "<PAMDataset><SRS>{}</SRS></PAMDataset>", "WKT1"),
    ],
)
def test_the_crs_beside_an_ascii_grid(kudzu, name, frame, form):
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(2263)
    text = frame.format(crs.ExportToWkt([f"FORMAT={form}", "MULTILINE=YES"]))
    (kudzu.folder / name).write_bytes(text.encode())
    (kudzu.folder / "a.asc").write_text("ncols 1 nrows 1 xllcorner 1e6 yllcorner 0 cellsize 9 1")
    result, _ = load(kudzu, {"a": "a.asc"})
    assert "Long Island" in result["crs"]


def test_a_large_ascii_grid_with_lines_of_any_length(kudzu):
    rng = np.random.default_rng(6)
    values = rng.normal(0, 100, (300, 700)).round(2) * rng.integers(0, 2, (300, 700))
    gaps = rng.choice([" ", " ", " ", "   ", "\r\n"], values.size)
    body = "".join(f"{gap}{value:g}" for gap, value in zip(gaps, values.flat, strict=True))
    header = "ncols 700\nnrows 300\nxllcorner 0\nyllcorner 0\ncellsize 100"
    (kudzu.folder / "a.asc").write_text(header + body)
    kudzu.raster("part.tif", np.ones((290, 400)), origin=(30000, 29000))
    result, _ = load(kudzu, {"part": "part.tif", "a": "a.asc"}, "--threads", 3)
    assert_same(result["layer_a"], values[10:, 300:])


@pytest.mark.parametrize(
    ("body", "cause"),
    [("1 2\n3", "ends at row 1, column 1"), ("1 2\n3 4 5", "more values"), ("1 x\n3 4", '"x"')],
)
def test_damaged_ascii_grid(kudzu, body, cause):
    header = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 100\n"
    (kudzu.folder / "a.asc").write_text(header + body)
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": {"file": "a.asc"}})))
    assert "a.asc" in message
    assert cause in message


@pytest.mark.parametrize(("first", "cause"), [("1", "ends at row 2"), ("1 2 2", "more values")])
def test_an_ascii_grid_that_has_slipped_is_refused_though_only_its_top_is_read(kudzu, first, cause):
    header = "ncols 2\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 100\n"
    (kudzu.folder / "a.asc").write_text(f"{header}{first}\n3 4\n5 6\n")
    kudzu.raster("top.tif", np.ones((2, 2)), origin=(0, 300))
    settings = scenario({"top": "top.tif", "a": "a.asc"})
    assert cause in kudzu.refused("check", kudzu.scenario(settings))


def test_every_way_to_mark_no_data(kudzu):
    def marked(mark, kind):
        return np.where(np.isnan(VALUES), mark, VALUES).astype(kind)

    kudzu.raster("tag.tif", marked(255, "u1"), nodata=255)
    kudzu.raster("loose.tif", marked(np.finfo("f4").min, "f4"), nodata=-3.4e38)
    kudzu.raster("inexact.tif", marked(-99.9, "f4"), nodata=-99.9)
    kudzu.raster("untagged.tif", marked(NAN, "f4"))
    kudzu.raster("told.tif", marked(-1, "i2"))
    masked = gdal.Open(str(kudzu.raster("masked.tif", marked(7, "u1"))), gdal.GA_Update)
    masked.CreateMaskBand(gdal.GMF_PER_DATASET)
    masked.GetRasterBand(1).GetMaskBand().WriteArray(255 * ~np.isnan(VALUES))
    packed = kudzu.raster("packed.tif", np.int16([[-1, 2, 4], [6, 8, -1]]), nodata=-1)
    packed = gdal.Open(str(packed), gdal.GA_Update)
    packed.GetRasterBand(1).SetScale(0.5)
    packed.GetRasterBand(1).SetOffset(1)
    del masked, packed
    kudzu.raster("south_up.tif", VALUES[::-1], cell=(100, -100), origin=(0, 0))
    gdal.BuildVRT(str(kudzu.folder / "mosaic.vrt"), [str(kudzu.folder / "tag.tif")])
    layers = {path.stem: {"file": path.name} for path in sorted(kudzu.folder.glob("*.[tv][ir]?"))}
    layers["told"]["nodata"] = -1
    result, _ = load(kudzu, layers)
    assert len(layers) == 9
    for name in layers:
        assert_same(result[f"layer_{name}"], VALUES)


def test_recoding(kudzu):
    kudzu.raster("a.tif", np.stack([VALUES * 0, VALUES]))
    keys = {
        "range": ({"range": [1, 5]}, [[NAN, 0.25, 0.5], [0.75, 1, NAN]]),
        "inverse": ({"range": [5, 1]}, [[NAN, 0.75, 0.5], [0.25, 0, NAN]]),
        "classes": ({"classes": ((2, 20), (5, 0.5))}, [[NAN, 20, 0], [0, 0.5, NAN]]),
        "curve": ({"curve": ((2.5, 1), (3.5, 3), (4.5, 0))}, [[NAN, 1, 2], [1.5, 0, NAN]]),
        "order": (
            {"range": [0, 10], "curve": ((0, 1), (1, 0)), "times": 10, "fill": 9},
            [[9, 8, 7], [6, 5, 9]],
        ),
    }
    layers = {name: {"file": "a.tif", "band": 2, **given} for name, (given, _) in keys.items()}
    result, remarks = load(kudzu, layers)
    for name, (_, expected) in keys.items():
        assert_same(result[f"layer_{name}"], expected)
    assert "become 0, among them 3, 4" in remarks


def test_a_range_meets_its_ends_in_single_precision(kudzu):
    kudzu.raster("a.tif", np.float32([[0.1, 0.3]]))
    layers = {"a": {"file": "a.tif", "range": [0.3, 0.1]}}
    result, _ = load(kudzu, layers, population={"survival": "a"})
    assert result["layer_a"].tolist() == [[1, 0]]


def test_a_curve_does_not_hide_an_untagged_mark(kudzu):
    kudzu.raster("a.tif", [[2, -9999]])
    layer = {"file": "a.tif", "curve": ((0, 0), (4, 1))}
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": layer})))
    assert "give the layer nodata = -9999" in message
    result, _ = load(kudzu, {"a": layer | {"nodata": -9999}})
    assert_same(result["layer_a"], [[0.5, NAN]])


def test_classes_tell_long_codes_apart(kudzu):
    kudzu.raster("whole.tif", [[20000000, 20000001]])
    kudzu.raster("single.tif", np.array([[0.1, 0.2]], np.float32))
    features = [
        {
            "type": "Feature",
            "properties": {"GEOID": code},
            "geometry": {"type": "Point", "coordinates": [x, 50]},
        }
        for code, x in (("42011000100", 50), ("42011000200", 150))
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (kudzu.folder / "tracts.json").write_text(text)
    tracts = {"file": "tracts.json", "crs": "EPSG:5070", "attribute": "GEOID"}
    layers = {
        "whole": {"file": "whole.tif", "classes": ((20000001, 1),)},
        "single": {"file": "single.tif", "classes": ((0.2, 1),)},
        "tracts": tracts | {"classes": ((42011000200, 1),)},
    }
    result, remarks = load(kudzu, layers)
    for name in layers:
        assert_same(result[f"layer_{name}"], [[0, 1]])
    assert "among them 42011000100" in remarks


def test_arrays_with_and_without_coordinates(kudzu):
    kudzu.raster("grid.tif", VALUES)
    with h5py.File(kudzu.folder / "bare.h5", "w") as file:
        file["maps/cover"] = VALUES
    with netCDF4.Dataset(kudzu.folder / "turned.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, centres in {"x": [50, 150, 250], "y": [50, 150]}.items():
            file.createDimension(name, len(centres))
            file.createVariable(name, "f8", name)[:] = centres
            file[name].units = "m"
        cover = file.createVariable("cover", "i2", ("x", "y"), fill_value=-1)
        cover.setncatts({"scale_factor": 0.01, "add_offset": 1.0})
        cover[:] = np.ma.array(np.nan_to_num(VALUES), mask=np.isnan(VALUES))[::-1].T
    kudzu.run(scenario({"cover": {"file": "grid.tif"}}), output="earlier.h5")
    layers = {
        "grid": {"file": "grid.tif"},
        "bare": {"file": "bare.h5", "variable": "maps/cover"},
        "turned": {"file": "turned.nc"},
        "earlier": {"file": "earlier.h5", "variable": "layer_cover"},
    }
    result, remarks = load(kudzu, layers)
    for name in layers:
        assert_same(result[f"layer_{name}"], VALUES)
    assert "warped" not in remarks


@pytest.mark.parametrize(
    ("key", "marks", "units", "metres"),
    [
        ("axis", "XY", "feet", 0.3048),
        ("standard_name", ("projection_x_coordinate", "projection_y_coordinate"), "100 m", 100),
    ],
)
def test_axes_are_known_by_their_attributes(kudzu, key, marks, units, metres):
    with netCDF4.Dataset(kudzu.folder / "a.nc", "w") as file:
        for name, centres, mark in zip("ij", ([50, 150, 250], [150, 50]), marks, strict=True):
            file.createDimension(name, len(centres))
            file.createVariable(name, "f8", name)[:] = np.divide(centres, metres)
            file[name].setncatts({key: mark, "units": units})
        cover = file.createVariable("cover", "i2", ("i", "j"))
        cover[1:, 0] = [2, 3]  # the rest is never written, and so has no data
        cover[:2, 1] = [4, 5]
    result, _ = load(kudzu, {"a": "a.nc"})
    assert_same(result["layer_a"], VALUES)
    assert_same(result["x"], [50, 150, 250])
    assert_same(result["y"], [150, 50])


@pytest.mark.parametrize(("unit", "metres"), [("m", 100), ("km", 100_000)])
def test_axes_that_contradict_their_crs_need_the_users_word(kudzu, unit, metres):
    utm = "+proj=utm +zone=18 +datum=WGS84 +units="
    stated = osr.SpatialReference()
    stated.ImportFromProj4(utm + "km")
    with netCDF4.Dataset(kudzu.folder / "a.nc", "w") as file:
        for name, centres in {"y": [150, 50], "x": [450, 550]}.items():
            file.createDimension(name, 2)
            file.createVariable(name, "f8", name)[:] = centres
            file[name].units = "m"
        file.createVariable("crs", "i4").crs_wkt = stated.ExportToWkt()
        file.createVariable("cover", "i2", ("y", "x"))[:] = 1
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": "a.nc"})))
    assert "say that they are metres, but its CRS has a unit of 1000 m" in message
    settled = kudzu.scenario(scenario({"a": {"file": "a.nc", "crs": utm + unit}}))
    assert f"cells of {metres} m" in kudzu("check", settled).stdout


def test_a_list_of_missing_values(kudzu):
    def write(marks):
        with netCDF4.Dataset(kudzu.folder / "a.nc", "w") as file:
            for name, centres in ("x", [500, 600, 700]), ("y", [600, 500]):
                file.createDimension(name, len(centres))
                file.createVariable(name, "f8", name)[:] = centres
            file.createVariable("cover", "i2", ("y", "x"))[:] = [[-9, 2, 3], [4, 5, -7]]
            file["cover"].missing_value = np.int16(marks)

    write([-9, -8, -7])
    assert_same(load(kudzu, {"a": "a.nc"})[0]["layer_a"], VALUES)
    write(range(-9, -1))
    assert "more than 7 numbers" in kudzu.refused("check", kudzu.scenario(scenario({"a": "a.nc"})))


def test_large_tiled_file_is_read_alike_by_any_threads(kudzu):
    values = np.random.default_rng(1).integers(0, 250, (1300, 1200), dtype="u1")
    kudzu.raster("strips.tif", values, nodata=3)
    gdal.Translate(
        str(kudzu.folder / "tiles.tif"),
        str(kudzu.folder / "strips.tif"),
        creationOptions=["TILED=YES", "COMPRESS=PACKBITS"],
    )
    layers = {name: {"file": f"{name}.tif"} for name in ("strips", "tiles")}
    grid = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [-700, 2000, 110000, 125000]}
    expected = np.full((1230, 1107), NAN)
    expected[:, 7:] = np.where(values == 3, NAN, values)[50:1280, :1100]
    result, _ = load(kudzu, layers, "--threads", 3, grid=grid)
    for name in layers:
        assert_same(result[f"layer_{name}"], expected)


def test_masks_that_differ_are_noted_and_fill_mends_them(kudzu):
    kudzu.raster("hosts.tif", np.full((2, 3), 10))
    kudzu.raster("winter.tif", np.array([[1, 1, NAN], [NAN, 1, 1]]))
    layers = {"hosts": {"file": "hosts.tif"}, "winter": {"file": "winter.tif"}}
    population = {"capacity": "hosts", "survival": "winter"}
    found = kudzu.json("check", kudzu.scenario(scenario(layers, population=population)))
    assert found["inside_cells"] == 4
    (note,) = found["notes"]
    assert "winter.tif has no data in 2 cells" in note
    assert "row 0, column 2" in note
    layers["winter"]["fill"] = 0.5
    found = kudzu.json("check", kudzu.scenario(scenario(layers, population=population)))
    assert (found["inside_cells"], found["notes"]) == (6, [])


def test_fractional_capacity_is_rounded_with_a_note(kudzu):
    kudzu.raster("hosts.tif", np.array([[0.4, 0.5, 2.49, 7]]))
    result, remarks = load(
        kudzu,
        {"hosts": {"file": "hosts.tif"}},
        population={"capacity": "hosts"},
        introductions=({"fraction": 1, "count": 100},),
    )
    assert_same(result["abundance"][0], [[0, 1, 2, 7]])
    assert "fractional in 3 of 4 cells" in remarks


@pytest.mark.parametrize(
    ("value", "population", "parts"),
    [
        (255, {"survival": "a"}, ["population.survival is 255", "range = ["]),
        (0.75, {"establishment": (2, "a")}, ["establishment is 1.5", "holds 0.75"]),
        (-5, {"capacity": "a"}, ["capacity is -5", "nodata"]),
        (11, {"capacity": "a", "sites": 10}, ["sites is 10", "capacity is 11"]),
    ],
)
def test_value_out_of_range_names_cell_value_and_remedy(kudzu, value, population, parts):
    kudzu.raster("a.tif", np.array([[0, 0, NAN], [0, value, value]]))
    settings = scenario({"a": {"file": "a.tif"}}, population=population)
    message = kudzu.refused("check", kudzu.scenario(settings))
    for part in ["row 1, column 1", *parts]:
        assert part in message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"file": "empty.tif"}, "no data on the grid"),
        ({"file": "elsewhere.tif"}, "misses the grid"),
        ({"file": "cut.tif"}, "cut short"),
        ({"file": "bands.tif"}, "has 2 bands"),
        ({"file": "bands.tif", "band": 3}, "no band 3"),
        ({"file": "absent.tif"}, "No such file"),
    ],
)
def test_useless_file_is_named(kudzu, keys, cause):
    ones = np.ones((40, 40))
    whole = kudzu.raster("grid.tif", ones)
    kudzu.raster("empty.tif", ones, nodata=1)
    kudzu.raster("elsewhere.tif", ones, origin=(9000, 9000))
    kudzu.raster("bands.tif", [ones, ones])
    gdal.Translate(str(kudzu.folder / "copy.tif"), str(whole))
    (kudzu.folder / "cut.tif").write_bytes((kudzu.folder / "copy.tif").read_bytes()[:-3000])
    settings = scenario({"grid": {"file": "grid.tif"}, "bad": keys})
    message = kudzu.refused("check", kudzu.scenario(settings))
    assert keys["file"] in message
    assert cause in message


def test_vectors_are_burned_in(kudzu):
    def write(name, *features):
        features = [
            {"type": "Feature", "properties": {"value": value}, "geometry": geometry}
            for value, geometry in features
        ]
        crs = {"type": "name", "properties": {"name": "EPSG:5070"}}
        text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
        (kudzu.folder / name).write_text(text)

    kudzu.raster("grid.tif", np.ones((4, 4)))
    ring = [[0, 0], [220, 0], [220, 170], [0, 170], [0, 0]]
    write(
        "plots.json",
        (3, {"type": "Polygon", "coordinates": [ring]}),
        (7, {"type": "Polygon", "coordinates": [[[x / 3 + 310, y + 310] for x, y in ring]]}),
    )
    write(
        "river.json",
        (1, {"type": "LineString", "coordinates": [[10, 30], [360, 380]]}),
        (1, {"type": "Point", "coordinates": [390, 10]}),
    )
    gdal.VectorTranslate(
        str(kudzu.folder / "plots.shp"), str(kudzu.folder / "plots.json"), dstSRS="EPSG:4326"
    )
    layers = {
        "grid": {"file": "grid.tif"},
        "plots": {"file": "plots.shp", "attribute": "value"},
        "passage": {"file": "river.json", "burn": 0, "fill": 1},
    }
    result, _ = load(kudzu, layers)
    assert_same(result["layer_plots"], [[0, 0, 0, 7], [0, 0, 0, 0], [3, 3, 0, 0], [3, 3, 0, 0]])
    assert_same(result["layer_passage"], [[1, 1, 0, 0], [1, 0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 0]])

    recorded = (kudzu.folder / "result.h5").read_bytes()
    for name in ("grid.tif", "plots.shp", "plots.dbf", "plots.prj"):
        assert hashlib.sha256((kudzu.folder / name).read_bytes()).hexdigest().encode() in recorded


def test_points_on_the_edge_of_their_own_grid_are_on_it(kudzu):
    points = [[1000, 1200], [1300, 1150], [1150, 1000]]
    (kudzu.folder / "traps.json").write_text(geojson("MultiPoint", points))
    result, _ = load(kudzu, {"traps": "traps.json"}, grid={"cell_size": 100})
    assert_same(result["layer_traps"], [[1, 0, 1], [0, 1, 0]])


def test_noise_follows_its_own_seed(kudzu):
    layers = {name: {"noise": {"seed": seed}} for name, seed in {"a": 1, "b": 2}.items()}
    settings = scenario(layers, grid={"rows": 200, "cols": 50, "cell_size": 100})
    first = read_result(kudzu.run(settings, "--seed", 1, "--threads", 1))
    second = read_result(kudzu.run(settings, "--seed", 2, "--threads", 2))
    assert np.array_equal(first["layer_a"], second["layer_a"])
    assert abs(np.corrcoef(first["layer_a"].ravel(), first["layer_b"].ravel())[0, 1]) < 0.3
