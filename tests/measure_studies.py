#!/usr/bin/python3
"""Times whole studies, each as one process from its start to its written result.

They read the data that their scenarios in configs/ name. The program is $KUDZU, or else
build/kudzu. Other flags, such as --backend cpu, go to it.
"""

import argparse
import re
import statistics
import tempfile
import time

from support.driver import ROOT, Kudzu

STUDIES = {
    "oregon": ("run", "oregon.cfg", "--replicates", "1000"),
    "usa": ("run", "lanternfly-usa.cfg", "--replicates", "100"),
    "calibration": ("calibrate", "forecast/fit.cfg"),
    "search": ("optimise", "plans/search.cfg"),
    "eradication": ("optimise", "plans/eradicate.cfg"),
}


def time_study(name: str, flags: list[str]) -> tuple[float, str]:
    """The seconds that the process took, and the back end if `auto` chose it."""
    command, scenario, *own = STUDIES[name]
    with tempfile.TemporaryDirectory() as folder:
        output = "best.cfg" if command == "optimise" else "result.h5"
        line = command, ROOT / "configs" / scenario, "-o", output, *own, *flags
        began = time.monotonic()
        notes = Kudzu(folder)(*line, timeout=None).stderr
        seconds = time.monotonic() - began
    chosen = re.search(r"using the (\w+) back end", notes)
    return seconds, chosen[1] if chosen else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--repeats", type=int, default=1, help="the median is given")
    options, flags = parser.parse_known_args()

    for name in options.only:
        runs = [time_study(name, flags) for _ in range(options.repeats)]
        seconds = [each for each, _ in runs]
        spread = f"  ({min(seconds):.2f} to {max(seconds):.2f})" if len(runs) > 1 else ""
        print(f"{name:12} {runs[0][1]:5} {statistics.median(seconds):7.2f} s{spread}", flush=True)


if __name__ == "__main__":
    main()
