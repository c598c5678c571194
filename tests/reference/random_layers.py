"""A layer that each replicate draws: SciPy's quantiles of a normal AR(1) series."""

import numpy as np
from scipy import special, stats


def law(distribution, mean, sd):
    """The distribution with this mean and standard deviation, before it is cut at 0."""
    if distribution == "normal":
        return stats.norm(mean, sd)
    if distribution == "beta":
        size = mean * (1 - mean) / sd**2 - 1
        return stats.beta(mean * size, (1 - mean) * size)
    spread = 1 + (sd / mean) ** 2
    return stats.lognorm(np.sqrt(np.log(spread)), scale=mean / np.sqrt(spread))


class RandomLayer:
    """One draw serves the map, or with `patch = 0` each cell has its own."""

    def __init__(self, keys, land):
        self.keys, self.land = keys, land
        self.size = land.replicates, *{None: (1, 1), 0: land.shape}[keys.get("patch")]
        self.deviates = land.rng.normal(size=self.size)
        self.values = self.quantiles()

    def next_update(self):
        new_year = self.land.step % 12 == 1
        if {"step": True, "year": new_year, "replicate": False}[self.keys.get("each", "step")]:
            kept, fresh = self.keys.get("autocorrelation", 0), self.land.rng.normal(size=self.size)
            self.deviates = kept * self.deviates + np.sqrt(1 - kept**2) * fresh
        self.values = self.quantiles()

    def quantiles(self):
        mean, sd = (self.land.map(self.keys[key]) for key in ("mean", "sd"))
        values = law(self.keys.get("distribution"), mean, sd).ppf(special.ndtr(self.deviates))
        return np.maximum(values, 0)
