"""`kudzu run` at the edges: terminals, signals, bad input, and files that must not be lost."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
from contextlib import contextmanager

import h5py
import numpy as np
import pytest
import xarray as xr

from support.driver import read_result
from support.outbreaks import outbreak

GRID = {"rows": 200, "cols": 200, "cell_size": 100}


def files(kudzu):
    return sorted(path.name for path in kudzu.folder.iterdir())


@contextmanager
def on_a_terminal(kudzu, *arguments):
    """The process, and a function that reads its terminal until a pattern shows or it closes."""
    master, slave = pty.openpty()
    process = subprocess.Popen(
        [kudzu.binary, *arguments], cwd=kudzu.folder, stdout=subprocess.DEVNULL, stderr=slave
    )
    os.close(slave)

    def read(until=None):
        text = ""
        while not (until and re.search(until, text)):
            assert select.select([master], [], [], 120)[0], f"the terminal fell silent: {text}"
            try:
                text += os.read(master, 4096).decode()
            except OSError:
                assert not until, f"never saw {until}: {text}"
                break
        return text

    try:
        yield process, read
    finally:
        process.kill()
        process.wait()
        os.close(master)


def test_ctrl_c_leaves_the_steps_so_far(kudzu):
    settings = outbreak(grid=GRID, time={"steps": 500_000}, output={"every": 400_000})
    with on_a_terminal(kudzu, "run", kudzu.scenario(settings), "-o", "cut.h5") as (process, read):
        read(r"\r\[[#.]{20}\] +\d+%  step [1-9]\d* of 500000  \d[^\r]* left")
        process.send_signal(signal.SIGINT)
        said = read()
        assert "\r\x1b[Knote: the same command with --resume goes on" in said
        assert "warning: stopped early" in said
        assert process.wait() == 130

    with xr.open_dataset(kudzu.folder / "cut.h5") as result:
        last = int(result.step[-1])
        assert result.snapshot_step.values.tolist() == [0, last]
        assert result.stopped_early == 1
    cut = read_result(kudzu.folder / "cut.h5")
    unbroken = kudzu.simulate(settings, "--set", f"time.steps={last}")
    assert cut.keys() == unbroken.keys()
    for name, values in unbroken.items():
        np.testing.assert_array_equal(cut[name], values, err_msg=name)
    assert files(kudzu) == ["cut.h5", "cut.h5.checkpoint", "result.h5", "scenario.cfg"]


def test_a_signal_in_an_ensemble_leaves_whole_replicates(kudzu):
    path = kudzu.scenario(outbreak(grid=GRID, time={"steps": 30}, replicates=100_000))
    with on_a_terminal(kudzu, "run", path, "-o", "cut.h5") as (process, read):
        read(r"replicate ([3-9]|\d\d+) of 100000")
        process.send_signal(signal.SIGINT)
        read()
        assert process.wait() == 130
    total = read_result(kudzu.folder / "cut.h5")["total"]
    assert 2 <= len(total) < 100_000
    assert total.shape[1] == 31
    assert (np.diff(total.astype(int)) >= 0).all()


def test_the_bar_needs_a_terminal_and_quiet_silences_it(kudzu):
    path = kudzu.scenario(outbreak())
    notes = kudzu("run", path, "-o", "a.h5").stderr
    with h5py.File(kudzu.folder / "a.h5") as result:
        assert notes.startswith(f"note: using the {result.attrs['backend']} back end")
    assert "[" not in notes
    with on_a_terminal(kudzu, "run", path, "-o", "b.h5", "--quiet") as (process, read):
        assert read() == ""
        assert process.wait() == 0


def test_the_default_output_is_made_once(kudzu):
    path = kudzu.scenario(outbreak())
    summary = kudzu.json("run", path)
    assert summary["file"] == "output/small.h5"
    result = kudzu.folder / summary["file"]
    assert summary["total"]["last"] == read_result(result)["total"][0, -1]
    before = result.read_bytes()
    assert "--overwrite" in kudzu.refused("run", path, "--seed", 2)
    assert result.read_bytes() == before
    assert kudzu.json("run", path, "--seed=2", "--overwrite")["seed"] == 2


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ("--set population.fecundty=2", 2, "fecundity"),
        ("--set population.survival=1.5", 2, "1.5"),
        ("--set layers.hosts.file=absent.tif", 2, "absent.tif"),
        ("--set grid.rows=1000000 --set grid.cols=1000000", 2, "larger cell_size"),
        ("--replicates 0", 2, "replicates"),
        ("--threads many", 2, "whole number"),
        ("--backend opencl", 2, "auto, cpu or cuda"),
        ("--backend cuda --device 999", 2, "--backend cpu"),
        ("--posterity", 2, "no flag --posterity"),
        ("--seed", 2, "needs a value"),
        ("second.cfg", 2, "too many"),
        ("--set population.competition=none --set population.fecundity=1000", 1, "step"),
    ],
)
def test_an_old_result_outlives_a_run_that_fails(kudzu, flags, status, said):
    path = kudzu.scenario(outbreak())
    (kudzu.folder / "old.h5").write_text("precious")
    done = kudzu("run", path, "-o", "old.h5", "--overwrite", *flags.split(), status=status)
    assert said in done.stderr
    assert done.stdout == ""
    assert (kudzu.folder / "old.h5").read_text() == "precious"
    assert files(kudzu) == ["old.h5", "scenario.cfg"]


@pytest.mark.parametrize("share", [0, 0.3, 0.999])
def test_a_disk_that_fills_gives_a_clean_error(kudzu, share):
    """A limit on file size fails writes as a full disk does: at once, in the maps, at the close."""
    layers = {"quality": {"noise": {"seed": 1, "patch": 300}}}
    result = kudzu.run(outbreak(grid=GRID, layers=layers))
    before = result.read_bytes()
    limit = int(len(before) * share)
    done = subprocess.run(
        [kudzu.binary, "run", "scenario.cfg", "-o", result.name, "--overwrite", "--quiet"],
        cwd=kudzu.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert re.fullmatch(r"error: cannot write .*result\.h5: File too large; make .*\n", done.stderr)
    assert result.read_bytes() == before
    assert files(kudzu) == ["result.h5", "scenario.cfg"]


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("hosts.gtiff", "also an input"),
        ("scenario.cfg", "also an input"),
        ("scenario.cfg/result.h5", "Not a directory"),
        (".", "not a plain file"),
        ("", "not a plain file"),
    ],
)
def test_places_that_cannot_take_a_result_are_refused(kudzu, output, said):
    kudzu.raster("hosts.gtiff", np.full((12, 17), 9))
    path = kudzu.scenario(outbreak(grid=None, layers={"hosts": {"file": "hosts.gtiff"}}))
    assert said in kudzu.refused("run", path, "-o", output, "--overwrite")
    assert files(kudzu) == ["hosts.gtiff", "scenario.cfg"]


def test_an_unwritable_folder_is_refused(kudzu):
    locked = kudzu.folder / "locked"
    locked.mkdir(mode=0o555)
    # Root may write anywhere, until it gives up that right.
    humbly = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    line = [*humbly, kudzu.binary, "run", kudzu.scenario(outbreak()), "-o", locked / "a"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "Permission denied" in done.stderr


def test_paths_may_have_spaces_accents_and_links(kudzu):
    result = kudzu.run(outbreak(), output="forêt de chênes/à l'été.h5")
    (kudzu.folder / "latest.h5").symlink_to(result)
    assert kudzu.run(outbreak(seed=8), output="latest.h5").is_symlink()
    assert kudzu.json("info", result)["seed"] == 8
