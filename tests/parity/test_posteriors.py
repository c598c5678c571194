"""Runs from a forecast's posterior have the same bytes on any threads, ranks and back end."""

import numpy as np
import pytest

from support.driver import Kudzu
from support.posteriors import Posterior, landscape, outbreak
from support.studies import assert_same_datasets, mpirun

PLAN = {
    "replicates": 7,
    "surveys": ({"every": 1, "detect": 0.3},),
    "treatments": ({"where": "detected", "every": 1, "kill": 0.6, "protect_steps": 1},),
}


def varied(**changes):
    """The last two samples have more hazard than propagules can carry."""
    shape = 71, 263
    habitat, people, slope = landscape(shape)
    recorded, states = outbreak(shape, 5)
    covariates = {"people": (people, [0.5, -1, 0, 5, 0.3]), "slope": (slope, 0.4)}
    kernels = [1500, 4000, 300, 2000, 20], [0.7, 0.05, 3, 0.4, 4]
    rates = [-4, -6, -7, -9, -5]
    return Posterior(states, rates, *kernels, 0.5, habitat, covariates, recorded, **changes)


def crowded():
    """So many propagules fly so far that a Fourier transform carries them."""
    shape = 440, 440
    habitat, people, _ = landscape(shape)
    colonised = np.indices(shape)[1:] >= 220
    return Posterior(colonised, -4.5, 3000, 1, 0.3, habitat, {"people": (people, 2.2)}, years=1)


CASES = {
    "managed": (varied(), PLAN),
    "treated": (varied(treated=np.indices((71, 263))[1] % 3 == 0), PLAN | {"rng": "xorwow"}),
    "crowded": (crowded(), {"replicates": 2}),
}


@pytest.fixture(scope="module", params=CASES)
def alone(request, tmp_path_factory):
    """A folder with the result on one thread."""
    kudzu = Kudzu(tmp_path_factory.mktemp(request.param))
    model, plan = CASES[request.param]
    kudzu.run(plan | {"posterior": {"file": model.write(kudzu)}}, "--backend=cpu", "--threads=1")
    return kudzu


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 2), ("cuda", 1)])
def test_same_bytes(alone, request, backend, ranks):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    output = f"{backend}-{ranks}.h5"
    line = "run", "scenario.cfg", "-o", output, "--backend", backend
    if ranks == 1:
        alone(*line, "--threads", 3)
    else:
        done = mpirun(alone, (ranks, *line, "--threads", 1))
        assert done.returncode == 0, done.stderr
    assert_same_datasets(alone.folder / "result.h5", alone.folder / output)
