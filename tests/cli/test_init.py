"""kudzu init: each starter must run, and hold what its files said."""

import numpy as np
import pytest

RAMP = np.tile(np.arange(30), (20, 1))


def started(kudzu, *flags, path="s.cfg"):
    """What init says, and three steps of its scenario."""
    said = kudzu("init", "-o", path, "--overwrite", *flags).stderr
    assert kudzu.json("check", kudzu.folder / path)["warnings"] == []
    return said, kudzu.simulate(kudzu.folder / path, "--set", "time.steps=3")


def write(kudzu, name, *lines):
    (kudzu.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def test_without_files_it_spreads_over_a_generated_landscape(kudzu):
    kudzu("init")
    assert "exists" in kudzu.refused("init")
    occupied = kudzu.simulate(kudzu.folder / "scenario.cfg", "--set=time.steps=5")["occupied"][0]
    assert occupied[-1] > 5 * occupied[0] > 0


@pytest.mark.parametrize(
    ("values", "reading", "layer"),
    [
        (RAMP / 40, "note: map.tif holds 0 to 0.725, and is read as suitability", RAMP / 40),
        (RAMP, "note: map.tif holds 0 to 29, and is read as hosts a cell", RAMP),
        (RAMP * 2.5 - 10, "holds -10 to 62.5, and is read as suitability", RAMP / 29),
        (RAMP // 18, "is read as suitability", RAMP // 18),
        (RAMP // 18 * 40, "is read as hosts a cell", RAMP // 18 * 40),
    ],
)
def test_a_habitat_is_read_by_its_values(kudzu, values, reading, layer):
    kudzu.raster("map.tif", values, cell=250)
    said, result = started(kudzu, "--habitat", "map.tif")
    assert reading in said
    np.testing.assert_allclose(result["layer_habitat"], layer, atol=1e-6)
    assert result["abundance"][0, 5:15, 16:25].sum() == result["total"][0, 0] > 0
    hosts = 'capacity      = "habitat"' in (kudzu.folder / "s.cfg").read_text()
    assert hosts == (layer.max() > 1)


@pytest.mark.parametrize("mark", [-9999, 65535, -3.4028234663852886e38])
def test_an_undeclared_fill_value_is_no_habitat(kudzu, mark):
    kudzu.raster("map.tif", np.where(RAMP < 3, mark, RAMP / 40).astype("f4"))
    _, result = started(kudzu, "--habitat", "map.tif")
    expected = np.where(RAMP < 3, np.nan, RAMP / 40)
    np.testing.assert_allclose(result["layer_habitat"], expected, atol=1e-6)


def patches(codes, weights=None):
    weights = None if weights is None else np.divide(weights, sum(weights))
    return np.kron(np.random.default_rng(1).choice(codes, (30, 30), p=weights), np.ones((4, 4)))


@pytest.mark.parametrize(
    "cover",
    [
        patches([11, 21, 41, 42, 82]),
        patches([1, 2]),
        patches([1, 2, 3, 4, 5], [40, 30, 20, 8, 2]),
        patches([1, 2, 3, 4, 5])[::4, ::4],
        patches([100 * a + 10 * b + c for a in range(1, 6) for b in (1, 2, 3) for c in (1, 2, 3)]),
        patches(range(1, 45), [1, 9, 2, 30] * 11),
    ],
)
def test_what_may_be_codes_is_refused(kudzu, cover):
    kudzu.raster("cover.tif", cover)
    said = kudzu.refused("init", "--habitat", "cover.tif")
    assert "--codes" in said
    assert "--holds hosts" in said
    assert not (kudzu.folder / "scenario.cfg").exists()


@pytest.mark.parametrize("mean", [1, 3, 8, 40])
def test_plain_counts_need_no_flag(kudzu, mean):
    kudzu.raster("hosts.tif", np.random.default_rng(1).poisson(mean, (60, 60)))
    assert "read as hosts" in kudzu("init", "--habitat", "hosts.tif").stderr


@pytest.mark.parametrize(
    ("flag", "layer", "hosts"),
    [
        ("--holds=hosts", RAMP // 10 * 41, True),
        ("--holds=suitability", RAMP // 10 / 2, False),
        ("--codes=0,43", RAMP < 10, False),
    ],
)
def test_a_flag_says_what_the_map_holds(kudzu, flag, layer, hosts):
    kudzu.raster("map.tif", RAMP // 10 * 41)
    _, result = started(kudzu, "--habitat", "map.tif", flag)
    np.testing.assert_allclose(result["layer_habitat"], layer)
    assert result["abundance"][0][layer > 0].sum() > 0
    assert ('capacity      = "habitat"' in (kudzu.folder / "s.cfg").read_text()) == hosts


def test_a_band_a_crs_and_a_cell_size_are_passed_on(kudzu):
    bands = np.stack([RAMP * 0.0, RAMP * 0 + 0.5])
    kudzu.raster("two.tif", bands, cell=1, origin=(10, 50), crs=None)
    assert "--habitat-crs" in kudzu.refused("init", "--habitat", "two.tif")
    flags = ["--habitat", "two.tif", "--habitat-crs", "EPSG:4326"]
    assert "--band" in kudzu.refused("init", *flags)
    assert "no habitat" in kudzu.refused("init", *flags, "--band", 1)
    _, result = started(kudzu, *flags, "--band", 2, "--cell-size", "50 km")
    assert np.nanmax(result["layer_habitat"]) == 0.5
    assert result["x"][1] - result["x"][0] == 50_000
    assert result["total"][0, 0] > 0


def test_paths_hold_from_the_scenarios_folder(kudzu):
    (kudzu.folder / "my data").mkdir()
    name = 'my data/forêt "1".tif'
    kudzu.raster(name, RAMP)
    write(kudzu, "seen.csv", "x,y", "1050,1850")
    _, result = started(kudzu, "--habitat", name, "--records", "seen.csv", path="my/plans/s.cfg")
    assert np.argwhere(result["abundance"][0]).tolist() == [[1, 10]]
    assert '"../../seen.csv"' in (kudzu.folder / "my/plans/s.cfg").read_text(encoding="utf-8")


def test_the_flags_for_records_reach_the_scenario(kudzu):
    kudzu.raster("map.tif", RAMP + 5)
    write(
        kudzu,
        "seen.csv",
        "E;N;When seen;Life stage;species;Found",
        "50;50;03/04/19;adult;Aus bus;1",
        "150;50;03/04/19;egg;Aus bus;1",
        "250;50;03/04/19;larva;Aus bus;1",
        "350;50;03/04/19;adult;Cus dus;1",
        "450;50;03/04/19;adult;Aus bus;0",
        "550;50;03/04/21;adult;Aus bus;1",
        "650;50;03/05/21;adult;Aus bus;1",
        "750;50;03/04/18;adult;Aus bus;1",
    )
    columns = ["lon=E", "lat=N", "date=When seen", "present=Found"]
    _, result = started(
        kudzu,
        *["--habitat=map.tif", "--records=seen.csv", "--species=Aus bus", "--crs=EPSG:5070"],
        *["--filter=Life stage=adult", "--filter=Life stage=egg", "--date-format=%d/%m/%y"],
        *["--from=2018", "--until=2020", "--year-starts=5"],
        *[f"--column={column}" for column in columns],
    )
    assert np.flatnonzero(result["abundance"][0, -1]).tolist() == [0, 1, 5]
    assert 'start = "2021-05-01"' in (kudzu.folder / "s.cfg").read_text()


def test_records_alone_get_ground_around_them_and_a_calendar(kudzu):
    rows = ["4,50,2019-02-01,1", "5,51,2021-06-30,1", "4.5,50.5,,1", "9,59,2024-01-01,0"]
    write(kudzu, "seen.csv", "lon,lat,date,present", *rows)
    _, result = started(kudzu, "--records", "seen.csv", "--cell-size", "2km")
    rows, _ = np.nonzero(result["abundance"][0])
    assert (rows / len(result["y"])).tolist() == pytest.approx([0.25, 0.5, 0.75], abs=0.02)
    assert 'start = "2021-07-01"' in (kudzu.folder / "s.cfg").read_text()


def test_sightings_need_no_made_up_count(kudzu):
    """Without hosts a cell is occupied or free, whatever was counted there."""
    futures = []
    for first in 1, 4000000:
        write(kudzu, "seen.csv", "x,y,count", f"1050,1050,{first}", "1550,1050,3", "1950,950,")
        said, result = started(kudzu, "--records", "seen.csv", "--cell-size", "100m")
        futures.append(result["occupied"][0].tolist())
    assert "kudzu forecast" in said
    assert futures[0] == futures[1] == sorted(futures[0])
    assert futures[0][-1] > futures[0][0] == 3

    kudzu.raster("hosts.tif", RAMP + 1)
    said, result = started(kudzu, "--records", "seen.csv", "--habitat", "hosts.tif")
    assert "only what its records count" in said
    assert sorted(result["abundance"][0][result["abundance"][0] > 0]) == [1, 3, 11]


def test_records_on_both_sides_of_the_180th_meridian_get_a_small_grid(kudzu):
    write(kudzu, "seen.csv", "lat,lon", "-16.8,179.9", "-16.7,-179.9")
    _, result = started(kudzu, "--records", "seen.csv")
    assert np.ptp(result["x"]) < 50e3
    rows, cols = np.nonzero(result["abundance"][0])
    apart = np.hypot(np.ptp(result["x"][cols]), np.ptp(result["y"][rows]))
    assert apart == pytest.approx(24020, abs=150)


def test_records_of_several_continents_are_refused(kudzu):
    write(kudzu, "seen.csv", "lat,lon", "40,-75", "35,135", "48,2", "-35,150")
    assert "--filter" in kudzu.refused("init", "--records", "seen.csv")


def test_a_map_of_the_world_is_cut_to_the_outbreak(kudzu):
    world = np.full((90, 180), 0.5)
    kudzu.raster("world.tif", world, cell=2, origin=(-180, 90), crs="EPSG:4326")
    write(kudzu, "seen.csv", "lat,lon", "40,-75", "45,-85")
    for flags in ([], ["--records", "seen.csv"]):
        _, result = started(kudzu, "--habitat", "world.tif", *flags)
        assert np.ptp(result["x"]) < 3000e3
        assert result["total"][0, 0] > 0


@pytest.mark.parametrize("flags", [[], ["--cell-size", "500m"]])
def test_hosts_keep_their_total_on_another_grid(kudzu, flags):
    kudzu.raster("map.tif", RAMP + 1, cell=250, origin=(1e6, 8e6), crs="EPSG:3857")
    _, result = started(kudzu, "--habitat", "map.tif", *flags)
    assert np.nansum(result["layer_habitat"]) == (RAMP + 1).sum()
    assert result["total"][0, 0] > 0


def test_dates_that_cannot_be_read_leave_it_without_a_calendar(kudzu):
    write(kudzu, "seen.csv", "x,y,date", "500000,4000000,03/04/15")
    said, result = started(kudzu, "--records", "seen.csv", "--cell-size", "1km")
    assert "no calendar" in said
    assert "03/04/15" in said
    assert result["total"][0, 0] == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--habitat gone.tif", "gone.tif"),
        ("--records gone.csv", "gone.csv"),
        ("--codes 41", "--codes needs --habitat"),
        ("--habitat map.tif --codes 41", "has none of --codes"),
        ("--habitat map.tif --holds trees", "must be hosts or suitability"),
        ("--habitat map.tif --holds hosts --codes 1", "leave out --holds"),
        ("--band 2", "--band needs --habitat"),
        ("--until 2020", "--until needs --records"),
        ("--cell-size wide", "must be a distance"),
        ("--records far.csv", "degrees or metres"),
        ("--records far.csv --habitat map.tif", "1 off the map"),
        ("--records far.csv --from 2030", "no presence"),
        ("--habitat map.tif -o map.tif --overwrite", "also an input"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(kudzu, flags, cause):
    kudzu.raster("map.tif", RAMP)
    write(kudzu, "far.csv", "x,y,year", "-70,40,2020")
    before = {path: path.read_bytes() for path in kudzu.folder.iterdir()}
    assert cause in kudzu.refused("init", *flags.split())
    assert {path: path.read_bytes() for path in kudzu.folder.iterdir()} == before
