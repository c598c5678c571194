"""A run from a forecast's posterior has the chances of that model's formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from support.driver import read_result
from support.posteriors import Posterior, crowded, landscape, outbreak
from support.significance import FALSE_ALARM, assert_drawn_from, critical_z

SHAPE = 40, 90
HABITAT, PEOPLE, SLOPE = landscape(SHAPE)
RECORDED, STATES = outbreak(SHAPE, 1)
TREATED = RECORDED & (np.indices(SHAPE)[1] < 45)
USUAL = Posterior(
    STATES,
    habitat=HABITAT,
    covariates={"people": (PEOPLE, 0.8), "slope": (SLOPE, -0.5)},
    treated=TREATED,
    log_rate=-3,
)

# The last five would take too many jumps, so the host draws a part of the hazard.
MODELS = {
    "usual": USUAL,
    "oblong cells": replace(USUAL, cell=(1000, 400)),
    "a very fat tail": replace(USUAL, shape=0.02),
    "a thin tail": replace(USUAL, scale=50, shape=5, log_rate=-13),
    "far wider than the map": replace(USUAL, scale=1e8, log_rate=-7),
    "suitability over 17 orders": replace(USUAL, covariates={"people": (PEOPLE, 6)}),
    "a high rate far away": replace(
        USUAL, covariates={"slope": (SLOPE**2, 4)}, log_rate=-6, shape=0.4, cell=(1000, 1500)
    ),
    "a share of 1e-28 three cells away": replace(USUAL, scale=1, shape=4, log_rate=-2),
}


def assert_colonised_with(counts, chances, replicates):
    """Cell by cell, and in sum over cells of like chances, where a small bias shows."""
    assert_drawn_from(counts, stats.binom(replicates, chances), "a cell")
    _, band = np.unique(np.floor(np.log2(np.maximum(chances, 1e-4))), return_inverse=True)
    excess = np.bincount(band, counts - replicates * chances)
    variance = np.bincount(band, replicates * chances * (1 - chances))
    assert (abs(excess) <= critical_z(len(excess)) * np.sqrt(variance) + 3).all()
    assert abs(excess.sum()) <= critical_z() * np.sqrt(variance.sum())
    assert variance.sum() > 250, "too few cells are in doubt to tell"


def check_first_step(kudzu, model, replicates):
    plan = {"time": {"steps": 1}, "replicates": replicates}
    result = kudzu.simulate(plan, "--posterior", model.write(kudzu))
    inside = ~np.isnan(model.everywhere(model.habitat))
    chances = [
        np.where(state, 1, -np.expm1(-model.hazard(sample)))
        for sample, state in enumerate(model.colonised)
    ]
    assert np.array_equal(np.isnan(result["probability"][1]), ~inside)
    assert np.allclose(result["probability"][0][inside], model.colonised.mean(0)[inside])
    counts = np.rint(result["probability"][1][inside] * replicates)
    assert_colonised_with(counts, np.mean(chances, 0)[inside], replicates)


@pytest.mark.parametrize("name", MODELS)
def test_the_first_step_has_the_formulas_chances(kudzu, name):
    check_first_step(kudzu, MODELS[name], 100)


def test_each_replicate_has_all_of_one_sample(kudzu):
    model = replace(
        USUAL,
        colonised=outbreak(SHAPE, 3)[1],
        log_rate=[-2, -3, -5],
        scale=[500, 2000, 8000],
        shape=[2, 0.3, 1],
        covariates={"people": (PEOPLE, [1, 0, -1]), "slope": (SLOPE, [-2, 1, 0])},
    )
    check_first_step(kudzu, model, 150)


def test_a_crowded_map_has_them_too(kudzu):
    check_first_step(kudzu, crowded(), 3)


def test_the_year_effect_is_a_random_walk_from_0(kudzu):
    """One cell is a source, and the many that it colonises in each step tell that step's effect."""
    shape, sd, replicates = (60, 100), 0.3, 200
    colonised = np.zeros((1, *shape), bool)
    colonised[0, 30, 50] = True
    model = Posterior(colonised, -1.8, 1e6, 1, sd, treated=~colonised[0])
    result = kudzu.simulate({"replicates": replicates}, "--posterior", model.write(kudzu))

    hazard = np.median(model.hazard(0))  # the same everywhere, to 1%
    free = colonised.size - result["occupied"].astype(float)
    effects = np.log(np.log(free[:, :-1] / free[:, 1:]) / hazard)
    steps = np.diff(effects, prepend=0) / sd
    assert abs(steps.mean(0)).max() < critical_z(3) / np.sqrt(replicates)
    assert abs(np.corrcoef(steps.T) - np.eye(3)).max() < critical_z(3) / np.sqrt(replicates)
    assert stats.kstest(steps.ravel(), "norm").pvalue > FALSE_ALARM
    assert steps.std() == pytest.approx(1, abs=0.02 + critical_z() / np.sqrt(2 * steps.size))


def first_years(shape, habitat, people, years):
    """An invasion by the model, in which a colonised cell is found in half of its years."""
    rng = np.random.default_rng(4)
    model = Posterior(outbreak(shape, 1, 1)[1], -3.3, 1000, 1, 0, habitat, {"p": (people, 0.5)})
    first = np.zeros(shape)
    for year in years:
        model.colonised[0] |= rng.random(shape) < -np.expm1(-model.hazard(0))
        first[model.colonised[0] & (first == 0) & (rng.random(shape) < 0.5)] = year
    return first


def test_a_run_repeats_the_forecast_and_a_cull_of_the_records_leaves_the_rest(kudzu):
    shape = 30, 36
    habitat, people, _ = landscape(shape)
    first = first_years(shape, habitat, people, range(2016, 2021))
    cleared = np.where((first > 0) & (first < 2018), 2020, 0)
    first[(first > 0) & (first < 2018)] = 2018  # too few years for backtests, which take long
    maps = {"first": first, "habitat": habitat, "people": people, "cleared": cleared}
    layers = {name: kudzu.raster(f"{name}.tif", map_, cell=1000) for name, map_ in maps.items()}
    keys = {"first_year": "first", "habitat": "habitat", "covariates": ["people"], "years": 2}
    pest = {"layers": layers, "forecast": keys | {"until": "2020", "treated": "cleared"}}
    kudzu("forecast", kudzu.scenario(pest, "pest.cfg"), "-o", "pest.nc")
    forecast = read_result(kudzu.folder / "pest.nc")
    samples = len(forecast["sample"])
    run = kudzu.simulate({"replicates": samples}, "--posterior=pest.nc")

    unrecorded = forecast["first_recorded"] == 0
    assert np.array_equal(forecast["posterior_treated"] == 1, cleared > 0)
    for step in 1, 2:
        ours, theirs = run["probability"][step], forecast["probability"][step]
        assert np.corrcoef(ours[unrecorded], theirs[unrecorded])[0, 1] > 0.99
        error = run["occupied"][:, step].std() * np.sqrt(2 / samples)
        assert np.nansum(ours) == pytest.approx(np.nansum(theirs), abs=critical_z(2) * error)

    cull = {"where": "detected", "at_steps": [0], "kill": 1}
    culled = kudzu.simulate({"replicates": 50, "treatments": (cull,)}, "--posterior=pest.nc")
    known = ((first > 0) & (cleared == 0)).sum()
    assert (culled["occupied"][:, 0] == run["occupied"][:50, 0] - known).all()
    assert culled["probability"][2][unrecorded].sum() > 2 * run["probability"][0][unrecorded].sum()
    assert culled["occupied"][:, 2].mean() < run["occupied"][:50, 2].mean()
