"""Runs the kudzu binary as a user does, on scenarios and rasters written for the test."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("KUDZU", ROOT / "build" / "kudzu")).resolve()
SHARED_DATA = ROOT.parent / "shared" / "data"


def libconfig(value):
    """A value in libconfig's syntax: dict is { group }, list is [ array ], tuple is ( list ).

    A list that holds anything but scalars becomes a ( list ) too. Keys set to None are left out.
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return "{ " + " ".join(scenario_text(value).splitlines()) + " }"
    if isinstance(value, list) and not any(isinstance(v, dict | list | tuple) for v in value):
        if any(isinstance(v, float) for v in value):
            value = [float(v) for v in value]
        return "[" + ", ".join(map(libconfig, value)) + "]"
    if isinstance(value, list | tuple):
        return "(" + ", ".join(map(libconfig, value)) + ")"
    if isinstance(value, Path):
        value = str(value)
    return json.dumps(value, ensure_ascii=False)


def scenario_text(settings):
    return "".join(f"{k} = {libconfig(v)};\n" for k, v in settings.items() if v is not None)


def write_raster(path, values, cell=100, origin=None, crs="EPSG:5070", nodata=None):
    """A GeoTIFF of `values`, (rows, cols) or (bands, rows, cols), in their own type.

    `cell` is a size or (width, height). `origin` is the north-west corner; by default the
    south-west corner lies at 0, 0.
    """
    # Imported here, so that the parity tests run on a GPU machine without GDAL's Python.
    from osgeo import gdal, gdal_array, osr

    gdal.UseExceptions()
    values = np.asarray(values)
    if values.dtype == np.int64:
        values = values.astype(np.int32)
    bands = values.reshape((-1, *values.shape[-2:]))
    _, rows, cols = bands.shape
    width, height = cell if isinstance(cell, tuple) else (cell, cell)
    west, north = origin or (0, rows * height)
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype)
    raster = gdal.GetDriverByName("GTiff").Create(str(path), cols, rows, len(bands), kind)
    raster.SetGeoTransform((west, width, 0, north, 0, -height))
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        raster.SetSpatialRef(reference)
    for number, band in enumerate(bands, 1):
        if nodata is not None:
            raster.GetRasterBand(number).SetNoDataValue(nodata)
        raster.GetRasterBand(number).WriteArray(band)
    raster.FlushCache()
    return Path(path)


def read_result(path):
    """Every dataset of a result as an array, by name."""
    with h5py.File(path) as result:
        return {
            name: dataset.asstr()[()].astype(str) if dataset.dtype == object else dataset[()]
            for name, dataset in result.items()
        }


class Kudzu:
    """The program, working in one folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.binary = BINARY

    def __call__(self, *arguments, status=0, env=None, timeout=300):
        """Runs a command and requires its exit status, unless that is None."""
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=timeout,
            check=False,
        )
        if status is not None and done.returncode != status:
            raise AssertionError(
                f"kudzu {' '.join(map(str, arguments))} exited with {done.returncode}, "
                f"not {status}:\n{done.stderr}"
            )
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def refused(self, *arguments):
        """The message of a command that must fail as bad input."""
        return self(*arguments, status=2).stderr

    def scenario(self, settings, name="scenario.cfg"):
        """Writes a scenario given as text or as a dict."""
        path = self.folder / name
        text = settings if isinstance(settings, str) else scenario_text(settings)
        path.write_text(text, encoding="utf-8")
        return path

    def raster(self, name, values, **placement):
        return write_raster(self.folder / name, values, **placement)

    def run(self, scenario, *flags, output="result.h5"):
        """Runs a scenario (path, text or dict) and gives the result's path."""
        path = scenario if isinstance(scenario, Path) else self.scenario(scenario)
        self("run", path, "-o", output, "--overwrite", "--quiet", *flags)
        return self.folder / output

    def simulate(self, scenario, *flags):
        """Runs a scenario and gives the result's datasets."""
        return read_result(self.run(scenario, *flags))
