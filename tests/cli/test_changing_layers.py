"""Layers that change: which band belongs to which day."""

from datetime import date, timedelta

import netCDF4
import numpy as np
import pytest

from support.maps import centres, geojson, load, scenario


def following(layer, start, end, step_length):
    """One cell whose count is the layer's value in each step: it is filled to capacity."""
    return scenario(
        {"a": layer},
        time={"start": start, "end": end, "step_length": step_length},
        population={"capacity": "a"},
        introductions=({"rate": 100000},),
        output={"every": 0},
    )


def bands_read(kudzu, *arguments):
    return kudzu.simulate(following(*arguments))["total"][0, 1:].tolist()


def numbered(count):
    return np.arange(1, count + 1).reshape(count, 1, 1)


def write_netcdf(kudzu, times, units, calendar="standard", name="a.nc", first=1):
    with netCDF4.Dataset(kudzu.folder / name, "w") as file:
        for axis, values in {"time": times, "y": [50, 150], "x": [50, 150]}.items():
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", axis)[:] = values
            file[axis].units = "m"
        file["time"].setncatts({"units": units, "calendar": calendar})
        values = (numbered(len(times)) + first - 1) * np.array([[1, 0], [0, 0]])
        file.createVariable("a", "f4", ("time", "y", "x"), zlib=True)[:] = values


def test_calendar_of_365_days_does_not_drift(kudzu):
    write_netcdf(kudzu, np.arange(730) + 50 * 365, "days since 1966-01-01", "noleap")
    days = [date(2016, 1, 1) + timedelta(day) for day in range(731)]
    expected = [1 + i - (day >= date(2016, 2, 29)) for i, day in enumerate(days)]
    assert bands_read(kudzu, {"file": "a.nc"}, "2016-01-01", "2017-12-31", "1 day") == expected


def test_365_bands_for_a_leap_year_do_not_shift_the_next(kudzu):
    kudzu.raster("a.tif", numbered(730))
    layer = {"file": "a.tif", "start": "2016-01-01", "step_length": "1 day"}
    assert bands_read(kudzu, layer, "2016-12-30", "2017-01-02", "1 day") == [364, 365, 366, 367]


def test_dated_files_and_falling_capacity(kudzu):
    for name, hosts in {"a": 30, "b": 10, "c": 20}.items():
        kudzu.raster(f"{name}.tif", [[hosts]])
    layer = {"files": ["a.tif", "b.tif", "c.tif"], "dates": ["2001", "2002", "2003"]}
    read = bands_read(kudzu, layer, "2001-01-01", "2003-12-31", "6 months")
    assert read == [30, 30, 10, 10, 20, 20]


def test_files_dated_by_rule_end_where_their_bands_do(kudzu):
    write_netcdf(kudzu, [0, 1, 2], "months since 2016-01-01", "standard")
    kudzu.raster("a.tif", [[7]])
    rule = {"start": "2016", "step_length": "1 year"}
    short = {"files": ["a.nc"]} | rule
    assert bands_read(kudzu, short, "2016-01-01", "2016-03-31", "month") == [1, 2, 3]
    whole = {"files": ["a.tif"]} | rule
    assert bands_read(kudzu, whole, "2016-11-01", "2016-12-31", "month") == [7, 7]
    for layer, day in ((short, "2016-04-01"), (whole, "2017-01-01")):
        path = kudzu.scenario(following(layer, "2016-01-01", "2017-01-31", "month"))
        assert f"does not cover {day}" in kudzu.refused("check", path)


@pytest.mark.parametrize(
    ("keys", "status", "words"),
    [({"until": "2016-01-31"}, 2, "past its `until`"), ({"repeat": True}, 0, "has no effect")],
)
def test_keys_of_dates_on_a_single_map_are_reported(kudzu, keys, status, words):
    kudzu.raster("a.tif", [[7]])
    (kudzu.folder / "b.json").write_text(geojson("Point", [50, 50]))
    settings = following({"file": "a.tif"} | keys, "2016-01-01", "2016-03-31", "month")
    assert words in kudzu("check", kudzu.scenario(settings), status=status).stderr
    settings["layers"] = {"a": "a.tif", "b": {"file": "b.json"} | keys}
    assert "have no dates" in kudzu.refused("check", kudzu.scenario(settings))


def test_a_year_repeats(kudzu):
    kudzu.raster("a.tif", numbered(12))
    read = bands_read(kudzu, {"file": "a.tif", "repeat": True}, "1999-11-01", "2002-01-31", "month")
    assert read == [11, 12, *range(1, 13), *range(1, 13), 1]


