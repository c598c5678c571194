"""Work that takes about half a second, for tests that stop it and resume it."""

import signal
import subprocess
import time
from dataclasses import dataclass

import h5py

from support.driver import read_result
from support.studies import FECUNDITY, SCALE, study

OFTEN = "--checkpoint-seconds=0.001"


def scenario(folder, **changes):
    """It has something for every command."""
    plans = (
        {"key": "treatments.[0].kill", "min": 0.1, "max": 0.9},
        {"key": "treatments.[0].where", "min": 0.1, "max": 0.9},
    )
    return (
        study(
            folder,
            seed=3,
            layers={"early": "early.asc", "late": "late.asc"},
            treatments=({"every": 1, "kill": 0.1, "where": 0.5, "cost_per_ha": 1},),
            budget={"per_step": 500},
            calibrate={
                "parameters": (FECUNDITY, SCALE),
                "runs": 900,
                "generations": 3,
                "samples": 40,
            },
            sweep={"parameters": (FECUNDITY, SCALE), "samples": 256},
            optimise={"parameters": plans, "plans": 12, "budgets": [100, 300]},
            design={"traps": 40, "detect": 0.1, "every": 1, "goal": "new-cells"},
        )
        | changes
    )


@dataclass(frozen=True)
class Work:
    command: str
    flags: tuple = ()
    output: str = "out/a.h5"
    result: str = "out/a.h5"

    def line(self, *flags):
        return self.command, "scenario.cfg", "-o", self.output, *self.flags, *flags

    def state(self, kudzu):
        return kudzu.folder / f"{self.result}.checkpoint/state"


STUDIES = {
    "calibrate": Work("calibrate"),
    "sweep": Work("sweep"),
    "optimise": Work("optimise", ("--replicates=16",), "out/a.cfg", "out/a-search.h5"),
    "design": Work("design", ("--replicates=400",), "out/a.csv", "out/a-design.h5"),
}
RUNS = {
    "run": Work("run", ("--set=time.steps=1000", "--set=output.every=100")),
    "ensemble": Work("run", ("--replicates=60", "--set=time.steps=25")),
    "long replicates": Work("run", ("--replicates=5", "--set=time.steps=250")),
}


def written(kudzu):
    """The datasets, warnings or bytes of all that is in out/. A page also tells how it was run."""
    contents = {}
    for path in sorted((kudzu.folder / "out").iterdir()):
        if path.suffix == ".h5":
            contents |= {(path.name, k): v.tobytes() for k, v in read_result(path).items()}
            with h5py.File(path) as result:
                contents[path.name] = result.attrs["warnings"], result.attrs["stopped_early"]
        else:
            text = path.read_bytes().replace(bytes(kudzu.folder), b"") if path.is_file() else None
            contents[path.name] = bool(text) if path.suffix == ".html" else text
    return contents


def start(kudzu, line, **options):
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([kudzu.binary, *line], cwd=kudzu.folder, **pipes, **options)


def stop_after_a_save(kudzu, work, number, *flags, saved=None):
    """Sends the signal once the checkpoint is newer, and gives stderr."""
    saved = saved or work.state(kudzu)

    def stamp():
        return saved.stat().st_mtime_ns if saved.exists() else None

    before = stamp()
    with start(kudzu, work.line(OFTEN, "--threads=1", *flags)) as process:
        while process.poll() is None and stamp() in (before, None):
            time.sleep(0.001)
        process.send_signal(number)
        said = process.communicate()[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number), said
    return said
