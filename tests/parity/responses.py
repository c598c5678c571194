"""Parity cases for traps, delimiting surveys, `scale`, cost layers and stopping rules."""

from parity.ecology import MALES, ON_HOSTS, STERILE, random
from parity.scenarios import (
    CULL,
    FAR,
    FELL,
    INSECT,
    MONTHS,
    NEAR,
    OCCUPANCY,
    SEVEN_BY_SEVEN,
    STAGED,
    SURVEY,
    WINDY,
    case,
    crowd,
    managed,
    outbreak,
    with_both_generators,
)

TRAPS = {"sites": "sites.csv", "every": 1, "detect": 0.2, "half_distance": 350}
PRICED_TRAPS = TRAPS | {"cost_per_site": 4}
SPARSE = SURVEY | {"detect": 0.0002}
DELIMIT = {"where": "detected", "buffer": 450, "every": 1, "detect": 0.02, "cost_per_ha": 0.3}
SCALE = {"fecundity": 0.6, "establishment": 0.4}
HALT = {"dispersal": [1, 0.1]}
SUPPRESS = {"where": "warmth", "at_steps": [0, 3], "scale": SCALE, "for_steps": 2}
QUARANTINE = CULL | {"kill": None, "scale": HALT, "for_steps": 3}
PRICES = {"cost_per_ha": (0.5, "people", "warmth")}
STAGES = STAGED | {"stages": INSECT}
# Some of its steps find nothing, and some replicates stop before others.
RARE = {"every": 1, "detect": 4e-6, "cost_per_ha": 0.01}
STOPS = {"stop_after_clear": 2}
LONGER = {"time": {"steps": 12}, "shape": (37, 139), "replicates": 6}
RELEASE = {"where": "detected", "buffer": 200, "count": 40, "cost": (0.01, "people"), "every": 2}


def everything(population=None, **settings):
    surveys = (
        PRICED_TRAPS | {"detect": 0.003},
        DELIMIT | STOPS | {"where": ("detected", "moisture"), "cost_per_ha": (0.02, "people")},
    )
    treatments = (QUARANTINE | PRICES | STOPS | {"scale": SCALE | HALT, "kill": 0.3}, FELL | PRICES)
    plan = {"surveys": surveys, "treatments": treatments, "budget": {"per_step": 30_000}}
    return managed(population, **plan | {"discount": 0.05} | settings)


FEATURES = {
    "traps": case(surveys=(TRAPS,)),
    "traps-own-cells": case(
        {"capacity": 100}, surveys=(TRAPS | {"half_distance": None, "detect": "warmth"},)
    ),
    "traps-wide": case(OCCUPANCY, edge="wrap", surveys=(TRAPS | {"half_distance": 4000},)),
    "traps-budget": managed(
        STAGES,
        edge="wrap",
        cell=(100, 130),
        surveys=(
            PRICED_TRAPS | {"stages": ["adult"]},
            PRICED_TRAPS | {"cost_per_site": 90, "every": 3},
        ),
    ),
    "traps-layers": outbreak(
        layers={"luck": random(0.5, 0.2, distribution="beta")},
        surveys=(TRAPS | {"where": "warmth", "detect": "luck", "cost_per_site": "people"},),
    ),
    "delimiting": case(surveys=(SPARSE, DELIMIT)),
    "delimiting-budget": managed(
        STAGES, edge="wrap", surveys=(SPARSE, DELIMIT | {"where": ("detected", "warmth")})
    ),
    "delimiting-outbreak": managed(
        ON_HOSTS, start=outbreak, surveys=(SURVEY | {"detect": 0.05, "cost_per_ha": 0}, DELIMIT)
    ),
    "scale": case(treatments=(SUPPRESS, SUPPRESS | {"where": "moisture", "at_steps": [1]})),
    "scale-occupancy": case(
        OCCUPANCY,
        dispersal=(SEVEN_BY_SEVEN,),
        treatments=(SUPPRESS | {"scale": SCALE | {"fecundity": 900}},),
    ),
    "scale-crowding": case(
        {"competition": "ricker", "fecundity": (2, "warmth"), "establishment": "moisture"},
        treatments=(SUPPRESS | {"protect_steps": 1},),
    ),
    "scale-hosts": outbreak(ON_HOSTS, treatments=(SUPPRESS | {"hosts": "oak"},)),
    "scale-transform": crowd({}, treatments=(SUPPRESS | {"scale": {"dispersal": [0.5, 0]}},)),
    "quarantine": managed(treatments=(QUARANTINE,)),
    "quarantine-stages": managed(
        STAGES,
        edge="wrap",
        dispersal=(NEAR, WINDY | {"share": (0.3, "warmth")}, FAR | {"share": 0.1}),
        treatments=(QUARANTINE | {"scale": SCALE | {"dispersal": [0.9, 0.5, 0]}}, FELL),
    ),
    "quarantine-outbreak": outbreak(
        surveys=({"every": 1, "detect": 0.2},), treatments=(QUARANTINE,), replicates=3
    ),
    "costs": managed(surveys=(SURVEY | PRICES,), cull=PRICES, budget=None, discount=0.03),
    "costs-budget": managed(cull=PRICES | {"priority": "warmth"}),
    "costs-stages": managed(
        STAGES,
        edge="wrap",
        time=MONTHS,
        treatments=(CULL | {"cost_per_ha": (3, "weather"), "priority": "outliers"}, FELL | PRICES),
        budget={"per_year": 75_000},
        discount=0.2,
    ),
    "costs-releases": managed(
        species={"males": MALES | {"introductions": (RELEASE,)}},
        interactions=(STERILE,),
        treatments=None,
    ),
    "stopping-survey": case(surveys=(RARE | STOPS,), **LONGER),
    "stopping-treatment": managed(
        STAGES,
        edge="wrap",
        surveys=(RARE,),
        treatments=(CULL | STOPS, FELL | STOPS | {"at_steps": None, "every": 1}),
        budget={"per_step": 300},
        **LONGER,
    ),
    "responses": everything(),
    "responses-stages": everything(STAGES, edge="wrap"),
    "responses-ensemble": everything(shape=(37, 139), replicates=9, budget={"per_step": 4000}),
}

CASES = with_both_generators(FEATURES)
