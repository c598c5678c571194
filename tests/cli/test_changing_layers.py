"""Layers that change: each step reads the band of its first day."""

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


def write_netcdf(kudzu, times, units, calendar):
    with netCDF4.Dataset(kudzu.folder / "a.nc", "w") as file:
        for name, values in {"time": times, "y": [50, 150], "x": [50, 150]}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file[name].units = "m"
        file["time"].setncatts({"units": units, "calendar": calendar})
        values = numbered(len(times)) * np.array([[1, 0], [0, 0]])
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


@pytest.mark.parametrize("keys", [{"until": "2016-01-31"}, {"repeat": True}])
def test_keys_of_dates_on_a_single_map_are_reported(kudzu, keys):
    kudzu.raster("a.tif", [[7]])
    (kudzu.folder / "b.json").write_text(geojson("Point", [50, 50]))
    settings = following({"file": "a.tif"} | keys, "2016-01-01", "2016-03-31", "month")
    assert "has no effect" in kudzu("check", kudzu.scenario(settings)).stderr
    settings["layers"] = {"a": "a.tif", "b": {"file": "b.json"} | keys}
    assert "have no dates" in kudzu.refused("check", kudzu.scenario(settings))


def test_a_year_repeats(kudzu):
    kudzu.raster("a.tif", numbered(12))
    read = bands_read(kudzu, {"file": "a.tif", "repeat": True}, "1999-11-01", "2002-01-31", "month")
    assert read == [11, 12, *range(1, 13), *range(1, 13), 1]


def test_real_months_stamped_on_their_last_day(kudzu, shared_data):
    path = shared_data / "forms" / "bcsd_obs_1999.nc"
    settings = following({"file": path, "variable": "pr"}, "1999-01-01", "1999-12-31", "1 month")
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
