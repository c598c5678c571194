"""The hosts of a population: how many live, and which of the free ones are protected.

A stand is the hosts of one kind at one place. A population without kinds has a single one.
"""

import numpy as np

from reference.individuals import NOBODY, Individuals, ranks


class Hosts:
    def __init__(self, land, keys):
        self.land = land
        self.kinds = keys.get("hosts") or {None: {"count": keys.get("capacity", 1)}}
        self.stands = len(self.kinds) * land.places
        self.dead = np.zeros(self.stands, int)
        self.protected = NOBODY

    def stand(self, of):
        return of.kind * self.land.places + of.place

    def count(self, of):
        return np.bincount(self.stand(of), minlength=self.stands)

    def by_place(self, by_stand):
        return by_stand.reshape(len(self.kinds), -1).sum(axis=0)

    def trait(self, key):
        """A key of the kinds, in every stand."""
        maps = [self.land.at(k.get(key, 1), self.land.everywhere) for k in self.kinds.values()]
        return np.concatenate(maps)

    def planted(self):
        return np.floor(self.trait("count") + 0.5).astype(int)

    def living(self):
        return np.maximum(self.planted() - self.dead, 0)

    def named(self, entry):
        """Which kinds a survey or a treatment is about."""
        return np.array([name in entry.get("hosts", [name]) for name in self.kinds])

    def vacate(self, leavers):
        """The hosts of these are free again, and keep their protection."""
        self.protected += leavers[leavers.cover != 0]

    def occupy(self, newcomers, free):
        """Each newcomer takes any of the `free` hosts of its stand. Gives the hosts' cover."""
        cover = np.zeros(len(newcomers), int)
        if len(self.protected):
            hosts = self.list_free(free)
            hosts = hosts[self.land.rng.permutation(len(hosts))]
            hosts = hosts[np.argsort(self.stand(hosts), kind="stable")]
            stand = self.stand(newcomers)
            taken = np.searchsorted(self.stand(hosts), stand) + ranks(stand)
            cover, hosts.cover[taken] = hosts.cover[taken], 0
            self.protected = hosts[hosts.cover != 0]
        return cover

    def list_free(self, free):
        """Each of the hosts of which `free` has the number in every stand."""
        stand = np.repeat(np.arange(self.stands), free - self.count(self.protected))
        kind, place = np.divmod(stand, self.land.places)
        return self.protected + Individuals(place, kind=kind)
