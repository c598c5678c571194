"""A list of individuals, as an array for each of their traits."""

import numpy as np


class Individuals:
    """`kind` is that of the host, and `cover` has a bit for each treatment that protects it."""

    def __init__(self, place, stage=0, kind=0, cover=0, progress=0.0):
        self.place = np.asarray(place, int)
        self.stage, self.kind, self.cover, self.progress = (
            trait if np.ndim(trait) else np.full(len(place), trait)
            for trait in (stage, kind, cover, progress)
        )

    def __len__(self):
        return len(self.place)

    def __getitem__(self, chosen):
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Individuals(**{name: trait[chosen] for name, trait in vars(self).items()})

    def __add__(self, others):
        pairs = {name: (trait, vars(others)[name]) for name, trait in vars(self).items()}
        return Individuals(**{name: np.concatenate(pair) for name, pair in pairs.items()})


NOBODY = Individuals(())


def ranks(groups):
    """How many of the same group come before each."""
    order = np.argsort(groups, kind="stable")
    rank = np.empty(len(groups), int)
    rank[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return rank
