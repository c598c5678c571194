"""A result as h5py, xarray and GDAL see it."""

import hashlib
import re
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr
from osgeo import gdal, osr

from support.driver import ROOT, read_result
from support.outbreaks import outbreak

WEST, NORTH = 1_500_000, 2_100_000


def on_hosts(kudzu, crs="EPSG:5070", shape=(7, 11), cell=(100, 50), **changes):
    """An outbreak on hosts that differ in every cell, with the north-east corner outside."""
    hosts = np.arange(shape[0] * shape[1], dtype=np.int16).reshape(shape) + 10
    if hosts.size > 1:
        hosts[0, -1] = -1
    kudzu.raster("hosts.tif", hosts, cell=cell, origin=(WEST, NORTH), crs=crs, nodata=-1)
    settings = outbreak(
        grid={"like": "hosts"},
        layers={"hosts": {"file": "hosts.tif"}},
        population={"capacity": "hosts", "fecundity": 2},
        introductions=({"row": shape[0] - 1, "col": 0, "count": 5},),
    )
    return hosts, kudzu.run(settings | changes)


def same_crs(wkt, other):
    first, second = osr.SpatialReference(wkt), osr.SpatialReference()
    second.SetFromUserInput(other)
    return first.IsSame(second, ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"])


def test_xarray_finds_dimensions_coordinates_and_outside_cells(kudzu):
    hosts, path = on_hosts(kudzu, analysis={"window": 3, "levels": [0, 4, 20]})
    with xr.open_dataset(path, engine="netcdf4") as result:
        np.testing.assert_array_equal(result.x, WEST + 50 + 100 * np.arange(11))
        np.testing.assert_array_equal(result.y, NORTH - 25 - 50 * np.arange(7))
        np.testing.assert_array_equal(result.time, np.arange(7))
        np.testing.assert_array_equal(result.layer_hosts, np.where(hosts < 0, np.nan, hosts))
        for name in ["abundance", "window_mean", "window_variance", "level"]:
            assert result[name].dims == ("time", "y", "x")
            np.testing.assert_array_equal(result[name][-1].isnull(), hosts < 0)
        np.testing.assert_array_equal(result.arrival.isnull(), hosts < 0)
        for name in ["total", "lost", "lost_crowding", "hosts_killed", "window_variance_max"]:
            assert result[name].dims == ("replicate", "step")
        assert result.abundance.sel(time=0, x=WEST + 50, y=NORTH - 325) == 5
        assert result.crs.grid_mapping_name == "albers_conical_equal_area"
        assert list(result.crs.standard_parallel) == [29.5, 45.5]
        assert result.crs.longitude_of_central_meridian == -96


def test_series_and_arrival_agree_with_the_maps(kudzu):
    _, path = on_hosts(kudzu, analysis={"window": 3})
    with xr.open_dataset(path, engine="netcdf4") as result:
        counts, series, over = result.abundance.astype(float), result.isel(replicate=0), ("y", "x")
        assert series.total[-1] > 50
        expected = {
            "total": counts.sum(over),
            "occupied": (counts > 0).sum(over),
            "mean": counts.mean(over),
            "variance": counts.var(over),
            "centroid_x": (counts * result.x).sum(over) / counts.sum(over),
            "centroid_y": (counts * result.y).sum(over) / counts.sum(over),
            "window_mean_max": result.window_mean.max(over),
            "window_variance_max": result.window_variance.max(over),
        }
        for name, values in expected.items():
            np.testing.assert_allclose(series[name], values, rtol=1e-12, err_msg=name)
        first = (counts > 0).argmax("time").where((counts > 0).any("time"), -1)
        np.testing.assert_array_equal(result.arrival, first.where(counts[0].notnull()))


@pytest.mark.parametrize(
    ("crs", "shape"),
    [
        ("EPSG:5070", (7, 11)),
        ("EPSG:3035", (7, 11)),
        ("EPSG:2263", (7, 11)),
        ("+proj=sterea +lat_0=52 +lon_0=5 +x_0=1500000 +y_0=2100000 +datum=WGS84", (7, 11)),
        ("EPSG:5070", (1, 1)),
        ("EPSG:5070", (5, 1)),
        (None, (2, 5)),
    ],
)
def test_gdal_finds_the_place_the_crs_and_north(kudzu, crs, shape):
    if 1 in shape and int(gdal.VersionInfo()) < 3060000:
        pytest.skip("an older GDAL places no netCDF map that is one cell wide")
    hosts, path = on_hosts(kudzu, crs, shape)
    for name in ["abundance", "layer_hosts"]:
        raster = gdal.Open(f'NETCDF:"{path}":{name}')
        assert raster.GetGeoTransform() == pytest.approx((WEST, 100, 0, NORTH, 0, -50))
        assert same_crs(raster.GetProjection(), crs) if crs else not raster.GetProjection()
    np.testing.assert_array_equal(raster.ReadAsArray()[hosts >= 0], hosts[hosts >= 0])


def test_a_map_of_several_chunks_reads_the_same_everywhere(kudzu):
    values = np.random.default_rng(1).random((700, 801), dtype=np.float32)
    kudzu.raster("quality.tif", values)
    layers = {"quality": {"file": "quality.tif"}}
    settings = outbreak(grid={"like": "quality"}, layers=layers, time={"steps": 1})
    path = kudzu.run(settings, output="result.nc")
    with h5py.File(path) as result:
        layer = result["layer_quality"]
        assert (layer.compression, layer.id.get_num_chunks()) == ("gzip", 3)
        np.testing.assert_array_equal(layer, values)
    names = dict(gdal.Open(str(path)).GetSubDatasets())
    raster = gdal.Open(next(name for name in names if name.endswith("layer_quality")))
    np.testing.assert_array_equal(raster.ReadAsArray(), values)
    assert same_crs(raster.GetProjection(), "EPSG:5070")


@pytest.mark.parametrize(("every", "steps"), [(0, [0, 6]), (3, [0, 3, 6]), (4, [0, 4, 6])])
def test_snapshots_follow_every_and_keep_the_last(kudzu, every, steps):
    every_step = kudzu.simulate(outbreak())
    result = kudzu.simulate(outbreak(output={"every": every}))
    assert result["snapshot_step"].tolist() == result["time"].tolist() == steps
    np.testing.assert_array_equal(result["abundance"], every_step["abundance"][steps])
    np.testing.assert_array_equal(result["arrival"], every_step["arrival"])


def test_without_maps_the_series_are_the_same(kudzu):
    settings = outbreak(analysis={"window": 3})
    whole = kudzu.simulate(settings)
    with xr.open_dataset(kudzu.run(settings, "--set", "output.maps=false")) as result:
        assert not [name for name in result.data_vars if "x" in result[name].dims]
        for name in ["total", "variance", "window_mean_max"]:
            np.testing.assert_array_equal(result[name], whole[name])


def test_dates_decode_across_a_leap_year(kudzu):
    time = {"start": "2016-01-01", "end": "2016-03-31", "step_length": "1 month"}
    path = kudzu.run(outbreak(time=time, output={"every": 2}))
    dates = np.array(["2016-01-01", "2016-02-01", "2016-03-01", "2016-04-01"], "datetime64[ns]")
    with xr.open_dataset(path) as result:
        np.testing.assert_array_equal(result.date, dates)
        np.testing.assert_array_equal(result.time, dates[[0, 2, 3]])


def test_stages_and_hosts_have_their_own_datasets(kudzu):
    stages = (
        {"name": "exposed", "advance": 0.5, "fecundity": 0},
        {"name": "sick", "survival": 0.7, "fecundity": 3, "kills_host": True},
    )
    result = kudzu.simulate(outbreak(population={"capacity": 20, "stages": stages}))
    parts = [result[f"abundance_{stage['name']}"] for stage in stages]
    np.testing.assert_array_equal(result["abundance"], sum(parts))
    for stage, part in zip(stages, parts, strict=True):
        np.testing.assert_array_equal(result[f"total_{stage['name']}"][0], part.sum(axis=(1, 2)))
    dead = (20 - result["hosts"].astype(int)).sum(axis=(1, 2))
    assert dead[-1] > 0
    np.testing.assert_array_equal(dead, result["hosts_killed"][0].cumsum())


@pytest.mark.optimised
def test_replicates_fill_their_rows_across_batches(kudzu):
    many = kudzu.simulate(outbreak(), "--replicates", 700)
    few = kudzu.simulate(outbreak(), "--replicates", 590)
    assert many["replicate"].tolist() == list(range(700))
    assert (many["total"][:, 0] == 5).all()
    assert len(np.unique(many["centroid_x"], axis=0)) == 700
    np.testing.assert_array_equal(many["centroid_x"][:590], few["centroid_x"])
    assert many["abundance"][-1].sum() == many["total"][0, -1]


def test_a_long_run_keeps_every_step(kudzu):
    steady = outbreak(
        time={"steps": 5000}, population={"capacity": 9}, dispersal=None, output={"every": 0}
    )
    assert kudzu.simulate(steady, "--replicates", 2)["total"].tolist() == [[5] * 5001] * 2


def test_the_recorded_scenario_and_seed_repeat_the_run(kudzu):
    on_hosts(kudzu)
    flags = ["--seed", "random", "--set", "dispersal.[0].scale=120", "--threads", 3]
    path = kudzu.run(kudzu.folder / "scenario.cfg", *flags, "--backend", "cpu")
    with h5py.File(path) as result:
        attributes = dict(result.attrs)
    assert (attributes["kudzu_format"], attributes["backend"]) == (1, "cpu")
    assert kudzu("--version").stdout == f"kudzu {attributes['kudzu_version']}\n"
    assert str(attributes["seed"]) in attributes["scenario"]
    checksum = hashlib.sha256((kudzu.folder / "hosts.tif").read_bytes()).hexdigest()
    assert re.fullmatch(rf"{checksum}  .*hosts\.tif\n", attributes["input_checksums"])

    first = read_result(path)
    again = kudzu.simulate(attributes["scenario"], "--threads", 1)
    assert {k: v.tobytes() for k, v in first.items()} == {k: v.tobytes() for k, v in again.items()}


def test_oregon_lies_on_its_rasters(kudzu, shared_data):
    source = gdal.Open(str(shared_data / "oak-death" / "tanoak_2018.tif"))
    settings = outbreak(
        grid={"like": "hosts"},
        layers={
            "hosts": {"file": source.GetDescription()},
            "found": {"file": shared_data / "oak-death" / "inf_2018_eu.tif"},
        },
        population={"capacity": "hosts", "sites": 100, "fecundity": 1.6},
        dispersal=({"kernel": "exponential", "scale": 242, "toward": "N", "concentration": 3},),
        introductions=({"layer": "found"},),
    )
    raster = gdal.Open(f'NETCDF:"{kudzu.run(settings)}":abundance')
    assert raster.GetGeoTransform() == pytest.approx(source.GetGeoTransform(), abs=1e-5)
    assert same_crs(raster.GetProjection(), "EPSG:26710")
    inside = raster.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0
    counts = raster.ReadAsArray()[:, inside]
    assert (counts[-1] <= np.ceil(source.ReadAsArray()[inside])).all()
    assert 0 < 2 * np.count_nonzero(counts[0]) < np.count_nonzero(counts[-1])


@pytest.mark.optimised
def test_the_lines_in_the_manual_work(kudzu):
    result = read_result(kudzu.run(ROOT / "configs" / "quick.cfg"))
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    printed = {}
    for language, shell in [("python", sys.executable), ("sh", "sh")]:
        (lines,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
        printed[language] = subprocess.check_output([shell, "-c", lines], cwd=kudzu.folder)
    assert int(printed["python"].split()[0]) == result["occupied"][0, -1]
    for name, values in [
        ("second_snapshot", result["abundance"][1]),
        ("arrival", result["arrival"]),
    ]:
        raster = gdal.Open(str(kudzu.folder / f"{name}.tif"))
        np.testing.assert_array_equal(raster.ReadAsArray(), values)
