#!/usr/bin/python3
"""Times a step of random combinations of features, and compares each with `abundance`.

It needs NumPy and h5py. The program is $KUDZU, or else build/kudzu. Other flags, such as
--backend cpu, go to `kudzu bench`.
"""

import argparse
import queue
import random
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from support.driver import BINARY, scenario_text

Settings = dict[str, Any]

STEPS, CELL, WEATHER_CELL = 9, 100, 8000
COSTLY = 15

LAYERS: dict[str, Settings] = {
    "quality": {"noise": {"seed": 1, "patch": 100}, "curve": ((0, 0.5), (1, 1))},
    "people": {"noise": {"seed": 2, "patch": 2000}, "curve": ((0, 1), (0.9, 10), (1, 1000))},
    "open": {"noise": {"seed": 3, "patch": 5000}, "curve": ((0.04, 0), (0.05, 1))},
    "rough": {"noise": {"seed": 4, "patch": 2000}, "curve": ((0, 0.7), (1, 0.99))},
    "weather": {
        "files": [f"week{week}.asc" for week in range(STEPS)],
        "start": "2020-01-01",
        "step_length": "1 week",
    },
}
NEAR = (
    {"kernel": "exponential", "scale": 80},
    {"kernel": "gaussian", "scale": 150},
    {"kernel": "weibull", "scale": 120, "shape": 1.5},
)
FAR = (
    {"kernel": "cauchy", "scale": 2000},
    {"kernel": "2dt", "scale": 1000, "shape": 1.2},
    {"kernel": "power-law", "scale": 1500, "shape": 1.8},
)
NEIGHBOURS = {"kernel": "matrix", "weights": ([1, 1, 1], [1, 0, 1], [1, 1, 1])}


