"""Kinds of host, other species, delays and random layers in calibrations, sweeps and plans."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.driver import Kudzu, read_result
from support.studies import FECUNDITY, write_map

SHAPE = 14, 18
ISLAND = 1, 17  # further than any run gets, and without oak
RELEASE = "species.wasp.introductions.[0]"
WASP = {"population": {"survival": 0.5}, "introductions": ({"fraction": 1, "count": 2},)}
ATTACK = ({"kind": "attack", "by": "wasp", "rate": 0.03, "offspring": 1},)
HOSTS = {
    "oak": {"count": "oak", "survival": 0.7},
    "bay": {"count": 8, "competency": 2},
}
SICK = {"name": "sick", "fecundity": 1, "kills_host": True}


def model(year=2020, steps=5, **changes):
    return {
        "grid": {"rows": SHAPE[0], "cols": SHAPE[1], "cell_size": 100},
        "time": {"start": f"{year}-01-01", "steps": steps, "step_length": "1 year"},
        "population": {"capacity": 20, "fecundity": 2},
        "dispersal": ({"kernel": "gaussian", "scale": 80},),
        "introductions": ({"row": 7, "col": 4, "count": 5},),
    } | changes


def forest(folder, *when, **changes):
    """Two kinds of host, and a wasp."""
    oak = np.full(SHAPE, 12)
    oak[ISLAND] = 0
    settings = {
        "grid": None,
        "layers": {"oak": write_map(folder / "oak.asc", oak)},
        "population": {"fecundity": 2, "hosts": HOSTS, "stages": (SICK,)},
        "species": {"wasp": WASP},
        "interactions": ATTACK,
    }
    return model(*when, **settings | changes)


def calibrate(kudzu, settings, *parameters):
    """To the scenario's own steps 2 and 3, and a find on the island. Gives what was found last."""
    found = kudzu.simulate(settings)["abundance"] > 0
    found[3][ISLAND] = True
    layers = {f"s{step}": write_map(kudzu.folder / f"{step}.asc", found[step]) for step in (2, 3)}
    settings = settings | {
        "grid": None,
        "layers": settings.get("layers", {}) | layers,
        "observations": tuple({"layer": f"s{step}", "step": step} for step in (2, 3)),
        "calibrate": {"parameters": parameters, "runs": 200, "samples": 30, "generations": 2},
    }
    kudzu("calibrate", kudzu.scenario(settings, "fit.cfg"), "-o", "fit.h5")
    return found[3]


def forecast(kudzu, folder, settings):
    line = "run", kudzu.scenario(settings), "--posterior", folder / "fit.h5", "--replicates=20"
    said = kudzu(*line, "-o", "run.h5", "--overwrite").stderr
    return read_result(kudzu.folder / "run.h5"), said


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("fitted"))
    competency = {"key": "population.hosts.bay.competency", "min": 0.5, "max": 4}
    rate = {"key": "interactions.[0].rate", "min": 0.01, "max": 0.1}
    return kudzu.folder, calibrate(kudzu, forest(kudzu.folder), competency, rate)


def test_states_hold_the_kinds_of_host_and_the_other_species(kudzu, fitted):
    folder, found = fitted
    posterior = read_result(folder / "fit.h5")
    assert posterior["verdict_kind"][0] != "unchecked"
    bare = {"introductions": None, "species": {"wasp": WASP | {"introductions": None}}}
    result, said = forecast(kudzu, folder, forest(folder, 2023, 2, **bare))
    assert "takes no state" not in said
    assert_array_equal(result["probability"][0], found)

    states = np.split(posterior["state_count"], posterior["state_end"][:-1].astype(int))
    sums = dict(zip(posterior["state_map"], np.array([s.sum(0) for s in states]).T, strict=True))
    assert set(result["total_wasp"][:, 0]) <= set(sums["species.wasp.abundance"]) - {0}
    assert set(result["total_bay"][:, 0]) <= set(sums["hosts.bay.abundance_sick"]) - {0}
    dead = 20 * np.prod(SHAPE) - 12 - result["hosts"][0].sum()
    assert dead in set(sums["hosts.oak.hosts_killed"]) - {0}

    whole, said = forecast(kudzu, folder, forest(folder))
    assert "in step 3" in said
    for name in "total", "total_oak", "total_bay", "total_wasp":
        assert_array_equal(whole[name][:, 3], result[name][:, 0])
        assert whole[name][:, 5].mean() == pytest.approx(result[name][:, 2].mean(), rel=0.1)


