"""Scenarios that run a forecast's posterior."""

import signal
from dataclasses import replace

import h5py
import numpy as np
import pytest

from support.driver import Kudzu, read_result
from support.posteriors import Posterior, landscape, outbreak
from support.resuming import Work, stop_after_a_save
from support.studies import assert_same_datasets

SHAPE, SAMPLES = (30, 40), 5
HABITAT, PEOPLE, _ = landscape(SHAPE)
INSIDE = ~np.isnan(HABITAT)
RECORDED, STATES = outbreak(SHAPE, SAMPLES)
TREATED = RECORDED & (np.indices(SHAPE)[1] < 19)
MODEL = Posterior(
    STATES,
    log_rate=np.linspace(-5, -4, SAMPLES),
    scale=np.linspace(800, 2000, SAMPLES),
    year_effect_sd=0.4,
    habitat=HABITAT,
    covariates={"people": (PEOPLE, np.linspace(0, 1, SAMPLES))},
    recorded=RECORDED,
    treated=TREATED,
)
CULL = {"where": "detected", "at_steps": [0], "kill": 1, "cost_per_ha": 1}


@pytest.fixture(scope="module")
def pest(tmp_path_factory):
    return MODEL.write(Kudzu(tmp_path_factory.mktemp("forecast")))


def test_an_empty_scenario_runs_the_forecast(kudzu, pest):
    result = kudzu.simulate("", "--posterior", pest, "--replicates", 2 * SAMPLES)
    forecast = read_result(pest)
    for axis in "x", "y", "date":
        assert result[axis].tolist() == forecast[axis].tolist()
    samples = result["posterior_sample"].astype(int)
    assert sorted(samples) == sorted(2 * list(range(SAMPLES)))
    assert result["occupied"][:, 0].tolist() == STATES.sum((1, 2))[samples].tolist()
    assert np.array_equal(result["abundance"][0], np.where(INSIDE, STATES[samples[0]], 255))
    assert (result["occupied"][:SAMPLES, -1] != result["occupied"][SAMPLES:, -1]).any()


def test_a_replicate_depends_on_the_seed_and_its_number_alone(kudzu, pest):
    many = kudzu.simulate({"replicates": 8}, "--posterior", pest, "--threads=3")
    watched = {"replicates": 3, "time": {"end": "2022"}, "surveys": ({"every": 1, "detect": 0.5},)}
    few = kudzu.simulate(watched | {"posterior": {"file": pest}}, "--threads=1")
    assert few["occupied"].tolist() == many["occupied"][:3, :3].tolist()
    other = kudzu.simulate({"replicates": 8, "seed": 2}, "--posterior", pest)
    assert other["posterior_sample"].tolist() != many["posterior_sample"].tolist()


def test_a_response_knows_the_recorded_cells_and_a_survey_finds_the_others(kudzu, pest):
    result = kudzu.simulate({"treatments": (CULL,)}, "--posterior", pest)
    state = STATES[int(result["posterior_sample"][0])]
    known = RECORDED & ~TREATED
    assert np.array_equal(result["abundance"][0] == 1, state & ~known)
    assert result["treated_ha"][0, 0] == 100 * known.sum()
    assert result["occupied"][0, -1] > result["occupied"][0, 0]

    survey = {"at_steps": [0], "detect": 1}
    result = kudzu.simulate({"surveys": (survey,), "treatments": (CULL,)}, "--posterior", pest)
    assert not result["occupied"].any()


@pytest.mark.parametrize("log_rate", [-2, 30], ids=["by propagules", "by the host"])
def test_protected_cells_stay_free_at_any_rate(kudzu, log_rate):
    path = replace(MODEL, log_rate=log_rate, years=1, scale=1e5).write(kudzu)
    north = np.indices(SHAPE)[0] < 9
    kudzu.raster("north.tif", np.kron(north, np.ones((2, 2))), cell=500, crs=None)
    guard = {"where": "north", "at_steps": [0], "protect_steps": 1}
    plan = {"layers": {"north": "north.tif"}, "treatments": (guard,)}
    after = kudzu.simulate(plan, "--posterior", path)["abundance"][1]
    assert not after[north & INSIDE].any()
    assert after[~north].mean() > 0.3


def test_introductions_add_to_the_state(kudzu, pest):
    result = kudzu.simulate({"introductions": ({"row": 29, "col": 39},)}, "--posterior", pest)
    expected = STATES[int(result["posterior_sample"][0])].copy()
    expected[29, 39] = True
    assert np.array_equal(result["abundance"][0] == 1, expected)


def test_keys_that_agree_with_the_forecast_change_nothing(kudzu, pest):
    plan = {
        "grid": {"rows": 30, "cols": 40, "cell_size": "1 km"},
        "time": {"start": "2021", "step_length": "12 months", "steps": 3},
        "population": {"capacity": 1},
    }
    plain = kudzu.run("", "--posterior", pest, output="plain.h5")
    assert_same_datasets(plain, kudzu.run(plan, "--posterior", pest))


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"population": {"fecundity": 2}}, "population.fecundity = 2: would be ignored"),
        ({"population": {"capacity": 10}}, "population.capacity = 10: would be ignored"),
        ({"dispersal": ({"kernel": "cauchy", "scale": 900},)}, "dispersal: would be ignored"),
        ({"grid": {"rows": 30, "cols": 40, "cell_size": 500}}, "has other cells"),
        ({"grid": {"edge": "wrap"}}, "ends at its edges"),
        ({"time": {"start": "2022"}}, "start of 2021-01-01"),
        ({"time": {"step_length": "6 months"}}, "steps of 1 year"),
        ({"posterior": {"except": "population.fecundity"}}, "taken whole"),
    ],
)
def test_keys_that_do_not_are_refused(kudzu, pest, plan, cause):
    assert cause in kudzu.refused("check", kudzu.scenario(plan), "--posterior", pest)


