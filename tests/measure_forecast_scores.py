"""Forecasts of real invasions from earlier years, scored by `kudzu compare` on what followed.

python3 tests/measure_forecast_scores.py [lanternfly] [raccoon] [surveys]
"""

import sys
import tempfile

import numpy as np

from support.driver import ROOT, SHARED_DATA, Kudzu, read_result

EXAMPLES = ROOT / "configs" / "forecast"
LANTERNFLY = SHARED_DATA / "lanternfly"
SURVEYS = LANTERNFLY / "lyde_10k.csv"
ESTABLISHED = "--column", "present=lyde_established"

# The scenario, the origins, the last year, and the truth with its flags.
CASES = {
    "lanternfly": (
        EXAMPLES / "lanternfly.cfg",
        range(2018, 2022),
        2023,
        (LANTERNFLY / "first_established_year.tif", "--year-starts", 5),
    ),
    "raccoon": (
        EXAMPLES / "raccoon.cfg",
        range(2016, 2023, 2),
        2025,
        (SHARED_DATA / "raccoon" / "occurrences.txt", "--column", "count="),
    ),
    "surveys": (
        {
            "layers": {"suitability": LANTERNFLY / "suitability.tif"},
            "forecast": {
                "records": SURVEYS,
                "columns": {"present": "lyde_established"},
                "habitat": "suitability",
                "visits": True,
                "years": 3,
            },
        },
        range(2018, 2022),
        2023,
        (SURVEYS, "--mask", SURVEYS, *ESTABLISHED),
    ),
}


def score_origin(kudzu, scenario, origin, last, truth):
    """For each year ahead: the log loss of the map and of the rivals, and if the interval held."""
    path = scenario if not isinstance(scenario, dict) else kudzu.scenario(scenario)
    kudzu("forecast", path, "--set", f"forecast.until={origin}", "-o", f"{origin}.nc")
    scores = kudzu.json("compare", f"{origin}.nc", *truth, "--until", min(origin + 3, last))
    counts = read_result(kudzu.folder / f"{origin}.nc")["new_cells"]
    for row in scores["observations"]:
        low, high = np.quantile(counts[:, int(row["step"])], [0.05, 0.95])
        losses = [1000 * row[name]["log_loss"] for name in ("model", "distance", "blur")]
        yield [*losses, low <= row["new_cells"] <= high]


def main(names):
    print(
        f"{'log loss x 1000':16}{'forecast':>10}{'distance':>10}{'blur':>10}  intervals that held"
    )
    for name in names:
        scenario, origins, last, truth = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            runs = (score_origin(Kudzu(folder), scenario, year, last, truth) for year in origins)
            rows = np.array([row for run in runs for row in run])
        losses = "".join(f"{loss:10.1f}" for loss in rows[:, :3].mean(0))
        print(f"{name:16}{losses}  {rows[:, 3].sum():.0f} of {len(rows)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
