"""However a run is cut short, --resume ends with the datasets of an unbroken one."""

import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from support.driver import Kudzu
from support.studies import assert_same_datasets, mpirun, study

QUICKLY = ("--set=output.checkpoint_every=0",)
RUNS = {
    # One long replicate, with snapshots in the journal and a generator in each cell.
    "steps": ("--set=time.steps=1500", "--set=output.every=40", "--set=rng=xorwow"),
    # Many, each with its own parameters.
    "replicates": ("--replicates=120", "--set=time.steps=30", "--posterior=posterior.h5"),
}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("unbroken"))
    scenario = kudzu.scenario(study(kudzu.folder, output={"checkpoint_every": 3}))
    kudzu("calibrate", scenario, "-o", "posterior.h5")
    for name, flags in RUNS.items():
        kudzu.run(scenario, *flags, *QUICKLY, output=f"{name}.h5")
    return kudzu.folder


class Attempts:
    """Runs of one command that follow each other in a folder."""

    def __init__(self, kudzu, unbroken, name):
        for path in "scenario.cfg", "posterior.h5":
            shutil.copy(unbroken / path, kudzu.folder)
        self.kudzu = kudzu
        self.expected = unbroken / f"{name}.h5"
        self.result = kudzu.folder / "cut.h5"
        self.state = kudzu.folder / "cut.h5.checkpoint" / "state"
        self.line = "run", "scenario.cfg", "-o", "cut.h5", "--resume", *RUNS[name]

    def start(self, *flags, **options):
        line = [self.kudzu.binary, *self.line, "--threads=2", *flags]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(line, cwd=self.kudzu.folder, **pipes, **options)

    def saved_at(self):
        return self.state.stat().st_mtime_ns if self.state.exists() else None

    def interrupt(self, number, *flags, delay=0, ready=None):
        """Sends the signal once there is a new checkpoint."""
        before = self.saved_at()
        with self.start(*flags) as process:
            while process.poll() is None and not (ready() if ready else self.saved_at() != before):
                time.sleep(0.001)
            time.sleep(delay)
            process.send_signal(number)
            return process.communicate()[1], process.returncode

    def finish(self, *flags):
        assert "resuming at step" in self.kudzu(*self.line, *QUICKLY, *flags).stderr
        self.assert_whole()

    def assert_whole(self):
        assert_same_datasets(self.expected, self.result)
        assert sorted(path.name for path in self.kudzu.folder.glob("cut*")) == ["cut.h5"]


@pytest.fixture(params=RUNS)
def attempts(kudzu, unbroken, request):
    return Attempts(kudzu, unbroken, request.param)


@pytest.mark.optimised
def test_sigkill_at_any_moment(attempts):
    """Checkpoints follow each other so closely that many kills come in the middle of one."""
    rng = random.Random(1)
    for _ in range(3):
        _, status = attempts.interrupt(signal.SIGKILL, delay=rng.uniform(0, 0.003))
        assert status == -signal.SIGKILL
        assert not attempts.result.exists()
    attempts.finish("--threads=3")


@pytest.mark.optimised
def test_sigterm_saves_a_run_that_asked_for_no_checkpoints(attempts):
    def begun():
        return any(attempts.kudzu.folder.glob("cut.*partial*"))

    said, status = attempts.interrupt(signal.SIGTERM, *QUICKLY, ready=begun)
    assert status == 128 + signal.SIGTERM
    assert "--resume goes on" in said
    assert attempts.kudzu.json("info", attempts.result)["stopped_early"]
    attempts.finish()


@pytest.mark.optimised
def test_a_full_disk(attempts):
    """A limit on file size fails writes as a full disk does: in a checkpoint, and in the result."""
    attempts.interrupt(signal.SIGKILL)
    for limit in attempts.state.stat().st_size // 2, attempts.expected.stat().st_size * 3 // 4:
        limits = resource.RLIMIT_FSIZE, (limit, limit)
        flag = "--set=output.checkpoint_every=300"
        with attempts.start(flag, preexec_fn=lambda to=limits: resource.setrlimit(*to)) as process:
            assert "File too large" in process.communicate()[1]
        assert process.returncode == 1
    attempts.finish()


@pytest.mark.optimised
@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("first", "second"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_the_other_back_end_goes_on(attempts, first, second):
    attempts.interrupt(signal.SIGKILL, "--backend", first)
    attempts.finish("--backend", second)


@pytest.mark.optimised
def test_ranks_go_on_from_one_process(kudzu, unbroken):
    attempts = Attempts(kudzu, unbroken, "replicates")
    attempts.interrupt(signal.SIGKILL)
    done = mpirun(kudzu, (2, *attempts.line, "--set=output.checkpoint_every=300"))
    assert "resuming at step" in done.stderr
    attempts.assert_whole()


@pytest.mark.optimised
def test_changes_and_damage_are_refused(kudzu, unbroken):
    attempts = Attempts(kudzu, unbroken, "replicates")
    attempts.interrupt(signal.SIGKILL)
    assert "survival was 0.9, and is now 1" in kudzu.refused(
        *attempts.line, "--set=population.survival=1"
    )
    without_resume = [word for word in attempts.line if word != "--resume"]
    assert "holds an unfinished run" in kudzu.refused(*without_resume)

    for path, said in (kudzu.folder / "posterior.h5", "has changed"), (attempts.state, "damaged"):
        whole = path.read_bytes()
        path.write_bytes(whole + b"\0")
        assert said in kudzu.refused(*attempts.line)
        path.write_bytes(whole)
    attempts.finish()


@pytest.mark.optimised
def test_a_finished_result_is_never_damaged(kudzu, unbroken):
    attempts = Attempts(kudzu, unbroken, "steps")
    finished = shutil.copy(attempts.expected, attempts.result).read_bytes()
    assert "finished already" in kudzu(*attempts.line).stderr
    for number in signal.SIGKILL, signal.SIGINT:
        attempts.interrupt(number, "--overwrite", "--seed=2")
        assert attempts.result.read_bytes() == finished
    assert kudzu.json("info", "cut.stopped.h5")["stopped_early"]
