"""A build without CUDA, GDAL, SDL2 or MPI. It is not collected with the rest: .ci/run names it."""

import h5py
import numpy as np
import pytest

from support.outbreaks import outbreak

HOSTS = np.arange(12 * 17).reshape(12, 17) % 20 + 5


def on(file, **keys):
    layer = {"file": file} | keys
    return outbreak(layers={"hosts": layer}, population={"capacity": "hosts", "fecundity": 2})


def test_it_runs_draws_and_reports(kudzu):
    kudzu("init")
    result = kudzu.simulate(kudzu.folder / "scenario.cfg", "--set=time.steps=3")
    assert result["total"][0, -1] > result["total"][0, 0] > 0
    kudzu("view", "result.h5", "--screenshot", "view.png")
    kudzu("report", "result.h5", "-o", "report.html")
    assert kudzu.json("compare", "result.h5", "result.h5")["hits"] == result["occupied"][0, -1]


def test_a_plain_hdf5_dataset_is_a_layer(kudzu):
    with h5py.File(kudzu.folder / "maps.h5", "w") as maps:
        maps["one"] = HOSTS
        maps["two"] = [0 * HOSTS, HOSTS]
    for keys in [{"variable": "one"}, {"variable": "two", "band": 2}]:
        np.testing.assert_array_equal(kudzu.simulate(on("maps.h5", **keys))["layer_hosts"], HOSTS)


@pytest.mark.parametrize("beside", ["scale_factor", "x"])
def test_a_dataset_that_would_be_misread_is_refused(kudzu, beside):
    with h5py.File(kudzu.folder / "maps.h5", "w") as maps:
        maps["one"] = HOSTS
        (maps if beside == "x" else maps["one"].attrs)[beside] = 2
    scenario = kudzu.scenario(on("maps.h5", variable="one"))
    assert "needs GDAL" in kudzu.refused("check", scenario)


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("check scenario.cfg --backend cuda", "without the CUDA toolkit"),
        ("run scenario.cfg --view", "without SDL2"),
        ("view result.h5", "without SDL2"),
        ("export result.h5 abundance -o out.tif", "needs GDAL"),
        ("export result.h5 abundance -o out.asc", "needs GDAL"),
        ("init --habitat map.tif -o out.cfg", "needs GDAL"),
        ("init --records seen.csv -o out.cfg", "needs GDAL"),
        ("check scenario.cfg --set layers.hosts.file=map.tif", "needs GDAL"),
        ("compare result.h5 map.tif", "needs GDAL"),
    ],
)
def test_it_says_what_is_missing(kudzu, command, missing):
    kudzu.run(outbreak())
    kudzu.raster("map.tif", HOSTS)
    (kudzu.folder / "seen.csv").write_text("lon,lat\n4,50\n")
    assert missing in kudzu.refused(*command.split())
    assert not list(kudzu.folder.glob("out*"))


def test_it_does_not_pass_for_one_of_several_ranks(kudzu):
    launched = kudzu("run", kudzu.scenario(outbreak()), env={"OMPI_COMM_WORLD_SIZE": "2"}, status=2)
    assert "without MPI" in launched.stderr
