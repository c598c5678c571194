"""Scenarios on landscapes given as arrays, and what dispersal theory expects of them."""

import numpy as np

from reference import kernels


def simulate_on(kudzu, settings, layers, cell=(100, 100)):
    """Runs `settings` with these arrays as its layers. NaN is no data; a stack is monthly."""
    specs = {}
    for name, layer in layers.items():
        values = np.asarray(layer, np.float32)
        if values.ndim == 2:
            specs[name] = {"file": kudzu.raster(f"{name}.tif", values, cell=cell).name}
        else:
            months = list(enumerate(values, 1))
            specs[name] = {
                "files": [kudzu.raster(f"{name}{m}.tif", v, cell=cell).name for m, v in months],
                "dates": [f"2021-{m:02}-01" for m, _ in months],
            }
    specs |= settings.get("layers") or {}
    # These maps are too small to gain from threads.
    return kudzu.simulate(settings | {"layers": specs or None}, "--threads", 1)


def plain_grid(rows, cols, edge="absorbing"):
    return {"rows": rows, "cols": cols, "cell_size": 100, "edge": edge}


def landing_chances(entry, reach, cell=(100, 100), rays=4096):
    """The chance to land in each cell up to `reach` rows and columns from the source.

    Follows rays from the start, and gives each cell the distance distribution's mass between the
    points where the ray enters and leaves it.
    """
    if entry.get("start") == "anywhere":
        nodes, weights = np.polynomial.legendre.leggauss(12)
        return sum(
            wy * wx / 4 * follow_rays(entry, reach, cell, rays // 8, (y / 2, x / 2))
            for y, wy in zip(nodes, weights, strict=True)
            for x, wx in zip(nodes, weights, strict=True)
        )
    return follow_rays(entry, reach, cell, rays, (0, 0))


def follow_rays(entry, reach, cell, rays, start):
    angle = (np.arange(rays)[:, None] + 0.5) * 2 * np.pi / rays
    weight = np.exp(entry.get("concentration", 0) * np.cos(angle - kernels.heading(entry)))
    speeds = -np.cos(angle) / cell[1], np.sin(angle) / cell[0]
    borders = np.arange(reach + 1) + 0.5
    crossings = [(np.sign(v) * borders - at) / v for at, v in zip(start, speeds, strict=True)]
    r = np.sort(np.hstack([np.zeros_like(angle), *crossings]))

    law, longest = kernels.distance(entry), entry.get("max_distance", np.inf)
    mass = np.diff(law.cdf(np.minimum(r, longest))) / law.cdf(longest) * weight / weight.sum()
    middle = (r[:, 1:] + r[:, :-1]) / 2
    row, col = (np.rint(at + middle * v) + reach for at, v in zip(start, speeds, strict=True))
    side = 2 * reach + 1
    near = (row >= 0) & (row < side) & (col >= 0) & (col < side)
    index = (row * side + col)[near].astype(int)
    return np.bincount(index, np.maximum(mass[near], 0), side * side).reshape(side, side)


def release(kudzu, dispersal, layers, sources, fecundity, **options):
    """Where the propagules of `sources` land in one step, without competition or survivors."""
    settings = {
        "rng": options.get("rng"),
        "grid": {"like": "sources", "edge": options.get("edge", "absorbing")},
        "time": {"steps": 1},
        "population": {"competition": "none", "survival": 0, "fecundity": fecundity},
        "dispersal": tuple(dispersal),
        "introductions": ({"layer": "sources"},),
    }
    layers = {"sources": sources} | layers
    return simulate_on(kudzu, settings, layers, options.get("cell", (100, 100)))["abundance"][-1]


def point(shape, count, row=None, col=None):
    """A map with `count` in one cell, by default the middle one."""
    values = np.zeros(shape)
    values[shape[0] // 2 if row is None else row, shape[1] // 2 if col is None else col] = count
    return values
