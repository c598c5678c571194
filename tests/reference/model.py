"""The model, one individual and one propagule at a time. It shares no code with kudzu.

Nothing is convolved and no binomial is drawn: each individual tosses its own coins and keeps its
own clock, and each propagule flies and tries for a site by itself. Arrays only serve to do that for
many at once.
"""

from collections import defaultdict

import numpy as np

from reference.interactions import interact
from reference.landscape import Landscape
from reference.management import Plan, is_release
from reference.population import Population


def simulate(settings, layers, cell=(100, 100), folder=None, seed=0):
    """The series of a scenario, by name, as (replicate, step).

    `settings` is the scenario as a dict. A layer is an array, or a stack with one array for each
    update, in which NaN marks a cell outside. Months are those of monthly steps from a January.
    The files of networks and links are in `folder`.
    """
    model = Model(settings, layers, cell, folder, np.random.default_rng(seed))
    time = settings["time"]
    series = defaultdict(list)
    for step in range(time.get("steps") or int(time["end"][5:7]), -1, -1):
        for name, values in model.measure().items():
            series[name].append(values)
        if step > 0:
            model.update()
    return {name: np.array(values).T for name, values in series.items()}


class Model(Landscape):
    def __init__(self, settings, *landscape):
        super().__init__(settings, *landscape)
        species = {None: settings} | settings.get("species", {})
        self.populations = {name: Population(self, keys) for name, keys in species.items()}
        self.plan = Plan(self)
        self.intervene()

    def update(self):
        self.next_update()
        for population in self.populations.values():
            population.begin_update()
        interact(self, self.populations)
        for population in self.populations.values():
            population.finish_update()
        self.intervene()

    def intervene(self):
        for population in self.populations.values():
            for entry in population.settings["introductions"]:
                first = entry.get("step", 0)
                due = self.step >= max(first, 1) if "rate" in entry else self.step == first
                if due and not is_release(entry):
                    population.introduce(entry, population.amounts(entry))
        self.plan.act()

    def measure(self):
        top = self.populations[None]
        counts = top.count_by_place(slice(None)).reshape(self.replicates, -1)
        row, col = np.divmod(np.arange(self.cells), self.shape[1])
        total = counts.sum(axis=1)
        weight = np.where(total > 0, total, np.nan)
        series = {
            "total": total,
            "occupied": np.count_nonzero(counts, axis=1),
            "variance": counts[:, self.inside].var(axis=1),
            "centroid_x": counts @ (col + 0.5) * self.cell[0] / weight,
            "centroid_y": counts @ (self.shape[0] - row - 0.5) * self.cell[1] / weight,
        }
        for index, stage in enumerate(top.keys.get("stages", ())):
            series[f"total_{stage['name']}"] = self.count(top.all.place[top.all.stage == index])
        for index, name in enumerate(top.keys.get("hosts", ())):
            series[f"total_{name}"] = self.count(top.all.place[top.all.kind == index])
        for name in self.settings.get("species", ()):
            series[f"total_{name}"] = self.count(self.populations[name].all.place)
        return series | top.events | self.plan.measure()