def test_states_are_not_taken_by_other_hosts_or_after_another_past(kudzu, fitted):
    folder, _ = fitted
    for hosts in {"bay": HOSTS["bay"]}, HOSTS | {"fir": {"count": 3}}:
        population = {"fecundity": 2, "hosts": hosts, "stages": (SICK,)}
        _, said = forecast(kudzu, folder, forest(folder, 2023, 1, population=population))
        assert "as the run has other kinds of host" in said
    more = {"wasp": WASP | {"introductions": ({"fraction": 1, "count": 9},)}}
    _, said = forecast(kudzu, folder, forest(folder, species=more))
    assert "the other species until then may differ" in said


def test_a_wasp_is_added_to_a_pest_that_was_fitted_alone(kudzu):
    found = calibrate(kudzu, model(), FECUNDITY)
    alone, _ = forecast(kudzu, kudzu.folder, model())

    def with_wasp(entry, *when, **changes):
        wasp = WASP | {"introductions": entry and (entry,)}
        settings = model(*when, species={"wasp": wasp}, interactions=ATTACK, **changes)
        return forecast(kudzu, kudzu.folder, settings)

    later, _ = with_wasp({"fraction": 1, "count": 20, "at_steps": [4], "cost": 1})
    assert_array_equal(later["total"][:, :5], alone["total"][:, :5])
    assert (later["total"][:, 5] < alone["total"][:, 5]).all()

    today, _ = with_wasp({"fraction": 1, "count": 2}, 2023, 1, introductions=None)
    assert_array_equal(today["probability"][0], found)
    assert (today["total_wasp"][:, 0] == 2 * np.prod(SHAPE)).all()

    assert "may differ" in with_wasp({"fraction": 1, "step": 1})[1], "a state would undo its work"
    assert "species.wasp has no `introductions`" in with_wasp(None)[1]


def test_a_duration_and_a_random_layer_are_fitted_without_states(kudzu):
    stages = {"name": "egg", "duration": 1}, {"name": "adult", "fecundity": (3, "years")}
    settings = model(
        layers={"years": {"random": {"mean": 1, "sd": 0.2}}},
        population={"capacity": 20, "stages": stages},
    )
    duration = {"key": "population.stages.[0].duration", "min": 0.5, "max": 3}
    calibrate(kudzu, settings, duration, {"key": "layers.years.random.sd", "min": 0.1, "max": 1})
    posterior = read_result(kudzu.folder / "fit.h5")
    assert posterior["parameter_median"][0] < 1.1
    assert "`duration`" in posterior["verdict"][0]
    assert "unless a stage has a `duration`" in forecast(kudzu, kudzu.folder, settings)[1]
    today = kudzu.scenario(settings | {"introductions": None})
    assert "takes no state" in kudzu.refused("run", today, "--posterior", "fit.h5")


@pytest.mark.optimised
def test_each_trial_of_a_sweep_is_the_run_with_its_values(kudzu):
    settings = forest(kudzu.folder, replicates=2)
    settings["layers"]["years"] = {"random": {"mean": 1, "sd": 0.2, "autocorrelation": 0.5}}
    stages = {"name": "latent", "duration": 1}, SICK
    settings["population"] = {"fecundity": (3, "years"), "hosts": HOSTS, "stages": stages}
    levels = {
        "population.hosts.bay.competency": [0, 2],
        "layers.years.random.sd": [0.1, 0.8],
        "population.stages.[0].duration": [1, 2],
        "interactions.[0].rate": [0.01, 0.05],
    }
    outputs = ["total", "total_bay", "total_wasp"]
    parameters = tuple({"key": key, "values": values} for key, values in levels.items())
    settings["sweep"] = {"design": "grid", "parameters": parameters, "outputs": outputs}
    kudzu("sweep", kudzu.scenario(settings), "-o", "sweep.h5", "--threads=1")
    swept = read_result(kudzu.folder / "sweep.h5")
    assert (swept["sensitivity_total"].max(axis=0) > 0).all()
    for point in 3, 6, 8, 13:
        flags = [f"--set={k}={v}" for k, v in zip(levels, swept["design"][point], strict=True)]
        alone = kudzu.simulate(settings, *flags)
        for name in outputs:
            assert_array_equal(swept[name][point], alone[name][:, -1])


def programme(interaction, **release):
    release = {"where": "detected", "count": 10, "cost": 0.1, "every": 1} | release
    return model(
        2020,
        6,
        population={"capacity": 20, "fecundity": 2, "survival": 0.5},
        species={"wasp": WASP | {"introductions": (release,)}},
        interactions=(interaction,),
        surveys=({"every": 1},),
        budget={"per_step": 100},
        impacts={"crop": {"value": 1}},
    )


