"""Surveys, treatments, budgets, zones and impacts, as docs/management.md defines them.

Each individual and each host tosses its own coin, and a budget pays for cells from a sorted list.
Maps are (replicate, cell). A calendar has monthly steps from 1 January.
"""

from datetime import date
from itertools import pairwise

import numpy as np

SERIES = "detected", "removed", "hosts_removed", "treated_ha", "cost"
SCHEDULES = "at_steps", "dates", "months", "every"


def factors(quantity):
    return quantity if isinstance(quantity, tuple) else (quantity,)


def responds(treatment):
    return "detected" in factors(treatment.get("where"))


def is_release(introduction):
    return bool({"cost", "where", *SCHEDULES} & set(introduction))


class Plan:
    def __init__(self, model):
        self.model, self.settings = model, model.settings
        self.surveys = self.settings.get("surveys", ())
        self.treatments = (*self.settings.get("treatments", ()), *self.releases())
        self.shape = model.replicates, model.cells
        self.hectares = model.cell[0] * model.cell[1] / 10_000

        row, col = np.divmod(np.arange(model.cells), model.shape[1])
        self.x, self.y = (col + 0.5) * model.cell[0], (model.shape[0] - row - 0.5) * model.cell[1]
        self.apart_x = self.separation(self.x, model.shape[1] * model.cell[0])
        self.apart_y = self.separation(self.y, model.shape[0] * model.cell[1])

        self.backlogs = {
            index: np.zeros(self.shape, int)
            for index, treatment in enumerate(self.treatments)
            if responds(treatment)
        }
        self.protected_until = {}
        self.period = self.remaining = self.sums = None

    def releases(self):
        for name, species in self.settings.get("species", {}).items():
            for entry in filter(is_release, species["introductions"]):
                once = {} if set(SCHEDULES) & set(entry) else {"at_steps": [entry.get("step", 0)]}
                yield entry | once | {"released": name}

    def separation(self, centres, extent):
        """Between each two cells, along one axis."""
        apart = np.abs(centres - centres[:, None])
        return np.minimum(apart, extent - apart) if self.model.wrap else apart

    def on_map(self, quantity):
        return self.model.values(quantity) * self.model.inside

    def population(self, entry):
        return self.model.populations[entry.get("species")]

    def on_kinds(self, entry, who):
        return self.population(entry).hosts.named(entry)[who.kind]

    def concerns(self, entry):
        """Which individuals the entry is about."""
        population = self.population(entry)
        return population.in_stages(entry.get("stages")) & self.on_kinds(entry, population.all)

    def count_by_cell(self, entry, chosen):
        return self.population(entry).count_by_place(chosen).reshape(self.shape)

    # Schedules and budgets

    def first_day(self):
        years, month = divmod(max(self.model.step - 1, 0), 12)
        return date(int(self.settings["time"]["start"][:4]) + years, month + 1, 1)

    def occasions(self, entry):
        """The days on which an entry acts in this step; date.max where it has none."""
        step = self.model.step
        if "at_steps" in entry:
            return [date.max] * entry["at_steps"].count(step)
        if step == 0 or not entry.get("from_step", 0) <= step <= entry.get("until_step", step):
            return []
        if "dates" in entry:
            days = map(date.fromisoformat, entry["dates"])
            return [day for day in days if day.replace(day=1) == self.first_day()]
        if "from" in entry and self.first_day() < date.fromisoformat(entry["from"]):
            return []
        if "until" in entry and self.first_day() > date.fromisoformat(entry["until"]):
            return []
        if "months" in entry:
            return [date.max] * (self.first_day().month in entry["months"])
        return [date.max] * (step % entry["every"] == 0)

    def due(self, entries, action):
        return [
            (day, action, i) for i, entry in enumerate(entries) for day in self.occasions(entry)
        ]

    def renew_budget(self):
        budget = self.settings.get("budget", {})
        period = self.model.step
        if "per_year" in budget:
            day = self.first_day()
            period = day.year - (day.month < budget.get("year_starts", 1))
        if period != self.period:
            amount = budget.get("per_year", budget.get("per_step", np.inf))
            self.period, self.remaining = period, np.full(self.model.replicates, float(amount))

    def spend(self, cost):
        self.remaining = np.maximum(self.remaining - cost, 0)
        self.sums["cost"] += cost

    def act(self):
        self.sums = {name: np.zeros(self.model.replicates) for name in SERIES}
        self.renew_budget()
        self.end_protection()
        treatments = self.due(self.treatments, self.treat)
        # A survey without a date informs every treatment of its step.
        first = min((day for day, _, _ in treatments), default=date.max)
        surveys = [
            (first if day == date.max else day, action, index)
            for day, action, index in self.due(self.surveys, self.survey)
        ]
        # The sort is stable, so within a day surveys stay before treatments, each as listed.
        for _, action, index in sorted(surveys + treatments, key=lambda occasion: occasion[0]):
            action(index)

    # Surveys

    def survey(self, index):
        model, entry = self.model, self.surveys[index]
        effort = np.broadcast_to(self.on_map(entry.get("where", 1)), self.shape)
        price = effort.sum(axis=1) * self.hectares * entry.get("cost_per_ha", 0)
        paid = np.minimum(price, self.remaining)
        effort = effort * np.divide(paid, price, np.ones(len(price)), where=price > 0)[:, None]
        self.spend(paid)

        place = self.population(entry).all.place
        chance = (effort * self.on_map(entry.get("detect", 1))).ravel()[place]
        found = self.count_by_cell(entry, model.happens(chance) & self.concerns(entry))
        self.sums["detected"] += found.sum(axis=1)
        for treatment, backlog in self.backlogs.items():
            if self.watched(self.treatments[treatment]) == entry.get("species"):
                backlog[:] = np.maximum(backlog, found)

    def watched(self, treatment):
        """The species whose surveys a treatment responds to."""
        surveyed = {survey.get("species") for survey in self.surveys}
        return treatment.get("species") if treatment.get("species") in surveyed else None

    # Treatments

    def treat(self, index):
        entry, backlog = self.treatments[index], self.backlogs.get(index)
        where = tuple(factor for factor in factors(entry.get("where", 1)) if factor != "detected")
        cover = np.broadcast_to(self.on_map(where or 1) * self.near_path(entry), self.shape)
        if backlog is not None:
            cover = cover * np.isfinite(self.distance_to(backlog, entry.get("buffer", 0)))

        price = cover * self.hectares * entry.get("cost_per_ha", 0)
        if "released" in entry:
            species = self.model.populations[entry["released"]]
            brought = species.amounts(entry).reshape(self.shape) * (cover > 0)
            price = brought * entry.get("cost", 0)
        paid_for = self.affordable(price, self.priority(entry, backlog))
        if backlog is not None:
            backlog[paid_for | (cover == 0)] = 0
        self.spend((price * paid_for).sum(axis=1))
        if "released" in entry:
            species.introduce(entry, (brought * paid_for).ravel())
            return
        cover = cover * paid_for
        self.sums["treated_ha"] += cover.sum(axis=1) * self.hectares

        covered = self.model.happens(cover.ravel()[self.population(entry).all.place])
        if "protect_steps" in entry:
            self.protect(index, cover.ravel(), covered)
        self.kill(entry, covered)
        if "remove_hosts" in entry:
            self.remove_hosts(entry, (cover * self.on_map(entry["remove_hosts"])).ravel())

    def near_path(self, entry):
        if "path" not in entry:
            return True
        points = [complex(*point) for point in entry["path"]]
        centres = self.x + 1j * self.y
        distances = [np.abs(centres - points[0])]
        for start, end in pairwise(points):
            along = np.clip(((centres - start) / (end - start)).real, 0, 1)
            distances.append(np.abs(centres - start - along * (end - start)))
        return np.min(distances, axis=0) <= entry["radius"]

    def distance_to(self, backlog, buffer):
        """From each cell to the nearest detection, and infinite beyond the buffer."""
        apart = np.hypot(self.apart_x, self.apart_y)
        nearest = np.full(self.shape, np.inf)
        for cell in range(self.model.cells):
            for other in np.flatnonzero(apart[cell] <= buffer):
                distance = np.where(backlog[:, other] > 0, apart[cell, other], np.inf)
                nearest[:, cell] = np.minimum(nearest[:, cell], distance)
        return nearest

    def priority(self, entry, backlog):
        """The highest is treated first."""
        rule = entry.get("priority", "random" if backlog is None else "found")
        buffer = entry.get("buffer", 0)
        if rule == "random":
            return np.zeros(self.shape)
        if rule == "found":
            return np.where(backlog > 0, backlog, -self.distance_to(backlog, buffer))
        if rule == "outliers":
            reach = buffer + entry.get("neighbourhood", 10 * min(self.model.cell))
            square = (self.apart_x <= reach) & (self.apart_y <= reach)
            neighbours = np.sign(backlog) @ square
            # Of cells with as many, those nearer to a detection come first.
            return -neighbours - self.distance_to(backlog, buffer) / (buffer + 1)
        if rule == "front":
            detections = np.sign(backlog)
            count = np.maximum(detections.sum(axis=1), 1)
            centre_x, centre_y = detections @ self.x / count, detections @ self.y / count
            return np.hypot(self.x - centre_x[:, None], self.y - centre_y[:, None]).round(6)
        return np.broadcast_to(self.on_map(rule), self.shape)

    def affordable(self, price, priority):
        """The cells before the first that cannot be paid for."""
        tie_break = self.model.rng.random(self.shape)
        paid_for, replicate = np.zeros(self.shape, bool), np.arange(self.model.replicates)
        left, paying = self.remaining.copy(), True
        for cell in np.lexsort((tie_break, -priority)).T:
            paying &= price[replicate, cell] <= left
            paid_for[replicate, cell] = paying
            left -= paying * price[replicate, cell]
        return paid_for

    def remove(self, individuals):
        self.sums["removed"] += self.model.count(individuals.place)

    def kill(self, entry, covered):
        population = self.population(entry)
        dies = self.model.happens(self.model.at(entry.get("kill", 0), population.all.place))
        self.remove(population.take(covered & dies & self.concerns(entry)))

    def remove_hosts(self, entry, chance):
        population = self.population(entry)
        hosts = population.hosts

        def falls(who):
            return self.model.happens(chance[who.place]) & self.on_kinds(entry, who)

        # Only under competition for sites does each individual have a host of its own.
        paired = population.competition == "sites"
        free = hosts.list_free(population.free_hosts() if paired else hosts.living())
        felled, dead_before = falls(free), hosts.dead.copy()
        hosts.protected = free[~felled & (free.cover != 0)]
        hosts.dead += hosts.count(free[felled])
        take = population.take_with_hosts if paired else population.take
        self.remove(take(falls(population.all) & population.on_hosts()))
        removed = hosts.by_place(hosts.dead - dead_before)
        self.sums["hosts_removed"] += removed.reshape(self.shape).sum(axis=1)

    def protect(self, index, cover, covered):
        """Marks the hosts that are covered, of which `covered` are the occupied ones."""
        entry = self.treatments[index]
        population, treated = self.population(entry), cover > 0
        self.lift(index, treated)
        until = self.protected_until.setdefault(index, np.zeros(self.model.places, int))
        until[treated] = self.model.step + entry["protect_steps"]
        if not population.recruits_take_hosts():
            population.shielded[index] = population.shielded.get(index, 0) + cover
            return
        occupants, free = population.all, population.hosts.list_free(population.free_hosts())
        occupied = covered & population.on_hosts()
        occupants.cover[occupied & self.on_kinds(entry, occupants)] |= 1 << index
        free.cover[self.model.happens(cover[free.place]) & self.on_kinds(entry, free)] |= 1 << index
        population.hosts.protected = free[free.cover != 0]

    def lift(self, index, places):
        population = self.population(self.treatments[index])
        hosts = population.hosts
        for who in population.all, hosts.protected:
            who.cover[places[who.place]] &= ~(1 << index)
        hosts.protected = hosts.protected[hosts.protected.cover != 0]
        if index in population.shielded:
            population.shielded[index][places] = 0

    def end_protection(self):
        for index, until in self.protected_until.items():
            self.lift(index, until <= self.model.step)

    # What is measured

    def measure(self):
        series = dict(self.sums) if self.surveys or self.treatments else {}
        for name, zone in self.settings.get("zones", {}).items():
            series |= self.measure_zone(name, zone)
        for name, impact in self.settings.get("impacts", {}).items():
            series[f"impact_{name}"] = self.damage(impact)
        return series

    def measure_zone(self, name, zone):
        occupied, codes = self.count_by_cell({}, slice(None)) > 0, self.on_map(zone["layer"])
        parts = {f"occupied_{name}": codes != 0}
        if zone.get("by_code"):
            parts = {f"occupied_{name}_{code:g}": codes == code for code in set(codes) - {0}}
        if zone.get("quarantine"):
            parts[f"escaped_{name}"] = codes == 0
        return {series: occupied[:, part].sum(axis=1) for series, part in parts.items()}

    def damage(self, impact):
        amount = self.count_by_cell(impact, self.concerns(impact))
        if impact.get("of") == "occupancy":
            amount = amount > 0
        elapsed = self.model.step / 12 if "start" in self.settings["time"] else self.model.step
        undiscounted = (amount * self.on_map(impact["value"])).sum(axis=1)
        return undiscounted / (1 + impact.get("discount", 0)) ** elapsed
