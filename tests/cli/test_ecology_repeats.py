"""With hosts, species, delays and random layers, no result depends on what ran before it."""

import subprocess
import time
from dataclasses import replace

import h5py
import numpy as np
import pytest

from parity.ecology import FEATURES
from parity.scenarios import MANY_TILES
from support.checkpoints import read_state
from support.driver import read_result
from support.studies import assert_same_datasets

pytestmark = pytest.mark.optimised

# The generators take turns, and each test gives a case the one that the other does not.
GENERATORS = "philox", "xorwow"


def cases(turn):
    return [(name, GENERATORS[(i + turn) % 2]) for i, name in enumerate(FEATURES)]


def write(kudzu, name, steps, **changes):
    """The case on a smaller map, for that many steps."""
    case = FEATURES[name]
    clock = case.settings["time"] | {"end": None, "steps": steps}
    settings = case.settings | {"time": clock, "output": {"every": 7}} | changes
    if case.shape == MANY_TILES:
        settings["introductions"] = ({"row": 0, "col": 0, "radius": 900, "count": 20},)
    shape = (
        (41, 131) if "treatments" in settings else (min(case.shape[0], 9), min(case.shape[1], 131))
    )
    return replace(case, settings=settings, shape=shape).write(kudzu.folder)


def kill_after_a_save(kudzu, line):
    """Gives the step that was saved, or None if the run had ended."""
    folder = kudzu.folder / "cut.h5.checkpoint"
    saving = kudzu.binary, *line, "--overwrite", "--set=output.checkpoint_every=5"
    with subprocess.Popen(saving, cwd=kudzu.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (folder / "state").exists():
            time.sleep(0.0005)
        process.kill()
    return read_state(folder)["step"][0] if (folder / "state").exists() else None


@pytest.mark.parametrize(("name", "rng"), cases(0))
def test_a_resumed_run_has_the_bytes_of_an_unbroken_one(kudzu, name, rng):
    steps = 15 if name == "delays-huge" else 40
    scenario = write(kudzu, name, steps, rng=rng, replicates=1)
    whole = kudzu.run(scenario, "--threads=1")
    line = "run", scenario, "-o", "cut.h5", "--threads=1"
    saved = next(filter(None, (kill_after_a_save(kudzu, line) for _ in range(20))))
    assert read_result(whole)["total"][0, saved] > 0
    assert f"resuming at step {saved}" in kudzu(*line, "--resume", "--overwrite").stderr
    assert_same_datasets(whole, kudzu.folder / "cut.h5")


@pytest.mark.parametrize(("name", "rng"), cases(1))
def test_a_replicate_does_not_depend_on_those_before_it(kudzu, name, rng):
    """One thread takes them in turn, and several one each, from the text that the result keeps."""
    scenario = write(kudzu, name, 6, rng=rng, replicates=3)
    in_turn = kudzu.run(scenario, "--threads=1", output="one.h5")
    with h5py.File(in_turn) as result:
        text = str(np.asarray(result.attrs["scenario"]).astype(str))
    assert_same_datasets(in_turn, kudzu.run(text, "--threads=3"))
