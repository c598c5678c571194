"""Freedom and stopping rules, as the commands run, resume, print and export them."""

import csv
import shutil
import signal

import h5py
import numpy as np
import pytest

from support.checkpoints import read_state
from support.driver import ROOT, read_result
from support.incursions import CULL, campaign, incursion
from support.posteriors import Posterior, outbreak
from support.processes import started, stop
from support.resuming import Work, stop_after_a_save
from support.studies import assert_same_datasets, mpirun, study

RUN = Work("run", output="a.h5", result="a.h5")
(SURVEY,) = campaign()["surveys"]


def printed(kudzu, settings):
    """The lines from the first of a stop or of freedom, which `run` and `info` must share."""
    said = kudzu("run", kudzu.scenario(settings), "-o", "result.h5", "--overwrite").stdout
    lines = [
        line
        for line in said.splitlines()
        if line.startswith(("stop ", "freedom ")) or "declare it" in line or "still present" in line
    ]
    assert "\n".join(lines) in kudzu("info", "result.h5").stdout
    return [" ".join(line.split()) for line in lines]


def saved_replicates(kudzu):
    state = RUN.state(kudzu)
    return read_state(state.parent)["replicate"][0] if state.exists() else 0


def test_ranks_give_the_same_bytes(kudzu):
    alone = kudzu.run(campaign(), "--threads=1")
    done = mpirun(kudzu, (3, "run", "scenario.cfg", "-o", "shared.h5", "--threads=2"))
    assert done.returncode == 0, done.stderr
    assert_same_datasets(alone, kudzu.folder / "shared.h5")


def test_clear_runs_leave_the_ensemble_alone(kudzu):
    result = kudzu.simulate(campaign(output={"every": 5}))
    assert result["detected"].any()
    assert result["probability"][-1].sum() == pytest.approx(result["occupied"][:, -1].mean())
    assert result["freedom"][0] == pytest.approx(np.mean(result["total"][:, -1] == 0))


@pytest.mark.parametrize("rule", [None, 4])
def test_a_stop_among_the_replicates(kudzu, rule):
    whole = kudzu.run(campaign(replicates=250, surveys=(SURVEY | {"stop_after_clear": rule},)))
    stop_after_a_save(kudzu, RUN, signal.SIGTERM)
    kudzu(*RUN.line("--resume"))
    assert_same_datasets(whole, kudzu.folder / "a.h5")


def test_a_stop_among_the_clear_runs(kudzu):
    """Surveys seldom find anything, so each clear run goes on to the end."""
    cull = CULL | {"kill": 0.1}
    whole = kudzu.run(incursion(0.8, 1, 0.02, 300, treatments=(cull,), replicates=100))
    with started(kudzu, *RUN.line("--threads=1", "--checkpoint-seconds=0.001")) as process:
        while saved_replicates(kudzu) < 100:
            assert process.poll() is None
        assert "--resume" in stop(process, signal.SIGINT)

    with h5py.File(kudzu.folder / "a.h5") as file:
        assert file.attrs["stopped_early"]
    early = read_result(kudzu.folder / "a.h5")
    clear = early["survey_clear"][:, -50:].all(axis=1)
    assert len(clear) == 100
    assert early["freedom"][50] == pytest.approx(np.mean(early["total"][clear, -1] == 0))
    kudzu(*RUN.line("--resume"))
    assert_same_datasets(whole, kudzu.folder / "a.h5")
    assert not RUN.state(kudzu).exists()


def test_a_checkpoint_from_before_freedom_finishes_without_it(kudzu):
    stored = ROOT / "tests/stored/all-fields"
    shutil.copytree(stored, kudzu.folder, dirs_exist_ok=True)
    kudzu("run", "scenario.cfg", "--resume", "-o", "format-2-1-0.h5")
    with h5py.File(kudzu.folder / "format-2-1-0.h5") as file:
        assert not file.attrs["stopped_early"]
        assert {"detected", "survey_clear", "freedom"} & set(file) == {"detected"}
    assert "freedom" in kudzu.simulate(kudzu.folder / "scenario.cfg")


