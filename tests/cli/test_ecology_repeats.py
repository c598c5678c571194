"""With hosts, species, delays and random layers, no result depends on what ran before it."""

import shutil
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
    """The case on a smaller map, for that many steps unless its layers have dates."""
    case = FEATURES[name]
    clock = case.settings["time"] | {"end": None, "steps": steps}
    settings = case.settings | {"output": {"every": 7}} | changes
    if case.shape == MANY_TILES:
        settings["introductions"] = ({"row": 0, "col": 0, "radius": 900, "count": 20},)
    shape = (
        (41, 131) if "treatments" in settings else (min(case.shape[0], 9), min(case.shape[1], 131))
    )
    path = replace(case, settings=settings, shape=shape).write(kudzu.folder)
    if "files = " in path.read_text():
        return path
    return replace(case, settings=settings | {"time": clock}, shape=shape).write(kudzu.folder)


def kill_after_a_save(kudzu, line):
    """Gives the step that was saved, or None if the run had ended."""
    result, folder = kudzu.folder / "cut.h5", kudzu.folder / "cut.h5.checkpoint"
    result.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    saving = kudzu.binary, *line, "--set=output.checkpoint_every=3"
    with subprocess.Popen(saving, cwd=kudzu.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (folder / "state").exists():
            time.sleep(0.0005)
        process.kill()
    return None if result.exists() else read_state(folder)["step"][0]


@pytest.mark.parametrize(("name", "rng"), cases(0))
def test_a_resumed_run_has_the_bytes_of_an_unbroken_one(kudzu, name, rng):
    steps = 9 if name == "delays-huge" else 18
    scenario = write(kudzu, name, steps, rng=rng, replicates=1)
    whole = kudzu.run(scenario, "--threads=1")
    line = "run", scenario, "-o", "cut.h5", "--threads=1"
    saved = next(filter(None, (kill_after_a_save(kudzu, line) for _ in range(20))))
    assert read_result(whole)["total"][0, saved] > 0
    assert f"resuming at step {saved}" in kudzu(*line, "--resume").stderr
    assert_same_datasets(whole, kudzu.folder / "cut.h5")


# To save time, half of the cases, and those that have a plan.
SAMPLE = [
    (name, rng)
    for i, (name, rng) in enumerate(cases(1))
    if i % 4 < 2 or "treatments" in FEATURES[name].settings
]


@pytest.mark.parametrize(("name", "rng"), SAMPLE)
def test_a_replicate_does_not_depend_on_those_before_it(kudzu, name, rng):
    """One thread takes them in turn, and several one each, from the text that the result keeps."""
    scenario = write(kudzu, name, 6, rng=rng, replicates=3)
    in_turn = kudzu.run(scenario, "--threads=1", output="one.h5")
    with h5py.File(in_turn) as result:
        text = str(np.asarray(result.attrs["scenario"]).astype(str))
    assert_same_datasets(in_turn, kudzu.run(text, "--threads=3"))
