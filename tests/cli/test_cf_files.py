"""netCDF as the CF conventions define it: dates, valid values and places, read and written."""

import datetime
import json

import cftime
import h5py
import netCDF4
import numpy as np
import pytest
from osgeo import gdal, osr

from support.maps import assert_same, centres, load, scenario

NAN = np.nan
METRES = {"x": ([50, 150, 250], {"units": "m"}), "y": ([150, 50], {"units": "m"})}


def write(kudzu, cells, axes=METRES, extra=None, form="NETCDF4", name="a.nc", **attributes):
    """A variable `a` of exactly these numbers, along `axes`: name to (values, attributes)."""
    order = [key for key in axes if key not in list(axes)[:2]] + list(axes)[1::-1]
    with netCDF4.Dataset(kudzu.folder / name, "w", format=form) as file:
        for key, (values, marks) in axes.items():
            file.createDimension(key, len(values))
            file.createVariable(key, "f8", key)[:] = values
            file[key].setncatts(marks)
        if extra:
            extra(file)
        fill = attributes.pop("_FillValue", None)
        variable = file.createVariable("a", cells.dtype, order, fill_value=fill)
        variable.set_auto_maskandscale(False)
        variable[:] = cells
        variable.setncatts(attributes)
    return name


def numbered(count):
    return np.arange(1, count + 1, dtype="f4").reshape(-1, 1, 1) + np.zeros((2, 3), "f4")


def bands_by_month(kudzu, year, steps, **keys):
    """What the layer holds at the start of each month."""
    found = []
    for month in range(steps):
        time = {"start": f"{year}-{month + 1:02}-01", "steps": 1, "step_length": "1 month"}
        path = kudzu.scenario(scenario({"a": {"file": "a.nc", **keys}}, time=time))
        found.append(kudzu.simulate(path)["layer_a"][0, 0])
    return found


@pytest.mark.parametrize(
    ("calendar", "units", "year", "run"),
    [
        ("standard", "hours since 1800-01-01 00:00:0.0", 1, 2021),
        ("standard", "hours since 1-1-1 00:00:0.0", 1990, 1990),
        ("julian", "days since 1000-01-01", 1990, 1990),
        ("noleap", "days since 0001-01-01", 2020, 2020),
        ("all_leap", "days since 1850-01-01", 2021, 2021),
        ("360_day", "minutes since 1850-01-01", 2021, 2021),
    ],
)
def test_months_are_those_that_cftime_wrote(kudzu, calendar, units, year, run):
    dates = [cftime.datetime(year, month, 1, calendar=calendar) for month in range(1, 13)]
    time = cftime.date2num(dates, units, calendar), {"units": units, "calendar": calendar}
    write(kudzu, numbered(12), METRES | {"time": time})
    assert bands_by_month(kudzu, run, 3) == [1, 2, 3]


