"""Layers in any CRS, extent and resolution land where they belong, with true distances."""

import json
import zipfile

import netCDF4
import numpy as np
import pytest
from osgeo import gdal

from support.maps import assert_same, centres, load, scenario

LON_LAT = "EPSG:4326"
FOOT = 1200 / 3937


def test_rounding_makes_no_other_grid(kudzu):
    values = np.arange(12.0).reshape(3, 4)
    kudzu.raster("a.tif", values, origin=(33, 333))
    kudzu.raster("b.tif", values, origin=(33.000000001, 333), cell=99.9999999)
    result, remarks = load(kudzu, {"a": {"file": "a.tif"}, "b": {"file": "b.tif"}})
    assert np.array_equal(result["layer_b"], values)
    assert "b.tif" not in remarks


def test_each_way_to_resample(kudzu):
    fine = np.random.default_rng(2).integers(0, 2, (12, 15)).astype("f4") * 4
    blocks = fine.reshape(4, 3, 5, 3).transpose(0, 2, 1, 3).reshape(4, 5, 9)
    kudzu.raster("fine.tif", fine)
    expected = {
        "mean": blocks.mean(2),
        "sum": blocks.sum(2),
        "nearest": blocks[..., 4],
        "mode": np.median(blocks, 2),
    }
    layers = {way: {"file": "fine.tif", "resample": way} for way in expected}
    layers["cover"] = {"file": "fine.tif", "classes": ((4, 1), (0, 0))}
    expected["cover"] = (blocks == 4).mean(2)
    result, remarks = load(kudzu, layers, grid={"crs": "EPSG:5070", "cell_size": 300})
    for name, values in expected.items():
        assert_same(result[f"layer_{name}"], values)
    assert "fine.tif (12 x 15 cells of 100 m" in remarks
    assert 'warped to the grid with resample = "sum"' in remarks


@pytest.mark.parametrize(("crs", "cell"), [("EPSG:5070", 9), ("EPSG:32612", 730)])
def test_sum_keeps_the_total_in_another_crs(kudzu, crs, cell):
    hosts = np.random.default_rng(3).integers(0, 100, (40, 50)).astype("u1")
    kudzu.raster("hosts.tif", hosts, crs="EPSG:32610", origin=(400000, 4700000), nodata=7)
    layers = {"hosts": {"file": "hosts.tif", "resample": "sum"}}
    result, _ = load(kudzu, layers, grid={"crs": crs, "cell_size": cell})
    total = np.nansum(result["layer_hosts"], dtype=float)
    assert total == pytest.approx(hosts[hosts != 7].sum(), rel=1e-4)


def test_sum_shares_an_even_density_out_evenly(kudzu):
    kudzu.raster("a.tif", np.full((60, 60), 100), cell=1000, crs="EPSG:3035", origin=(6e6, 4e6))
    grid = {"crs": "+proj=laea +lat_0=55 +lon_0=60 +ellps=GRS80"}
    for cell in (300, 4000):
        layers = {"a": {"file": "a.tif", "resample": "sum"}}
        result, _ = load(kudzu, layers, grid=grid | {"cell_size": cell})
        x, y = centres(result, "EPSG:3035")
        within = np.maximum(abs(x - 603e4), abs(y - 397e4)) < 30000 - cell
        np.testing.assert_allclose(result["layer_a"][within], 100 * (cell / 1000) ** 2, rtol=1e-4)


@pytest.mark.parametrize("west", [-180, 0])
def test_sum_keeps_the_total_of_the_whole_earth(kudzu, west):
    people = np.random.default_rng(7).integers(0, 100, (36, 72))
    grid = {"crs": "EPSG:6933", "cell_size": 173675.3, "bounds": [-17367530, -5e6, 17367530, 5e6]}
    people[:10] = people[-10:] = 0
    kudzu.raster("a.tif", people, cell=5, crs=LON_LAT, origin=(west, 90))
    result, _ = load(kudzu, {"a": {"file": "a.tif", "resample": "sum"}}, grid=grid)
    assert np.nansum(result["layer_a"], dtype=float) == pytest.approx(people.sum(), rel=1e-4)


