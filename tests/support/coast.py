"""A small coast on which kudzu and the reference model are compared."""

import numpy as np

from support.significance import mean_and_error

REPLICATES = 1500
SHAPE = 7, 9
CELL = 100, 80


def make_layers():
    rng = np.random.default_rng(1)
    row, col = np.indices(SHAPE)
    hosts = rng.integers(2, 16, SHAPE).astype(float)
    hosts[4:, 7:] = hosts[0, 0] = np.nan  # the sea
    lush = hosts.copy()
    hosts[2, 5] = 0
    return {
        "hosts": hosts,
        "lush": lush,
        "patches": np.sign(hosts),
        "thinning": np.array([np.floor(hosts * left) for left in (1, 1, 0.5, 0.5, 0.25, 1)]),
        "start": np.where((col < 5) & (hosts > 0), rng.integers(0, 9, SHAPE), 0),
        "warmth": 0.5 + col / 16,
        "moisture": 1 - row / 16,
        "ground": np.where(row + col == 7, 0.25, rng.choice([1, 0.75], SHAPE)),
        "people": rng.choice([0.5, 1, 4], SHAPE),
        "effort": rng.choice([0, 0.25, 0.5, 1], SHAPE),
        "public": (col + 2 * row) % 5 > 1,
        "county": 1 + row // 4 * 3 + col // 3,
        "cordon": col < 6,
    }


LAYERS = make_layers()
MONTHS = {"start": "2021-01-01", "end": "2021-06-30", "step_length": "1 month"}

NEAR = {"kernel": "exponential", "scale": 90, "toward": "E", "concentration": 0.8}
FAR = {"kernel": "cauchy", "scale": 250}
NEIGHBOURS = {"kernel": "matrix", "weights": ([1, 1, 2], [1, 0, 3], [1, 1, 1])}
WANDERING = (NEIGHBOURS | {"share": 0.4}, FAR | {"share": 0.1})


def case(population=None, **settings):
    usual = {"capacity": "hosts", "survival": 0.8, "fecundity": 0.9}
    population = usual | (population or {})
    return {
        "replicates": REPLICATES,
        "grid": {"like": "start", "edge": settings.pop("edge", "absorbing")},
        "time": {"steps": 5},
        "population": {key: value for key, value in population.items() if value is not None},
        "dispersal": (NEAR, FAR | {"share": 0.15}),
        "introductions": ({"layer": "start"},),
        "output": {"maps": False},
    } | settings


def layers_of(settings):
    return {name: layer for name, layer in LAYERS.items() if repr(name) in repr(settings)}


def summarise(series, names):
    """Means over replicates, and for the total its variance too: it shows a wrong correlation."""
    summary = {name: mean_and_error(series[name].astype(float)) for name in names}
    total = series["total"].astype(float)
    return summary | {"variance of total": mean_and_error((total - total.mean(axis=0)) ** 2)}
