"""What a release stored opens in every later one. tests/stored is never made again."""

import csv
import shutil

import numpy as np
import pytest

from support.driver import ROOT, read_result

FORMATS = sorted((ROOT / "tests" / "stored").iterdir())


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
    assert "kudzu 0.1 began this run" in said

    resumed = read_result(kudzu.folder / name)
    done = replicate * stored["total"].shape[1] + step + 1
    for series in "total", "cost", "removed":
        np.testing.assert_array_equal(resumed[series].flat[:done], stored[series].flat[:done])
    np.testing.assert_array_equal(resumed["abundance"][:3], stored["abundance"][:3])
    assert (resumed["probability"][-1] == 1).all(), "every replicate fills the map"
    following = replicate, step + 1
    assert resumed["total"][following] == pytest.approx(stored["total"][following], rel=0.25)
