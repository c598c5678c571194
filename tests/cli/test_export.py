"""kudzu export and analyse: files made from a result, read back by other programs."""

import csv

import h5py
import numpy as np
import pytest
from osgeo import gdal, osr
from PIL import Image

from support.driver import read_result
from support.outbreaks import outbreak

WEST, NORTH = 1_500_000.25, 2_100_000.5
MONTHS = {"start": "2020-01-01", "end": "2020-06-30", "step_length": "1 month"}


def on_land(kudzu, cell=100, **changes):
    """A dated outbreak on a map whose north-east corner is sea."""
    hosts = np.full((12, 70), 20, np.int16)
    hosts[:3, -60:] = -1
    kudzu.raster("hosts.tif", hosts, cell=cell, origin=(WEST, NORTH), nodata=-1)
    settings = outbreak(
        grid={"like": "hosts"},
        time=MONTHS,
        layers={"hosts": {"file": "hosts.tif"}},
        population={"capacity": "hosts", "fecundity": 1.5},
        analysis={"window": 3, "levels": [0, 5]},
    )
    return hosts < 0, read_result(kudzu.run(settings | changes))


@pytest.mark.parametrize(("extension", "cell"), [("tif", (100, 50)), ("asc", (100, 100))])
def test_a_map_keeps_its_values_place_and_crs(kudzu, extension, cell):
    sea, result = on_land(kudzu, cell=cell)
    albers = osr.SpatialReference()
    albers.ImportFromEPSG(5070)
    for variable, flags, expected in [
        ("abundance", [], result["abundance"][-1]),
        ("window_variance", ["--step", 4], result["window_variance"][4]),
        ("arrival", [], result["arrival"]),
    ]:
        path = kudzu.folder / f"{variable}.{extension}"
        kudzu("export", "result.h5", variable, "-o", path, *flags)
        raster = gdal.Open(str(path))
        band = raster.GetRasterBand(1)
        assert raster.GetGeoTransform() == (WEST, cell[0], 0, NORTH, 0, -cell[1])
        assert raster.GetSpatialRef().ExportToProj4() == albers.ExportToProj4()
        np.testing.assert_array_equal(band.GetMaskBand().ReadAsArray() == 0, sea)
        np.testing.assert_array_equal(band.ReadAsArray()[~sea], expected[~sea])
    assert not list(kudzu.folder.glob("*partial*"))


def test_counts_past_31_bits_survive_every_format(kudzu):
    count = 2_000_000_001
    cells = tuple({"row": 0, "col": col, "count": count} for col in (0, 1))
    kudzu.run(outbreak(population={"capacity": count}, dispersal=None, introductions=cells))
    for name in ["map.tif", "map.asc"]:
        kudzu("export", "result.h5", "abundance", "-o", name)
    assert gdal.Open(str(kudzu.folder / "map.tif")).ReadAsArray()[0, 1] == count
    assert np.loadtxt(kudzu.folder / "map.asc", skiprows=6).sum() == 2 * count
    kudzu("export", "result.h5", "total", "-o", "total.csv")
    assert (kudzu.folder / "total.csv").read_text().splitlines()[-1] == f"0,6,{2 * count}"
    assert kudzu.json("compare", "result.h5", "map.tif")["overlap"] == 2 * count


def test_the_series_read_back_exactly(kudzu):
    _, result = on_land(kudzu, replicates=3)
    kudzu("export", "result.h5", "series", "-o", "series.csv")
    with open(kudzu.folder / "series.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["replicate"], row["step"], row["date"]) for row in rows[6:8]] == [
        ("0", "6", "2020-07-01"),
        ("1", "0", "2020-01-01"),
    ]
    for name in ["total", "occupied", "variance", "centroid_x", "window_mean_max"]:
        assert [float(row[name]) for row in rows] == result[name].ravel().tolist()


def test_pictures_follow_the_step(kudzu):
    on_land(kudzu)
    for name, flags in [("first.png", ["--step=0"]), ("last.png", []), ("all.gif", [])]:
        kudzu("export", "result.h5", "abundance", "-o", name, *flags)

    def warm_pixels(name):
        pixels = np.asarray(Image.open(kudzu.folder / name).convert("RGB")).astype(int)
        return (pixels[..., 0] > pixels[..., 2] + 60).sum()

    assert warm_pixels("last.png") > warm_pixels("first.png") > 0
    assert Image.open(kudzu.folder / "all.gif").n_frames == 7


def panel(kudzu, variable, *flags):
    """The title and legend of a picture."""
    kudzu("export", "result.h5", variable, "-o", "map.png", "--overwrite", *flags)
    return np.asarray(Image.open(kudzu.folder / "map.png").convert("RGB"))[:, -300:]


def test_a_picture_of_an_observation_has_its_date(kudzu):
    on_land(kudzu, observations=({"layer": "hosts", "step": [2, 4]},))
    date = np.s_[50:80]
    for variable, step in ("observed_0", 2), ("predicted_1", 4), ("layer_hosts", 0):
        expected = panel(kudzu, "abundance", f"--step={step}")
        assert np.array_equal(panel(kudzu, variable)[date], expected[date]), variable
    assert not np.array_equal(panel(kudzu, "observed_0")[date], panel(kudzu, "predicted_1")[date])


