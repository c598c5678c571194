"""A file that is shorter than its header says is refused, whatever part the grid needs."""

import subprocess
import time
import zipfile

import netCDF4
import numpy as np
import pytest
from osgeo import gdal

from support.maps import assert_same, load, scenario

CELLS = np.random.default_rng(1).integers(1, 200, (48, 40)).astype(np.uint8)
TOP = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 4600, 200, 4800]}
TILES = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def refusal(kudzu, layer, **settings):
    return kudzu.refused("check", kudzu.scenario(scenario({"a": layer}, **settings)))


def translate(kudzu, name, driver, options=()):
    source = kudzu.raster("source.tif", CELLS)
    gdal.Translate(str(kudzu.folder / name), str(source), format=driver, creationOptions=options)


def mosaic(kudzu, name, source):
    (kudzu.folder / name).write_text(
        '<VRTDataset rasterXSize="40" rasterYSize="48"><SRS>EPSG:5070</SRS>'
        "<GeoTransform>0,100,0,4800,0,-100</GeoTransform>"
        '<VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{source}</SourceFilename><SourceBand>1</SourceBand>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )
    return name


@pytest.mark.parametrize(
    ("name", "cells", "driver", "options"),
    [
        ("a.tif", "a.tif", "GTiff", ["BLOCKYSIZE=4"]),
        ("a.tif", "a.tif", "GTiff", [*TILES, "COMPRESS=DEFLATE", "BIGTIFF=YES", "ENDIANNESS=BIG"]),
        ("a.asc", "a.asc", "AAIGrid", []),
        ("a.dat", "a.dat", "ENVI", []),
        ("a.bil", "a.bil", "EHdr", []),
        ("a.grd", "a.gri", "RRASTER", []),
        ("a.rst", "a.rst", "RST", []),
        ("a.sdat", "a.sdat", "SAGA", []),
        ("a.img", "a.img", "HFA", []),
        ("a.grd", "a.grd", "GSAG", []),
        ("a.png", "a.png", "PNG", []),
        ("a.grb2", "a.grb2", "GRIB", []),
    ],
)
def test_each_format_alone_and_behind_two_mosaics(kudzu, name, cells, driver, options):
    translate(kudzu, name, driver, options)
    layers = {
        "a": {"file": name, "crs": "EPSG:5070"},
        "b": mosaic(kudzu, "outer.vrt", mosaic(kudzu, "inner.vrt", name)),
    }
    assert_same(load(kudzu, layers, grid=TOP)[0]["layer_b"], CELLS[:2, :2])
    cut(kudzu.folder / cells, -40)
    for layer in layers.values():
        message = refusal(kudzu, layer, grid=TOP)
        assert name in message
        assert "cut short" in message or "header promises" in message


@pytest.mark.parametrize(
    ("name", "driver"), [("a.jpg", "JPEG"), ("a.gpkg", "GPKG"), ("a.map", "PCRaster")]
)
def test_formats_that_change_the_values_saved(kudzu, name, driver):
    translate(kudzu, name, driver, ["PCRASTER_VALUESCALE=VS_BOOLEAN"] * (driver == "PCRaster"))
    layer = {"file": name, "band": 1}
    load(kudzu, {"a": layer}, grid=TOP)
    cut(kudzu.folder / name, -40)
    assert "cut short" in refusal(kudzu, layer, grid=TOP)


def test_a_geotiff_that_has_lost_only_the_tags_at_its_end(kudzu):
    path = kudzu.raster("a.tif", CELLS)
    raster = gdal.Open(str(path), gdal.GA_Update)
    raster.GetRasterBand(1).SetNoDataValue(123)
    raster = None
    cut(path, -2)
    assert "cut short" in refusal(kudzu, "a.tif")


def test_a_bare_file_whose_header_is_a_mosaic(kudzu):
    (kudzu.folder / "a.raw").write_bytes(b"head" + CELLS.tobytes())
    (kudzu.folder / "a.vrt").write_text(
        '<VRTDataset rasterXSize="40" rasterYSize="48">'
        "<GeoTransform>0,100,0,4800,0,-100</GeoTransform>"
        '<VRTRasterBand dataType="Byte" band="1" subClass="VRTRawRasterBand">'
        '<SourceFilename relativeToVRT="1">a.raw</SourceFilename><ImageOffset>4</ImageOffset>'
        "</VRTRasterBand></VRTDataset>"
    )
    assert_same(load(kudzu, {"a": "a.vrt"})[0]["layer_a"], CELLS)
    cut(kudzu.folder / "a.raw", -1)
    assert "a.raw is cut short" in refusal(kudzu, "a.vrt")


def test_a_grib_file_that_has_lost_part_of_a_later_message(kudzu):
    translate(kudzu, "a.grb2", "GRIB")
    message = (kudzu.folder / "a.grb2").read_bytes()
    (kudzu.folder / "a.grb2").write_bytes(message + bytes(30) + message[:60])
    assert "cut short" in refusal(kudzu, {"file": "a.grb2", "band": 1})


@pytest.mark.parametrize("unlimited", ["none", "one variable", "two variables"])
@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4"])
def test_netcdf_that_lacks_its_last_value(kudzu, form, unlimited):
    with netCDF4.Dataset(kudzu.folder / "a.nc", "w", format=form) as file:
        file.history = "odd"
        for name, size in {"t": 4 if unlimited == "none" else None, "y": 3, "x": 5}.items():
            file.createDimension(name, size)
        if unlimited == "two variables":
            file.createVariable("other", "i2", "t")[:] = range(4)
        file.createVariable("a", "i2", ("t", "y", "x"))[:] = np.full((4, 3, 5), 257)
        file["a"].flags = np.int16([1, 2, 3])
    layer = {"file": "a.nc", "band": 1}
    grid = {"rows": 3, "cols": 5, "cell_size": 100}
    assert_same(load(kudzu, {"a": layer}, grid=grid)[0]["layer_a"], 257)
    stored = (kudzu.folder / "a.nc").read_bytes()
    for length in (stored.rindex(b"\1\1") + 1, 60):
        cut(kudzu.folder / "a.nc", length)
        assert "cut short" in refusal(kudzu, layer, grid=grid)


def test_the_file_of_a_later_date(kudzu):
    for name in ("a.dat", "b.dat"):
        translate(kudzu, name, "ENVI")
    cut(kudzu.folder / "b.dat", -1)
    layer = {"files": ["a.dat", "b.dat"], "dates": ["2020", "2021"]}
    years = {"start": "2020-01-01", "steps": 2, "step_length": "1 year"}
    assert "b.dat is cut short" in refusal(kudzu, layer, time=years, population={"capacity": "a"})


@pytest.mark.parametrize("zipped", [False, True])
def test_a_changed_source_behind_two_mosaics_does_not_resume(kudzu, zipped):
    def save(cells):
        path = kudzu.raster("a.tif", cells)
        if zipped:
            with zipfile.ZipFile(kudzu.folder / "a.zip", "w") as archive:
                archive.write(path, "a.tif")
            path.unlink()

    save(CELLS)
    source = f"/vsizip/{kudzu.folder}/a.zip/a.tif" if zipped else "a.tif"
    layers = {"a": mosaic(kudzu, "outer.vrt", mosaic(kudzu, "inner.vrt", source))}
    start = ({"row": 1, "col": 1},)
    path = kudzu.scenario(scenario(layers, time={"steps": 100_000}, introductions=start))
    line = "run", path, "-o", "result.h5", "--resume", "--set=output.checkpoint_every=5"
    with subprocess.Popen([kudzu.binary, *line], cwd=kudzu.folder) as process:
        while process.poll() is None and not list(kudzu.folder.glob("*.checkpoint/state")):
            time.sleep(0.001)
        process.kill()
    save(CELLS[::-1])
    assert ("a.zip" if zipped else "a.tif") + " has changed" in kudzu.refused(*line)
