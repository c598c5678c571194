"""Beverton-Holt and Ricker competition."""

import numpy as np


def crowding(population):
    """The share of births that competition leaves, at every place."""
    land = population.land
    growth = np.maximum(lifetime_offspring(population), 1)
    growth = np.broadcast_to(growth, (land.replicates, land.cells)).ravel()
    capacity = population.capacity
    fullness = population.crowd / np.where(capacity > 0, capacity, np.inf)
    if population.competition == "ricker":
        return (capacity > 0) * growth**-fullness
    return (capacity > 0) / (1 + (growth - 1) * fullness)


def lifetime_offspring(population):
    """The recruits that a recruit leaves, if this update's rates hold throughout its life."""
    values, keys = population.land.values, population.keys
    common = values(keys.get("survival", 1))
    offspring, reaching = 0, 1
    for stage in population.stages:
        survival = common * values(stage.get("survival", 1))
        if "duration" in stage:
            steps = np.ceil(stage["duration"] / values(stage.get("develop", 1)))
            stay = sum(survival**age * (age < steps) for age in range(int(steps.max())))
            passing = survival**steps
        else:
            advance = values(stage.get("advance", 0))
            stay = 1 / (1 - survival * (1 - advance))
            passing = stay * survival * advance
        offspring = offspring + reaching * stay * values(population.fecundity(stage))
        reaching = reaching * passing
    alive_to_breed = common if population.dies_first else 1
    return offspring * alive_to_breed * values(keys.get("establishment", 1))
