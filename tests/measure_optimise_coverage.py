#!/usr/bin/python3
"""How often the 95% intervals of winners hold the truth, on the Oregon plans.

Each seed is a whole search of configs/plans/search.cfg, with a winner for each of four budgets. A
winner's truth is from many replicates of its scenario under another seed. The program is $KUDZU, or
else build/kudzu.
"""

import argparse
import tempfile
from collections import defaultdict

import numpy as np

from support.driver import ROOT, Kudzu, read_result

TRUTH_SEED = 10**6


def many_runs(kudzu: Kudzu, winner: dict, replicates: int) -> dict[str, np.ndarray]:
    flags = "--replicates", replicates, "--seed", TRUTH_SEED, "--set=output.maps=false"
    result = read_result(kudzu.run(kudzu.folder / winner["file"], *flags))
    return {
        "damage": result["impact_trees"][:, 1:].sum(axis=1),
        "area": result["occupied"][:, -1] / 100,
        "cost": result["cost"].sum(axis=1),
        "eradication": result["total"][:, -1] == 0,
    }


def mean_of_worst(values: np.ndarray, tail: float) -> float:
    return np.sort(values)[-round(tail * len(values)) :].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("searches", type=int, help="of each goal")
    parser.add_argument("--replicates", type=int, default=50)
    parser.add_argument("--goals", nargs="+", default=["damage", "area", "damage:0.1"])
    parser.add_argument("--truth", type=int, default=3000, help="replicates for a winner's truth")
    options = parser.parse_args()

    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        kudzu = Kudzu(folder)
        for number, goal in enumerate(options.goals):
            name, _, tail = goal.partition(":")
            line = "optimise", ROOT / "configs/plans/search.cfg", "-o", "best.cfg", "--overwrite"
            line += f"--set=optimise.minimise={name}", f"--set=optimise.tail={tail or 1}"
            line += "--replicates", options.replicates
            covered = defaultdict(list)
            for seed in range(number * options.searches, (number + 1) * options.searches):
                for winner in kudzu.json(*line, "--seed", seed)["best"]:
                    plan = winner["budget"], *winner["parameters"].values()
                    if plan not in runs:
                        runs[plan] = many_runs(kudzu, winner, options.truth)
                    truths = {key: runs[plan][key].mean() for key in ("cost", "eradication")}
                    truths["outcome"] = mean_of_worst(runs[plan][name], float(tail or 1))
                    for key, truth in truths.items():
                        covered[key].append(winner[key]["low"] <= truth <= winner[key]["high"])
            for key, hits in covered.items():
                budgets = " ".join(f"{share:6.1%}" for share in np.reshape(hits, (-1, 4)).mean(0))
                print(
                    f"{goal:11} {key:11} {np.mean(hits):6.1%} of {len(hits)}; by budget {budgets}"
                )


if __name__ == "__main__":
    main()