def test_a_file_that_cannot_drive_a_run_is_refused(kudzu):
    def refusal(path):
        return kudzu.refused("run", kudzu.scenario(""), "--posterior", path)

    assert "cannot read nowhere.nc" in refusal("nowhere.nc")
    regions = replace(MODEL, attributes={"posterior_by_region": 1})
    assert "nothing of spread within a region" in refusal(regions.write(kudzu))
    assert '"posterior_shape"' in refusal(replace(MODEL, shape=0).write(kudzu))
    with h5py.File(MODEL.write(kudzu), "r+") as file:
        file.move("posterior_colonised", "renamed")
    assert '"posterior_colonised"' in refusal("pest.nc")


@pytest.mark.parametrize(("kind", "warned"), [("not_mixed", True), ("no_better", False)])
def test_a_doubtful_fit_gives_its_verdict(kudzu, kind, warned):
    path = replace(MODEL, attributes={"verdict_kind": kind, "verdict": "Beware."}).write(kudzu)
    with h5py.File(kudzu.run("", "--posterior", path)) as result:
        assert ("Beware." in result.attrs["warnings"]) == warned


def test_other_steps_than_years_carry_on(kudzu):
    path = replace(MODEL, step_length="2 weeks", years=1).write(kudzu)
    result = kudzu.simulate({"time": {"steps": 4}}, "--posterior", path)
    assert np.diff(result["date"]).tolist() == [14] * 4


def test_the_result_stands_alone_and_its_scenario_repeats_it(kudzu):
    path = MODEL.write(kudzu)
    kudzu.raster("park.tif", np.ones((3, 4)), cell=10_000, crs=None)
    plan = {"layers": {"park": "park.tif"}, "zones": {"park": "park"}, "treatments": (CULL,)}
    first = kudzu.run(plan, "--posterior=pest.nc", "--replicates=3", output="first.h5")
    with h5py.File(first) as result:
        assert "pest.nc" in result.attrs["input_checksums"]
        assert_same_datasets(first, kudzu.run(result.attrs["scenario"]))
    assert "pest.nc" in kudzu.refused("run", "scenario.cfg", "-o", path, "--overwrite")
    path.unlink()
    (comparison,) = kudzu.json("report", first, "result.h5", "-o", "page.html")["comparisons"]
    assert comparison["shared_draws"]
    kudzu("analyse", first, "--window=3", "-o", "analysed.h5")


def test_studies_meet_the_samples_that_a_run_does(kudzu, pest):
    kills = ({"key": "treatments.[0].kill", "values": [0.0, 1.0]},)
    plan = {
        "replicates": 7,
        "treatments": (CULL,),
        "sweep": {"design": "grid", "parameters": kills, "outputs": ["occupied"]},
        "optimise": {"parameters": kills, "minimise": "area"},
    }
    path = kudzu.scenario(plan)
    areas = kudzu.simulate(path, "--posterior", pest, "--replicates=14")["occupied"][:, -1]
    kudzu("sweep", path, "--posterior", pest, "-o", "sweep.h5")
    assert read_result(kudzu.folder / "sweep.h5")["occupied"][1].tolist() == areas[:7].tolist()
    (best,) = kudzu.json("optimise", path, "--posterior", pest, "-o", "plans/best.cfg")["best"]
    again = kudzu.simulate(kudzu.folder / "plans/best.cfg")["occupied"][:, -1]
    assert again.tolist() == areas[:7].tolist()
    assert best["outcome"]["mean"] == pytest.approx(again.mean())

    swept = "--set=sweep.parameters.[0].key=population.fecundity"
    assert "would be ignored" in kudzu.refused("sweep", path, "--posterior", pest, swept)


@pytest.mark.optimised
@pytest.mark.parametrize("flags", [("--set=time.steps=900",), ("--replicates=40",)])
def test_a_resumed_run_has_the_same_bytes(kudzu, flags):
    path = replace(MODEL, year_effect_sd=0.1).write(kudzu)
    thin = {"every": 1, "kill": 0.3}
    late = {"where": "detected", "every": 25, "remove_hosts": 1}
    comers = ({"row": 20, "col": 30, "rate": 1},)
    plan = {"time": {"steps": 30}, "treatments": (thin, late), "introductions": comers}
    plan |= {"posterior": {"file": path}, "output": {"every": 300}}
    whole = kudzu.run(plan, *flags)
    work = Work("run", flags)
    stop_after_a_save(kudzu, work, signal.SIGKILL)
    assert "resuming" in kudzu(*work.line("--resume")).stderr
    assert_same_datasets(whole, kudzu.folder / work.result)
