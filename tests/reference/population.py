"""One species, and what happens to each of its individuals in an update."""

import numpy as np

from reference.crowding import crowding
from reference.hosts import Hosts
from reference.individuals import NOBODY, Individuals, ranks
from reference.landscape import LOST


class Population:
    def __init__(self, land, settings):
        self.land, self.settings, self.keys = land, settings, settings["population"]
        self.stages = self.keys.get("stages", [{}])
        limited = "capacity" in self.keys or "hosts" in self.keys
        self.competition = self.keys.get("competition", "sites" if limited else "none")
        self.uses_capacity = np.array([s.get("uses_capacity", True) for s in self.stages])
        self.kills_host = np.array([s.get("kills_host", False) for s in self.stages])
        self.dies_first = self.keys.get("survive_first", False)

        self.all, self.hosts = NOBODY, Hosts(land, self.keys)
        # Where recruits take no host: the share of each place that each treatment protects.
        self.shielded = {}
        self.density = None
        self.forget_events()

    def forget_events(self):
        names = "lost", "lost_crowding", "hosts_killed"
        self.events = {name: np.zeros(self.land.replicates, int) for name in names}

    # Rates

    def at(self, quantity, place):
        return self.land.at(quantity, place, self.density)

    def of_stage(self, key, default):
        """Each individual's value of a key of its stage."""
        values = np.zeros(len(self.all))
        for index, stage in enumerate(self.stages):
            own = self.all.stage == index
            values[own] = self.at(stage.get(key, default), self.all.place[own])
        return values

    def of_kind(self, key, who):
        return self.hosts.trait(key)[self.hosts.stand(who)] if "hosts" in self.keys else 1

    def fecundity(self, stage):
        if not stage:
            return self.keys.get("fecundity", 0)
        return self.keys.get("fecundity", 1), stage.get("fecundity", 0)

    # Who is there

    def in_stages(self, names):
        """Which individuals are in these stages, or in any if there are no names."""
        chosen = [not names or stage.get("name") in names for stage in self.stages]
        return np.array(chosen)[self.all.stage]

    def count_by_place(self, chosen):
        return np.bincount(self.all.place[chosen], minlength=self.land.places)

    def on_hosts(self):
        return self.uses_capacity[self.all.stage]

    def free_hosts(self):
        occupants = np.bincount(self.hosts.stand(self.all), self.on_hosts(), self.hosts.stands)
        return self.hosts.living() - occupants.astype(int)

    def take(self, chosen):
        """Takes individuals out. Their hosts are free again."""
        taken, self.all = self.all[chosen], self.all[~chosen]
        self.hosts.vacate(taken)
        taken.cover[:] = 0
        return taken

    def take_with_hosts(self, chosen):
        self.all.cover[chosen] = 0
        taken = self.take(chosen)
        self.hosts.dead += self.hosts.count(taken)
        return taken

    def first_in_queue(self, who, room):
        """Which of these get `room` in their stand. They queue in random order."""
        admitted = np.ones(len(who), bool)
        queue = self.land.rng.permutation(np.flatnonzero(self.uses_capacity[who.stage]))
        stand = self.hosts.stand(who)[queue]
        admitted[queue] = ranks(stand) < room[stand]
        return admitted

    def settle(self, newcomers):
        """Adds the newcomers who find room, and says which did."""
        admitted = np.ones(len(newcomers), bool)
        if self.competition == "sites" and len(newcomers):
            free = self.free_hosts()
            admitted = self.first_in_queue(newcomers, free)
            housed = admitted & self.uses_capacity[newcomers.stage]
            newcomers.cover[housed] = self.hosts.occupy(newcomers[housed], free)
        self.all += newcomers[admitted]
        return admitted

    def thin(self):
        if np.any(self.free_hosts() < 0):
            self.take(~self.first_in_queue(self.all, self.hosts.living()))

    # The processes of an update, in order

    def begin_update(self):
        self.forget_events()
        if self.competition == "sites":
            self.thin()
        starting = self.count_by_place(self.on_hosts())
        self.capacity = self.hosts.by_place(self.hosts.living())
        self.density = starting / np.maximum(self.capacity, 1)
        # Interactions change these three.
        self.crowd, self.fertile, self.reared = starting, np.ones(self.land.places), NOBODY

    def finish_update(self):
        if self.dies_first:
            self.take(~self.land.happens(self.at(self.keys.get("survival", 1), self.all.place)))
            self.survive_as_cells()
        landings = self.disperse(self.produce())
        self.survive()
        self.advance()
        self.settle(self.reared)
        self.move()
        self.recruit(landings)
        if self.competition == "ceiling":
            self.thin()
        if not self.dies_first:
            self.survive_as_cells()

    def produce(self):
        place = self.all.place
        mean = self.fertile[place] * self.of_kind("competency", self.all)
        for index, stage in enumerate(self.stages):
            own = self.all.stage == index
            mean[own] *= self.at(self.fecundity(stage), place[own])
        if "allee" in self.keys:
            mates = self.count_by_place(self.on_hosts())[place]
            mean *= mates / (mates + self.keys["allee"])
        if self.keys.get("crowding") == "source":
            mean *= crowding(self)[place]
        return np.repeat(place, self.land.rng.poisson(mean))

    def disperse(self, origin):
        if not self.settings.get("dispersal"):
            return origin
        target, went = self.land.travel(self.settings["dispersal"], origin)
        # A jump within its cell is never blocked, so those had no route, and land at home.
        return target[(went | (target == origin)) & (target != LOST)]

    def die(self, chosen):
        killers = chosen & self.kills_host[self.all.stage]
        if killers.any():
            self.events["hosts_killed"] += self.land.count(self.take_with_hosts(killers).place)
        self.take(chosen[~killers])

    def survive(self):
        chance = self.of_stage("survival", 1)
        if not self.dies_first:
            chance *= self.at(self.keys.get("survival", 1), self.all.place)
        chance *= np.where(self.kills_host[self.all.stage], self.of_kind("survival", self.all), 1)
        self.die(~self.land.happens(chance))

    def has_served_its_duration(self):
        durations = np.array([stage.get("duration", np.inf) for stage in self.stages])
        return self.all.progress >= durations[self.all.stage] - 1e-9

    def advance(self):
        if len(self.stages) == 1 and "duration" not in self.stages[0]:
            return
        self.all.progress += self.of_stage("develop", 1)
        self.die(self.has_served_its_duration() & (self.all.stage == len(self.stages) - 1))

        ready = self.has_served_its_duration() | self.land.happens(self.of_stage("advance", 0))
        needs_room = ready & ~self.on_hosts()
        self.all.stage[ready & ~needs_room] += 1
        self.all.progress[ready & ~needs_room] = 0
        self.hosts.vacate(self.all[~self.on_hosts()])
        self.all.cover[~self.on_hosts()] = 0
        queue = self.take(needs_room)
        admitted = self.settle(Individuals(queue.place, queue.stage + 1, queue.kind))
        self.all += queue[~admitted]

    def move(self):
        target, went = self.all.place.copy(), np.zeros(len(self.all), bool)
        for index, stage in enumerate(self.stages):
            if entries := stage.get("movement", self.keys.get("movement")):
                own = self.all.stage == index
                target[own], went[own] = self.land.travel(entries, target[own], self.density)
        if not went.any():
            return
        movers = self.take(went)
        origin, movers.place = movers.place, target[went]
        landed = movers.place != LOST
        crowded = self.land.count(origin[landed][~self.settle(movers[landed])])
        self.events["lost_crowding"] += crowded
        self.events["lost"] += crowded + self.land.count(origin[~landed])

    def recruit(self, landings):
        takes = self.at(self.keys.get("establishment", 1), landings)
        for share in self.shielded.values():
            takes = takes * (1 - share[landings])
        crowded_here = self.keys.get("crowding", "destination") == "destination"
        if self.competition in ("beverton-holt", "ricker") and crowded_here:
            takes = takes * crowding(self)[landings]
        place = landings[self.land.happens(takes)]
        self.all += self.infect(place) if self.recruits_take_hosts() else Individuals(place)

    def recruits_take_hosts(self):
        return self.competition == "sites" and self.uses_capacity[0]

    def infect(self, place):
        """Each propagule hits a site. Those of a cell's open hosts come first, kind by kind."""
        hosts, places = self.hosts, self.land.places
        sites = hosts.by_place(hosts.planted())[place]
        if "sites" in self.keys:
            sites = self.at(self.keys["sites"], place)
        site = np.floor(self.land.rng.random(len(place)) * sites).astype(int)
        open_hosts = (self.free_hosts() - hosts.count(hosts.protected)).reshape(-1, places)
        kind = (site >= np.cumsum(open_hosts, axis=0)[:, place]).sum(axis=0)
        on_host = kind < len(hosts.kinds)
        hits, site = Individuals(place, kind=kind)[on_host], site[on_host]
        took = self.land.rng.random(len(hits)) < self.of_kind("susceptibility", hits)
        # Two propagules on one host make one recruit.
        _, first = np.unique((site * places + hits.place)[took], return_index=True)
        return hits[took][first]

    def survive_as_cells(self):
        if "cell_survival" in self.keys:
            chances = self.at(self.keys["cell_survival"], self.land.everywhere)
            self.take(~self.land.happens(chances)[self.all.place])

    # Introductions

    def amounts(self, entry):
        """What an entry brings to each place, or with a `rate` the mean of that."""
        land, cell = self.land, self.land.everywhere % self.land.cells
        if "row" in entry:
            amount = cell == entry["row"] * land.shape[1] + entry["col"]
        elif "fraction" in entry:
            amount = land.happens(land.at(entry["fraction"], land.everywhere))
        else:
            amount = land.at(entry.get("layer", 1), land.everywhere).astype(int)
        amount = amount * entry.get("count", 1) * land.inside[cell]
        return amount * land.at(entry["rate"], land.everywhere) if "rate" in entry else amount

    def introduce(self, entry, amounts):
        stages, kinds = [stage.get("name") for stage in self.stages], list(self.hosts.kinds)
        counts = self.land.rng.poisson(amounts) if "rate" in entry else amounts
        stage = stages.index(entry.get("stage", stages[0]))
        kind = kinds.index(entry.get("host", kinds[0]))
        self.settle(Individuals(np.repeat(self.land.everywhere, counts), stage, kind))
