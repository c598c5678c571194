#!/usr/bin/env python3
"""Times four cases of `kudzu bench` as a user of JAX would write them, beside kudzu.

Each is one compiled function, with JAX's own samplers. Both programs get the same layer, and their
last totals must agree. It needs JAX and h5py. The program is $KUDZU, or else build/kudzu. Other
flags, such as --backend cpu, go to it.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random

from support.driver import ROOT, Kudzu, read_result

Stages = tuple[Array, ...]
Step = Callable[[Stages, Array, Array], Stages]

FIRST_TIMED = 5


def matrix_weights() -> Any:
    weights = np.exp(-np.hypot(*np.mgrid[-3:4, -3:4]))
    return weights / weights.sum()


def exponential_weights(scale: float = 0.8, reach: int = 7) -> Any:
    """The share that lands in each cell. The last 0.01% is cut off, which kudzu does not do."""
    quantiles = (np.arange(4000) + 0.5) / 4000
    ends = np.outer(-scale * np.log(quantiles), np.exp(2j * np.pi * (np.arange(360) + 0.5) / 360))
    edges = np.arange(-reach - 0.5, reach + 1)
    counts = np.histogram2d(ends.real.ravel(), ends.imag.ravel(), (edges, edges))[0]
    return counts / counts.sum()


MATRIX, EXPONENTIAL = matrix_weights(), exponential_weights()


def shifted(values: Array, down: int, across: int) -> Array:
    return jax.lax.pad(values, 0.0, ((down, -down, 0), (across, -across, 0)))


def spread(output: Array, weights: Any) -> Array:
    """XLA fuses this sum of slices into one pass."""
    side, padded = len(output), jnp.pad(output, len(weights) // 2)
    taps = zip(*np.nonzero(weights), strict=True)
    terms = (float(weights[y, x]) * padded[y : y + side, x : x + side] for y, x in taps)
    return sum(terms, jnp.zeros_like(output))


def cauchy_jumps(key: Array, counts: Array, scale: float, most_a_cell: float) -> Array:
    """Where they land. Shapes are fixed, so there is room for a number of jumps that is given."""
    side, most = len(counts), int(most_a_cell * counts.size)
    flat = counts.ravel().astype(jnp.int32)
    sources = jnp.repeat(jnp.arange(flat.size), flat, total_repeat_length=most)
    quantile, turn = random.uniform(key, (2, most))
    distance, angle = scale * jnp.tan(jnp.pi / 2 * quantile), 2 * jnp.pi * turn
    row = sources // side + jnp.round(distance * jnp.cos(angle))
    col = sources % side + jnp.round(distance * jnp.sin(angle))
    lands = (jnp.arange(most) < flat.sum()) & (jnp.minimum(row, col) >= 0)
    row = jnp.where(lands & (jnp.maximum(row, col) < side), row, side)
    return jnp.zeros_like(counts).at[row.astype(int), col.astype(int)].add(1, mode="drop")


def survive_and_recruit(key: Array, counts: Array, survival: Array, pressure: Array) -> Stages:
    dying, arriving = random.split(key)
    alive = random.binomial(dying, counts, survival)
    return (alive + random.binomial(arriving, 100 - alive, -jnp.expm1(-pressure / 100)),)


def abundance(stages: Stages, quality: Array, key: Array) -> Stages:
    return survive_and_recruit(key, stages[0], quality, spread(stages[0], MATRIX))


def gravity(stages: Stages, maps: Array, key: Array) -> Stages:
    quality, people, in_reach = maps
    pressure = people * spread(stages[0] / in_reach, EXPONENTIAL)
    return survive_and_recruit(key, stages[0], quality, pressure)


def staged(stages: Stages, quality: Array, key: Array) -> Stages:
    eggs, nymphs, adults = stages
    keys = iter(random.split(key, 8))
    output, far_share = 2 * adults, 1e-4
    flying = random.poisson(next(keys), far_share * output).astype(float)
    landed = cauchy_jumps(next(keys), flying, 20, 0.02)
    laid = random.poisson(next(keys), (1 - far_share) * spread(output, EXPONENTIAL)) + landed
    eggs = random.binomial(next(keys), eggs, 0.6)
    nymphs = random.binomial(next(keys), nymphs, quality)
    adults = random.binomial(next(keys), adults, 0.7)
    hatching = jnp.minimum(random.binomial(next(keys), eggs, 0.5), 100 - nymphs - adults)
    maturing = random.binomial(next(keys), nymphs, 0.4)
    return eggs - hatching + laid, nymphs + hatching - maturing, adults + maturing


def movers(stages: Stages, winter: Array, key: Array) -> Stages:
    (before,) = stages
    keys = iter(random.split(key, 13))
    alive = random.binomial(next(keys), before, 0.3)
    flying = random.binomial(next(keys), alive, 0.001)
    walking = random.binomial(next(keys), alive - flying, 0.5 / 0.999)
    after = alive - flying - walking + cauchy_jumps(next(keys), flying, 10, 0.3)
    neighbours = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    for done, offset in enumerate(neighbours):
        these = walking if done == 7 else random.binomial(next(keys), walking, 1 / (8 - done))
        after, walking = after + shifted(these, *offset), walking - these
    crowding = 1 + (3 / 0.7 - 1) * before / 1000
    after += random.poisson(next(keys), 3 * before / crowding)
    return (after * random.bernoulli(next(keys), winter),)


@dataclass
class Case:
    step: Step
    stage_count: int
    count: int  # of the last stage, in half of the cells
    layers: dict[str, tuple[int, list[float], list[float]]]  # a patch in cells, and a curve


QUALITY = 1, [0.0, 1.0], [0.5, 1.0]
CASES = {
    "abundance": Case(abundance, 1, 20, {"quality": QUALITY}),
    "staged": Case(staged, 3, 20, {"quality": QUALITY}),
    "movers": Case(movers, 1, 500, {"winter": (50, *QUALITY[1:])}),
    "gravity": Case(
        gravity, 1, 20, {"quality": QUALITY, "people": (20, [0, 0.9, 1], [1, 10, 1000])}
    ),
}


def write_layers(case: Case, folder: Path, side: int) -> tuple[Array, list[str]]:
    """The maps that a step reads, and the flags that give kudzu the same."""
    maps, flags = [], []
    for name, (patch, *curve) in case.layers.items():
        coarse = np.random.default_rng(patch).integers(201, size=(-(-side // patch),) * 2)
        codes = coarse.astype(np.uint8).repeat(patch, 0).repeat(patch, 1)[:side, :side]
        with h5py.File(folder / f"{name}.h5", "w") as file:
            file[name] = codes
        for setting in "noise=", f"file={name}.h5", "range=[0, 200]":
            flags += ["--set", f"layers.{name}.{setting}"]
        maps.append(jnp.asarray(np.interp(np.arange(201) / 200, *curve), float)[codes])
    if "people" in case.layers:
        maps.append(jax.jit(lambda people: spread(people, EXPONENTIAL))(maps[-1]))
    return jnp.stack(maps).squeeze(), flags


def prepare(name: str, side: int, flags: list[str]) -> tuple[Any, Stages, Array, float]:
    """The compiled step with its first state and its maps, and kudzu's last total."""
    case = CASES[name]

    def step(stages: Stages, maps: Array, key: Array) -> tuple[Stages, Array]:
        after = case.step(stages, maps, key)
        return after, jnp.stack([counts.sum() for counts in after]).sum()

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as beside:
        maps, layers = write_layers(case, Path(folder), side)
        scenario = ROOT / "configs" / "bench" / f"{name}.cfg"
        result = beside.submit(Kudzu(folder).run, scenario, *layers, *flags)
        last = random.bernoulli(random.key(0), shape=(side, side)).astype(float) * case.count
        stages = (*[jnp.zeros_like(last)] * (case.stage_count - 1), last)
        compiled = jax.jit(step).lower(stages, maps, random.key(0)).compile()
        return compiled, stages, maps, float(read_result(result.result())["total"].ravel()[-1])