def test_with_the_posterior_of_a_calibration(kudzu):
    """Each clear run must have its replicate's `detect`."""
    detect = {"key": "surveys.[0].detect", "min": 0.1, "max": 0.9}
    settings = study(kudzu.folder, surveys=({"at_steps": [0], "detect": 0.5},))
    settings["introductions"] = ({"row": 12, "col": 15},)
    settings["treatments"] = ({"where": "detected", "at_steps": [0], "kill": 1},)
    settings["calibrate"] |= {"parameters": (detect,), "runs": 200, "generations": 1}
    kudzu("calibrate", kudzu.scenario(settings), "-o", "fit.h5")
    result = kudzu.simulate(settings, "--posterior=fit.h5", "--replicates=200")
    missed = np.exp(-result["survey_hazard"][:, 0])
    assert np.ptp(missed) > 0.3
    assert result["detected"].any()
    assert result["all_clear"][1] == pytest.approx(missed.mean(), rel=1e-6)


def test_with_the_posterior_of_a_forecast(kudzu):
    """Half of the samples have one colonised cell, and nothing spreads."""
    colonised = outbreak((9, 9), 4, radius=0)[1] & np.array([1, 0, 1, 0], bool)[:, None, None]
    Posterior(colonised, log_rate=-30).write(kudzu)
    plan = {"surveys": ({"every": 1, "detect": 0.5},), "treatments": (CULL,)}
    result = kudzu.simulate(plan, "--posterior=pest.nc", "--replicates=200")
    present = np.mean(result["total"][:, 0] > 0)
    assert 0.3 < present < 0.7
    assert result["freedom"][3] == pytest.approx((1 - present) / (1 - present + present / 8))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"surveys": ({"every": 1, "stop_after_clear": 0},)}, "from 1"),
        ({"surveys": ({"every": 1, "stop_after_clear": 1.5},)}, "whole"),
        (
            {"surveys": None, "treatments": ({"every": 1, "kill": 1, "stop_after_clear": 2},)},
            "needs an entry in `surveys`",
        ),
    ],
)
def test_refusals(kudzu, changes, cause):
    said = kudzu.refused("run", kudzu.scenario(incursion(**changes)))
    assert "stop_after_clear" in said
    assert cause in said


def test_what_is_printed(kudzu):
    assert printed(kudzu, incursion(1e-9, replicates=100)) == [
        "freedom 100% (96.4% to 100%), or 100% (96.4% to 100%) if the last 6 surveys are clear",
        "to declare it at any time: 95% takes 1 clear survey; 99% needs more replicates",
        "to declare it at the end: 95% takes 0 clear surveys; 99% needs more replicates",
    ]
    assert printed(kudzu, incursion(1, 1000, replicates=100)) == [
        "freedom 0% (0% to 3.62%)",
        "to declare it at any time: 95% is not reached; 99% is not reached",
        "to declare it at the end: 95% is not reached; 99% is not reached",
    ]


def test_what_is_printed_of_a_stop(kudzu):
    blind = {"every": 1, "detect": 1e-9, "stop_after_clear": 2}
    assert printed(kudzu, incursion(1, surveys=(blind,), replicates=100)) == [
        "stop of surveys.[0]: in 100% of replicates, half of them by step 2",
        "still present then in 100% (96.4% to 100%)",
        "freedom 0% (0% to 3.62%), or 0% (0% to 3.62%) if the last 2 surveys are clear",
        "to declare it at any time: 95% is not reached; 99% is not reached",
    ]
    assert printed(kudzu, incursion(1, surveys=(blind,), replicates=1)) == [
        "stop of surveys.[0]: step 2, while still present"
    ]
    assert printed(kudzu, incursion(1, surveys=(blind | {"detect": 1},), replicates=1)) == [
        "stop of surveys.[0]: never"
    ]


def test_export(kudzu):
    result = kudzu.simulate(incursion(replicates=100))
    kudzu("export", "result.h5", "freedom", "-o", "freedom.csv")
    rows = list(csv.DictReader((kudzu.folder / "freedom.csv").read_text().splitlines()))
    for name in "clear", "freedom", "freedom_low", "all_clear", "declared_wrongly_high":
        found = [float(row[name] or "nan") for row in rows]
        assert found == pytest.approx(result[name], rel=1e-5, nan_ok=True)
    kudzu.run(incursion(replicates=1))
    assert "freedom" in kudzu.refused("export", "result.h5", "freedom", "-o", "none.csv")