@dataclass
class Combination:
    """A full map, with features that follow from `chance` alone."""

    chance: random.Random
    features: list[str] = field(default_factory=list)

    def has(self, feature: str, probability: float) -> bool:
        if drawn := self.chance.random() < probability:
            self.features.append(feature)
        return drawn

    def population(self, capacity: int, weather: bool) -> Settings:
        population: Settings = {"capacity": capacity, "survival": "quality", "fecundity": 1}
        if weather:
            population |= {"fecundity": (2, "weather"), "establishment": "weather"}
        if self.has("stages", 0.35):
            young = {"name": "egg", "survival": 0.8, "advance": 0.5}
            young["uses_capacity"] = self.has("young-compete", 0.4)
            middle = {"name": "nymph", "advance": 0.4}
            adult = {"name": "adult", "fecundity": 2, "kills_host": self.has("host-death", 0.25)}
            return population | {"stages": (young, middle, adult)}
        if capacity > 1 and self.has("beverton-holt", 0.25):
            return population | {"competition": "beverton-holt", "survival": 0.4}
        if capacity > 1 and self.has("ricker", 0.25):
            return population | {"competition": "ricker", "survival": 0.4}
        if self.has("host-death", 0.2):
            stage = {"name": "adult", "fecundity": 1, "kills_host": True}
            return population | {"survival": 0.9, "stages": (stage,)}
        return population

    def land(self) -> Settings:
        """What acts on every kernel."""
        land: Settings = {}
        if self.has("attraction", 0.3):
            land["attraction"] = "people"
        if self.has("sharp-barrier", 0.2):
            land["permeability"] = "open"
        elif self.has("fractional-barrier", 0.2):
            land["permeability"] = "rough"
        return land

    def management(self, cells: int) -> Settings:
        """The budget pays for the survey, and for culling a tenth of the map."""
        cull = {"where": "detected", "buffer": CELL, "every": 1, "kill": 0.8, "cost_per_ha": 100}
        return {
            "surveys": ({"every": 1, "detect": 0.1, "cost_per_ha": 1},),
            "treatments": (cull,),
            "budget": {"per_step": 11.0 * cells},
        }

    def scenario(self, side: int) -> Settings:
        capacity = self.chance.choice([1, 20, 100, 100, 1000, 50_000, 5_000_000])
        near = self.chance.choice(NEAR)
        self.features += [f"capacity-{capacity}", str(near["kernel"])]
        weather = self.has("weather", 0.3)
        population = self.population(capacity, weather)
        land = self.land()
        wind = {"toward": "NE", "concentration": 2} if self.has("wind", 0.3) else {}
        # Each far jump is drawn, so their number is held to about one for every ten cells.
        rare = min(0.01, 0.1 / capacity)
        dispersal = [near | wind | land]
        if self.has("fat-tail", 0.45):
            dispersal.append(self.chance.choice(FAR) | wind | land | {"share": rare})
        if self.has("movement", 0.3):
            walk = NEIGHBOURS if self.chance.random() < 0.6 else NEAR[0]
            self.features[-1] += f"-{walk['kernel']}"
            movement = [walk | land | {"share": 0.5}]
            if self.has("far-movement", 0.4):
                movement.append(FAR[0] | land | {"share": rare})
            population["movement"] = tuple(movement)
        start: Settings = {"fraction": 0.5, "count": max(1, capacity // 5)}
        if "stages" in population:
            start["stage"] = "adult"
        calendar = {"start": "2020-01-01", "step_length": "1 week"} if weather else {}
        settings = {
            "grid": {"rows": side, "cols": side, "cell_size": CELL},
            "time": {"steps": STEPS} | calendar,
            "population": population,
            "dispersal": tuple(dispersal),
            "introductions": (start,),
            "output": {"maps": False},
        } | (self.management(side * side) if self.has("management", 0.25) else {})
        used = {name: layer for name, layer in LAYERS.items() if repr(name) in repr(settings)}
        return settings | {"layers": used or None}


def write_weather(folder: Path, side: int) -> None:
    cells = -(-side * CELL // WEATHER_CELL) + 2
    corner = f"xllcorner {-WEATHER_CELL}\nyllcorner {-WEATHER_CELL}"
    header = f"ncols {cells}\nnrows {cells}\n{corner}\ncellsize {WEATHER_CELL}"
    weeks = np.random.default_rng(1).uniform(0.5, 0.9, (STEPS, cells, cells))
    for name, values in zip(LAYERS["weather"]["files"], weeks, strict=True):
        np.savetxt(folder / name, values, "%.3f", header=header, comments="")


def write_scenarios(folder: Path, numbers: list[int], seed: int, side: int) -> dict[str, str]:
    """The features of each, by the name of its file."""
    write_weather(folder, side)
    features = {}
    for number in numbers:
        combination = Combination(random.Random(f"{seed} {number}"))
        text = scenario_text(combination.scenario(side))
        features[f"{number}.cfg"] = " ".join(combination.features)
        (folder / f"{number}.cfg").write_text(f"# {features[f'{number}.cfg']}\n{text}")
    return features


def bench(cases: list[str], flags: list[str], folder: Path, limit: float) -> Iterator[float | str]:
    """The milliseconds of a step of each case in turn, until one gives a reason in their place."""
    lines: queue.Queue[str] = queue.Queue()
    with subprocess.Popen(
        [BINARY, "bench", *cases, *flags],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:

        def read() -> None:
            for line in process.stdout or ():
                lines.put(line)
            lines.put("error: the program ended")

        threading.Thread(target=read, daemon=True).start()
        try:
            for _ in cases:
                words: list[str] = []
                while words[2:3] != ["x"] and words[:1] != ["error:"]:
                    words = lines.get(timeout=limit).split()
                if words[0] == "error:":
                    yield " ".join(words)
                    return
                yield float(words[4])
        except queue.Empty:
            yield f"over {limit:g} s in all"
        finally:
            process.kill()


def time_all(
    cases: list[str], flags: list[str], folder: Path, limit: float
) -> Iterator[tuple[str, float | str]]:
    """A process takes as many cases as it can, since opening a GPU is slow."""
    left = list(cases)
    while left:
        for outcome in bench(list(left), flags, folder, limit):
            yield left.pop(0), outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--only", type=int, nargs="+", help="these combinations, counted from 1")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--side", type=int, default=8000)
    parser.add_argument("--limit", type=float, default=8, help="seconds for each, with its set-up")
    parser.add_argument("--print", action="store_true", help="print the scenarios, and time none")
    parser.add_argument("--write", type=Path, help="write them and their weather to this folder")
    options, flags = parser.parse_known_args()
    numbers = options.only or list(range(1, options.count + 1))
    flags += ["--set", f"grid.rows={options.side}", "--set", f"grid.cols={options.side}"]

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.write or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        features = write_scenarios(folder, numbers, options.seed, options.side)
        if options.print:
            print(*((folder / name).read_text() for name in features), sep="\n", end="")
        if options.print or options.write:
            return
        outcomes = time_all(["abundance", *features], flags, folder, options.limit)
        _, plain = next(outcomes)
        if isinstance(plain, str):
            raise SystemExit(f"abundance: {plain}")
        print(f"abundance takes {plain:.3f} ms a step\n\n    ms a step   x abundance")
        costly = []
        for name, outcome in outcomes:
            number = Path(name).stem
            if isinstance(outcome, str) or outcome > COSTLY * plain:
                costly.append(number)
            if isinstance(outcome, str):
                print(f"{number:>3} {'-':>9} {'-':>13}  {features[name]}: {outcome}", flush=True)
            else:
                ratio = outcome / plain
                print(f"{number:>3} {outcome:9.2f} {ratio:13.1f}  {features[name]}", flush=True)
        print(f"\nover {COSTLY} times abundance, or not timed: {' '.join(costly) or 'none'}")


if __name__ == "__main__":
    main()