@pytest.mark.parametrize("attribute", ["bounds", "climatology"])
def test_normals_serve_their_month_of_any_year(kudzu, attribute):
    units = "days since 1981-01-01"

    def day(year, month):
        return cftime.date2num(cftime.datetime(year + month // 12, month % 12 + 1, 1), units)

    def add_bounds(file):
        file.createDimension("two", 2)
        limits = [[day(1981, month), day(2010, month + 1)] for month in range(12)]
        file.createVariable("limits", "f8", ("time", "two"))[:] = limits

    time = [day(2010, month) + 14 for month in range(12)], {"units": units, attribute: "limits"}
    write(kudzu, numbered(12), METRES | {"time": time}, add_bounds)
    assert bands_by_month(kudzu, 2005, 3) == [1, 2, 3]


def test_a_coordinate_of_months_dates_its_bands_in_any_order(kudzu):
    write(kudzu, numbered(12), METRES | {"month": ([*range(10, 13), *range(1, 10)], {})})
    assert bands_by_month(kudzu, 2005, 2) == [4, 5]


@pytest.mark.parametrize("writer", ["gdal", "terra", "older terra"])
def test_a_geotiff_keeps_the_dates_of_its_bands(kudzu, writer):
    dates = ["2020-02-01", "2020-01-01", "2020-03-01"]
    raster = gdal.Open(str(kudzu.raster("a.tif", numbered(3))), gdal.GA_Update)
    raster.SetMetadataItem("time#units", "days since 2020-01-01")
    for band, (date, day) in enumerate(zip(dates, ["31", "0", "60"], strict=True), 1):
        items = {"gdal": {"NETCDF_DIM_time": day}, "terra": {"DATE_TIME": date}}
        raster.GetRasterBand(band).SetMetadata(items.get(writer, {}))
    raster = None
    if writer == "older terra":
        (kudzu.folder / "a.tif.aux.json").write_text(json.dumps({"time": dates}))
    assert bands_by_month(kudzu, 2020, 3, file="a.tif") == [2, 1, 3]


def name_bands(kudzu, names, path="a.tif", plus=0):
    raster = gdal.Open(str(kudzu.raster(path, numbered(len(names)) + plus)), gdal.GA_Update)
    for band, name in enumerate(names, 1):
        raster.GetRasterBand(band).SetDescription(name)
    raster.FlushCache()


WATER_YEAR = [datetime.date(2020 + (month < 10), month, 1) for month in [10, 11, 12, *range(1, 10)]]


@pytest.mark.parametrize(
    "form",
    ["%F", "%Y%m_tmmx", "X%Y.%m.%d", "%b", "tavg_%B_1991-2020", "A%Y%j", "%d.%m.%Y", "%m/%d/%Y"],
)
def test_the_date_in_a_name_beats_the_place_of_its_band(kudzu, form):
    name_bands(kudzu, [date.strftime(form) for date in WATER_YEAR])
    assert bands_by_month(kudzu, 2021, 2, file="a.tif", repeat=True) == [4, 5]
    layer = {"file": "a.tif", "start": "2021", "step_length": "1 month"}
    time = {"start": "2021", "steps": 1, "step_length": "1 month"}
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": layer}, time=time)))
    assert "band 1 of" in message
    assert "-10-01 in the file" in message


@pytest.mark.parametrize("form", ["Band {}", "bio{}", "layer.{}", "bio{}_2010", "b{}_1981-2010"])
def test_other_numbers_in_names_are_no_dates(kudzu, form):
    name_bands(kudzu, [form.format(date.month) for date in WATER_YEAR])
    assert bands_by_month(kudzu, 2021, 2, file="a.tif", repeat=True) == [1, 2]


@pytest.mark.parametrize("separate", [False, True])
def test_a_mosaic_has_the_dates_of_its_sources(kudzu, separate):
    names = [date.isoformat() for date in WATER_YEAR]
    parts = [[name] for name in names] if separate else [names]
    for place, part in enumerate(parts):
        name_bands(kudzu, part, f"{place}.tif", place)
    paths = [str(kudzu.folder / f"{place}.tif") for place in range(len(parts))]
    gdal.BuildVRT(str(kudzu.folder / "a.vrt"), paths, separate=separate).FlushCache()
    assert bands_by_month(kudzu, 2021, 2, file="a.vrt", repeat=True) == [4, 5]


@pytest.mark.parametrize("form", ["%F", "%b"])
def test_a_coordinate_of_text_dates_its_bands(kudzu, form):
    with netCDF4.Dataset(kudzu.folder / "a.nc", "w") as file:
        for name, size in {"band": 12, "y": 2, "x": 3}.items():
            file.createDimension(name, size)
        labels = np.array([date.strftime(form) for date in WATER_YEAR], object)
        file.createVariable("band", str, "band")[:] = labels
        for name, (values, marks) in METRES.items():
            file.createVariable(name, "f8", name)[:] = values
            file[name].setncatts(marks)
        file.createVariable("a", "f4", ("band", "y", "x"))[:] = numbered(12)
    assert bands_by_month(kudzu, 2021, 2, repeat=True) == [4, 5]


def test_named_months_take_the_year_of_their_file(kudzu):
    for plus in (0, 100):
        name_bands(kudzu, [date.strftime("%b") for date in WATER_YEAR], f"{plus}.tif", plus)
    layer = {"files": ["0.tif", "100.tif"], "dates": ["2020", "2021"]}
    time = {"start": "2021-02", "steps": 1, "step_length": "1 month"}
    assert load(kudzu, {"a": layer}, time=time)[0]["layer_a"][0, 0] == 105


@pytest.mark.parametrize(
    ("times", "marks"),
    [
        (np.arange(12) + 731.5, {"units": "months since 1960-01-01", "calendar": "360"}),
        (2021 + (np.arange(12) - 0.5) / 12, {"units": "year"}),
        ((2021 + (np.arange(12) - 1) / 12).round(3), {"units": "decimal_year"}),
        (2021 + np.array([-31, 0, 31, 59, 90]) / 365, {"units": "years"}),
    ],
)
def test_months_on_axes_that_cf_does_not_define(kudzu, times, marks):
    write(kudzu, numbered(len(times)), METRES | {"time": (times, marks)})
    assert bands_by_month(kudzu, 2021, 3) == [2, 3, 4]


@pytest.mark.parametrize("days", [365, 366])
def test_a_day_of_the_year_is_counted_in_each_year(kudzu, days):
    write(kudzu, numbered(days), METRES | {"dayofyear": (np.arange(days) + 1, {})})
    assert bands_by_month(kudzu, 2021, 3) == [1, 32, 60]
    assert bands_by_month(kudzu, 2024, 3) == [1, 32, 61]
    assert bands_by_month(kudzu, 2021, 3, start="2021", step_length="1 day") == [1, 32, 60]
    time = {"start": "2024-12-31", "steps": 2, "step_length": "1 day"}
    assert load(kudzu, {"a": "a.nc"}, time=time)[0]["layer_a"][0, 0] == days


@pytest.mark.parametrize(
    "attributes",
    [
        {"valid_max": "100"},
        {"valid_range": "0, 100"},
        {"valid_range": "0-100"},
        {"missing_value": "120"},
        {"missing_value": "none", "valid_min": "N/A", "valid_max": "1.e2f"},
    ],
)
def test_limits_may_be_text(kudzu, attributes):
    write(kudzu, np.int16([[0, 100, 120]] * 2), **attributes)
    assert_same(load(kudzu, {"a": "a.nc"})[0]["layer_a"][0], [0, 100, NAN])


@pytest.mark.parametrize("name", ["inner.vrt", "outer.vrt"])
def test_a_mosaic_has_no_data_between_its_tiles_or_beyond_their_ranges(kudzu, name):
    west = kudzu.raster("west.tif", np.uint8([[0, 120]]), origin=(0, 200))
    east = kudzu.raster("east.tif", np.uint8([[120, 0]]), origin=(200, 100))
    gdal.Open(str(west), gdal.GA_Update).SetMetadataItem("valid_range", "0, 100")
    inner = str(kudzu.folder / "inner.vrt")
    gdal.BuildVRT(inner, [str(west), str(east)]).FlushCache()
    gdal.BuildVRT(str(kudzu.folder / "outer.vrt"), [inner], xRes=50, yRes=50).FlushCache()
    expected = np.array([[0, NAN, NAN, NAN], [NAN, NAN, 120, 0]])
    split = np.ones((2, 2) if name == "outer.vrt" else (1, 1))
    assert_same(load(kudzu, {"a": name})[0]["layer_a"], np.kron(expected, split))


def test_a_mosaic_keeps_the_nodata_of_a_later_tile(kudzu):
    tiles = [
        kudzu.raster("west.tif", np.uint8([[0, 77]])),
        kudzu.raster("east.tif", np.uint8([[0, 77]]), origin=(200, 100), nodata=77),
    ]
    gdal.BuildVRT(str(kudzu.folder / "a.vrt"), [str(tile) for tile in tiles]).FlushCache()
    assert_same(load(kudzu, {"a": "a.vrt"})[0]["layer_a"], [[0, 77, 0, NAN]])


def test_grib_messages_have_their_own_dates(kudzu):
    for month in (2, 1):
        source = kudzu.raster("a.tif", np.full((2, 3), 10 * month, "u1"))
        options = [f"IDS_REF_TIME=2020-0{month}-01T00:00:00Z"]
        options += ["APPEND_SUBDATASET=YES"] * (month == 1)
        path = str(kudzu.folder / "a.grb2")
        gdal.GetDriverByName("GRIB").CreateCopy(path, gdal.Open(str(source)), options=options)
    found = bands_by_month(kudzu, 2020, 2, file="a.grb2")
    assert found[1] - found[0] == pytest.approx(10)


def test_era5_takes_each_month_from_the_version_that_has_it(kudzu):
    cells = np.full((2, 2, 2, 3), -9, "f4")
    cells[0, 0], cells[1, 1] = 1, 2
    axes = {"time": ([0, 31], {"units": "days since 2020-01-01"}), "expver": ([1, 5], {})}
    write(kudzu, cells, METRES | axes, _FillValue=-9)
    assert bands_by_month(kudzu, 2020, 2) == [1, 2]


@pytest.mark.parametrize(
    ("kind", "stored", "attributes"),
    [
        ("u1", [0, 100, 250], {"scale_factor": 0.1, "valid_range": np.uint8([0, 100])}),
        ("u1", [0, 100, 101], {"scale_factor": 0.1, "valid_max": np.uint8(100)}),
        ("i2", [0, 100, -1], {"scale_factor": 0.1, "valid_min": np.int16(0)}),
        ("i2", [0, 100, 101], {"scale_factor": 0.1, "valid_range": np.float32([0, 10])}),
        ("i2", [-500, 500, 501], {"scale_factor": 0.01, "add_offset": 5.0, "valid_max": 10.0}),
        ("f4", [0, 10, 11], {"valid_range": np.float32([0, 10])}),
        (
            "i1",
            [0, -56, -6],
            {"scale_factor": 0.05, "_Unsigned": "true", "valid_max": np.int8(-56)},
        ),
    ],
)
def test_what_lies_outside_the_valid_range_is_no_data(kudzu, kind, stored, attributes):
    write(kudzu, np.array([stored, stored], kind), **attributes)
    assert_same(load(kudzu, {"a": "a.nc"})[0]["layer_a"][0], [0, 10, NAN])


def test_a_valid_range_in_the_metadata_of_a_geotiff(kudzu):
    raster = gdal.Open(str(kudzu.raster("a.tif", np.uint8([[0, 100, 250]]))), gdal.GA_Update)
    raster.GetRasterBand(1).SetScale(0.1)
    raster.SetMetadataItem("valid_range", "0, 100")
    raster = None
    assert_same(load(kudzu, {"a": "a.tif"})[0]["layer_a"][0], [0, 10, NAN])


@pytest.mark.parametrize("kind", ["i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_cells_that_were_never_written_are_no_data(kudzu, kind):
    write(kudzu, np.array([[1, 2, netCDF4.default_fillvals[kind]]] * 2, kind))
    assert_same(load(kudzu, {"a": "a.nc"})[0]["layer_a"][0], [1, 2, NAN])


@pytest.mark.parametrize(
    ("units", "metres"), [("km", 1000), ("m", 1), ("US_survey_foot", 1200 / 3937)]
)
def test_the_false_origin_is_in_the_unit_of_the_axes(kudzu, units, metres):
    def add_mapping(file):
        file.createVariable("crs", "i4").setncatts(
            {
                "grid_mapping_name": "transverse_mercator",
                "longitude_of_central_meridian": 147.0,
                "latitude_of_projection_origin": 0.0,
                "scale_factor_at_central_meridian": 0.9996,
                "false_easting": 500_000 / metres,
                "false_northing": 10_000_000 / metres,
                "semi_major_axis": 6378137.0,
                "inverse_flattening": 298.257223563,
            }
        )

    x, y = np.array([400_500, 401_500, 402_500]), np.array([6_001_500, 6_000_500])
    axes = {
        key: (values / metres, {"units": units, "standard_name": f"projection_{key}_coordinate"})
        for key, values in {"x": x, "y": y}.items()
    }
    write(kudzu, numbered(1)[0], axes, add_mapping, grid_mapping="crs")
    east, north = centres(load(kudzu, {"a": "a.nc"})[0], "EPSG:32755")
    np.testing.assert_allclose(east[0], x, atol=0.01, rtol=0)
    np.testing.assert_allclose(north[:, 0], y, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("longitudes", "middle"),
    [([358, 359, 0, 1, 2], 0), ([0, 1, 2, 358, 359], 0), ([178, 179, -180, -179, -178], 180)],
)
def test_longitudes_may_wrap(kudzu, longitudes, middle):
    def from_middle(degrees):
        return (np.asarray(degrees) - middle + 180) % 360 - 180

    axes = {
        "lon": (longitudes, {"units": "degrees_east"}),
        "lat": ([1, 0, -1], {"units": "degrees_north"}),
    }
    write(kudzu, np.tile(from_middle(longitudes), (3, 1)).astype("f4"), axes)
    result, _ = load(kudzu, {"a": {"file": "a.nc", "resample": "nearest"}})
    east = from_middle(centres(result, "EPSG:4326")[0])
    known = ~np.isnan(result["layer_a"])
    assert set(result["layer_a"][known]) == {-2, -1, 0, 1, 2}
    assert np.abs(result["layer_a"] - east)[known].max() < 0.51


def test_a_projection_that_gdal_does_not_know_is_never_taken_for_degrees(kudzu):
    def mapping(**more):
        marks = {"grid_mapping_name": "mollweide", "earth_radius": 6371000.0, **more}
        return lambda file: file.createVariable("crs", "i4").setncatts(marks)

    write(kudzu, numbered(1)[0], extra=mapping(), grid_mapping="crs")
    assert "Give it a crs" in kudzu.refused("check", kudzu.scenario(scenario({"a": "a.nc"})))
    write(kudzu, numbered(1)[0], extra=mapping(proj4="+proj=moll +lon_0=9"), grid_mapping="crs")
    assert_same(centres(load(kudzu, {"a": "a.nc"})[0], "EPSG:4326")[0].round(1), 9)


def test_small_cells_with_no_crs_are_degrees_unless_they_could_be_a_plot(kudzu):
    kudzu.raster("far.tif", np.ones((4, 4)), cell=0.25, origin=(-80, 41), crs=None)
    longitudes, _ = centres(load(kudzu, {"a": "far.tif"})[0], "EPSG:4326")
    assert longitudes.mean() == pytest.approx(-79.5, abs=0.1)
    kudzu.raster("plot.tif", np.ones((40, 40)), cell=0.25, crs=None)
    assert "degrees or metres" in kudzu.refused(
        "check", kudzu.scenario(scenario({"a": "plot.tif"}))
    )


def run_on(kudzu, **grid):
    return kudzu.run(scenario(None, grid={"cell_size": 1000, **grid}), output="result.nc")


def test_gdal_places_a_result_in_kilometres(kudzu):
    crs = "+proj=utm +zone=17 +datum=WGS84 +units=km"
    path = run_on(kudzu, crs=crs, bounds=[400, 4000, 420, 4020])
    raster = gdal.Open(f'NETCDF:"{path}":abundance')
    corner = np.array(raster.GetGeoTransform())[[0, 3]]
    assert_same(corner * raster.GetSpatialRef().GetLinearUnits(), [400_000, 4_020_000])


def test_a_result_claims_no_calendar_or_crs_that_it_lacks(kudzu):
    path = run_on(kudzu, rows=3, cols=4)
    with netCDF4.Dataset(path) as result:
        assert result["time"].__dict__ == {"long_name": "step", "units": "1"}
        assert not result.get_variables_by_attributes(grid_mapping=lambda name: name is not None)
    assert gdal.Open(f'NETCDF:"{path}":abundance').GetGeoTransform() == (0, 1000, 0, 3000, 0, -1000)
    kudzu("export", path, "abundance", "-o", "map.tif")


@pytest.mark.parametrize(
    ("crs", "west", "south", "metres"),
    [
        ("EPSG:3413", 0, -2e6, 0.01),
        ("EPSG:5041", 2e6, 1e6, 0.01),
        ("EPSG:6933", 1e5, 3.66e6, 0.01),
        ("+proj=aeqd +lat_0=40 +lon_0=9", 1e5, 1e5, 0.01),
        ("EPSG:3002", 4e6, 8e5, 0.01),
        ("EPSG:3994", 5.6e6, -3.8e6, 0.01),
        ("+proj=stere +lat_0=40 +lon_0=9", 1e5, 1e5, 0.01),
        ("EPSG:28992", 2.5e5, 6e5, 10),
    ],
)
def test_the_cf_parameters_of_a_result_are_its_projection(kudzu, crs, west, south, metres):
    path = run_on(kudzu, crs=crs, bounds=[west, south, west + 2000, south + 2000])
    with h5py.File(path, "r+") as result:
        assert result["crs"].attrs["grid_mapping_name"]
        del result["crs"].attrs["crs_wkt"], result["crs"].attrs["spatial_ref"]
    raster = gdal.Open(f'NETCDF:"{path}":abundance')
    stated = osr.SpatialReference()
    stated.SetFromUserInput(crs)
    stated.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    way = osr.CoordinateTransformation(stated, raster.GetSpatialRef())
    np.testing.assert_allclose(way.TransformPoint(west, south)[:2], (west, south), atol=metres)