def test_real_months_stamped_on_their_last_day(kudzu, shared_data):
    path = shared_data / "forms" / "bcsd_obs_1999.nc"
    layer = {"file": path, "variable": "pr", "crs": "EPSG:4326", "resample": "mean"}
    settings = following(layer, "1999-01-01", "1999-12-31", "1 month")
    mean = kudzu.simulate(settings)["mean"][0, 1:]
    with netCDF4.Dataset(path) as file:
        rain = np.nanmean(np.ma.filled(file["pr"][:], np.nan), axis=(1, 2))
    np.testing.assert_allclose(mean, rain, rtol=0.04)


def test_coarse_weather_in_degrees_lands_alike_on_every_date(kudzu):
    hosts = np.random.default_rng(4).integers(1, 100, (4, 8, 8))
    wests = [-1, -1, -1, -0.5]
    for day, west in enumerate(wests):
        kudzu.raster(f"{day}.tif", hosts[day], cell=0.25, origin=(west, 46), crs="EPSG:4326")
    layer = {"files": [f"{day}.tif" for day in range(4)], "start": "2001", "step_length": "day"}
    layer["resample"] = "mean"
    settings = following(layer, "2001-01-01", "2001-01-04", "day") | {
        "grid": {"crs": "EPSG:32631", "cell_size": 2000, "bounds": [25e4, 492e4, 31e4, 505e4]},
        "output": {"every": 1},
    }
    result, _ = load(kudzu, **settings)
    lon, lat = centres(result, "EPSG:4326")
    for day, west in enumerate(wests):
        expected = hosts[day, ((46 - lat) * 4).astype(int), ((lon - west) * 4).astype(int)]
        assert (result["abundance"][day + 1] == expected).mean() > 0.97


def test_dates_not_covered_are_refused(kudzu):
    write_netcdf(kudzu, [15, 45, 75], "days since 2001-01-01", "standard")
    settings = following({"file": "a.nc"}, "2001-01-01", "2001-04-30", "1 month")
    message = kudzu.refused("check", kudzu.scenario(settings))
    assert "a.nc does not cover 2001-04-01" in message
    assert "2001-01-01 to 2001-03-31" in message


def test_bad_value_on_a_later_date_is_found_before_the_run(kudzu):
    kudzu.raster("a.tif", np.array([0.5] * 6 + [1.5] + [0.5] * 5).reshape(12, 1, 1))
    settings = following({"file": "a.tif", "repeat": True}, "2001-01-01", "2001-12-31", "1 month")
    settings["population"] = {"survival": "a"}
    message = kudzu.refused("run", kudzu.scenario(settings), "-o", "result.h5")
    assert "1.5 at row 0, column 0 on 2001-07-01" in message
    assert not (kudzu.folder / "result.h5").exists()


def monthly_files(kudzu, months):
    """Each is stamped in the middle of its month of 2020, and holds that month's number."""
    for month in months:
        write_netcdf(kudzu, [14], f"days since 2020-{month}-01", name=f"m{month}.nc", first=month)
    return [f"m{month}.nc" for month in months]


def test_files_go_by_their_own_dates_in_any_order(kudzu):
    layer = {"files": monthly_files(kudzu, [1, 10, 11, 12, 2, 3, 4, 5, 6, 7, 8, 9])}
    assert bands_read(kudzu, layer, "2020-01-01", "2020-12-31", "month") == list(range(1, 13))
    layer["repeat"] = True
    assert bands_read(kudzu, layer, "2031-12-01", "2032-02-29", "month") == [12, 1, 2]


@pytest.mark.parametrize("stacked", [False, True])
def test_a_position_never_overrides_a_date(kudzu, stacked):
    write_netcdf(kudzu, [0, 1], "months since 2020-06-01")
    source = {"file": "a.nc"} if stacked else {"files": monthly_files(kudzu, [1, 10, 2])}
    layer = source | {"start": "2020-01-01", "step_length": "1 month"}
    run = "2020-01-01", "2020-02-29", "month"
    message = kudzu.refused("check", kudzu.scenario(following(layer, *run)))
    assert ("dated 2020-06-01" if stacked else "dated 2020-10-15") in message
    read = bands_read(kudzu, layer | {"ignore_file_dates": True}, *run)
    assert read == ([1, 2] if stacked else [1, 10])


def test_files_of_other_years_are_not_read(kudzu):
    kudzu.raster("2001.tif", [[7]])
    for year in (2000, 2002):
        (kudzu.folder / f"{year}.tif").write_text("not read")
    layer = {"files": ["2000.tif", "2001.tif", "2002.tif"], "start": "2000", "step_length": "year"}
    grid = {"grid": {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 100, 100]}}
    path = kudzu.scenario(following(layer, "2001-01-01", "2001-12-31", "year") | grid)
    assert kudzu.simulate(path)["total"][0, 1] == 7
    (kudzu.folder / "link.h5").symlink_to("2002.tif")
    assert "also an input" in kudzu.refused("run", path, "-o", "link.h5", "--overwrite")
