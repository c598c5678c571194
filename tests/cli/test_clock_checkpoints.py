"""Long runs save by the clock, with no key set."""

import os
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

from support.driver import read_result
from support.processes import started
from support.resuming import OFTEN, RUNS, Work, scenario, stop_after_a_save, written
from support.studies import MPI_SETTINGS, assert_same_datasets

pytestmark = pytest.mark.optimised

RUN = RUNS["run"]
LONG = Work("run", ("--replicates=3", "--set=time.steps=800", "--backend=cpu"))


@pytest.fixture(autouse=True)
def _scenario(kudzu):
    kudzu.scenario(scenario(kudzu.folder))


def of_replicate(kudzu, number):
    return kudzu.folder / f"out/a.h5.checkpoint/replicate-{number}.checkpoint/state"


def assert_as_if_unbroken(kudzu, work):
    resumed = written(kudzu)
    kudzu(*work.line("--overwrite"))
    assert resumed == written(kudzu)


@pytest.mark.parametrize("flags", [(), ("--checkpoint-seconds=0",)])
def test_a_short_run_makes_no_folder(kudzu, flags):
    """A file under the folder's name makes every save fail aloud."""
    (kudzu.folder / "out").mkdir()
    (kudzu.folder / "out/a.h5.checkpoint").touch()
    assert "checkpoint" not in kudzu(*RUN.line(*flags)).stderr


@pytest.mark.parametrize("work", [RUN, LONG], ids=["run", "long replicates"])
def test_a_failure_to_save_is_a_warning_unless_checkpoints_were_asked_for(kudzu, work):
    kudzu(*work.line())
    (kudzu.folder / "out/a.h5").rename(kudzu.folder / "unbroken.h5")
    (kudzu.folder / "out/a.h5.checkpoint").touch()
    kudzu(*work.line("--set=output.checkpoint_every=5"), status=1)
    said = kudzu(*work.line(OFTEN, "--threads=2")).stderr
    assert said.count("warning: no checkpoint was saved") == 1
    assert ("a replicate under way was not saved" in said) == (work == LONG)
    assert_same_datasets(kudzu.folder / "unbroken.h5", kudzu.folder / "out/a.h5")


def test_saving_goes_on_after_a_failure(kudzu):
    """A folder in the place of the next state makes saves fail for a while."""
    # Long enough that it does not end before a busy machine lets this test act.
    work = Work("run", ("--set=time.steps=5000", "--set=output.every=500"))
    state = kudzu.folder / "out/a.h5.checkpoint/state"
    obstacle = state.with_suffix(".partial")
    stop_after_a_save(kudzu, work, signal.SIGKILL)
    obstacle.unlink(missing_ok=True)
    obstacle.mkdir()
    before = state.read_bytes()
    with started(kudzu, *work.line("--resume", OFTEN)) as process:
        assert any("no checkpoint was saved" in line for line in process.stderr)
        assert state.read_bytes() == before
        obstacle.rmdir()
        while state.read_bytes() == before:
            assert process.poll() is None
    assert "resuming at step" in kudzu(*work.line("--resume")).stderr
    assert_as_if_unbroken(kudzu, work)


def test_a_run_under_nohup_outlives_its_terminal(kudzu):
    line = ["nohup", kudzu.binary, *RUN.line(OFTEN)]
    with subprocess.Popen(line, cwd=kudzu.folder, stdout=subprocess.DEVNULL) as process:
        while not RUN.state(kudzu).exists():
            assert process.poll() is None
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0


def test_the_interval_is_checked(kudzu):
    assert "must be a number from 0" in kudzu.refused(*RUN.line("--checkpoint-seconds=-1"))


def test_a_changed_scenario_after_ctrl_c(kudzu):
    stop_after_a_save(kudzu, RUN, signal.SIGINT)
    assert "start again with --overwrite" in kudzu.refused(*RUN.line("--seed=9"))
    assert "--overwrite in place of --resume" in kudzu.refused(*RUN.line("--seed=9", "--resume"))
    kudzu(*RUN.line("--seed=9", "--overwrite"))
    assert os.listdir(kudzu.folder / "out") == ["a.h5"]


def test_the_window_saves_too(kudzu, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    stop_after_a_save(kudzu, RUN, signal.SIGKILL, "--view")
    assert "resuming at step" in kudzu(*RUN.line("--resume")).stderr
    assert_as_if_unbroken(kudzu, RUN)


@pytest.mark.parametrize("threads", [1, 2])
def test_replicates_side_by_side_go_on_from_their_own_steps(kudzu, threads):
    """A mark in the saved series shows that its steps were not run again."""
    path = of_replicate(kudzu, 2)
    stop_after_a_save(kudzu, LONG, signal.SIGKILL, "--threads=2", saved=path)
    state = bytearray(path.read_bytes())
    first_total = state.index(b"steps/total") + len("steps/total") + 10
    struct.pack_into("<Q", state, first_total, 123456)
    struct.pack_into("<I", state, len(state) - 4, zlib.crc32(state[:-16]))
    path.write_bytes(state)
    said = kudzu(*LONG.line("--resume", f"--threads={threads}")).stderr
    assert "go on from their own steps" in said
    total = read_result(kudzu.folder / LONG.result)["total"]
    assert np.argwhere(total == 123456).tolist() == [[2, 0]]


def test_a_replicates_own_checkpoint_is_enough_and_a_damaged_one_is_passed_over(kudzu):
    flags = "--threads=2", "--seed=random"
    stop_after_a_save(kudzu, LONG, signal.SIGKILL, *flags, saved=of_replicate(kudzu, 2))
    LONG.state(kudzu).unlink()
    if of_replicate(kudzu, 1).exists():
        of_replicate(kudzu, 1).write_bytes(of_replicate(kudzu, 1).read_bytes()[:-1])
    assert "holds an unfinished run" in kudzu.refused(*LONG.line(*flags))
    said = kudzu(*LONG.line("--resume", *flags)).stderr
    seed = said.split("with the seed ")[1].split()[0]
    assert_as_if_unbroken(kudzu, Work("run", (*LONG.flags, f"--seed={seed}")))


def test_every_rank_saves_its_replicate(kudzu):
    if not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")
    work = Work("run", ("--replicates=4", *LONG.flags[1:]))
    line = ["mpirun", "-n", "2", kudzu.binary, *work.line(OFTEN, "--threads=1")]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, cwd=kudzu.folder, env=os.environ | MPI_SETTINGS, **pipes) as job:
        while job.poll() is None and not of_replicate(kudzu, 3).exists():
            time.sleep(0.001)
        # mpirun passes a signal on only after a second, by when the run may have ended.
        for children in Path(f"/proc/{job.pid}/task").glob("*/children"):
            for rank in children.read_text().split():
                os.kill(int(rank), signal.SIGKILL)
        if b"built without MPI" in job.communicate()[1]:
            pytest.skip("this kudzu was built without MPI")
    assert of_replicate(kudzu, 3).exists()
    assert "go on from their own steps" in kudzu(*work.line("--resume")).stderr
    assert_as_if_unbroken(kudzu, work)
