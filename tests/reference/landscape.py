"""The maps of a scenario in each update, and travel across them.

A place numbers the cells of all replicates.
"""

import numpy as np

from reference.kernels import cells_touched, draw_offsets, shares
from reference.random_layers import RandomLayer
from reference.routes import follow_route

LOST = -1


class Landscape:
    def __init__(self, settings, layers, cell, folder, rng):
        self.settings, self.layers, self.cell, self.rng = settings, dict(layers), cell, rng
        self.folder = folder
        self.wrap = settings.get("grid", {}).get("edge") == "wrap"
        self.replicates = settings["replicates"]
        self.step = 0

        first_maps = sum(self.map(name) for name in layers)
        self.shape, self.cells = first_maps.shape, first_maps.size
        self.inside = ~np.isnan(first_maps).ravel()
        self.places = self.replicates * self.cells
        self.everywhere = np.arange(self.places)
        for name, layer in settings.get("layers", {}).items():
            self.layers[name] = RandomLayer(layer["random"], self)

    def next_update(self):
        self.step += 1
        for layer in self.layers.values():
            if isinstance(layer, RandomLayer) and self.step > 1:
                layer.next_update()

    # Quantities

    def map(self, quantity, density=None):
        """A quantity in the current update: a number, a map, or a map for each replicate."""
        update = max(self.step - 1, 0)
        if isinstance(quantity, str):
            layer = self.layers[quantity]
            if isinstance(layer, RandomLayer):
                return layer.values
            return layer[update] if layer.ndim == 3 else layer
        if isinstance(quantity, tuple):
            return self.map(quantity[0], density) * self.map(quantity[1:] or 1, density)
        if not isinstance(quantity, dict):
            return quantity
        if "curve" in quantity:
            return np.interp(density, *np.transpose(quantity["curve"])).reshape(-1, *self.shape)
        return self.map(self.in_season(quantity), density)

    def in_season(self, value):
        """What a group with `monthly` or `months` gives in this update."""
        month = max(self.step - 1, 0) % 12
        if not isinstance(value, dict):
            return value
        if "monthly" in value:
            return value["monthly"][month]
        return value["value" if month + 1 in value["months"] else "otherwise"]

    def values(self, quantity, density=None):
        """A quantity as (cell), or as (replicate, cell) if replicates differ."""
        values = np.nan_to_num(self.map(quantity, density) * np.ones(self.shape))
        return values.reshape(*values.shape[:-2], self.cells)

    def at(self, quantity, place, density=None):
        values = self.values(quantity, density).ravel()
        return values[place % len(values)]

    def happens(self, chances):
        return self.rng.random(len(chances)) < chances

    def count(self, place):
        return np.bincount(place // self.cells, minlength=self.replicates)

    # Travel

    def locate(self, row, col):
        """The cell at each row and column, or LOST beyond the map."""
        rows, cols = self.shape
        if self.wrap:
            return row % rows * cols + col % cols
        return np.where(
            (row >= 0) & (row < rows) & (col >= 0) & (col < cols), row * cols + col, LOST
        )

    def draw_destinations(self, entry, row, col):
        """Each traveller's offset. Attraction makes it draw again until it likes where it lands."""
        south, east = draw_offsets(self.rng, entry, row, col, self.shape, self.cell)
        undecided = np.arange(len(row) if "attraction" in entry else 0)
        while len(undecided):
            target = self.locate((row + south)[undecided], (col + east)[undecided])
            weight = self.at(entry["attraction"], target) * (target != LOST) * self.inside[target]
            undecided = undecided[~self.happens(weight / np.nanmax(self.map(entry["attraction"])))]
            south[undecided], east[undecided] = draw_offsets(
                self.rng, entry, row[undecided], col[undecided], self.shape, self.cell
            )
        return south, east

    def passes(self, entry, row, col, south, east):
        """Each traveller tosses a coin in every cell that it crosses."""
        through = np.ones(len(row), bool)
        if "permeability" in entry:
            for offset in set(zip(south.tolist(), east.tolist(), strict=True)):
                who = np.flatnonzero((south == offset[0]) & (east == offset[1]))
                for i, j in cells_touched(*offset):
                    crossed = self.locate(row[who] + i, col[who] + j)
                    chance = np.where(crossed == LOST, 1, self.at(entry["permeability"], crossed))
                    through[who] &= self.happens(chance)
        return through

    def as_now(self, entry, origin, density):
        """The entry with this update's wind, and with its share for each traveller."""
        winds = {"toward", "wind_from", "concentration"} & set(entry)
        now = {key: self.in_season(entry[key]) for key in winds}
        if "share" in entry:
            now["share"] = self.at(entry["share"], origin, density)
        return entry | now

    def travel(self, entries, origin, density=None):
        """Where each traveller lands (or LOST), and whether it took an entry and got through."""
        entries = [self.as_now(entry, origin, density) for entry in entries]
        toss, taken, passed = self.rng.random(len(origin)), np.zeros(len(origin), int), 0
        for share in shares(entries):
            passed = passed + share
            taken += toss >= passed
        target, went = origin.copy(), np.zeros(len(origin), bool)
        for index, entry in enumerate(entries):
            who = np.flatnonzero(taken == index)
            replicate, source = np.divmod(origin[who], self.cells)
            row, col = np.divmod(source, self.shape[1])
            if "network" in entry or "links" in entry:
                south, east, set_out = follow_route(
                    self.rng, entry, row, col, self.shape, self.cell, self.folder
                )
            else:
                south, east = self.draw_destinations(entry, row, col)
                set_out = self.passes(entry, row, col, south, east)
            cell = self.locate(row + south, col + east)
            habitable = (cell != LOST) & self.inside[cell]
            target[who] = np.where(habitable, replicate * self.cells + cell, LOST)
            went[who] = set_out
        return target, went
