"""Calibration recovers the parameters of simulated observations."""

import os

import numpy as np
from scipy import stats

from support.significance import assert_drawn_from
from support.studies import write_map

PRIORS = {"population.fecundity": (0.7, 3), "dispersal.[0].scale": (40, 160)}
STEPS = 2, 4
SHAPE = 32, 64


def outbreaks(folder):
    start = np.zeros(SHAPE)
    start[8::16, 8::16] = 4
    return {
        "time": {"steps": 4},
        "layers": {"start": write_map(folder / "start.asc", start)},
        "population": {"capacity": 4, "survival": 0.9},
        "dispersal": ({"kernel": "exponential", "scale": 1, "start": "centre"},),
        "introductions": ({"layer": "start"},),
    }


def recover(kudzu, truth, seed, runs):
    """Each individual is found with a chance of 0.6, and a quarter of the map is never surveyed."""
    settings = outbreaks(kudzu.folder) | {"seed": seed}
    result = kudzu.simulate(settings, *(f"--set={key}={value}" for key, value in truth.items()))
    dice = np.random.default_rng(seed)
    for step in STEPS:
        found = dice.binomial(result["abundance"][step], 0.6).astype(float)
        found[:, 48:] = np.nan
        settings["layers"][f"seen{step}"] = write_map(kudzu.folder / f"{step}.asc", found)
    settings["observations"] = tuple({"layer": f"seen{s}", "step": s, "detect": 0.6} for s in STEPS)
    parameters = tuple(
        {"key": key, "min": low, "max": high, "prior": "log-uniform"}
        for key, (low, high) in PRIORS.items()
    )
    settings["calibrate"] = {"parameters": parameters, "runs": runs}
    return kudzu.json("calibrate", kudzu.scenario(settings), "--overwrite")["parameters"]


def test_known_parameters_are_recovered_within_honest_intervals(kudzu):
    """KUDZU_TRIALS=50 makes it the measurement in docs/calibration.md."""
    trials = int(os.environ.get("KUDZU_TRIALS", "3"))
    dice = np.random.default_rng(1)
    covered, widths, errors = [], [], []
    for trial in range(trials):
        truth = {
            key: stats.loguniform(*ends).rvs(random_state=dice) for key, ends in PRIORS.items()
        }
        for key, found in recover(kudzu, truth, trial, 2000).items():
            span = np.log(PRIORS[key][1] / PRIORS[key][0])
            covered.append(found["q05"] <= truth[key] <= found["q95"])
            widths.append(np.log(found["q95"] / found["q05"]) / span)
            errors.append(abs(np.log(found["median"] / truth[key])) / span)
    print(f"covered {sum(covered)} of {len(covered)}", np.mean(widths), np.mean(errors))
    assert_drawn_from(sum(covered), stats.binom(len(covered), 0.9))
    # The prior alone gives 0.9 and 0.25.
    assert np.mean(widths) < 0.45
    assert np.mean(errors) < 0.18
