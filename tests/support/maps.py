"""Loads layers through the program, and finds places in its results."""

import json
from contextlib import nullcontext

import h5py
import numpy as np
from osgeo import osr

from support.driver import read_result


def scenario(layers, **settings):
    """A scenario in which nothing happens, unless `settings` say so."""
    return {"time": {"steps": 1}, "layers": layers, **settings}


def load(kudzu, layers, *flags, **settings):
    """The result's datasets, with NaN where a layer has no data and `crs` as WKT, and stderr."""
    path = kudzu.scenario(scenario(layers, **settings))
    remarks = kudzu("run", path, "-o", "result.h5", "--overwrite", *flags).stderr
    result = read_result(kudzu.folder / "result.h5")
    with h5py.File(kudzu.folder / "result.h5") as file:
        result["crs"] = file["crs"].attrs.get("crs_wkt", b"").decode()
    return result, remarks


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-7)


def centres(result, crs):
    """Where each cell's centre lies in `crs`: east or longitude, then north or latitude."""
    systems = []
    for text in (result["crs"], crs):
        systems.append(osr.SpatialReference())
        systems[-1].SetFromUserInput(text)
        systems[-1].SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    x, y = np.meshgrid(result["x"], result["y"])
    transform = osr.CoordinateTransformation(*systems)
    # A centre that is off the globe gives infinity, which a later GDAL would raise.
    with getattr(osr, "ExceptionMgr", nullcontext)(False):
        points = np.array(transform.TransformPoints(np.column_stack([x.ravel(), y.ravel()])))
    return points[:, 0].reshape(x.shape), points[:, 1].reshape(x.shape)


def geojson(kind, coordinates):
    """One shape, in the CRS that the tests' rasters have."""
    crs = {"type": "name", "properties": {"name": "EPSG:5070"}}
    return json.dumps({"type": kind, "coordinates": coordinates, "crs": crs})