@pytest.mark.parametrize("cell", [700, 8000])
def test_a_turned_grid_takes_its_values_from_the_right_places(kudzu, cell):
    """Albers is turned by 16 degrees against UTM here. The mean of a slope is its middle."""
    row, col = np.indices((400, 400)) + 0.5
    kudzu.raster("a.tif", [row, col], cell=1000, crs="EPSG:32610", origin=(3e5, 49e5))
    layers = {
        f"{way}{band}": {"file": "a.tif", "band": band, "resample": way}
        for way in ("mean", "nearest")
        for band in (1, 2)
    }
    result, _ = load(kudzu, layers, grid={"crs": "EPSG:5070", "cell_size": cell})
    x, y = centres(result, "EPSG:32610")
    places = np.array([49e5 - y, x - 3e5]) / 1000
    beyond = np.abs(places - 200).max(0) - 200
    for band, place in enumerate(places, 1):
        assert np.abs(result[f"layer_nearest{band}"] - place)[beyond < -0.1].max() < 0.55
        miss = (result[f"layer_mean{band}"] - place)[beyond < -cell / 1000]
        assert np.abs(miss).max() < (0.2 if cell < 1000 else 0.05)
        assert np.isnan(result[f"layer_mean{band}"][beyond > cell / 1000]).all()


def test_a_file_too_large_to_hold_is_averaged_in_parts(kudzu):
    fine = np.random.default_rng(5).integers(0, 200, (4400, 4000), dtype="u1")
    kudzu.raster("fine.tif", fine, cell=10)
    result, _ = load(kudzu, {"a": "fine.tif"}, "--threads", 3, grid={"cell_size": 400})
    assert_same(result["layer_a"], fine.reshape(110, 40, 100, 40).mean((1, 3)))


@pytest.mark.parametrize(("west", "crs"), [(-80, LON_LAT), (179, LON_LAT), (280, None)])
def test_degrees_become_cells_of_true_size(kudzu, west, crs):
    lon, lat = np.meshgrid(west + 0.05 * (np.arange(40) + 0.5), 46 - 0.05 * (np.arange(40) + 0.5))
    kudzu.raster("a.tif", [lon, lat], cell=0.05, origin=(west, 46), crs=crs)
    layers = {"lon": {"file": "a.tif", "band": 1}, "lat": {"file": "a.tif", "band": 2}}
    result, remarks = load(kudzu, layers)
    lon, lat = centres(result, LON_LAT)
    for miss in ((result["layer_lon"] - lon + 180) % 360 - 180, result["layer_lat"] - lat):
        assert np.abs(miss[2:-2, 2:-2]).max() < 0.01
    # Two degrees square at 45 degrees north hold 35,050 square km. Border cells count whole.
    area = np.isfinite(result["layer_lat"]).sum() * (result["x"][1] - result["x"][0]) ** 2
    assert 35050e6 < area < 1.11 * 35050e6
    assert "equal-area" in remarks
    assert ("look like degrees" in remarks) == (crs is None)


@pytest.mark.parametrize("cell", [1, 10])
def test_whole_degrees_with_no_crs_are_ambiguous(kudzu, cell):
    kudzu.raster("a.tif", np.ones((5, 5)), cell=cell, origin=(10, 50), crs=None)
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": {"file": "a.tif"}})))
    assert "could be degrees or metres" in message


