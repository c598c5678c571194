"""How often a forecast's 90% intervals hold the truth, over simulated invasions.

python3 tests/measure_forecast_coverage.py [INVASIONS]
"""

import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import special

from support.driver import Kudzu, read_result
from support.simulated_records import CELL, Invasion, Truth

UNTIL, SIZE = 6, 60


def draw_invasion(number):
    """Every third is surveyed. One that hardly spreads, or fills the map, is drawn again."""
    random = np.random.default_rng(number)
    while True:
        truth = Truth(
            log_rate=random.normal(-4.6, 0.7),
            scale=CELL * np.exp(random.normal(0, 0.8)),
            shape=np.exp(random.normal(-0.3, 0.5)),
            year_effect_sd=abs(random.normal(0, 0.5)),
            cover=random.normal(0, 0.5),
            detection=special.expit(random.normal(0, 1)),
            people=random.normal(0, 0.6),
            visit_power=np.exp(random.normal(-0.7, 0.5)) if number % 3 == 2 else None,
        )
        invasion = Invasion(random.integers(2**32), truth, SIZE, UNTIL + 4)
        if 60 <= (invasion.recorded <= UNTIL).sum() <= SIZE**2 / 4:
            return invasion


def held(samples, value):
    low, high = np.quantile(samples, [0.05, 0.95])
    return low <= value <= high


def check(number):
    invasion = draw_invasion(number)
    with tempfile.TemporaryDirectory() as folder:
        kudzu = Kudzu(folder)
        scenario = kudzu.scenario(invasion.scenario(kudzu.folder, UNTIL))
        summary = kudzu.json("forecast", scenario, "-o", "forecast.nc", "--threads", 1)
        result = read_result(kudzu.folder / "forecast.nc")
    samples = dict(zip(result["parameter"], result["posterior"].T, strict=True))
    checks = {name: held(samples[name], value) for name, value in invasion.values(UNTIL).items()}
    unknown = invasion.recorded > UNTIL
    undetected = (unknown & (invasion.colonised <= UNTIL)).sum()
    checks["undetected cells"] = held(result["undetected_cells"][:, 0], undetected)
    for ahead in 1, 2, 3:
        new = (unknown & (invasion.recorded <= UNTIL + ahead)).sum()
        checks[f"new cells, {ahead} ahead"] = held(result["new_cells"][:, ahead], new)
    return checks, summary["verdict_kind"]


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(check, range(int(sys.argv[1]) if sys.argv[1:] else 100)))
    for name in dict.fromkeys(name for checks, _ in outcomes for name in checks):
        hits = [checks[name] for checks, _ in outcomes if name in checks]
        print(f"{name:22} {np.mean(hits):4.0%} of {len(hits)}")
    print("verdicts:", dict(Counter(verdict for _, verdict in outcomes)))
