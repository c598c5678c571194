"""A signal ends even the longest step, and what was done before it is never lost."""

import shutil
import signal

import h5py
import pytest

from support.driver import ROOT, read_result
from support.outbreaks import outbreak
from support.processes import started, stop, wait_for_file, wait_until_busy
from support.studies import FECUNDITY, assert_same_datasets, write_map

pytestmark = pytest.mark.optimised

# The barrier makes propagules slow enough for a GPU too.
FAR = ({"kernel": "uniform", "share": 1, "permeability": "ground"},)
GROUND = {"ground": {"noise": {"seed": 1, "patch": 100}, "curve": ((0, 0.9998), (1, 0.9999))}}


def swarm(side=1000, **changes):
    """Two quick steps. In the third, each cell sends 50,000 propagules."""
    settings = outbreak(
        grid={"rows": side, "cols": side, "cell_size": 100},
        time={"steps": 4},
        population={"capacity": 1000, "survival": 0.9, "fecundity": 50},
        layers=GROUND,
        dispersal=FAR,
        introductions=(
            {"row": 4, "col": 9, "count": 1},
            {"fraction": 0.9, "count": 1000, "step": 2},
        ),
        output={"every": 0},
    )
    return settings | changes


def moving_swarm():
    movers = {"competition": "none", "fecundity": 0.01, "movement": FAR}
    arrivals = {"row": 4, "col": 9, "count": 100}, {"fraction": 0.9, "count": 50_000, "step": 2}
    return swarm(population=movers, dispersal=None, introductions=arrivals)


def stop_when_busy(kudzu, number, *line, seconds=0.7):
    with started(kudzu, *line, "-o", "cut.h5" if line[0] != "optimise" else "cut.cfg") as process:
        wait_for_file(kudzu, process, "cut.*partial*")
        wait_until_busy(process, seconds)
        return stop(process, number)


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return f"--backend={request.param}"


@pytest.mark.parametrize(
    "settings", [swarm(), swarm(rng="xorwow"), moving_swarm()], ids=["philox", "xorwow", "movers"]
)
def test_a_step_of_very_many_propagules_leaves_the_steps_before(kudzu, settings, backend):
    said = stop_when_busy(kudzu, signal.SIGTERM, "run", kudzu.scenario(settings), backend)
    assert "holds steps 0 to 2 " in said
    cut = read_result(kudzu.folder / "cut.h5")
    short = kudzu.simulate(settings, "--set=time.steps=2")
    assert (kudzu.folder / "cut.h5.checkpoint").exists()
    assert cut.keys() == short.keys()
    for name, values in cut.items():
        assert short[name].tobytes() == values.tobytes(), name
    kudzu("report", "cut.h5", "-o", "cut.html")


def test_the_checkpoint_from_before_an_interrupted_step_goes_on_as_if_unbroken(kudzu):
    path = kudzu.scenario(swarm(16, time={"steps": 3}))
    line = "run", path, "--backend=cpu"
    stop_when_busy(kudzu, signal.SIGTERM, *line, "--threads=1", seconds=0.05)
    assert "resuming at step 2" in kudzu(*line, "-o", "cut.h5", "--resume").stderr
    assert_same_datasets(kudzu.run(path), kudzu.folder / "cut.h5")


def test_a_long_step_is_interrupted_a_second_after_ctrl_c(kudzu):
    line = "run", kudzu.scenario(swarm()), "-o", "cut.h5", "--backend=cpu", "--threads=1"
    with started(kudzu, *line) as process:
        wait_for_file(kudzu, process, "cut.*partial*")
        wait_until_busy(process, 0.7)
        assert "holds steps 0 to 2 " in stop(process, signal.SIGINT)


@pytest.mark.parametrize("command", ["calibrate", "sweep", "optimise"])
def test_a_study_is_stopped_within_a_step(kudzu, command):
    varied = {"parameters": (FECUNDITY | {"min": 40, "max": 50},)}
    settings = swarm(
        layers=GROUND | {"seen": {"file": kudzu.raster("seen.tif", [[1, 0] * 500] * 1000)}},
        observations=({"layer": "seen", "step": 4},),
        treatments=({"every": 4, "kill": 0.5},),
        calibrate=varied,
        sweep=varied,
        optimise={"parameters": ({"key": "treatments.[0].kill", "values": [0.1, 0.9]},)},
    )
    said = stop_when_busy(kudzu, signal.SIGINT, command, kudzu.scenario(settings), "--backend=cpu")
    assert "warning: stopped" in said
    assert "no fit" not in said


