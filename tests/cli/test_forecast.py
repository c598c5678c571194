"""kudzu forecast: its two forms, its files and what it prints."""

import json
import signal

import numpy as np
import pytest
import xarray as xr
from osgeo import gdal

from support.driver import Kudzu, read_result
from support.invasions import spreading, write
from support.processes import started, wait_for_file

SIDE, CELL = 14, 1000
ROWS = spreading(110, 4500, range(2017, 2021)) + np.array([7000, 7000, 0])
PLAIN = ["--crs", "metres", "--cell-size", CELL, "--bounds=0,0,14000,14000", "--replicates", 40]


def sightings(kudzu, rows=ROWS):
    return write(kudzu.folder / "seen.csv", rows, header="x,y,year")


def first_years(rows=ROWS):
    years = np.zeros((SIDE, SIDE), np.int16)
    for x, y, year in sorted(rows.tolist(), key=lambda row: -row[2]):
        years[SIDE - 1 - int(y // CELL), int(x // CELL)] = year
    return years


def files_in(kudzu):
    return sorted(str(p.relative_to(kudzu.folder)) for p in kudzu.folder.rglob("*") if p.is_file())


def counties(kudzu):
    """Records by region, whose fit is the quickest."""
    codes = 1 + np.arange(25).reshape(5, 5).repeat(3, 0).repeat(3, 1)
    kudzu.raster("counties.tif", codes, cell=CELL)
    rows = [f"{1 + 5 * i + j},County {i}{j},{2018 + i + j}" for i in range(3) for j in range(3 - i)]
    (kudzu.folder / "years.csv").write_text("\n".join(["code,name,year", *rows]))
    return ["years.csv", "--regions", "counties.tif", "--years", 1]


def test_records_give_a_scenario_a_result_and_a_report(kudzu):
    said = kudzu("forecast", *counties(kudzu), "--replicates", 40, "--backend", "cuda").stdout
    written = ["output/years.cfg", "output/years.html", "output/years.nc"]
    assert files_in(kudzu) == ["counties.tif", *written, "years.csv"]
    assert all(name in said for name in written)
    summary = kudzu.json("info", "output/years.nc")
    assert said.split()[:8] == summary["verdict"].split()[:8]
    assert (summary["counted"], summary["recorded_cells"]) == ("regions", 6)
    assert summary["backtest"]["model"]["log_loss"] is None
    assert summary["verdict_kind"] == "too_few_records"
    assert [zone["recorded"] for zone in summary["zones"]] == [False] * 19 + [True] * 6
    assert "County 11" in [zone["name"] for zone in summary["zones"][-6:]]


@pytest.mark.optimised
def test_no_trap_goes_where_an_incomplete_last_year_has_a_record(kudzu):
    free = np.argwhere(first_years() == 0)[-1]
    late = [(free[1] + 0.5) * CELL, (SIDE - 0.5 - free[0]) * CELL, 2021]
    kudzu("forecast", sightings(kudzu, np.vstack([ROWS, late])), *PLAIN, "--years=1", "-o", "a.nc")
    assert (read_result(kudzu.folder / "a.nc")["first_recorded"] == first_years()).all()
    path = kudzu.scenario({"design": {"traps": 2, "every": 1, "goal": "new-cells"}})
    kudzu("design", path, "--posterior=a.nc", "--replicates=10", "-o", "b.csv")
    known = first_years() > 0
    known[tuple(free)] = True
    assert (read_result(kudzu.folder / "b-design.h5")["known"] == known).all()


@pytest.mark.optimised
def test_the_written_scenario_gives_the_same_bytes(kudzu):
    kudzu("forecast", *counties(kudzu), "--seed", 7, "-o", "out/pest.nc")
    result = read_result(kudzu.folder / "out/pest.nc")
    text = (kudzu.folder / "out/pest.cfg").read_text().replace("replicates = 400;", "")
    kudzu("forecast", kudzu.scenario(text, "out/again.cfg"), "--threads", 1)
    again = read_result(kudzu.folder / "output/again.nc")
    assert again.keys() == result.keys()
    assert all(again[name].tobytes() == values.tobytes() for name, values in result.items())
    assert result["new_cells"].shape == (400, 2)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One forecast from every kind of map, with its summary."""
    kudzu = Kudzu(tmp_path_factory.mktemp("forecast"))
    sightings(kudzu)
    rng = np.random.default_rng(1)
    habitat = rng.uniform(0.5, 1, (SIDE, SIDE))
    habitat[0] = np.nan
    kudzu.raster("suitable.tif", habitat, cell=CELL)
    kudzu.raster("2020 people.tif", rng.random((SIDE, SIDE)), cell=CELL)
    kudzu.raster("areas.tif", np.tile([1] + [2] * 12 + [3], (SIDE, 1)), cell=CELL)
    (kudzu.folder / "areas.csv").write_text("code,name\n1,Ouest\n2,Côte\n3,Est\n", "utf-8")
    flags = ["--habitat", "suitable.tif", "--covariate", "2020 people.tif", "--years", 2]
    flags += ["--zones", "areas.tif", "--zone-names", "areas.csv", "--title", 'A "pest" <b>']
    summary = kudzu.json("forecast", "seen.csv", *flags, "--seed", 7, "-o", "out/pest.nc")
    return kudzu, summary, read_result(kudzu.folder / "out/pest.nc")


@pytest.mark.optimised
def test_the_summary_is_of_the_datasets(made):
    kudzu, summary, result = made
    assert (summary["scenario_file"], summary["report"]) == ("out/pest.cfg", "out/pest.html")
    assert np.array_equal(result["first_recorded"][1:], first_years()[1:])
    for column, method in enumerate(result["method"]):
        scores = summary["backtest"][method]
        assert scores["log_loss"] == pytest.approx(result["backtest_log_loss"][:, column].mean())
        low, high = result["backtest_low"][:, column], result["backtest_high"][:, column]
        seen = result["backtest_new_cells"]
        assert scores["intervals_held"] == np.sum((low <= seen) & (seen <= high))
        assert scores["intervals_made"] == np.isfinite(low).sum()
    years = first_years()
    for row in summary["backtest"]["rows"]:
        origin = int(row["origin"])
        assert row["new_cells"] == np.sum((years > origin) & (years <= origin + row["ahead"]))
    assert summary["recorded_cells"] == np.count_nonzero(years)
    assert [step["by"] for step in summary["new_cells"]] == ["2021-12-31", "2022-12-31"]
    assert summary["new_cells"][1]["q95"] == pytest.approx(
        np.quantile(result["new_cells"][:, 2], 0.95)
    )
    assert summary["undetected_cells"][0]["median"] == np.median(result["undetected_cells"][:, 0])
    assert "covariate.map_2020_people" in summary["parameters"]
    info = kudzu.json("info", "out/pest.nc")
    assert all(info[key] == summary[key] for key in ("verdict", "backtest", "zones"))


@pytest.mark.optimised
def test_zones_without_a_record_are_ranked_first(made):
    kudzu, summary, result = made
    assert result["zone_name"].tolist() == ["Ouest", "Côte", "Est"]
    first, second, third = summary["zones"]
    assert (third["name"], third["recorded"]) == ("Côte", True)
    assert first["probability"] >= second["probability"]
    assert result["zone_cells"][0, 2] == pytest.approx(
        np.nansum(result["probability"][2, :, 0]), rel=1e-4
    )
    assert "Côte" in kudzu("info", "out/pest.nc").stdout


@pytest.mark.optimised
def test_other_programs_and_commands_read_the_result(made):
    kudzu, _, result = made
    path = kudzu.folder / "out/pest.nc"
    with xr.open_dataset(path) as opened:
        assert opened.probability.dims == ("time", "y", "x")
        assert str(opened.time.values[0])[:10] == "2021-01-01"
        assert opened.first_recorded[0].isnull().all()
    bands = gdal.Open(f'NETCDF:"{path}":probability_recorded')
    assert bands.GetGeoTransform() == (0, CELL, 0, SIDE * CELL, 0, -CELL)
    assert np.array_equal(bands.ReadAsArray()[0, 1:] == 1, first_years()[1:] > 0)
    kudzu("export", path, "probability", "--step", 0, "-o", "now.tif")
    exported = gdal.Open(str(kudzu.folder / "now.tif"))
    assert np.array_equal(exported.ReadAsArray()[1:], result["probability"][0, 1:])
    kudzu("view", path, "--screenshot", "view.png")
    scores = kudzu.json("compare", path, "seen.csv", "--step", 0)
    assert (scores["hits"], scores["misses"]) == (np.count_nonzero(first_years()), 0)
    assert scores["false_alarms"] == 0


def scenario_only(kudzu, *flags, status=0):
    return kudzu("forecast", "seen.csv", *PLAIN, "--scenario-only", *flags, status=status).stderr


def test_a_second_run_loses_nothing(kudzu):
    sightings(kudzu)
    scenario_only(kudzu)
    assert "--overwrite" in scenario_only(kudzu, status=2)
    scenario_only(kudzu, "--overwrite", "--years", 3)
    path = kudzu.folder / "output/seen.cfg"
    edited = path.read_text().replace("years = 3;", "years = 4;")
    path.write_text(edited)
    assert "kudzu forecast output/seen.cfg" in scenario_only(kudzu, "--overwrite", status=2)
    assert path.read_text() == edited
    (kudzu.folder / "output/seen.html").write_text("mine")
    assert "seen.html exists" in kudzu.refused("forecast", path)
    assert files_in(kudzu) == ["output/seen.cfg", "output/seen.html", "seen.csv"]


def test_settings_go_into_the_scenario(kudzu):
    sightings(kudzu)
    scenario_only(kudzu, "--set", "forecast.start=2018", "--seed", "random", "--until", 2019)
    assert "from 2018 to 2019" in kudzu("check", "output/seen.cfg").stdout
    assert "random" not in (kudzu.folder / "output/seen.cfg").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.csv", "cannot read missing.csv"),
        ("seen.csv --covariate none.tif", "cannot read none.tif"),
        ("seen.csv --until 2018", "too few years"),
        ("seen.csv --until 2000", "presences at 0 places"),
        ("seen.csv --years 0", "--years"),
        ("seen.csv --years 60", "limit"),
        ("seen.csv --replicates 5", "at least 20"),
        ("seen.csv --cell-size 2cm", "memory"),
        ("seen.csv --bounds=3,2,1", "WEST,SOUTH,EAST,NORTH"),
        ("seen.csv --zone-names a", "needs --zones"),
        ("seen.csv -o seen.csv --overwrite", "named as a table"),
        ("undated.csv", "date"),
        ("empty.csv", "0 of 0 records"),
        ("run.cfg", "has no `forecast`"),
        ("run.cfg --years 3", "--set forecast.years"),
    ],
)
def test_bad_input_writes_nothing(kudzu, line, cause):
    sightings(kudzu)
    write(kudzu.folder / "undated.csv", ROWS[:, :2], header="x,y")
    (kudzu.folder / "empty.csv").write_text("longitude,latitude,year\n")
    kudzu.scenario(
        {"grid": {"rows": 1, "cols": 1, "cell_size": 1}, "time": {"steps": 1}}, "run.cfg"
    )
    before = files_in(kudzu)
    operand, *flags = line.split()
    usual = PLAIN if operand in ("seen.csv", "undated.csv") else []
    assert cause in kudzu.refused("forecast", operand, *usual, *flags)
    assert files_in(kudzu) == before


@pytest.mark.optimised
def test_a_stop_leaves_no_file(kudzu):
    sightings(kudzu, spreading(3000, 6000) + np.array([7000, 7000, 0]))
    with started(kudzu, "forecast", "seen.csv", *PLAIN, "--cell-size", 200, "--json") as process:
        wait_for_file(kudzu, process, "output/*partial*.html")
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=120)[0]
    assert process.returncode == 128 + signal.SIGINT
    assert "stopped" in json.loads(printed)["error"]
    assert files_in(kudzu) == ["seen.csv"]
