"""Where one traveller lands, drawn from SciPy's distributions, and what it crosses on the way."""

from functools import cache

import numpy as np
from scipy import stats

COMPASS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]

DISTANCES = {
    "exponential": lambda scale, _: stats.expon(scale=scale),
    "weibull": lambda scale, shape: stats.weibull_min(shape, scale=scale),
    "gaussian": lambda scale, _: stats.rayleigh(scale=scale),
    "cauchy": lambda scale, _: stats.halfcauchy(scale=scale),
    "lognormal": lambda scale, shape: stats.lognorm(shape, scale=scale),
    "power-law": lambda scale, shape: stats.lomax(shape, scale=scale),
    "2dt": lambda scale, shape: stats.burr12(2, shape, scale=scale),
    "exponential-power": lambda scale, shape: stats.gengamma(2 / shape, shape, scale=scale),
    "gamma": lambda scale, shape: stats.gamma(shape, scale=scale),
    "half-normal": lambda scale, _: stats.halfnorm(scale=scale),
    "logistic": lambda scale, _: stats.halflogistic(scale=scale),
    # PoPS's scale is the standard deviation, which is pi / 2 of SciPy's.
    "hyperbolic-secant": lambda scale, _: Folded(stats.hypsecant(scale=2 * scale / np.pi)),
}


class Folded:
    """The absolute value of a symmetric distribution."""

    def __init__(self, whole):
        self.whole = whole

    def cdf(self, r):
        return 2 * self.whole.cdf(np.minimum(r, 100 * self.whole.std())) - 1

    def ppf(self, p):
        return self.whole.ppf((1 + p) / 2)


def distance(entry):
    """The distribution of an entry's distance, before any `max_distance`."""
    if entry["kernel"] == "table":
        bins = np.diff(entry["probabilities"]), np.array(entry["distances"], float)
        return stats.rv_histogram(bins, density=False)
    family, shape = DISTANCES[entry["kernel"]], entry.get("shape")
    return family(entry.get("scale") or entry["median"] / family(1, shape).ppf(0.5), shape)


def heading(entry):
    """The mean direction, in radians clockwise from north."""
    direction = entry.get("toward", entry.get("wind_from", 0))
    degrees = 45 * COMPASS.index(direction) if isinstance(direction, str) else direction
    return np.radians(degrees + 180 * ("wind_from" in entry))


def shares(entries):
    """Each entry's share; one that has none takes the rest."""
    rest = 1 - sum(entry.get("share", 0) for entry in entries)
    return [entry.get("share", rest) for entry in entries]


def draw_offsets(rng, entry, row, col, shape, cell):
    """Rows south and columns east that each traveller from (row, col) goes."""
    count = len(row)
    if entry["kernel"] == "uniform":
        return rng.integers(shape[0], size=count) - row, rng.integers(shape[1], size=count) - col
    if entry["kernel"] == "matrix":
        weights = np.array(entry["weights"], float)
        picked = rng.choice(weights.size, count, p=weights.ravel() / weights.sum())
        south, east = np.unravel_index(picked, weights.shape)
        return south - weights.shape[0] // 2, east - weights.shape[1] // 2

    law = distance(entry)
    r = law.ppf(rng.random(count) * law.cdf(entry.get("max_distance", np.inf)))
    angle = rng.vonmises(heading(entry), entry.get("concentration", 0), count)
    start = rng.random((2, count)) if entry.get("start") == "anywhere" else (0.5, 0.5)
    width, height = cell
    south = np.floor(start[0] - r * np.cos(angle) / height)
    east = np.floor(start[1] + r * np.sin(angle) / width)
    return south.astype(np.int64), east.astype(np.int64)


@cache
def cells_touched(south, east):
    """Offsets of the cells that the segment to (south, east) touches, without the source."""
    return [
        (i, j)
        for i in range(min(0, south), max(0, south) + 1)
        for j in range(min(0, east), max(0, east) + 1)
        # The line meets a square unless all four of its corners lie strictly on one side.
        if (i, j) != (0, 0) and 2 * abs(i * east - j * south) <= abs(south) + abs(east)
    ]
