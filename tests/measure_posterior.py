#!/usr/bin/python3
"""Times `kudzu run --posterior` on a made-up forecast of SIDE x SIDE cells.

It needs NumPy and h5py. The program is $KUDZU, or else build/kudzu. Other flags go to it.
"""

import argparse
import tempfile

import numpy as np

from support.driver import Kudzu
from support.posteriors import Posterior, landscape, outbreak

SAMPLES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=8000)
    parser.add_argument("--replicates", type=int, default=SAMPLES)
    parser.add_argument("--steps", type=int, default=10)
    options, flags = parser.parse_known_args()

    shape = options.side, options.side
    habitat, people, slope = landscape(shape)
    recorded, states = outbreak(shape, SAMPLES, radius=options.side // 10)
    covariates = {"people": (people, np.linspace(0.5, 0.7, SAMPLES)), "slope": (slope, 0.3)}
    scales = np.linspace(1200, 1800, SAMPLES)
    model = Posterior(states, -4.5, scales, 0.7, 0.3, habitat, covariates, recorded)

    with tempfile.TemporaryDirectory() as folder:
        kudzu = Kudzu(folder)
        plan = {"posterior": {"file": model.write(kudzu)}, "output": {"maps": False}}
        for steps in 1, options.steps:
            path = kudzu.scenario(plan | {"time": {"steps": steps}})
            line = "run", path, "--replicates", options.replicates, "--overwrite", *flags
            summary = kudzu.json(*line)
            each = summary["simulating_seconds"] / options.replicates
            print(
                f"{summary['backend']}, {steps:3} steps: {1e3 * each:9.1f} ms a replicate, "
                f"{summary['seconds']:7.2f} s in all"
            )


if __name__ == "__main__":
    main()