def test_replicates_that_overtook_an_interrupted_one_leave_the_maps(kudzu):
    """Most have sterile individuals alone, and a rare one gets a founder who swarms."""
    stages = {"name": "fertile", "fecundity": 1e7}, {"name": "sterile", "fecundity": 0}
    settings = outbreak(
        replicates=100_000,
        time={"steps": 2},
        grid={"rows": 32, "cols": 32, "cell_size": 100, "edge": "wrap"},
        population={"capacity": 1000, "stages": stages},
        dispersal=({"kernel": "exponential", "scale": "100 km", "permeability": 0.99999},),
        introductions=(
            {"fraction": 0.3, "stage": "sterile"},
            {"row": 4, "col": 9, "rate": 0.001, "stage": "fertile", "step": 1},
        ),
    )
    line = "run", kudzu.scenario(settings), "--backend=cpu", "--threads=2"
    stop_when_busy(kudzu, signal.SIGINT, *line, seconds=1.5)
    whole = kudzu.json("info", "cut.h5")["replicates"]
    assert whole > 10
    assert_same_datasets(kudzu.run(settings, f"--replicates={whole}"), kudzu.folder / "cut.h5")


def test_an_ensemble_goes_on_after_ctrl_c(kudzu):
    path = kudzu.scenario(outbreak(replicates=1500, time={"steps": 30}))
    stop_when_busy(kudzu, signal.SIGINT, "run", path, "--backend=cpu", "--threads=1", seconds=0.05)
    done = kudzu.json("info", "cut.h5")["replicates"]
    assert f"of replicate {done}," in kudzu("run", path, "-o", "cut.h5", "--resume").stderr
    assert_same_datasets(kudzu.run(path), kudzu.folder / "cut.h5")


def test_a_stopped_result_without_a_checkpoint_is_not_replaced_by_less(kudzu):
    path = kudzu.scenario(outbreak(replicates=1_000_000, time={"steps": 30}))
    line = "run", path, "--backend=cpu", "--threads=1", "--resume"
    stop_when_busy(kudzu, signal.SIGINT, *line, seconds=1.5)
    longer = (kudzu.folder / "cut.h5").read_bytes()
    for name in "cut.stopped.h5", "cut.stopped-2.h5":
        shutil.rmtree(kudzu.folder / "cut.h5.checkpoint")
        said = stop_when_busy(kudzu, signal.SIGINT, *line, seconds=0)
        assert f"stopped early: {kudzu.folder / name}" in said
    assert (kudzu.folder / "cut.h5").read_bytes() == longer


def test_a_run_of_version_0_1_stays_marked_when_it_is_saved_again(kudzu):
    shutil.copytree(ROOT / "tests/stored/format-1", kudzu.folder, dirs_exist_ok=True)
    (kudzu.folder / "0-200.h5.checkpoint").rename(kudzu.folder / "cut.h5.checkpoint")
    state = kudzu.folder / "cut.h5.checkpoint/state"
    before = state.read_bytes()
    line = "run", "scenario.cfg", "--resume", "--set=output.checkpoint_every=1"
    with started(kudzu, *line, "-o", "cut.h5") as process:
        while state.read_bytes() == before:
            assert process.poll() is None
        stop(process, signal.SIGINT)
    kudzu(*line[:-1], "-o", "cut.h5")
    with h5py.File(kudzu.folder / "cut.h5") as result:
        assert "kudzu 0.1 began this run" in result.attrs["warnings"]
    assert "finished already" in kudzu(*line, "-o", "result.h5").stderr


def test_movers_go_on_from_an_interrupted_step_as_if_unbroken(kudzu, backend):
    """The steps before it last longer than the interval between restore points."""
    side, steps = (16, 40) if backend == "--backend=cpu" else (200, 12)
    settings = outbreak(
        replicates=2,
        time={"steps": steps},
        layers=GROUND
        | {"seen": write_map(kudzu.folder / "seen.asc", [[1, 0] * (side // 2)] * side)},
        grid={"edge": "wrap"},
        population={"competition": "none", "survival": 1, "fecundity": 0, "movement": FAR},
        dispersal=None,
        introductions=({"fraction": 0.5, "count": 1000},),
        observations=({"layer": "seen", "step": steps, "detect": 1e-5, "cumulative": True},),
    )
    line = "run", kudzu.scenario(settings), backend, "--threads=1", "--resume"
    for seconds in 0.7, 0.1:
        stop_when_busy(kudzu, signal.SIGTERM, *line, seconds=seconds)
    assert "resuming at step" in kudzu(*line, "-o", "cut.h5").stderr
    assert_same_datasets(kudzu.run(settings, backend), kudzu.folder / "cut.h5")
