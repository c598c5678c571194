"""A forecast's scenario, as `check` and the other commands meet it."""

import csv

import numpy as np
import pytest
from osgeo import gdal

from support.driver import ROOT, read_result

SIGHTINGS = "x,y,date\n50,50,2018-06-01\n150,50,2019-06-01\n250,150,2020-06-01\n50,350,2021-06-01\n"
EXAMPLE = """
grid = { like = "suitability"; };
layers = { suitability = "suitability.tif"; people = "people.tif"; roads = "roads.tif"; };
forecast = {
  records = "sightings.csv";
  until = "2020";  years = 3;
  habitat = "suitability";  covariates = ["people", "roads"];  effort = ["people"];
};
"""


@pytest.fixture
def example(kudzu):
    (kudzu.folder / "sightings.csv").write_text(SIGHTINGS)
    for name in "suitability", "people", "roads":
        kudzu.raster(f"{name}.tif", np.arange(16, dtype=np.float32).reshape(4, 4))
    return kudzu.scenario(EXAMPLE)


def test_check_describes_the_records(kudzu, example):
    done = kudzu("check", example)
    assert "3 sightings in 3 of 16 cells, from 2018 to 2020" in done.stdout
    assert "warning" not in done.stderr
    found = kudzu.json("check", example, "--set", "time.step_length=6 months")["forecast"]
    assert (found["start"], found["end"], found["steps"]) == ("2018-06-30", "2023-12-31", 6)


def test_other_commands_say_what_to_do(kudzu, example):
    for command in "run", "calibrate":
        assert "Use `kudzu forecast`" in kudzu.refused(command, example)
    assert "no `introductions`" in kudzu.refused("run", example, "--set", "time.steps=2")


def test_a_run_is_not_held_to_the_dates_of_a_forecasts_layers(kudzu):
    (kudzu.folder / "sightings.csv").write_text(SIGHTINGS)
    kudzu.raster("cut.tif", np.ones((2, 4, 4), np.float32))
    settings = {
        "time": {"start": "2030-01-01", "steps": 2, "step_length": "1 year"},
        "layers": {"cut": {"file": "cut.tif", "dates": [2018, 2019]}},
        "introductions": ({"row": 0, "col": 0},),
        "forecast": {"records": "sightings.csv", "treated": "cut"},
    }
    assert kudzu.simulate(settings)["occupied"].max() == 1
    assert kudzu.json("check", "scenario.cfg")["forecast"]["recorded"] == 4
    settings["population"] = {"survival": "cut"}
    assert "does not cover 2030-01-01" in kudzu.refused("check", kudzu.scenario(settings))


def check_example(kudzu, shared_data, folder, name, *flags):
    if not (shared_data / folder).is_dir():
        pytest.skip(f"needs the real data in {shared_data / folder}")
    return kudzu.json("check", ROOT / "configs" / "forecast" / name, *flags)["forecast"]


@pytest.mark.optimised
def test_the_drosophila_is_read_by_state(kudzu, shared_data):
    found = check_example(kudzu, shared_data, "drosophila", "drosophila.cfg")
    with open(shared_data / "drosophila" / "year_detected.csv") as file:
        years = [row["year_detected"] for row in csv.DictReader(file)]
    assert found["regions"] == len(years)
    assert found["recorded"] == len(years) - years.count("Inf")
    assert (found["start"], found["until"]) == ("2008", "2013")


@pytest.mark.optimised
def test_the_raccoon_is_read_as_presences_from_2008(kudzu, shared_data):
    found = check_example(kudzu, shared_data, "raccoon", "raccoon.cfg")
    assert (found["start"], found["until"], found["visits"]) == ("2008", "2025", False)


@pytest.mark.optimised
def test_oregons_window_holds_every_detection(kudzu, shared_data):
    places = set()
    for name in "2016", "stack_2017_2018", "2018", "2019":
        raster = gdal.Open(str(shared_data / "oak-death" / f"inf_{name}_eu.tif"))
        west, side, _, north, *_ = raster.GetGeoTransform()
        values = raster.GetRasterBand(1).ReadAsArray()
        rows, cols = np.nonzero((values > 0) & (values < 65535))
        places |= set(zip(round(north / side) - rows, round(west / side) + cols, strict=True))
    assert check_example(kudzu, shared_data, "oak-death", "oregon.cfg")["recorded"] == len(places)


@pytest.mark.optimised
def test_the_lanternflys_last_year_is_known_to_be_incomplete(kudzu, shared_data):
    layers = {"first": shared_data / "lanternfly" / "first_established_year.tif"}
    scenario = kudzu.scenario({"layers": layers, "forecast": {"first_year": "first"}})
    found = kudzu.json("check", scenario)["forecast"]
    assert (found["until"], found["recorded"]) == ("2023", 1522)


@pytest.mark.optimised
def test_nothing_after_until_changes_a_forecast(kudzu):
    rows, cols = np.indices((8, 8))
    jitter = np.random.default_rng(3).uniform(0, 2, rows.shape)
    years = 2014 + (np.hypot(rows - 4, cols - 3) / 1.2 + jitter).astype(int)
    known = years <= 2017
    settings = {
        "layers": {
            "effort": {"file": "effort.tif", "dates": [2015, 2017, 2018]},
            "cut": "cut.tif",
        },
        "replicates": 50,
        "forecast": {
            "records": "sightings.csv",
            "until": 2017,
            "years": 2,
            "effort": "effort",
            "treated": "cut",
        },
    }
    results = []
    for later in 0, 1:
        kudzu.raster("effort.tif", np.array([rows, cols, later * rows], np.float32))
        kudzu.raster("cut.tif", np.where(rows == 4, 2016, later * 2018))
        lines = (
            f"{100 * cols[at] + 50},{750 - 100 * rows[at]},{years[at]}\n"
            for at in zip(*np.nonzero(known | bool(later)), strict=True)
        )
        (kudzu.folder / "sightings.csv").write_text("x,y,year\n" + "".join(lines))
        kudzu("forecast", kudzu.scenario(settings), "-o", f"{later}.nc", "--threads", 1)
        results.append(read_result(kudzu.folder / f"{later}.nc"))
    assert 0 < results[0]["probability_recorded"][1][~known].mean() < 1
    for name in "probability", "probability_recorded", "new_cells", "posterior":
        np.testing.assert_array_equal(results[0][name], results[1][name])


def test_a_plan_without_its_forecast_gets_a_hint(kudzu):
    assert "--posterior" in kudzu.refused("run", kudzu.scenario("replicates = 4;"))
    model = kudzu.scenario("population = { capacity = 5; };")
    assert "--posterior" not in kudzu.refused("run", model)


def test_a_path_is_shortened_unless_its_folder_is_a_link(kudzu):
    folder = kudzu.folder / "deep" / "output"
    folder.mkdir(parents=True)
    (kudzu.folder / "link").symlink_to(folder)
    (kudzu.folder / "deep" / "seen.csv").write_text(SIGHTINGS)
    (folder / "s.cfg").write_text(
        'grid = { crs = "EPSG:5070"; cell_size = 100; bounds = [0, 0, 400, 400]; };'
        'forecast = { records = "../seen.csv"; };'
    )
    assert "note: deep/seen.csv" in kudzu("check", "deep/output/s.cfg").stderr
    assert "note: link/../seen.csv" in kudzu("check", "link/s.cfg").stderr
