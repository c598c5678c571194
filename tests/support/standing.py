"""A population that neither breeds nor dies, on several tiles, and traps among it."""

import numpy as np
from scipy import ndimage

from support.landscapes import simulate_on

SHAPE = 70, 150
LOOK = {"at_steps": [1]}


def still(kudzu, start, layers=None, cell=(100, 100), steps=1, **plan):
    """Management makes every change."""
    settings = {
        "time": {"steps": steps},
        "population": {"capacity": 100},
        "introductions": ({"layer": "start"},),
    }
    layers = {"start": np.broadcast_to(start, SHAPE)} | (layers or {})
    return simulate_on(kudzu, settings | plan, layers, cell)


def distance_to(cells, cell=(100, 100), wrap=False):
    tiled = np.tile(cells, (3, 3)) if wrap else cells
    distance = ndimage.distance_transform_edt(~tiled, sampling=cell[::-1])
    return distance[SHAPE[0] : -SHAPE[0], SHAPE[1] : -SHAPE[1]] if wrap else distance


def write_sites(kudzu, cells, cell=(100, 100)):
    """A point off the centre of each (row, col), as the keys of a survey."""
    rows = [f"{(c + 0.8) * cell[0]},{(SHAPE[0] - r - 0.1) * cell[1]}\n" for r, c in cells]
    (kudzu.folder / "sites.csv").write_text("x,y\n" + "".join(rows))
    return {"sites": "sites.csv"}
