"""Directions are the compass's at the grid's centre, checked by bearings on the globe."""

import numpy as np
import pytest
from osgeo import osr

from support.landscapes import point

SHAPE = 61, 61
BEAM = {"kernel": "table", "distances": [9000, 11000], "probabilities": [0, 1]}
BEAM |= {"concentration": 200}
CALIFORNIA = "EPSG:5070", -122, 43
PLACES = [
    CALIFORNIA,
    ("EPSG:2226", -123.5, 39),  # in feet
    ("EPSG:3035", 30, 65),  # northing first
    ("EPSG:3413", 100, 75),  # around the north pole
    ("EPSG:3031", 180, -78),
    ("EPSG:2053", 30, -26),  # westing and southing
    ("EPSG:5513", 15, 50),  # southing and westing, which is a mirror image
]


def reference(crs):
    system = osr.SpatialReference()
    system.SetFromUserInput(crs)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


def beam(kudzu, place, entry, cell=(1000, 1000), moving=False, grid=None):
    """A scenario that sends a beam from the middle cell, and that cell's x and y."""
    crs, lon, lat = place
    to_map = osr.CoordinateTransformation(reference("EPSG:4326"), reference(crs))
    x, y, _ = to_map.TransformPoint(lon, lat)
    width, height = np.divide(cell, reference(crs).GetLinearUnits())
    corner = x - SHAPE[1] / 2 * width, y + SHAPE[0] / 2 * height
    kudzu.raster("start.tif", point(SHAPE, 10**5), cell=(width, height), origin=corner, crs=crs)
    travel = {"movement": (BEAM | entry | {"share": 1},)} if moving else {"fecundity": 1}
    settings = {
        "grid": grid,
        "time": {"steps": 1},
        "layers": {"start": "start.tif"},
        "population": {"competition": "none", "survival": int(moving)} | travel,
        "dispersal": None if moving else (BEAM | entry,),
        "introductions": ({"layer": "start"},),
    }
    return settings, (x, y)


def landing(kudzu, settings):
    result = kudzu.simulate(settings)
    return result["centroid_x"][0, 1], result["centroid_y"][0, 1]


def bearing_to(place, xy):
    """Seen in a projection that keeps every direction from the place."""
    crs, lon, lat = place
    local = reference(f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84")
    east, north, _ = osr.CoordinateTransformation(reference(crs), local).TransformPoint(*xy)
    return np.degrees(np.arctan2(east, north))


def assert_points(found, wanted):
    assert (found - wanted + 180) % 360 - 180 == pytest.approx(0, abs=0.4)


@pytest.mark.parametrize("place", PLACES, ids=lambda place: place[0])
@pytest.mark.parametrize(("entry", "wanted"), [({"toward": "N"}, 0), ({"wind_from": "W"}, 90)])
def test_propagules_follow_the_compass(kudzu, place, entry, wanted):
    settings, _ = beam(kudzu, place, entry)
    assert_points(bearing_to(place, landing(kudzu, settings)), wanted)


def test_movers_follow_it_on_oblong_cells(kudzu):
    settings, _ = beam(kudzu, CALIFORNIA, {"toward": "SE"}, (1000, 500), moving=True)
    assert_points(bearing_to(CALIFORNIA, landing(kudzu, settings)), 135)


@pytest.mark.parametrize(
    ("of_grid", "of_entry", "up"), [(None, "grid", 1), ("grid", None, 1), ("grid", "compass", 0)]
)
def test_north_may_be_the_top_of_the_map(kudzu, of_grid, of_entry, up):
    entry = {"toward": "N", "north": of_entry}
    settings, start = beam(kudzu, CALIFORNIA, entry, grid={"north": of_grid})
    end = landing(kudzu, settings)
    on_grid = np.degrees(np.arctan2(*np.subtract(end, start)))
    assert_points(on_grid if up else bearing_to(CALIFORNIA, end), 0)
