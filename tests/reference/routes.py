"""Travel by shipment and along lines, on a map whose south-west corner is at 0, 0."""

import json
from itertools import pairwise

import numpy as np

from reference.kernels import distance


def follow_route(rng, entry, row, col, shape, cell, folder):
    """Rows south and columns east that each traveller goes, and whether a route left its cell."""

    def cell_of(points):
        return np.floor(shape[0] - points[:, 1] / cell[1]), np.floor(points[:, 0] / cell[0])

    def board(starts, weights):
        """Which of the weighted starts in its cell each traveller takes, or -1."""
        taken = np.full(len(row), -1)
        start_row, start_col = cell_of(starts)
        for here in sorted(set(zip(start_row, start_col, strict=True))):
            options = np.flatnonzero((start_row == here[0]) & (start_col == here[1]))
            who = (row == here[0]) & (col == here[1])
            taken[who] = rng.choice(options, who.sum(), p=weights[options] / weights[options].sum())
        return taken

    if "links" in entry:
        links = np.loadtxt(folder / entry["links"]["file"], delimiter=",", skiprows=1)
        taken = board(links[:, :2], links[:, 4])
        ends = links[taken, 2:4]
    else:
        lines = json.loads((folder / entry["network"]["file"]).read_text())["coordinates"]
        roads = Roads(lines, entry["network"].get("directed", False))
        road, along, spacing = roads.stops()
        taken = board(roads.point(road, along), spacing)
        journey = distance(entry).ppf(rng.random(len(row)))
        ends = roads.ride(rng, road[taken], along[taken] + journey * (taken >= 0))
    end_row, end_col = cell_of(ends)
    boarded = taken >= 0
    return ((end_row - row) * boarded).astype(int), ((end_col - col) * boarded).astype(int), boarded


class Roads:
    """Straight one-way roads, which meet where they share an end."""

    def __init__(self, lines, directed):
        roads = [pair for line in lines for pair in pairwise(line)]
        roads += [] if directed else [(end, start) for start, end in roads]
        self.start, self.end = np.array(roads, float).transpose(1, 0, 2)
        self.length = np.hypot(*(self.end - self.start).T)
        onward = [[i for i, (c, d) in enumerate(roads) if c == b and d != a] for a, b in roads]
        self.choices = np.array([len(each) for each in onward])
        self.onward = np.array([each + [-1] * (len(roads) - len(each)) for each in onward])

    def point(self, road, along):
        part = np.minimum(along / self.length[road], 1)[:, None]
        return self.start[road] + part * (self.end - self.start)[road]

    def stops(self, each=4000):
        """Places to board, so dense that they stand for every point, and their spacing."""
        road, number = np.indices((len(self.length), each)).reshape(2, -1)
        spacing = self.length[road] / each
        return road, (number + 0.5) * spacing, spacing

    def ride(self, rng, road, along):
        """Where each traveller is after going `along` from its road's start."""
        riding = np.arange(len(road))
        while len(riding):
            on = road[riding]
            riding = riding[(along[riding] > self.length[on]) & (self.choices[on] > 0)]
            along[riding] -= self.length[road[riding]]
            road[riding] = self.onward[road[riding], rng.integers(self.choices[road[riding]])]
        return self.point(road, along)