@pytest.mark.parametrize(
    ("crs", "unit", "origin"),
    [("EPSG:2272", FOOT, (2e6, 3e5)), ("+proj=utm +zone=18 +units=km", 1000, (500, 4500))],
)
def test_feet_kilometres_and_oblong_cells_give_true_distances(kudzu, crs, unit, origin):
    kudzu.raster("a.tif", np.ones((41, 21)), cell=(200 / unit, 100 / unit), origin=origin, crs=crs)
    result, _ = load(
        kudzu,
        {"a": {"file": "a.tif"}},
        population={"competition": "none", "fecundity": 20000, "survival": 0},
        dispersal=({"kernel": "gaussian", "scale": "400 m"},),
        introductions=({"row": 20, "col": 10},),
    )
    landed = result["abundance"][-1]
    row, col = np.indices(landed.shape)
    for metres in ((row - 20) * 100, (col - 10) * 200):
        assert np.sqrt(np.average(metres**2, weights=landed)) == pytest.approx(400, rel=0.04)


def place_in(crs, lon, lat):
    return np.ravel(centres({"crs": LON_LAT, "x": [lon], "y": [lat]}, crs))


@pytest.mark.parametrize(
    ("crs", "lon", "lat"),
    [
        ("EPSG:3857", 10, 60),
        ("EPSG:3857", 179.9, -20),
        ("EPSG:3395", -70, 45),
        ("EPSG:4087", 20, -50),
        ("EPSG:6933", 10, 60),
        ("+proj=sinu +R=6371007", 120, 45),
        ("EPSG:32631", 45, 20),
    ],
)
def test_a_distorting_projection_gives_way_to_true_areas_and_distances(kudzu, crs, lon, lat):
    origin = place_in(crs, lon, lat)
    kudzu.raster("a.tif", np.ones((100, 100)), origin=tuple(origin), crs=crs)
    result, remarks = load(kudzu, {"a": {"file": "a.tif", "resample": "nearest"}})
    assert "equal-area" in remarks
    assert "off those on the ground" not in remarks
    local = f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84"
    x, y = centres({"crs": crs, "x": origin[0] + [0, 1e4], "y": origin[1] - [0, 1e4]}, local)
    diagonals = [[v[1, 1] - v[0, 0], v[1, 0] - v[0, 1]] for v in (x, y)]
    cell = result["x"][1] - result["x"][0]
    cells = np.isfinite(result["layer_a"]).sum()
    assert cells * cell**2 == pytest.approx(abs(np.linalg.det(diagonals)) / 2, rel=0.02)
    assert cells == pytest.approx(100 * 100, rel=0.03)
    x, y = centres(result, local)
    for axis in (0, 1):
        assert np.hypot(np.diff(x, axis=axis), np.diff(y, axis=axis)) == pytest.approx(cell, 1e-3)


@pytest.mark.parametrize(
    "place",
    [
        {"introductions": ({"x": 2000, "y": -1000},)},
        {"treatments": ({"path": ((2000, -1000),), "radius": 500, "kill": 1, "at_steps": [1]},)},
    ],
)
def test_coordinates_of_a_replaced_projection_are_not_taken_for_the_new_ones(kudzu, place):
    kudzu.raster("a.tif", np.ones((100, 100)), origin=(-1000, 1000), crs="EPSG:3857")
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": "a.tif"}, **place)))
    assert "2000, -1000" in message
    assert "lon and lat" in message


@pytest.mark.parametrize(
    ("crs", "origin", "cell"),
    [
        ("EPSG:3857", (-1000, 1000), 100),
        ("EPSG:3857", (1e6, 8e6), 100),
        ("EPSG:4326", (4, 50), 0.01),
    ],
)
def test_records_and_links_are_read_in_the_projection_that_was_replaced(kudzu, crs, origin, cell):
    kudzu.raster("a.tif", np.ones((100, 100)), cell=cell, origin=origin, crs=crs)
    x, y = origin[0] + 30.2 * cell, origin[1] - 20.2 * cell
    (kudzu.folder / "seen.csv").write_text(f"x,y\n{x},{y}\n")
    (kudzu.folder / "trade.csv").write_text(
        f"from_x,from_y,to_x,to_y\n{x},{y},{x + 9 * cell},{y}\n"
    )

    def reached(stated):
        settings = {
            "time": {"steps": 1},
            "layers": {"a": "a.tif"},
            "population": {"fecundity": 100},
            "dispersal": ({"links": {"file": "trade.csv", "crs": stated}},),
            "introductions": ({"records": "seen.csv", "crs": stated},),
        }
        return np.argwhere(kudzu.simulate(settings)["abundance"][-1] == 1).tolist()

    assert len(reached(crs)) == 2
    assert reached(None) == reached(crs)


