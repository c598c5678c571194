"""The basemap's files, and projections that do not go through the program."""

import numpy as np
from osgeo import osr

LAND = "/usr/share/magics/10m/ne_10m_land.shp"
REGIONS = "/usr/share/qgis/resources/data/world_map.gpkg"


def project(source, target, points):
    """Rows of east and north, from one CRS to another."""
    systems = [osr.SpatialReference() for _ in range(2)]
    for system, text in zip(systems, (source, target), strict=True):
        system.SetFromUserInput(text)
        system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    transform = osr.CoordinateTransformation(*systems)
    return np.array(transform.TransformPoints(np.asarray(points, float)))[:, :2]


def grid_around(crs, lon, lat, cell, cells):
    """A scenario's square `grid`."""
    x, y = (round(value) for value in project("EPSG:4326", crs, [(lon, lat)])[0])
    half = cell * cells // 2
    return {"crs": crs, "cell_size": cell, "bounds": [x - half, y - half, x + half, y + half]}


def position(grid, lon, lat):
    """In cells east and south of the grid's corner."""
    x, y = project("EPSG:4326", grid["crs"], [(lon, lat)])[0]
    return np.array([x - grid["bounds"][0], grid["bounds"][3] - y]) / grid["cell_size"]


def cell_of(grid, lon, lat):
    col, row = position(grid, lon, lat)
    return int(row), int(col)