@pytest.mark.optimised
@pytest.mark.parametrize("interaction", [ATTACK[0], {"kind": "sterile", "by": "wasp"}])
def test_a_search_for_releases_writes_plans_that_run(kudzu, interaction):
    levels = {"count": [5, 60], "every": [1, 3], "buffer": [0, 100]}
    parameters = tuple({"key": f"{RELEASE}.{k}", "values": v} for k, v in levels.items())
    search = {"parameters": parameters, "budgets": [0.2, 1000]}
    path = kudzu.scenario(programme(interaction) | {"optimise": search})
    said = kudzu("optimise", path, "--replicates=8", "-o", "best.cfg").stderr
    assert f"written with {RELEASE}.count=0" in said, "the lower budget pays for no cell"
    found = read_result(kudzu.folder / "best-search.h5")
    assert list(found["plan_value"][int(found["winner_plan"][1])][:2]) == [60, 1]
    assert found["winner_outcome"][1] < found["winner_outcome"][0] / 4
    for winner in range(2):
        result = kudzu.simulate(kudzu.folder / f"best-{winner + 1}.cfg")
        damage = result["impact_crop"][:, 1:].sum(axis=1).mean()
        assert damage == pytest.approx(found["winner_outcome"][winner])
        assert result["cost"].sum(axis=1).mean() == pytest.approx(found["winner_cost"][winner])


def test_a_later_treatment_leaves_the_draws_of_a_release_alone(kudzu):
    settings = programme(ATTACK[0]) | {"budget": {"per_step": 4}}
    before = kudzu.simulate(settings)
    after = kudzu.simulate(settings | {"treatments": ({"at_steps": [6], "kill": 1},)})
    assert_array_equal(after["abundance_wasp"], before["abundance_wasp"])


def test_a_plan_picks_out_species_and_kinds_of_host(kudzu):
    impacts = {
        "oak": {"value": 2, "hosts": "oak"},
        "both": {"value": "oak", "hosts": ["oak", "bay"]},
        "bay_cells": {"value": 1, "hosts": "bay", "of": "occupancy"},
        "stings": {"value": 3, "species": "wasp"},
    }
    surveys = {"at_steps": [2], "hosts": "bay"}, {"at_steps": [3], "species": "wasp"}
    treatments = (
        {"at_steps": [4], "kill": 1, "hosts": "oak"},
        {"at_steps": [5], "kill": 1, "species": "wasp"},
    )
    settings = forest(kudzu.folder, impacts=impacts, surveys=surveys, treatments=treatments)
    result = kudzu.simulate(settings)
    oak, bay, wasps = (result[f"total_{name}"][0] for name in ("oak", "bay", "wasp"))
    assert list(result["detected"][0, 2:4]) == [bay[2], wasps[3]]
    assert oak[4] == wasps[5] == 0 < min(bay[4], wasps[4], oak[5])
    assert_allclose(result["impact_oak"][0], 2 * oak)
    assert_allclose(result["impact_both"][0], 12 * (oak + bay))
    assert_allclose(result["impact_bay_cells"][0], (result["abundance_bay"] > 0).sum(axis=(1, 2)))
    assert_allclose(result["impact_stings"][0], 3 * wasps)


def test_other_species_stay_out_of_the_headline_and_can_be_compared_and_exported(kudzu):
    cleared = ({"at_steps": [5], "kill": 1},)
    path = kudzu.run(forest(kudzu.folder, treatments=cleared, replicates=3))
    result, info = read_result(path), kudzu.json("info", path)
    assert info["management"]["eradicated"] == 1
    assert info["total"]["last"] == 0
    assert info["total_wasp"]["last"] == pytest.approx(result["total_wasp"][:, -1].mean())
    assert info["total_wasp"]["last"] > 0
    text = kudzu("info", path).stdout
    assert "species     wasp: 504.0 at first" in text
    assert "on host     oak: 5.0 at first" in text
    scores = kudzu.json("compare", path, path, "--variable=abundance_wasp")
    assert scores["hits"] == np.count_nonzero(result["abundance_wasp"][-1])
    kudzu("export", path, "abundance_wasp", "-o", "wasp.asc")
    assert_array_equal(
        np.loadtxt(kudzu.folder / "wasp.asc", skiprows=6), result["abundance_wasp"][-1]
    )
