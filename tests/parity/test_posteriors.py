"""Runs from a forecast's posterior have the same bytes on any threads, ranks and back end."""

import numpy as np
import pytest

from support.posteriors import Posterior, crowded, landscape, outbreak
from support.studies import assert_same_datasets, mpirun

PLAN = {
    "replicates": 5,
    "surveys": ({"every": 1, "detect": 0.3},),
    "treatments": ({"where": "detected", "every": 1, "kill": 0.6, "protect_steps": 1},),
}
SCALE = {"fecundity": 0.3, "establishment": 0.5}
QUARANTINE = {"where": "detected", "buffer": 9000, "every": 1, "scale": SCALE, "for_steps": 2}


def varied(**changes):
    """The last two samples have more hazard than propagules can carry."""
    shape = 71, 263
    habitat, people, slope = landscape(shape)
    recorded, states = outbreak(shape, 5)
    covariates = {"people": (people, [0.5, -1, 0, 5, 0.3]), "slope": (slope, 0.4)}
    kernels = [1500, 4000, 300, 2000, 20], [0.7, 0.05, 3, 0.4, 4]
    rates = [-4, -6, -7, -9, -5]
    return Posterior(states, rates, *kernels, 0.5, habitat, covariates, recorded, **changes)


CASES = {
    "managed": (varied(), PLAN),
    "treated": (varied(treated=np.indices((71, 263))[1] % 3 == 0), PLAN | {"rng": "xorwow"}),
    "scaled": (varied(), PLAN | {"treatments": (QUARANTINE,)}),
    "crowded": (crowded(), {"replicates": 3}),
}
WAYS = [("managed", "cpu", 1), ("managed", "cpu", 2), *((name, "cuda", 1) for name in CASES)]


@pytest.mark.parametrize(("name", "backend", "ranks"), WAYS)
def test_same_bytes(kudzu, request, name, backend, ranks):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    model, plan = CASES[name]
    plan = plan | {"posterior": {"file": model.write(kudzu)}}
    alone = kudzu.run(plan, "--backend=cpu", "--threads=1")
    line = "run", "scenario.cfg", "-o", "other.h5", "--backend", backend
    if ranks == 1:
        kudzu(*line, "--threads", 3)
    else:
        done = mpirun(kudzu, (ranks, *line, "--threads", 1))
        assert done.returncode == 0, done.stderr
    assert_same_datasets(alone, kudzu.folder / "other.h5")
