"""An SI epidemic against ensembles of 2,000 runs of PoPS Core, at every step."""

import numpy as np
import pytest

from support.landscapes import plain_grid
from support.significance import assert_same_means, mean_and_error

POPS_REPLICATES = 2000
ENSEMBLES = {
    "golden_a": ({"kernel": "exponential", "scale": 80}, 1.2),
    "golden_b": ({"kernel": "cauchy", "scale": 25}, 1.0),
}


@pytest.mark.parametrize(("rng", "replicates"), [("philox", 2000), ("xorwow", 500)])
@pytest.mark.parametrize("name", ENSEMBLES)
def test_agrees_with_pops(kudzu, shared_data, name, rng, replicates):
    pops = np.genfromtxt(shared_data / "pops" / f"{name}.csv", delimiter=",", names=True)
    kernel, fecundity = ENSEMBLES[name]
    settings = {
        "rng": rng,
        "replicates": replicates,
        "grid": plain_grid(128, 128),
        "time": {"steps": len(pops) - 1},
        "population": {"capacity": 20, "fecundity": fecundity},
        "dispersal": (kernel,),
        "introductions": ({"row": 64, "col": 64, "count": 5},),
        "output": {"maps": False},
    }
    result = kudzu.simulate(settings, "--threads", 1)
    series = {
        "infected": result["total"].astype(float),
        "cells": result["occupied"].astype(float),
        "row": 127.5 - result["centroid_y"] / 100,
        "col": result["centroid_x"] / 100 - 0.5,
    }
    ours, theirs = {}, {}
    for column, samples in series.items():
        ours[column] = mean_and_error(samples)
        theirs[column] = pops[f"{column}_mean"], pops[f"{column}_sd"] / np.sqrt(POPS_REPLICATES)
    # The files lack the fourth moments that the error of a variance needs, so ours serve for both.
    # A Cauchy kernel leaves the centroid's variance to rare jumps, too few for this test.
    for column in "infected", "cells":
        variance, error = mean_and_error((series[column] - ours[column][0]) ** 2)
        their_error = error * np.sqrt(replicates / POPS_REPLICATES)
        ours[f"variance of {column}"] = variance, error
        theirs[f"variance of {column}"] = pops[f"{column}_sd"] ** 2, their_error
    assert_same_means(ours, theirs)
