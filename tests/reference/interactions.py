"""What species do to each other within a cell, by their counts at the start of an update."""

import numpy as np

from reference.individuals import Individuals


def interact(land, populations):
    meetings = []
    for entry in land.settings.get("interactions", ()):
        by, on = populations[entry.get("by")], populations[entry.get("on")]
        actors = by.count_by_place(by.in_stages(entry.get("by_stages")))
        breeders = [stage["name"] for stage in on.stages if stage.get("fecundity")]
        stages = entry.get("stages", breeders if entry["kind"] == "sterile" else None)
        targets = on.count_by_place(on.in_stages(stages))
        meetings.append((entry, by, on, actors, targets))

    for entry, by, on, actors, targets in meetings:
        weighted = land.at(entry.get("weight", 1), land.everywhere) * actors
        if entry["kind"] == "competition":
            on.crowd = on.crowd + weighted
        elif entry["kind"] == "sterile":
            males = targets + weighted
            on.fertile *= np.divide(targets, males, np.ones(land.places), where=males > 0)
        else:
            by.reared += attack(land, entry, on, actors, targets)


def attack(land, entry, on, attackers, targets):
    """Kills the victims, and gives the attackers' offspring."""
    rate = land.at(entry["rate"], land.everywhere)
    pressure = rate * attackers / (1 + rate * entry.get("handling", 0) * targets)
    encounters = pressure[on.all.place]
    if "aggregation" in entry:
        # Victims differ in their risk, which makes their encounters negative binomial.
        k = entry["aggregation"]
        encounters = encounters * land.rng.gamma(k, 1 / k, len(encounters))
    victims = on.take((land.rng.poisson(encounters) > 0) & on.in_stages(entry.get("stages")))
    each = entry.get("offspring", 0)
    brood = int(each) if each == int(each) else land.rng.poisson(each, len(victims))
    return Individuals(np.repeat(victims.place, brood))
