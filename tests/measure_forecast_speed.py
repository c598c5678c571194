"""The time and memory of a forecast of a large simulated invasion, with ten years of records.

python3 tests/measure_forecast_speed.py [SIDE]
"""

import resource
import sys
import tempfile
import time

from support.driver import Kudzu, read_result
from support.simulated_records import Invasion, Truth

UNTIL = 9

if __name__ == "__main__":
    side = int(sys.argv[1]) if sys.argv[1:] else 1000
    truth = Truth(log_rate=-4.3, scale=2500, shape=0.7, year_effect_sd=0.15)
    invasion = Invasion(1, truth, side, UNTIL + 1, sources=side // 8)
    with tempfile.TemporaryDirectory() as folder:
        kudzu = Kudzu(folder)
        scenario = kudzu.scenario(invasion.scenario(kudzu.folder, UNTIL, years=5))
        began = time.monotonic()
        print(kudzu("forecast", scenario, "-o", "forecast.nc", timeout=None).stdout)
        seconds = time.monotonic() - began
        result = read_result(kudzu.folder / "forecast.nc")
    values = invasion.values(UNTIL)
    columns = (result[f"parameter{part}"] for part in ("", "_q05", "_q95", "_r_hat"))
    for name, low, high, r_hat in zip(*columns, strict=True):
        print(f"{name:16} {values[name]:8.4g}  fitted {low:.4g} to {high:.4g}, R-hat {r_hat:.2f}")
    colonised, recorded = (invasion.colonised <= UNTIL).sum(), (invasion.recorded <= UNTIL).sum()
    print(f"{recorded} cells were recorded, and {colonised - recorded} undetected")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(f"{seconds:.0f} s, {peak / 1e9:.2f} GB")
