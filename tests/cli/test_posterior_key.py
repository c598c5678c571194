"""Which keys a posterior draws, and scenarios that name one."""

import pytest

from support.driver import Kudzu, read_result
from support.studies import FECUNDITY, study

DETECT = {"key": "observations.[0].detect", "min": 0.2, "max": 0.9}
KILL = {"key": "treatments.[0].kill", "min": 0.05, "max": 0.3}


def managed(folder, **changes):
    """Its own fecundity is far from any that is fitted."""
    population = {"capacity": 10, "survival": 0.9, "fecundity": 30}
    treatments = ({"every": 1, "kill": 0.1}, {"every": 2, "kill": 0.1})
    return study(folder, population=population, treatments=treatments, **changes)


@pytest.fixture(scope="module")
def posterior(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("fitted"))
    settings = managed(kudzu.folder)
    settings["calibrate"]["parameters"] = (DETECT, FECUNDITY, KILL)
    kudzu("calibrate", kudzu.scenario(settings), "-o", "posterior.h5")
    return kudzu.folder / "posterior.h5"


def test_a_fitted_detect_is_not_drawn_without_its_observation(kudzu, posterior):
    flags = "--posterior", posterior, "--replicates=5"
    observed = kudzu.simulate(managed(kudzu.folder), *flags)
    forecast = kudzu.simulate(managed(kudzu.folder, observations=None, calibrate=None), *flags)
    assert forecast["parameter"].tolist() == [FECUNDITY["key"], KILL["key"]]
    assert forecast["parameter_value"].tolist() == observed["parameter_value"][:, 1:].tolist()
    assert forecast["total"].tolist() == observed["total"].tolist()


def test_a_forecast_without_treatments_needs_no_fitted_kill(kudzu, posterior):
    forecast = kudzu.simulate(study(kudzu.folder), "--posterior", posterior, "--replicates=2")
    assert forecast["parameter"].tolist() == [DETECT["key"], FECUNDITY["key"]]


@pytest.mark.parametrize("key", ["treatments.[1].kill", "treatments[0].kill"])
@pytest.mark.parametrize("winner", ["best.cfg", "plans/best.cfg"])
def test_a_winner_repeats_its_score(kudzu, posterior, key, winner):
    """Also where the plan chooses a key that was fitted."""
    (kudzu.folder / "fit.h5").write_bytes(posterior.read_bytes())
    search = {"parameters": ({"key": key, "values": [0.4, 0.6]},)}
    path = kudzu.scenario(managed(kudzu.folder, optimise=search, replicates=12))
    (best,) = kudzu.json("optimise", path, "--posterior=fit.h5", "-o", winner)["best"]
    (kudzu.folder / "elsewhere").mkdir()
    again = read_result(Kudzu(kudzu.folder / "elsewhere").run(kudzu.folder / winner))
    assert again["occupied"][:, -1].mean() / 100 == pytest.approx(best["outcome"]["mean"])
    assert FECUNDITY["key"] in again["parameter"]


def test_the_remedy_for_a_lost_setting_holds_it_still(kudzu, posterior):
    path = kudzu.scenario(managed(kudzu.folder, posterior={"file": posterior}))
    barren = "--set=population.fecundity=0"
    remedy = "posterior.except=population.fecundity"
    assert remedy in kudzu.refused("run", path, barren)
    assert kudzu.simulate(path, barren, "--set", remedy)["occupied"].max() == 1
    assert "was not fitted" in kudzu.refused("run", path, "--set=posterior.except=population.allee")


def test_a_study_that_draws_from_no_posterior_refuses_the_key(kudzu, posterior):
    path = kudzu.scenario(managed(kudzu.folder, posterior={"file": posterior}))
    assert "--set posterior=" in kudzu.refused("calibrate", path)
    kudzu("calibrate", path, "--set", "posterior=")


def test_a_sweep_draws_as_a_run_does_but_for_its_own_keys(kudzu, posterior):
    grid = {"design": "grid", "parameters": ({"key": KILL["key"], "values": [0.0, 0.6]},)}
    path = kudzu.scenario(managed(kudzu.folder, sweep=grid | {"outputs": ["total"]}, replicates=6))
    kudzu("sweep", path, "--posterior", posterior, "-o", "sweep.h5")
    held = f"--set=posterior.except={KILL['key']}", f"--set={KILL['key']}=0.6"
    run = kudzu.simulate(path, "--posterior", posterior, *held)
    assert (
        read_result(kudzu.folder / "sweep.h5")["total"][1].tolist() == run["total"][:, -1].tolist()
    )
