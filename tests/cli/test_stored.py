"""What a release stored opens in every later one. tests/stored is never made again."""

import csv
import shutil

import h5py
import numpy as np
import pytest

from support.driver import ROOT, read_result

STORED = ROOT / "tests" / "stored"
FORMATS = sorted(path.parent for path in STORED.glob("*/result.h5"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(kudzu, request):
    shutil.copytree(request.param, kudzu.folder, dirs_exist_ok=True)
    return read_result(kudzu.folder / "result.h5")


def test_a_scenario_still_writes_its_datasets(kudzu, stored):
    fresh = kudzu.simulate(kudzu.folder / "scenario.cfg")
    for name, values in stored.items():
        assert (fresh[name].dtype, fresh[name].shape) == (values.dtype, values.shape), name
    assert fresh["total"][:, -1].mean() == pytest.approx(stored["total"][:, -1].mean(), rel=0.1)


def test_a_result_opens(kudzu, stored):
    kudzu("export", "result.h5", "series", "-o", "series.csv")
    with (kudzu.folder / "series.csv").open(newline="") as table:
        totals = [int(row["total"]) for row in csv.DictReader(table)]
    assert totals == stored["total"].ravel().tolist()

    assert not kudzu.json("info", "result.h5")["stopped_early"]
    kudzu("report", "result.h5", "-o", "report.html")
    kudzu("view", "result.h5", "--screenshot", "view.png")


@pytest.mark.parametrize(("replicate", "step"), [(0, 200), (1, 0)])
def test_a_checkpoint_resumes(kudzu, stored, replicate, step):
    """The steps after it may draw other numbers than the stored result's did."""
    name = f"{replicate}-{step}.h5"
    said = kudzu("run", "scenario.cfg", "-o", name, "--resume").stderr
    assert f"resuming at step {step} of replicate {replicate}" in said
    with h5py.File(kudzu.folder / "result.h5") as result:
        version = np.asarray(result.attrs["kudzu_version"]).astype(str).item()
    assert ("kudzu 0.1 began this run" in said) == version.startswith("0.1.")

    resumed = read_result(kudzu.folder / name)
    done = replicate * stored["total"].shape[1] + step + 1
    for series in "total", "cost", "removed":
        np.testing.assert_array_equal(resumed[series].flat[:done], stored[series].flat[:done])
    np.testing.assert_array_equal(resumed["abundance"][:3], stored["abundance"][:3])
    assert (resumed["probability"][-1] == 1).all(), "every replicate fills the map"
    following = replicate, step + 1
    assert resumed["total"][following] == pytest.approx(stored["total"][following], rel=0.25)


def test_a_run_that_is_now_refused_is_finished_by_the_rules_it_began_with(kudzu):
    """16 cells of 30 fill up to 40 at both records, and lose the cell under the cloud."""
    shutil.copytree(STORED / "format-1-doubtful", kudzu.folder, dirs_exist_ok=True)
    kudzu.refused("run", "scenario.cfg", "-o", "fresh.h5")
    assert "resuming at step 4" in kudzu("run", "scenario.cfg", "-o", "cut.h5", "--resume").stderr
    totals = read_result(kudzu.folder / "cut.h5")["total"]
    assert totals.tolist() == [[480] * 5 + [500] * 2 + [470] * 2]
    kudzu("report", "cut.h5", "-o", "report.html")
