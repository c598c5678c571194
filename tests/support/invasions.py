"""Dated sightings of made-up invasions, and the ground that a forecast's grid covers."""

import numpy as np
from osgeo import osr

from support.basemap import project

METRES_PER_DEGREE = 111_200


def spreading(count, radius, years=range(2011, 2021), seed=1):
    """Rows of metres east, metres north and year, in a disc that grows evenly to `radius`."""
    rng = np.random.default_rng(seed)
    years = np.array(years)
    reach = np.arange(1, len(years) + 1) / len(years)
    which = rng.choice(len(years), count, p=reach / reach.sum())
    distance = radius * reach[which] * np.sqrt(rng.random(count))
    angle = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle), years[which]])


def settled(count, radius, years=range(1990, 2021), seed=2):
    """The same for a range that does not change."""
    rows = spreading(count, radius, [0], seed)
    rows[:, 2] = np.random.default_rng(seed).choice(years, count)
    return rows


def around(lon, lat, rows):
    """Those rows as longitude, latitude and year."""
    scale = METRES_PER_DEGREE * np.array([np.cos(np.radians(lat)), 1])
    degrees = np.array([lon, lat]) + rows[:, :2] / scale
    degrees[:, 0] = (degrees[:, 0] + 180) % 360 - 180
    return np.column_stack([degrees, rows[:, 2]])


def write(path, *rows, header="longitude,latitude,year"):
    lines = [",".join(f"{value:.10g}" for value in row) for row in np.vstack(rows)]
    path.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
    return path


def cells_of(grid, rows, crs="EPSG:4326"):
    """Rows and columns on the `grid` of --json, and whether each point lies on it."""
    points = np.asarray(rows, float)[:, :2]
    x, y = (project(crs, grid["crs"], points) if grid["crs"] else points).T
    row = np.floor((grid["north"] - y) / grid["cell_height"]).astype(int)
    col = np.floor((x - grid["west"]) / grid["cell_width"]).astype(int)
    return row, col, (row >= 0) & (row < grid["rows"]) & (col >= 0) & (col < grid["cols"])


def is_equal_area(grid):
    return "Equal_Area" in osr.SpatialReference(grid["crs"]).GetAttrValue("PROJECTION")