@pytest.mark.parametrize("name", ["parks.zip", "parks.kmz"])
def test_a_cut_archive_is_called_that(kudzu, name):
    with zipfile.ZipFile(kudzu.folder / name, "w") as archive:
        archive.writestr("doc.kml", "<kml>" + " " * 500 + "</kml>")
    (kudzu.folder / name).write_bytes((kudzu.folder / name).read_bytes()[:300])
    # libkml leaks what it has read of an archive that it refuses.
    (kudzu.folder / "leaks.txt").write_text("leak:libkml\n")
    env = {"LSAN_OPTIONS": "suppressions=leaks.txt"}
    said = kudzu("check", kudzu.scenario(scenario({"a": name})), status=2, env=env).stderr
    assert "not a whole zip archive" in said
    assert "GeoTIFF" not in said


def test_bounds_in_web_mercator_get_cells_of_true_size(kudzu):
    west, south = place_in("EPSG:3857", 10, 60)
    grid = {"crs": "EPSG:3857", "cell_size": 100, "bounds": [west, south, west + 4e3, south + 4e3]}
    result, _ = load(kudzu, {"a": {"noise": {}}}, grid=grid)
    assert result["layer_a"].shape == (21, 21)


@pytest.mark.parametrize(
    ("crs", "cell", "origin"),
    [(LON_LAT, 10, (-180, 90)), ("EPSG:3857", 1113194.9, (-20037508, 1e7))],
)
def test_dispersal_over_the_whole_earth_needs_a_region_or_a_projection(kudzu, crs, cell, origin):
    kudzu.raster("a.tif", np.ones((18, 36)), cell=cell, origin=origin, crs=crs)
    kernel = {"kernel": "gaussian", "scale": "900 km", "start": "anywhere"}
    settings = {"dispersal": (kernel,), "population": {"fecundity": 1}}
    settings["introductions"] = ({"lon": 0, "lat": 50},)
    message = kudzu.refused("check", kudzu.scenario(scenario({"a": "a.tif"}, **settings)))
    assert "too large for one projection" in message
    grid = {"crs": LON_LAT, "cell_size": 5e5, "bounds": [-25, 30, 50, 72]}
    assert "off" not in load(kudzu, {"a": "a.tif"}, grid=grid, **settings)[1]
    grid = {"crs": "EPSG:6933", "cell_size": 5e5}
    result, remarks = load(kudzu, {"a": "a.tif"}, grid=grid, **settings)
    assert "EASE-Grid" in result["crs"]
    assert "off those on the ground" in remarks


def read_netcdf(path, variable, x, y):
    with netCDF4.Dataset(path) as file:
        values = np.ma.filled(file[variable][0].astype(float), np.nan).squeeze()
        return values, file[x][:].data.astype(float), file[y][:].data.astype(float)


def read_image(path):
    raster = gdal.Open(str(path))
    west, width, _, north, _, height = raster.GetGeoTransform()
    values = raster.ReadAsArray().astype(float)
    values[values < -30000] = np.nan
    rows, cols = values.shape
    return values, west + width * (np.arange(cols) + 0.5), north + height * (np.arange(rows) + 0.5)


