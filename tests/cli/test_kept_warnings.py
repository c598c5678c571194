"""A result's warnings, and that it was stopped, reach whoever reads it."""

import json
import shutil

import h5py
import pytest

from support.driver import Kudzu
from support.studies import FECUNDITY, study

MISFIT = "even the best runs are unlike the observations"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A posterior whose prior cannot reach the observations, and a forecast from it."""
    kudzu = Kudzu(tmp_path_factory.mktemp("fitted"))
    settings = study(kudzu.folder)
    settings["calibrate"]["parameters"] = (FECUNDITY | {"min": 0.05, "max": 0.2},)
    said = kudzu("calibrate", kudzu.scenario(settings), "-o", "posterior.h5").stderr
    kudzu("run", "scenario.cfg", "--posterior=posterior.h5", "--replicates=3", "-o", "forecast.h5")
    prefix = "warning: "
    return kudzu, [line[len(prefix) :] for line in said.splitlines() if line.startswith(prefix)]


def test_a_posterior_keeps_its_warnings_and_hands_them_on(fitted):
    kudzu, warnings = fitted
    assert any(MISFIT in warning for warning in warnings)
    kudzu("analyse", "forecast.h5", "--window=3", "-o", "copy.h5")
    inherited = [f"from posterior.h5: {warning}" for warning in warnings]
    for name, kept in ("posterior", warnings), ("forecast", inherited), ("copy", inherited):
        assert next(iter(kudzu.json("info", f"{name}.h5").items())) == ("warnings", kept)
        lines = kudzu("info", f"{name}.h5").stdout.splitlines()
        assert lines[: len(kept)] == [f"warning     {warning}" for warning in kept]


def test_a_sound_run_has_no_warnings(kudzu):
    assert kudzu.json("info", kudzu.run(study(kudzu.folder)))["warnings"] == []


AS_LAYER = '--set=layers.past={file="stopped.nc"; variable="arrival";}'


@pytest.mark.parametrize(
    "line",
    [
        ("info", "stopped.nc"),
        ("export", "stopped.nc", "series", "-o", "a.csv"),
        ("analyse", "stopped.nc", "--window=3", "-o", "a.h5"),
        ("compare", "stopped.nc", "forecast.h5"),
        ("compare", "forecast.h5", "late.asc", "--baseline=stopped.nc"),
        ("report", "forecast.h5", "stopped.nc", "-o", "a.html"),
        ("view", "stopped.nc", "--screenshot=a.png"),
        ("run", "scenario.cfg", "--posterior=stopped.h5"),
        ("run", "scenario.cfg", AS_LAYER),
        ("check", "scenario.cfg", AS_LAYER),
    ],
    ids=lambda line: line[0],
)
def test_every_reader_of_a_stopped_result_says_so(kudzu, fitted, line):
    for name in "scenario.cfg", "late.asc", "forecast.h5":
        shutil.copy(fitted[0].folder / name, kudzu.folder)
    for name, copy in ("forecast.h5", "stopped.nc"), ("posterior.h5", "stopped.h5"):
        with h5py.File(shutil.copy(fitted[0].folder / name, kudzu.folder / copy), "r+") as result:
            result.attrs.modify("stopped_early", 1)
    done = kudzu(*line, "--json", "--quiet")
    (warning,) = [text for text in json.loads(done.stdout)["warnings"] if "stopped early" in text]
    assert "stopped.nc holds steps 0 to 4 of 3 " in warning or "unfinished calibration" in warning
    assert done.stderr.count(f"warning: {warning}") == 1
