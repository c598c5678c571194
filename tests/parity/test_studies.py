"""Studies, and runs from a posterior, have the same bytes on any threads, ranks and back end."""

import numpy as np
import pytest

from support.driver import Kudzu
from support.studies import FECUNDITY, SCALE, assert_same_datasets, mpirun, study, write_map

# The capacity passes 255, so replicates would not store their counts alike by themselves.
CAPACITY = {"key": "population.capacity", "min": 5, "max": 600}
DETECT = {"key": "observations.[0].detect", "min": 0.2, "max": 1}
COMMANDS = {
    "calibrate": (),
    "run": ("--posterior", "calibrate.h5", "--replicates", 300),
    "sweep": ("--replicates", 2),
}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A folder with the result of each command on one thread."""
    kudzu = Kudzu(tmp_path_factory.mktemp("studies"))
    settings = study(kudzu.folder)
    settings["calibrate"]["parameters"] = FECUNDITY, SCALE, CAPACITY, DETECT
    # Counts and regions, and with these later steps a backtest.
    counties = 1 + np.add(*(np.indices((24, 31)) // 4 * [[[8]], [[1]]]))
    settings["layers"]["counties"] = write_map(kudzu.folder / "counties.asc", counties)
    settings["observations"] += (
        {"layer": "late", "step": 3, "counts": True, "detect": 0.5},
        {"layer": "late", "step": 3, "regions": "counties", "detect": 0.2},
    )
    kudzu.scenario(settings)
    for command, flags in COMMANDS.items():
        kudzu(
            command, "scenario.cfg", "-o", f"{command}.h5", *flags, "--backend=cpu", "--threads=1"
        )
    return kudzu


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 3), ("cuda", 1), ("cuda", 2)])
def test_same_bytes(alone, request, command, backend, ranks):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    output = f"{command}-{backend}-{ranks}.h5"
    line = command, "scenario.cfg", "-o", output, *COMMANDS[command], "--backend", backend
    if ranks == 1:
        alone(*line, "--threads", 5)
    else:
        done = mpirun(alone, (ranks, *line, "--threads", 2))
        assert done.returncode == 0, done.stderr
        assert done.stdout.count(output) == 1
    assert_same_datasets(alone.folder / f"{command}.h5", alone.folder / output)


@pytest.mark.parametrize("goal", ["detection", "time", "size", "new-cells"])
@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 3), ("cuda", 1)])
def test_same_sites(kudzu, request, goal, backend, ranks):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    design = {"traps": 6, "detect": 0.01, "half_distance": 120, "every": 1, "known": "early"}
    surveys = ({"every": 2, "detect": 0.002},)
    changes = {"design": design | {"goal": goal}, "surveys": surveys, "replicates": 40}
    line = "design", kudzu.scenario(study(kudzu.folder, **changes)), "-o"
    kudzu(*line, "alone.csv", "--backend=cpu", "--threads=1")
    if ranks == 1:
        kudzu(*line, "other.csv", "--backend", backend)
    else:
        assert mpirun(kudzu, (ranks, *line, "other.csv", "--threads=2")).returncode == 0
    assert_same_datasets(kudzu.folder / "alone-design.h5", kudzu.folder / "other-design.h5")
