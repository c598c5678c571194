"""The basemap as layers, and as the mask of the sea."""

import h5py
import numpy as np
import pytest
from osgeo import gdal, ogr
from scipy import ndimage

from support.basemap import LAND, REGIONS, cell_of, grid_around, project
from support.maps import load, scenario

JERSEY = grid_around("EPSG:5070", -75, 40, 10_000, 40)


def share_of_land(grid, cells, samples=6):
    """Of points in each cell, looked up in GDAL's own raster of the land in degrees."""
    west, south, east, north = grid["bounds"]
    along = (np.arange(cells * samples) + 0.5) / (cells * samples)
    x, y = np.meshgrid(west + along * (east - west), north - along * (north - south))
    lon, lat = project(grid["crs"], "EPSG:4326", np.column_stack([x.ravel(), y.ravel()])).T
    low, high, step = np.floor(lat.min()), np.ceil(lat.max()), 0.02
    land = gdal.Rasterize(
        "", LAND, format="MEM", outputBounds=[-180, low, 180, high], xRes=step, yRes=step / 2,
        burnValues=[1], outputType=gdal.GDT_Byte,
    ).ReadAsArray()  # fmt: skip
    found = land[((high - lat) / step * 2).astype(int), ((lon + 180) / step).astype(int)]
    return found.reshape(cells, samples, cells, samples).mean((1, 3))


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("crs", "lon", "lat", "cell"),
    [
        ("EPSG:5070", -77, 41, 20_000),  # with two of the Great Lakes
        ("EPSG:3460", 179.5, -17, 10_000),  # Fiji, across the antimeridian
        ("EPSG:3571", 180, 67, 20_000),
        ("EPSG:3031", 0, -90, 60_000),
        ("EPSG:3413", 0, 90, 50_000),
    ],
)
def test_a_cell_is_land_if_any_of_it_is(kudzu, crs, lon, lat, cell):
    grid = grid_around(crs, lon, lat, cell, 40)
    land = load(kudzu, {"land": {"basemap": "land"}}, grid=grid)[0]["layer_land"]
    share = share_of_land(grid, 40)
    assert 0.02 < (share > 0).mean() < 0.98
    assert land[share > 0.06].all()
    # Only a sliver or an islet can lie between the points.
    assert land[share == 0].mean() < 0.15
    assert land[~ndimage.binary_dilation(share > 0, np.ones((3, 3)))].mean() < 0.03


@pytest.mark.optimised
def test_the_edge_of_a_map_of_the_world_ends_the_land(kudzu):
    """Antarctica is cut by it, in rows that no coast crosses."""
    crs = "+proj=moll +lon_0=150"
    grid = {"crs": crs, "cell_size": 200_000, "bounds": [-18e6, -9e6, 18e6, 9e6]}
    land = load(kudzu, {"land": {"basemap": "land"}}, grid=grid)[0]["layer_land"]
    for lon in (-20, 20, 90, 140, -100):
        for lat in (-78, -81, -84) if lon > -50 else (-81, -84):
            assert land[cell_of(grid, lon, lat)] == 1
    assert not land[-8:, :40].any()
    assert not land[-8:, -40:].any()


def test_nothing_lives_at_sea_and_the_result_names_the_file(kudzu):
    result, _ = load(
        kudzu,
        {"land": {"basemap": "land"}},
        grid=JERSEY | {"land": True},
        population={"capacity": 1},
        introductions=({"fraction": 1},),
    )
    assert np.array_equal(result["abundance"][0] == 1, result["layer_land"] == 1)
    assert result["abundance"][0][cell_of(JERSEY, -74.43, 39.36)] == 1  # Atlantic City
    assert result["abundance"][0][cell_of(JERSEY, -73.5, 39)] != 1
    with h5py.File(kudzu.folder / "result.h5") as file:
        assert LAND in file.attrs["input_checksums"]


@pytest.mark.optimised
def test_regions_have_their_codes_and_reach_over_the_land(kudzu):
    layers = {name: {"basemap": name} for name in ("land", "states", "countries")}
    result, _ = load(kudzu, layers, grid=JERSEY)
    regions = ogr.Open(REGIONS)
    for layer, table, lon, lat, name in [
        ("states", "states_provinces", -76.88, 40.27, "Pennsylvania"),
        ("states", "states_provinces", -74.43, 39.36, "New Jersey"),
        ("states", "states_provinces", -75.52, 39.16, "Delaware"),
        ("countries", "countries", -75.52, 39.16, "United States of America"),
    ]:
        code = int(result[f"layer_{layer}"][cell_of(JERSEY, lon, lat)])
        assert regions.GetLayerByName(table).GetFeature(code)["name"] == name
    assert result["layer_states"][result["layer_land"] == 1].all()
    assert result["layer_states"][cell_of(JERSEY, -73.5, 39)] == 0


@pytest.mark.optimised
def test_zones_of_the_basemap_have_names_that_differ(kudzu):
    settings = scenario(
        {"states": {"basemap": "states"}},
        grid=grid_around("EPSG:3035", 5.8, 51, 5000, 30),
        zones={"state": {"layer": "states", "by_code": True}},
    )
    names = set(kudzu.json("check", kudzu.scenario(settings))["zone_names"].values())
    assert {"Limburg (Belgium)", "Limburg (Netherlands)", "Nordrhein-Westfalen"} <= names


@pytest.mark.optimised
def test_a_mask_that_cannot_be_made_is_refused(kudzu):
    def refusal(grid, **env):
        path = kudzu.scenario(scenario({}, grid=grid | {"land": True}))
        return kudzu("run", path, "-o", "result.h5", status=2, env=env).stderr

    assert "libmagics++-data" in refusal(JERSEY, KUDZU_BASEMAP=str(kudzu.folder))
    assert "without a CRS" in refusal({"rows": 4, "cols": 4, "cell_size": 10})
    assert "no cell holds land" in refusal(grid_around("EPSG:32622", -50, 30, 1000, 10))