def test_a_legend_of_arrival_marks_whole_steps(kudzu):
    _, result = on_land(kudzu, time={"steps": 2})
    assert result["arrival"].max() == 2
    below_the_bar = panel(kudzu, "arrival")[152]
    assert (below_the_bar != below_the_bar[0]).any(axis=-1).sum() == 3


def test_a_refused_export_leaves_files_alone(kudzu):
    on_land(kudzu)
    (kudzu.folder / "old.prj").write_text("kept")
    before = sorted(kudzu.folder.iterdir())
    for arguments, cause in [
        (["abundence", "-o", "x.tif"], "it has abundance"),
        (["abundance", "-o", "x.jpg"], ".tif, .asc"),
        (["abundance", "-o", "x.csv"], "is a map"),
        (["series", "-o", "x.tif"], ".csv"),
        (["abundance", "-o", "x.tif", "--step=7"], "from 0 to 6"),
        (["arrival", "-o", "x.tif", "--step=2"], "whole run"),
        (["layer_hosts", "-o", "x.gif"], ".png"),
        (["abundance", "-o", "hosts.tif"], "--overwrite"),
        (["abundance", "-o", "old.asc"], "old.prj"),
    ]:
        assert cause in kudzu.refused("export", "result.h5", *arguments)
    assert sorted(kudzu.folder.iterdir()) == before


def test_analyse_gives_what_the_run_would_have(kudzu):
    analysis = {"window": 5, "levels": [0, 2.5, 10]}
    _, direct = on_land(kudzu, analysis=analysis)
    _, old = on_land(kudzu)
    kudzu("analyse", "result.h5", "--window=5", "--levels=0,2.5,10", "-o", "both.h5")
    both = read_result(kudzu.folder / "both.h5")
    assert set(direct) - set(both) == {"window_mean_max", "window_variance_max"}
    for name, values in both.items():
        np.testing.assert_array_equal(values, direct[name], name)
    assert "window = 5;\n  levels = (0, 2.5, 10);" in kudzu.json("info", "both.h5")["scenario"]

    kudzu("analyse", "result.h5", "--levels=0,2.5,10", "-o", "levels.h5")
    levels = read_result(kudzu.folder / "levels.h5")
    np.testing.assert_array_equal(levels["level"], direct["level"])
    for name in ["window_mean", "window_mean_max"]:
        np.testing.assert_array_equal(levels[name], old[name])


def test_analyse_keeps_the_mark_of_a_stopped_run(kudzu):
    with h5py.File(kudzu.run(outbreak()), "r+") as result:
        result.attrs.modify("stopped_early", 1)
    kudzu("analyse", "result.h5", "--window=3", "-o", "new.h5")
    summary = kudzu.json("info", "new.h5")
    assert (summary["stopped_early"], summary["replicates"]) == (True, 1)


def test_analyse_refuses_what_it_cannot_do(kudzu):
    kudzu.run(outbreak())
    kudzu.run(outbreak(output={"maps": False}), output="bare.h5")
    for arguments, cause in [
        (["result.h5"], "--window"),
        (["result.h5", "--window=4"], "odd"),
        (["result.h5", "--levels=5,1"], "must rise"),
        (["result.h5", "--levels=1;5"], "commas"),
        (["bare.h5", "--window=3"], "output.maps"),
    ]:
        assert cause in kudzu.refused("analyse", *arguments, "-o", "new.h5")
    assert not (kudzu.folder / "new.h5").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["export", "bad.h5", "abundance", "-o", "out.tif"],
        ["analyse", "bad.h5", "--window=3", "-o", "out.h5"],
        ["report", "result.h5", "bad.h5", "-o", "out.html"],
        ["compare", "bad.h5", "result.h5"],
    ],
    ids=lambda command: command[0],
)
def test_a_broken_or_foreign_file_gets_one_clear_line(kudzu, command):
    whole, bad = kudzu.run(outbreak()).read_bytes(), kudzu.folder / "bad.h5"

    def message():
        (line,) = kudzu.refused(*command, "--quiet").splitlines()
        assert "bad.h5" in line
        assert not [*kudzu.folder.glob("out*"), *kudzu.folder.glob("*partial*")]
        return line

    bad.write_bytes(whole[: len(whole) // 2])
    assert "truncated" in message()

    with h5py.File(kudzu.folder / "result.h5") as result:
        chunks = result["abundance"].id
        chunk = chunks.get_chunk_info(chunks.get_num_chunks() - 1)
    end = chunk.byte_offset + chunk.size
    bad.write_bytes(whole[: chunk.byte_offset] + bytes(chunk.size) + whole[end:])
    assert "damaged" in message()

    with h5py.File(bad, "w") as foreign:
        foreign["prices"] = [1, 2, 3]
    assert "not a kudzu result" in message()
