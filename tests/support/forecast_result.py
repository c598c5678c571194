"""A forecast's result with chosen figures, for what reads one. Fitting a real one is slow."""

import h5py
import numpy as np

from support.outbreaks import outbreak
from support.posteriors import add_array, add_map

METHODS = ["model", "pooled", "distance", "blur"]
LOG_LOSS = np.array([[0.1, 0.11, 0.2, 0.3], [0.3, 0.31, 0.5, 0.3]])

# The chance of presence from 2020 to 2023, and whether there is a record.
ZONES = {
    "Safe": ([0, 0, 0, 0.001], False),
    "Home": ([1, 1, 1, 1], True),
    "Later": ([0.02, 0.1, 0.2, 0.4], False),
    "<b>Next</b>": ([0.2, 0.45, 0.5, 0.8], False),
    "Hidden": ([0.6, 0.9, 0.99, 0.999], False),
}


def tables():
    """Each array's values and axes."""
    chances = np.array([chances for chances, _ in ZONES.values()], float)
    recorded = np.array([[recorded] * 4 for _, recorded in ZONES.values()], float)
    by_method = {"log_loss": LOG_LOSS, "brier": 0.01, "auc": 0.9, "low": 2, "high": 9}
    figures = {"median": [2500, 0.4], "q05": [800, 0.3], "q95": [4000, 0.5], "r_hat": [1, 1.4]}
    return (
        {
            "record_year": (["2019", "2020"], "record_year"),
            "recorded_cells": ([1, 2], "record_year"),
            "zone": ([f"z_{i}" for i in range(len(ZONES))], "zone"),
            "zone_name": (list(ZONES), "zone"),
            "horizon": (range(4), "horizon"),
            "zone_probability": (chances, "zone horizon"),
            "zone_probability_recorded": (recorded, "zone horizon"),
            "zone_cells": (chances * [100, 200, 300, 400], "zone horizon"),
            "method": (METHODS, "method"),
            "pool_weight": ([0.75, 0, 0, 0.25], "method"),
            "backtest": (range(2), "backtest"),
            "backtest_origin": (["2018", "2018"], "backtest"),
            "backtest_ahead": ([1, 2], "backtest"),
            "backtest_new_cells": ([5, 12], "backtest"),
            "reliability_bin": (range(2), "reliability_bin"),
            "parameter": (["scale", "detection"], "parameter"),
            "sample": (range(2), "sample"),
            "fitted_year": (["2019", "2020"], "fitted_year"),
            "year_effect": ([[0.5, 0], [-0.5, 0]], "sample fitted_year"),
        }
        | {f"parameter_{name}": (values, "parameter") for name, values in figures.items()}
        | {
            f"backtest_{name}": (np.broadcast_to(values, (2, 4)), "backtest method")
            for name, values in by_method.items()
        }
        | {
            f"reliability_{name}": ([[count] * 4, [0] * 4], "reliability_bin method")
            for name, count in (("cells", 100), ("expected", 10), ("observed", 12))
        }
    )


def write_forecast(kudzu, attributes=(), **changes):
    """An ensemble of cells of 1 ha gives it a grid, dates, `probability` and two series."""
    time = {"start": "2021-01-01", "steps": 3, "step_length": "1 year"}
    path = kudzu.run(outbreak(time=time, replicates=21, **changes), output="pest.nc")
    with h5py.File(path, "r+") as file:
        file.attrs.update(kudzu_study="forecast", verdict="So it <i>went</i>.", counted="cells")
        file.attrs.update(attributes)
        file.move("total", "new_cells")
        file.move("occupied", "undetected_cells")
        first = np.zeros((12, 17), "i2")
        first[4, 9:11] = 2019, 2020
        add_map(file, "first_recorded", first)
        for name, (values, axes) in tables().items():
            kind = h5py.string_dtype() if isinstance(values[0], str) else float
            add_array(file, name, np.array(values, kind), axes)
    return path
