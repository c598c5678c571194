"""Small studies, and what their tests share."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from support.driver import BINARY, read_result

FECUNDITY = {"key": "population.fecundity", "min": 0.5, "max": 4, "prior": "log-uniform"}
SCALE = {"key": "dispersal.[0].scale", "min": "30 m", "max": "0.2 km"}

# Ranks talk through shared memory, on however few cores, also in a container.
MPI_SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "LSAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks, from plug-ins that it has unloaded
}


def write_map(path, values):
    """An ASCII grid of 100 m cells, in which NaN is no data."""
    rows, cols = np.shape(values)
    header = f"ncols {cols}\nnrows {rows}\nxllcorner 0\nyllcorner 0\ncellsize 100\nNODATA_value -1"
    values = np.nan_to_num(np.asarray(values, float), nan=-1)
    np.savetxt(path, values, "%g", header=header, comments="")
    return {"file": str(path)}


def disc(radius, shape=(24, 31)):
    row, col = np.indices(shape)
    return np.hypot(row - 12, col - 15) <= radius


def study(folder, **changes):
    """Four steps from the middle of a map, with observations, a calibration and a sweep."""
    return {
        "name": "study",
        "time": {"steps": 4},
        "layers": {
            "early": write_map(folder / "early.asc", disc(2)),
            "late": write_map(folder / "late.asc", disc(4)),
        },
        "population": {"capacity": 10, "survival": 0.9, "fecundity": 2},
        "dispersal": ({"kernel": "exponential", "scale": 90},),
        "introductions": ({"row": 12, "col": 15, "count": 10},),
        "observations": (
            {"layer": "early", "step": 2, "detect": 0.7, "cumulative": True},
            {"layer": "late", "step": 4, "use": "validate"},
        ),
        "calibrate": {
            "parameters": (FECUNDITY, SCALE),
            "runs": 200,
            "generations": 2,
            "samples": 40,
        },
        "sweep": {"parameters": (FECUNDITY, SCALE), "samples": 16},
    } | changes


def assert_same_datasets(path, other):
    expected, found = read_result(path), read_result(other)
    assert expected.keys() == found.keys()
    assert not [name for name in expected if expected[name].tobytes() != found[name].tobytes()]


def one_pest(shares=(0.2, 0.4, 0.6, 0.95, 1), **goal):
    """A cull of a share of 400 ha, at 1 a hectare, has that chance of meeting the pest."""
    return {
        "grid": {"rows": 20, "cols": 20, "cell_size": 100},
        "time": {"steps": 1},
        "replicates": 100,
        "introductions": ({"row": 9, "col": 9},),
        "treatments": ({"every": 1, "where": 0.5, "kill": 1, "cost_per_ha": 1},),
        "optimise": {"parameters": ({"key": "treatments.[0].where", "values": list(shares)},)}
        | goal,
    }


def mpirun(kudzu, *commands):
    """Runs (ranks, arguments...) as one job."""
    if not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")
    line = ["mpirun"]
    for ranks, *arguments in commands:
        line += ["-n", ranks, BINARY, *arguments, ":"]
    done = subprocess.run(
        list(map(str, line[:-1])),
        cwd=kudzu.folder,
        env=os.environ | MPI_SETTINGS,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    if "built without MPI" in done.stderr:
        pytest.skip("this kudzu was built without MPI")
    return done
