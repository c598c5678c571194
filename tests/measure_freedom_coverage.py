"""How often the 95% interval of `freedom` holds the exact chance, at the worst number of surveys.

KUDZU=build/kudzu python3 tests/measure_freedom_coverage.py [SEEDS]
"""

import sys
import tempfile

import numpy as np

from science.test_freedom import filtered
from support.driver import Kudzu
from support.incursions import CULL, incursion

# The prior, the count, and the chances or rates of detection, survival, birth and death by a cull.
CASES = {
    "static": (0.5, 1, 0.5, 1, 0, 0),
    "seldom free": (0.95, 1, 0.4, 1, 0, 0),
    "breeds and is culled": (0.8, 2, 0.2, 0.8, 0.5, 0.7),
    "thinned clear runs": (0.9, 1, 0.5, 1, 0, 0.05),
}
STEPS = 10


def main(seeds=200):
    with tempfile.TemporaryDirectory() as folder:
        kudzu = Kudzu(folder)
        for name, (prior, count, detect, survival, fecundity, kill) in CASES.items():
            exact = np.array(filtered(prior, count, detect, STEPS, survival, fecundity, kill))
            population = {"competition": "none", "survival": survival, "fecundity": fecundity}
            settings = incursion(prior, count, detect, STEPS, replicates=100, population=population)
            settings["treatments"] = (CULL | {"kill": kill},) if kill else None
            runs = [kudzu.simulate(settings, f"--seed={n}", "--threads=1") for n in range(seeds)]
            low = np.mean([exact < run["freedom_low"] for run in runs], axis=0)
            high = np.mean([exact > run["freedom_high"] for run in runs], axis=0)
            print(f"{name}: holds {1 - (low + high).max():.1%}, claims too much {low.max():.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