def time_steps(step: Any, stages: Stages, maps: Array, steps: int) -> tuple[float, float]:
    """The milliseconds of the median step, each with its total fetched, and the last total."""
    seconds = []
    for key in list(random.split(random.key(1), steps)):
        began = time.perf_counter()
        stages, total = step(stages, maps, key)
        total = float(total)
        seconds.append(time.perf_counter() - began)
    return 1e3 * statistics.median(seconds[FIRST_TIMED - 1 :]), total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--side", type=int, default=8000)
    parser.add_argument("--steps", type=int, default=8, help=f"timed from step {FIRST_TIMED}")
    options, flags = parser.parse_known_args()
    side = options.side
    for setting in f"grid.rows={side}", f"grid.cols={side}", f"time.steps={options.steps}":
        flags += ["--set", setting]
    # JAX would take most of the card's memory, which kudzu needs too.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

    with ThreadPoolExecutor() as pool:
        prepared = list(pool.map(lambda name: prepare(name, side, flags), options.only))
    bench = Kudzu(ROOT).json("bench", *options.only, *flags)
    own = {case["name"]: case["ms_per_step"] for case in bench["cases"]}
    print(f"JAX on {jax.devices()[0].device_kind}, and kudzu on {bench['hardware']}\n")
    print(f"{'case':10} {'JAX, ms':>9} {'kudzu, ms':>10} {'ratio':>7} {'JAX total over kudzu':>21}")
    differing = []
    for name, (step, stages, maps, expected) in zip(options.only, prepared, strict=True):
        ms, total = time_steps(step, stages, maps, options.steps)
        print(
            f"{name:10} {ms:9.2f} {own[name]:10.3f} {ms / own[name]:7.1f} {total / expected:21.5f}"
        )
        # Chance moves a total by about 1 / side, and sums in single precision a little more.
        if abs(total / expected - 1) > 5 / side + 1e-4:
            differing.append(name)
    if differing:
        raise SystemExit(f"the totals differ in {', '.join(differing)}")


if __name__ == "__main__":
    main()
