"""Simulation-based calibration of `kudzu calibrate`, on observations that kudzu simulated.

If the true values are drawn from the priors, the share of a correct posterior that lies below the
truth is uniform between 0 and 1, and its normal score is a standard normal draw. Parameters are
on the scale on which their priors are uniform between 0 and 1.
"""

import os

import numpy as np
import pytest
from scipy import stats

from support.driver import Kudzu, read_result
from support.studies import write_map

TRIALS = int(os.environ.get("KUDZU_TRIALS", "40"))
PRIORS = {"population.fecundity": (0.7, 3), "dispersal.[0].scale": (40, 160)}
LOW, HIGH = np.log(list(PRIORS.values())).T
STEPS = 2, 3
SHAPE = 16, 40
RUNS = 1000

# For normal scores. ABC is approximate, so these limits come from resampling 400 trials: 40 of
# those break one with a chance of about 3e-5.
MOST_BIAS = 0.8
LEAST_SPREAD, MOST_SPREAD = 0.66, 1.45


def calibrate(kudzu, truth, seed):
    """Each individual is found with a chance of 0.6, and a quarter of the map is never surveyed."""
    start = np.zeros(SHAPE)
    start[4::8, 5::10] = 4
    settings = {
        "seed": seed,
        "time": {"steps": STEPS[-1]},
        "layers": {"start": write_map(kudzu.folder / "start.asc", start)},
        "population": {"capacity": 4, "survival": 0.9},
        "dispersal": ({"kernel": "exponential", "scale": 1, "start": "centre"},),
        "introductions": ({"layer": "start"},),
    }
    values = zip(PRIORS, np.exp(LOW + truth * (HIGH - LOW)), strict=True)
    result = kudzu.simulate(settings, "--threads=1", *(f"--set={k}={v}" for k, v in values))
    rng = np.random.default_rng(seed)
    for step in STEPS:
        found = rng.binomial(result["abundance"][step], 0.6).astype(float)
        found[:, 30:] = np.nan
        settings["layers"][f"seen{step}"] = write_map(kudzu.folder / f"{step}.asc", found)
    settings["observations"] = tuple({"layer": f"seen{s}", "step": s, "detect": 0.6} for s in STEPS)
    parameters = tuple(
        {"key": key, "min": low, "max": high, "prior": "log-uniform"}
        for key, (low, high) in PRIORS.items()
    )
    settings["calibrate"] = {"parameters": parameters, "runs": RUNS}
    kudzu("calibrate", kudzu.scenario(settings), "-o", "fit.h5", "--overwrite", "--threads=1")
    return read_result(kudzu.folder / "fit.h5")


def to_unit(values):
    return (np.log(values) - LOW) / (HIGH - LOW)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    """The truths, as (trial, 1, parameter), and each dataset of the posteriors by trial."""
    kudzu = Kudzu(tmp_path_factory.mktemp("calibration"))
    truths = np.random.default_rng(1).random((TRIALS, len(PRIORS)))
    fits = [calibrate(kudzu, truth, seed) for seed, truth in enumerate(truths)]
    alike = [name for name in fits[0] if len({np.shape(fit.get(name)) for fit in fits}) == 1]
    return truths[:, None], {name: np.array([fit[name] for fit in fits]) for name in alike}


def moments(samples, weights):
    """Each posterior's mean and standard deviation. Arrays are (trial, sample, parameter)."""
    mean = (weights * samples).sum(axis=1, keepdims=True)
    return mean, np.sqrt((weights * (samples - mean) ** 2).sum(axis=1, keepdims=True))


def assert_calibrated(truths, samples, weights):
    below = (weights * (samples < truths)).sum(axis=1)
    beyond_all = 0.5 / samples.shape[1]
    scores = stats.norm.ppf(np.clip(below, beyond_all, 1 - beyond_all))
    spread = np.sqrt(np.mean(scores**2))
    print(f"normal scores: means {scores.mean(axis=0).round(2)}, root mean square {spread:.2f}")
    assert np.abs(scores.mean(axis=0)).max() < MOST_BIAS, "biased"
    assert spread < MOST_SPREAD, "too narrow"
    assert spread > LEAST_SPREAD, "too wide"
    # The prior passes the checks above, with a standard deviation of 0.29.
    assert moments(samples, weights)[1].mean(axis=0).max() < 0.15, "little was learnt"


def test_posteriors_are_calibrated(trials):
    """With KUDZU_TRIALS=400 and -s it prints the coverage that docs/validation.md gives."""
    truths, fits = trials
    samples, weights = to_unit(fits["posterior"]), fits["weight"][..., None]
    assert_calibrated(truths, samples, weights)

    ends = [to_unit(fits[f"parameter_{name}"])[:, None] for name in ("q05", "q95")]
    for end, share in zip(ends, (0.05, 0.95), strict=True):
        assert (weights * (samples < end)).sum(axis=1).mean() == pytest.approx(share, abs=0.01)
    covered = (ends[0] <= truths) & (truths <= ends[1])
    print(f"90% intervals covered the truth in {covered.sum()} of {covered.size} cases")


@pytest.mark.parametrize(
    ("stretch", "shift", "verdict"),
    [
        (0.5, 0, "too narrow"),
        (2, 0, "too wide"),
        (1, [1.5, 0], "biased"),
        (1, [0, -1.5], "biased"),
    ],
)
def test_a_wrong_posterior_is_noticed(trials, stretch, shift, verdict):
    """The shift is in the posterior's standard deviations."""
    truths, fits = trials
    samples, weights = to_unit(fits["posterior"]), fits["weight"][..., None]
    mean, deviation = moments(samples, weights)
    with pytest.raises(AssertionError, match=f"^{verdict}"):
        assert_calibrated(truths, mean + stretch * (samples - mean) + shift * deviation, weights)


def test_a_posterior_that_ignores_the_observations_is_noticed():
    rng = np.random.default_rng(2)
    truths, prior = rng.random((TRIALS, 1, 2)), rng.random((TRIALS, 100, 2))
    with pytest.raises(AssertionError, match=r"^little was learnt"):
        assert_calibrated(truths, prior, 1 / 100)
