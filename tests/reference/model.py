"""The model, one individual and one propagule at a time. It shares no code with kudzu.

An individual is a place and a stage, where a place numbers the cells of all replicates. Nothing
is convolved and no binomial is drawn: each individual tosses its own coins, and each propagule
flies and tries for a site by itself. Arrays only serve to do that for many at once.
"""

from collections import defaultdict

import numpy as np

from reference.kernels import cells_touched, draw_offsets, shares
from reference.management import Plan
from reference.routes import follow_route

LOST = -1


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


class Model:
    def __init__(self, settings, layers, cell, folder, rng):
        self.settings, self.layers, self.cell, self.rng = settings, layers, cell, rng
        self.folder = folder
        self.population = settings["population"]
        self.stages = self.population.get("stages", [{}])
        self.competition = self.population.get("competition", "sites")
        self.wrap = settings.get("grid", {}).get("edge") == "wrap"
        self.replicates = settings["replicates"]
        self.step = 0

        capacity = self.map(self.population["capacity"])
        self.shape, self.cells = capacity.shape, capacity.size
        self.places = self.replicates * self.cells
        self.inside = ~np.isnan(capacity).ravel()
        self.uses_capacity = np.array([s.get("uses_capacity", True) for s in self.stages])

        self.place, self.stage = np.zeros(0, int), np.zeros(0, int)
        self.dead_hosts = np.zeros(self.places, int)
        self.events = self.no_events()
        self.plan = Plan(self)
        self.introduce()
        self.plan.act()

    def update(self):
        self.step += 1
        self.events = self.no_events()
        self.lose_excess()
        starting = self.occupants()
        landings = self.disperse(self.produce(starting))
        self.survive()
        self.advance()
        self.move()
        self.recruit(landings, starting)
        self.survive_as_cells()
        self.introduce()
        self.plan.act()

    # The landscape

    def map(self, quantity):
        """A quantity in the current update, as a number or an array of cells."""
        update = max(self.step - 1, 0)
        if isinstance(quantity, str):
            layer = self.layers[quantity]
            return layer[update] if layer.ndim == 3 else layer
        if isinstance(quantity, tuple):
            return self.map(quantity[0]) * self.map(quantity[1:] or 1)
        if isinstance(quantity, dict) and "monthly" in quantity:
            return quantity["monthly"][update % 12]
        if isinstance(quantity, dict):
            in_season = update % 12 + 1 in quantity["months"]
            return self.map(quantity["value" if in_season else "otherwise"])
        return quantity

    def at(self, quantity, place):
        values = np.broadcast_to(self.map(quantity), self.shape).ravel()
        return np.nan_to_num(values)[place % self.cells]

    def rate(self, key, default):
        """Each individual's survival or fecundity: its stage's times the population's."""
        rates = np.zeros(len(self.place))
        for index, stage in enumerate(self.stages):
            own = self.stage == index
            common = self.population.get(key, 1 if stage else default)
            rates[own] = self.at((common, stage.get(key, default) if stage else 1), self.place[own])
        return rates

    def capacity(self):
        return self.at(self.population["capacity"], np.arange(self.places)) - self.dead_hosts

    # Individuals

    def happens(self, chances):
        return self.rng.random(len(chances)) < chances

    def keep(self, kept):
        self.place, self.stage = self.place[kept], self.stage[kept]

    def add(self, place, stage):
        self.place = np.concatenate([self.place, place])
        self.stage = np.concatenate([self.stage, np.broadcast_to(stage, place.shape)])

    def occupants(self):
        return np.bincount(self.place[self.uses_capacity[self.stage]], minlength=self.places)

    def find_room(self, place, stage):
        """Which of these newcomers get in. They queue at each place in random order."""
        admitted = np.ones(len(place), bool)
        if self.competition == "sites":
            needy = self.rng.permutation(np.flatnonzero(self.uses_capacity[stage]))
            queue = needy[np.argsort(place[needy], kind="stable")]
            ahead = np.arange(len(queue)) - np.searchsorted(place[queue], place[queue])
            admitted[queue] = ahead < (self.capacity() - self.occupants())[place[queue]]
        return admitted

    def settle(self, place, stage):
        """Adds the newcomers who find room, and says which did."""
        stage = np.broadcast_to(stage, place.shape)
        admitted = self.find_room(place, stage)
        self.add(place[admitted], stage[admitted])
        return admitted

    def take(self, chosen):
        taken = self.place[chosen], self.stage[chosen]
        self.keep(~chosen)
        return taken

    def no_events(self):
        names = "lost", "lost_crowding", "hosts_killed"
        return {name: np.zeros(self.replicates, int) for name in names}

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

    def travel(self, entries, origin):
        """Where each traveller lands (or LOST), and whether it took an entry and got through."""
        taken = np.searchsorted(np.cumsum(shares(entries)), self.rng.random(len(origin)), "right")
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

    # The processes of an update, in order

    def lose_excess(self):
        if np.any(self.occupants() > self.capacity()):
            self.settle(*self.take(np.ones(len(self.place), bool)))

    def produce(self, starting):
        mean = self.rate("fecundity", 0)
        if "allee" in self.population:
            mean *= starting[self.place] / (starting[self.place] + self.population["allee"])
        return np.repeat(self.place, self.rng.poisson(mean))

    def disperse(self, origin):
        if not self.settings.get("dispersal"):
            return origin
        target, went = self.travel(self.settings["dispersal"], origin)
        # A jump within its cell is never blocked, so those had no route, and land at home.
        return target[(went | (target == origin)) & (target != LOST)]

    def survive(self):
        place, stage = self.take(~self.happens(self.rate("survival", 1)))
        hosts = place[np.array([s.get("kills_host", False) for s in self.stages])[stage]]
        self.dead_hosts += np.bincount(hosts, minlength=self.places)
        self.events["hosts_killed"] += self.count(hosts)

    def advance(self):
        chance = np.zeros(len(self.place))
        for index, stage in enumerate(self.stages):
            own = self.stage == index
            chance[own] = self.at(stage.get("advance", 0), self.place[own])
        advancing = self.happens(chance)
        has_room = self.uses_capacity[self.stage]
        self.stage[advancing & has_room] += 1
        place, stage = self.take(advancing & ~has_room)
        waiting = ~self.settle(place, stage + 1)
        self.add(place[waiting], stage[waiting])

    def move(self):
        target, went = self.place.copy(), np.zeros(len(self.place), bool)
        for index, stage in enumerate(self.stages):
            own = self.stage == index
            entries = stage.get("movement", self.population.get("movement", ()))
            target[own], went[own] = self.travel(entries, self.place[own])
        origin, stage = self.take(went)
        landed = target[went] != LOST
        refused = ~self.settle(target[went][landed], stage[landed])
        crowded = self.count(origin[landed][refused])
        self.events["lost_crowding"] += crowded
        self.events["lost"] += crowded + self.count(origin[~landed])

    def recruit(self, landings, starting):
        landings = landings[~self.plan.protected(landings)]
        takes = self.at(self.population.get("establishment", 1), landings)
        if self.competition in ("beverton-holt", "ricker"):
            takes = takes * self.crowding(landings, takes, starting)
        place = landings[self.happens(takes)]
        if self.competition == "sites" and self.uses_capacity[0]:
            sites = self.at(self.population.get("sites", self.population["capacity"]), place)
            site = np.floor(self.rng.random(len(place)) * sites).astype(int)
            # Number a cell's free hosts first. Two propagules on one host make one recruit.
            free = site < (self.capacity() - self.occupants())[place]
            place = np.unique(site[free] * self.places + place[free]) % self.places
        self.add(place, 0)

    def crowding(self, place, establishment, starting):
        fecundity = self.at(self.population["fecundity"], place)
        growth = fecundity * establishment / (1 - self.at(self.population["survival"], place))
        growth = np.maximum(growth, 1)
        capacity = self.capacity()[place]
        fullness = starting[place] / np.where(capacity > 0, capacity, np.inf)
        if self.competition == "ricker":
            return (capacity > 0) * growth**-fullness
        return (capacity > 0) / (1 + (growth - 1) * fullness)

    def survive_as_cells(self):
        chances = self.at(self.population.get("cell_survival", 1), np.arange(self.places))
        self.keep(self.happens(chances)[self.place])

    def introduce(self):
        everywhere = np.arange(self.places)
        names = [stage.get("name") for stage in self.stages]
        for entry in self.settings["introductions"]:
            first = entry.get("step", 0)
            if not (self.step >= max(first, 1) if "rate" in entry else self.step == first):
                continue
            if "row" in entry:
                amount = everywhere % self.cells == entry["row"] * self.shape[1] + entry["col"]
            elif "fraction" in entry:
                amount = self.happens(self.at(entry["fraction"], everywhere))
            else:
                amount = self.at(entry.get("layer", 1), everywhere).astype(int)
            amount = amount * entry.get("count", 1) * self.inside[everywhere % self.cells]
            if "rate" in entry:
                amount = self.rng.poisson(amount * self.at(entry["rate"], everywhere))
            self.settle(np.repeat(everywhere, amount), names.index(entry.get("stage", names[0])))

    def measure(self):
        counts = np.bincount(self.place, minlength=self.places).reshape(self.replicates, -1)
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
        for index, stage in enumerate(self.population.get("stages", ())):
            series[f"total_{stage['name']}"] = self.count(self.place[self.stage == index])
        return series | self.events | self.plan.measure()
