"""The grid that kudzu forecast chooses for a file of records."""

import json
import re

import numpy as np
import pytest

from support.basemap import project
from support.invasions import around, cells_of, is_equal_area, settled, spreading, write

KANSAS, CHINA = (-98, 38.5), (110, 32)
INVASION = around(*KANSAS, spreading(1500, 150e3))

# Most of these tests are not about the basemap, which takes longer to read than all else.
NO_BASEMAP = {"KUDZU_BASEMAP": "nowhere", "KUDZU_REGIONS": "nowhere"}


def choose(kudzu, *flags, operand="seen.csv", env=NO_BASEMAP):
    """The summary, with what was said and the scenario's text."""
    done = kudzu("forecast", operand, "--scenario-only", "--overwrite", "--json", *flags, env=env)
    summary = json.loads(done.stdout)
    text = (kudzu.folder / summary["scenario_file"]).read_text(encoding="utf-8")
    return summary | {"said": done.stderr, "text": text}


def grid_for(kudzu, *rows, flags=(), **keys):
    write(kudzu.folder / "seen.csv", *rows, **keys)
    return choose(kudzu, *flags)["grid"]


def test_it_keeps_areas_and_leaves_room_to_spread(kudzu):
    grid = grid_for(kudzu, INVASION)
    assert is_equal_area(grid)
    assert 1000 < grid["rows"] * grid["cols"] < 70_000
    five_years_on = around(*KANSAS, spreading(1000, 225e3))
    assert cells_of(grid, five_years_on)[2].all()
    assert max(grid["rows"], grid["cols"]) * grid["cell_width"] < 800e3


@pytest.mark.optimised
def test_nothing_after_until_changes_it(kudzu):
    later = around(-93, 40, spreading(3000, 400e3, range(2021, 2024)))
    write(kudzu.folder / "seen.csv", INVASION)
    before = choose(kudzu, "--until", 2020)
    write(kudzu.folder / "seen.csv", later, INVASION)
    assert choose(kudzu, "--until", 2020)["text"] == before["text"]
    assert choose(kudzu)["grid"] != before["grid"]


@pytest.mark.optimised
def test_nor_does_a_last_year_that_is_left_out_as_incomplete(kudzu):
    whole = grid_for(kudzu, INVASION)
    assert grid_for(kudzu, INVASION, [(-95, 39, 2021)] * 3) == whole


@pytest.mark.optimised
@pytest.mark.parametrize(
    "far",
    [
        [(4.5, 50.5, 2015)],
        [(-120, 45, 2018)],
        around(*CHINA, settled(4000, 700e3)),
        np.vstack([around(*CHINA, settled(300, 700e3)), [(150, -30, 2012), (20, -20, 2019)]]),
    ],
    ids=["another continent", "the far coast", "a larger native range", "both"],
)
def test_strays_and_a_native_range_are_left_out(kudzu, far):
    alone = grid_for(kudzu, INVASION)
    write(kudzu.folder / "seen.csv", far, INVASION)
    chosen = choose(kudzu)
    assert chosen["grid"] == alone
    assert f"{len(far)} of {len(far) + 1500} presences lie far" in chosen["warnings"][0]


@pytest.mark.optimised
def test_foci_on_both_coasts_are_one_invasion(kudzu):
    foci = [around(lon, 39, spreading(300, 200e3)) for lon in (-119, -79)]
    assert cells_of(grid_for(kudzu, *foci), np.vstack(foci))[2].all()


@pytest.mark.optimised
def test_two_invasions_are_for_the_user_to_choose_between(kudzu):
    other = around(10, 48, spreading(500, 200e3))
    write(kudzu.folder / "seen.csv", INVASION, other)
    choices = re.findall(r"--bounds=\S+", kudzu.refused("forecast", "seen.csv"))
    for choice, rows in zip(choices, (INVASION, other), strict=True):
        assert cells_of(choose(kudzu, choice)["grid"], rows)[2].all()


@pytest.mark.optimised
def test_it_spans_the_180th_meridian(kudzu):
    rows = around(179.9, -17, spreading(500, 100e3))
    grid = grid_for(kudzu, rows)
    assert cells_of(grid, rows)[2].all()
    assert grid["cols"] * grid["cell_width"] < 600e3