@pytest.mark.parametrize(
    ("name", "keys", "axes"),
    [
        ("bcsd_obs_1999.nc", {"variable": "tas", "band": 1}, ("longitude", "latitude")),
        ("reduced.nc", {"variable": "sst"}, ("lon", "lat")),
        ("bio1.grd", {}, None),
        ("kuenm_sp_model.tif", {}, None),
    ],
)
def test_real_files_in_degrees(kudzu, shared_data, name, keys, axes):
    path = shared_data / "forms" / name
    values, lons, lats = read_netcdf(path, keys["variable"], *axes) if axes else read_image(path)
    result, _ = load(kudzu, {"a": {"file": path, "resample": "nearest", **keys}})
    lon, lat = np.nan_to_num(centres(result, LON_LAT), posinf=1000)
    step = lons[1] - lons[0]
    col = np.floor((lon - lons[0] + step / 2) % 360 / step)
    row = np.floor((lat - lats[0]) / (lats[1] - lats[0]) + 0.5)
    on_map = (row >= 0) & (row < len(lats)) & (col < len(lons))
    expected = np.full(lon.shape, np.nan)
    expected[on_map] = values[row[on_map].astype(int), col[on_map].astype(int)]
    assert np.isfinite(expected).sum() > 0.6 * np.isfinite(values).sum()
    # A centre on the line between two of the file's cells may go either way.
    assert np.isclose(result["layer_a"], expected, atol=1e-5, equal_nan=True).mean() > 0.99


def test_real_file_in_kilometres(kudzu, shared_data):
    path = shared_data / "forms" / "lcc_km.nc"
    result, _ = load(kudzu, {"a": {"file": path}})
    values, x, y = read_netcdf(path, "prcp", "x", "y")
    assert_same(result["layer_a"], values)
    corner = result | {"x": result["x"][:2], "y": result["y"][:2]}
    daymet = "+proj=lcc +lat_0=42.5 +lon_0=-100 +lat_1=25 +lat_2=60 +ellps=WGS84 +units=m"
    east, north = centres(corner, daymet)
    assert_same(east[0], 1000 * x[:2])
    assert_same(north[:, 0], 1000 * y[:2])
    assert "619 cells of 1000 m" in kudzu("check", "scenario.cfg").stdout


def test_real_land_cover(kudzu, shared_data):
    path = shared_data / "forms" / "lc.tif"
    result, _ = load(kudzu, {"a": {"file": path, "classes": ((42, 1), (71, 0.25))}})
    codes, x, y = read_image(path)
    assert (codes == 42).any()
    assert_same(result["layer_a"], (codes == 42) + 0.25 * (codes == 71))
    assert_same(result["x"], x)
    assert_same(result["y"], y)


def test_long_edges_of_shapes_in_degrees_bend_with_the_grid(kudzu):
    ring = [[-109, 37], [-102, 37], [-102, 41], [-109, 41], [-109, 37]]
    for name, kind, points in (("state", "Polygon", [ring]), ("border", "LineString", ring[:2])):
        (kudzu.folder / f"{name}.json").write_text(
            json.dumps({"type": kind, "coordinates": points})
        )
    grid = {"crs": "EPSG:5070", "cell_size": 1000, "bounds": [-850e3, 1570e3, -820e3, 1610e3]}
    result, _ = load(kudzu, {"state": "state.json", "border": "border.json"}, grid=grid)
    _, lat = centres(result, LON_LAT)
    assert lat.min() < 36.95 < 37.1 < lat.max()
    assert np.array_equal(result["layer_state"], lat > 37)
    assert result["layer_border"].any(axis=0).all()
    assert abs(lat - 37)[result["layer_border"] > 0].max() < 0.006


@pytest.mark.parametrize(
    "grid", [{"like": "a"}, {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 200, 200]}]
)
def test_a_crs_is_not_lost_with_the_database_of_proj(kudzu, grid):
    kudzu.raster("a.tif", np.ones((2, 2)))
    (kudzu.folder / "proj.db").write_text("not a database")
    path = kudzu.scenario({"time": {"steps": 1}, "grid": grid, "layers": {"a": {"file": "a.tif"}}})
    env = dict.fromkeys(["PROJ_DATA", "PROJ_LIB"], str(kudzu.folder))
    assert "set PROJ_DATA" in kudzu("check", path, status=2, env=env).stderr
