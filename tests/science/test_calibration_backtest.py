"""A calibration's backtest passes the model that made the data, and warns of others."""

import json
import os

import numpy as np
import pytest

from support.driver import read_result
from support.studies import FECUNDITY, SCALE, write_map

TRIALS = int(os.environ.get("KUDZU_TRIALS", "3"))
SHAPE = 32, 64
STEPS = 2, 3, 4


def outbreak(seed=1):
    return {
        "seed": seed,
        "grid": {"rows": SHAPE[0], "cols": SHAPE[1], "cell_size": 100},
        "time": {"steps": STEPS[-1]},
        "population": {"capacity": 8, "survival": 0.9, "fecundity": 1.5},
        "dispersal": ({"kernel": "exponential", "scale": 90, "start": "centre"},),
        "introductions": tuple({"row": 16, "col": col, "count": 8} for col in (12, 32, 52)),
    }


def backtest(kudzu, settings, maps, runs=1000, **entry):
    """What calibrate prints as JSON and as warnings."""
    layers = {f"s{step}": write_map(kudzu.folder / f"{step}.asc", m) for step, m in maps.items()}
    settings = settings | {
        "grid": None,
        "layers": layers,
        "observations": tuple({"layer": f"s{step}", "step": step} | entry for step in maps),
        "calibrate": {"parameters": (FECUNDITY, SCALE), "runs": runs},
    }
    path = kudzu.scenario(settings)
    done = kudzu("calibrate", path, "-o", "fit.h5", "--overwrite", "--json", "--threads=1")
    return json.loads(done.stdout), done.stderr


def surveys(kudzu, settings, detect):
    """A quarter of the cells is not visited in each step."""
    abundance = kudzu.simulate(settings)["abundance"]
    rng = np.random.default_rng(settings["seed"])
    return {
        step: np.where(rng.random(SHAPE) < 0.25, np.nan, rng.binomial(abundance[step], detect))
        for step in STEPS
    }


@pytest.mark.optimised
def test_the_true_model_passes(kudzu):
    """With KUDZU_TRIALS=100 and -s it prints the figures that docs/validation.md gives."""
    passed = held = beat = 0
    for seed in range(1, TRIALS + 1):
        settings = outbreak(seed)
        found, said = backtest(kudzu, settings, surveys(kudzu, settings, 0.6), detect=0.6)
        test = found["backtest"]
        assert ("kudzu forecast" in said) == (found["verdict_kind"] != "reliable")
        passed += found["verdict_kind"] == "reliable"
        held += test["model"]["low"] <= test["new_cells"] <= test["model"]["high"]
        beat += test["model"]["log_loss"] < test["distance"]["log_loss"]
    print(f"of {TRIALS}, {passed} passed, {held} intervals held and {beat} beat distance")
    assert passed >= 0.9 * TRIALS


@pytest.mark.optimised
def test_a_model_that_lacks_the_wind_is_warned_of(kudzu):
    windy = outbreak()
    windy["dispersal"][0].update(toward="E", concentration=8, scale=150)
    found, said = backtest(kudzu, outbreak(), surveys(kudzu, windy, 1))
    assert found["verdict_kind"] in ("unreliable", "worse_than_distance")
    assert "worse than distance alone" in said
    assert "kudzu forecast" in said


def test_the_last_observation_is_held_out(kudzu):
    """If spread stops in the last step, the forecast of it must not know."""
    maps = {step: np.nan_to_num(m) for step, m in surveys(kudzu, outbreak(), 1).items()}
    maps[4] = maps[3]
    found, said = backtest(kudzu, outbreak(), maps, runs=200)
    test = found["backtest"]
    known = sum(maps.values()) > 0
    known[16, [12, 32, 52]] = True
    assert (test["time"], test["cells"], test["new_cells"]) == ("step 4", (~known).sum(), 0)
    assert test["model"]["low"] > 10
    assert found["verdict_kind"] == "unreliable"
    file = read_result(kudzu.folder / "fit.h5")
    assert file["reliability_cells"].sum(axis=0).tolist() == [test["cells"]] * 3
    printed = " ".join(kudzu("info", "fit.h5").stdout.split())
    assert found["verdict"] in printed
    assert f"{test['blur']['log_loss']:.4f}" in printed
    assert "kudzu forecast" in said


def test_one_observation_cannot_be_checked(kudzu):
    found, _ = backtest(kudzu, outbreak(), {2: surveys(kudzu, outbreak(), 1)[2]}, runs=200)
    assert found["verdict_kind"] == "unchecked"
    assert "could not be checked" in found["verdict"]