@pytest.mark.optimised
def test_cells_are_as_large_as_the_records_need(kudzu):
    dense = around(*KANSAS, spreading(6000, 100e3))
    fine = grid_for(kudzu, dense)
    counts = np.unique(cells_of(fine, dense)[:2], axis=1, return_counts=True)[1]
    assert 0.85 <= 1 - (counts == 1).sum() / counts.sum() < 0.95
    again = grid_for(kudzu, dense, dense)
    assert len(set(zip(*cells_of(again, dense)[:2], strict=True))) < 4400
    assert again["cell_width"] <= 2500 < fine["cell_width"]

    vague = np.column_stack([dense, np.where(np.arange(6000) % 10, 30, 3536)])
    header = "longitude,latitude,year,coordinateUncertaintyInMeters"
    assert grid_for(kudzu, vague, vague, header=header)["cell_width"] == 4000

    rounded = np.column_stack([dense[:, :2].round(1), dense[:, 2]])
    assert 11_000 <= grid_for(kudzu, rounded)["cell_width"] <= 15_000
    assert grid_for(kudzu, dense[:150])["cell_width"] >= 5000
    assert grid_for(kudzu, dense, flags=["--cell-size", "7km"])["cell_width"] == 7000


def test_projected_records_keep_their_crs(kudzu):
    rows = spreading(800, 40e3) + np.array([450_000, 300_000, 0])
    grid = grid_for(kudzu, rows, header="easting,northing,year", flags=["--crs", "EPSG:27700"])
    assert "British National Grid" in grid["crs"]
    assert grid["west"] % grid["cell_width"] == 0
    assert cells_of(grid, rows, "EPSG:27700")[2].all()


def habitat(kudzu, cell, cells, values=None):
    """A square map around Kansas, whose corner is no round number."""
    x, y = project("EPSG:4326", "EPSG:5070", [KANSAS])[0].round()
    if values is None:
        values = np.random.default_rng(1).random((cells, cells), np.float32)
    origin = (x - cell * cells / 2, y + cell * cells / 2)
    kudzu.raster("map.tif", values, cell=cell, origin=origin)
    write(kudzu.folder / "seen.csv", INVASION)
    return origin


@pytest.mark.optimised
def test_a_small_habitat_is_the_grid(kudzu):
    origin = habitat(kudzu, 5000, 150)
    write(kudzu.folder / "seen.csv", INVASION, [(-80, 40, 2015)])
    chosen = choose(kudzu, "--habitat", "map.tif")
    assert "1 of 1501 presences lie beyond the edges" in chosen["warnings"][0]
    grid = chosen["grid"]
    assert (grid["west"], grid["north"], grid["rows"], grid["cell_width"]) == (*origin, 150, 5000)


@pytest.mark.optimised
def test_a_large_habitat_is_cropped_and_its_cells_are_joined(kudzu):
    west, north = habitat(kudzu, 900, 1500)
    grid = choose(kudzu, "--habitat", "map.tif")["grid"]
    side = grid["cell_width"]
    assert "Albers" in grid["crs"]
    assert side % 900 == (grid["west"] - west) % side == (north - grid["north"]) % side == 0
    assert grid["rows"] * grid["cols"] < 62_000
    assert grid["cols"] * side < 800e3
    assert cells_of(grid, INVASION)[2].all()


@pytest.mark.optimised
def test_a_world_map_in_degrees_from_0_to_360(kudzu):
    values = np.random.default_rng(1).random((360, 720), np.float32)
    kudzu.raster("map.tif", values, cell=0.5, origin=(0, 90), crs="EPSG:4326")
    rows = around(1, 47, spreading(1500, 400e3))
    grid = grid_for(kudzu, rows, flags=["--habitat", "map.tif"])
    assert is_equal_area(grid)
    assert cells_of(grid, rows)[2].all()
    assert grid["cols"] * grid["cell_width"] < 2200e3


@pytest.mark.optimised
def test_a_habitat_of_codes_or_with_undeclared_gaps(kudzu):
    cover = np.random.default_rng(1).choice([11, 41, 42, 82], (100, 100)).astype(np.int16)
    habitat(kudzu, 5000, 100, cover)
    assert "land-cover codes" in kudzu.refused("forecast", "seen.csv", "--habitat", "map.tif")
    assert "((41, 1), (42, 1))" in choose(kudzu, "--habitat=map.tif", "--codes=41,42")["text"]
    values = np.random.default_rng(1).random((100, 100), np.float32)
    values[:7] = -9999
    habitat(kudzu, 5000, 100, values)
    assert "no data in 700 cells" in choose(kudzu, "--habitat", "map.tif")["said"]


@pytest.mark.optimised
def test_a_large_map_of_first_years_is_cropped(kudzu):
    rows, cols = np.indices((600, 600))
    distance = np.hypot(rows - 200, cols - 400)
    years = np.where(distance < 20, 2011 + distance // 2, 0).astype(np.int16)
    kudzu.raster("first.tif", years)
    chosen = choose(kudzu, "--until", 2020, operand="first.tif")
    assert chosen["grid"]["cell_width"] == 100
    assert chosen["grid"]["rows"] < 150
    assert chosen["recorded_cells"] == np.count_nonzero(years)


@pytest.mark.optimised
def test_joining_the_cells_of_first_years_loses_no_record(kudzu):
    rng = np.random.default_rng(1)
    years = np.where(rng.random((600, 600)) < 0.002, rng.integers(2011, 2021, (600, 600)), 0)
    kudzu.raster("first.tif", years)
    chosen = choose(kudzu, "--until", 2020, operand="first.tif")
    joined = round(chosen["grid"]["cell_width"] / 100)
    assert joined > 1
    assert chosen["recorded_cells"] == len(np.unique(np.argwhere(years) // joined, axis=0))


def cells_fitted(kudzu):
    return int(re.search(r"of (\d+) cells", kudzu("check", "output/seen.cfg").stdout)[1])


@pytest.mark.optimised
def test_the_sea_is_masked_but_for_its_records(kudzu):
    on_land = around(-8.2, 41, spreading(600, 40e3))
    at_sea = [(-9.0, 41.0, 2016), (-9.0, 40.9, 2021)]
    counts = []
    for rows in (on_land, np.vstack([on_land, at_sea])):
        write(kudzu.folder / "seen.csv", rows)
        flags = ["--until", 2020, "--bounds=-9.5,40.3,-7.5,41.7", "--cell-size", "4km"]
        chosen = choose(kudzu, *flags, env={})
        counts.append((chosen["recorded_cells"], cells_fitted(kudzu)))
    assert 0.4 < counts[0][1] / (chosen["grid"]["rows"] * chosen["grid"]["cols"]) < 0.75
    assert counts[1] == (counts[0][0] + 1, counts[0][1] + 1)
    assert 'basemap = "states"' in chosen["text"]


@pytest.mark.optimised
def test_the_sea_stays_for_a_species_that_lives_there(kudzu):
    write(kudzu.folder / "seen.csv", around(-9.1, 41, spreading(600, 50e3)))
    grid = choose(kudzu, env={"KUDZU_REGIONS": "nowhere"})["grid"]
    assert cells_fitted(kudzu) == grid["rows"] * grid["cols"]


@pytest.mark.optimised
def test_records_that_stop_at_a_border_get_a_warning(kudzu):
    rows = around(-105, 49, spreading(1500, 100e3))
    write(kudzu.folder / "seen.csv", rows)
    assert "warnings" not in choose(kudzu, env={})
    write(kudzu.folder / "seen.csv", rows[rows[:, 1] > 49])
    assert "stop at the borders of Canada" in choose(kudzu, env={})["warnings"][0]


def test_a_grid_from_set_is_taken_as_it_is(kudzu):
    grid = '{ crs = "EPSG:5070"; cell_size = 20000; bounds = [-4e5, 1.5e6, 0, 1.9e6]; }'
    write(kudzu.folder / "seen.csv", INVASION)
    chosen = choose(kudzu, "--set", f"grid={grid}", env={})
    assert (chosen["grid"]["rows"], chosen["grid"]["west"]) == (20, -4e5)
    assert "land" not in chosen["text"]


def test_bounds_crop_a_scenario_s_layer(kudzu):
    values = np.arange(600, dtype=np.float32).reshape(20, 30)
    kudzu.raster("map.tif", values, cell=(100, 50), origin=(1000, 9000))
    grid = {"like": "map", "bounds": [1250, 8500, 1700, 8890]}
    result = kudzu.simulate({"grid": grid, "layers": {"map": "map.tif"}, "time": {"steps": 0}})
    assert np.array_equal(result["layer_map"], values[2:10, 2:7])
