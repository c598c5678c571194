"""Parity cases for crowding, delays, random layers, kinds of host and several species."""

from parity.scenarios import (
    CULL,
    FAR,
    FELL,
    FENCED,
    MONTHS,
    NEAR,
    NEIGHBOURS,
    SEI,
    SURVEY,
    WIDE,
    WINDY,
    case,
    crowd,
    managed,
    outbreak,
    with_both_generators,
)

EMIGRANTS = (NEIGHBOURS | {"share": 0.4},)
CROWDED = {"of": "density", "curve": ((0.1, 1), (0.5, 0.6), (1.2, 0.2))}

EGG = {"name": "egg", "duration": 3, "uses_capacity": False}
LARVA = {"name": "larva", "duration": 2.2, "develop": "warmth", "survival": "moisture"}
ADULT = {"name": "adult", "fecundity": 2.5}
BEETLE = (EGG, LARVA, ADULT)
LATENT = ({"name": "latent", "duration": 2}, SEI[1] | {"duration": 4})
ADULTS = ({"fraction": 0.5, "count": 20, "stage": "adult"}, {"rate": 0.5})
LONGER = {"steps": 14}

HOSTS = {
    "oak": {"count": (60, "cover")},
    "bay": {"count": (30, "warmth"), "susceptibility": 0.6, "competency": (2, "moisture")},
    "fir": {"count": 9, "competency": 0},
}
ON_HOSTS = {"capacity": None, "hosts": HOSTS}

WASP = {
    "population": {"survival": 0.1, "movement": EMIGRANTS},
    "introductions": ({"fraction": 0.3, "count": 6},),
}
ATTACK = {"kind": "attack", "by": "wasp", "rate": 0.02, "offspring": 1}
RIVAL = {
    "population": {"competition": "ricker", "capacity": 50, "survival": 0.5, "fecundity": 1},
    "dispersal": (NEAR, FAR | {"share": 0.05}),
    "introductions": ({"row": 3, "col": 3, "radius": 900, "count": 9},),
}
MALES = {"population": {"survival": 0.5}}
STERILE = {"kind": "sterile", "by": "males", "weight": "warmth"}

TURNING = {"toward": {"monthly": ("N", 10, 350, "SW", "E", 200) * 2}}
GUSTS = {"concentration": {"dates": ["2021-01-01", "2021-02-10"], "values": (4, 0.5)}}
QUARTERS = MONTHS | {"step_length": "3 months"}


def random(mean, sd, **keys):
    return {"random": {"mean": mean, "sd": sd} | keys}


def from_climate(dates, **keys):
    """The coarse maps that a case writes if it names "climate", on other dates."""
    return {"files": [f"climate{month}.asc" for month in range(1, 7)]} | dates | keys


def seasons(dates, time, **settings):
    """Eggs develop by degree-days from coarse temperatures, and the capacity follows them too."""
    layers = {
        "tmin": from_climate(dates, times=14),
        "tmax": from_climate(dates, times=33),
        "heat": {"degree_days": {"min": "tmin", "max": "tmax", "base": 10, "upper": 28}},
        "climate": from_climate(dates),
    }
    population = {
        "capacity": (100, "cover", "climate"),
        "stages": (
            EGG | {"duration": 150, "develop": "heat"},
            ADULT | {"fecundity": (0.05, "heat")},
        ),
    }
    return case(population, layers=layers, time=time, introductions=ADULTS, **settings)


def with_wasp(population=None, attack=None, start=case, **settings):
    return start(
        population, species={"wasp": WASP}, interactions=(ATTACK | (attack or {}),), **settings
    )


FEATURES = {
    "source": case({"competition": "beverton-holt", "crowding": "source"}),
    "source-stages": case(
        {"competition": "ricker", "crowding": "source", "stages": BEETLE}, introductions=ADULTS
    ),
    "crowded-stages": case(
        {"competition": "beverton-holt", "stages": BEETLE}, introductions=ADULTS, time=MONTHS
    ),
    "crowded-movers": outbreak({"competition": "ricker", "movement": EMIGRANTS}),
    "ceiling": case({"competition": "ceiling"}),
    "ceiling-stages": case(
        {"competition": "ceiling", "stages": BEETLE}, introductions=ADULTS, time=LONGER
    ),
    "survive-first": case({"survive_first": True, "cell_survival": "moisture", "stages": SEI}),
    "delays": case({"stages": BEETLE, "cell_survival": 0.9}, introductions=ADULTS, time=LONGER),
    "delays-outbreak": outbreak({"stages": LATENT, "survival": 1, "fecundity": 3}),
    "delays-long": case(
        {"survival": 0.98, "stages": (EGG | {"duration": 70, "develop": "warmth"}, ADULT)},
        shape=(9, 140),
        introductions=ADULTS,
        time={"steps": 150},
        output={"every": 50},
    ),
    "delays-huge": case(
        {"competition": "none", "stages": (EGG, ADULT | {"fecundity": 0.1})},
        shape=(2, 5),
        dispersal=None,
        introductions=({"rate": 2e8},),
    ),
    "delays-managed": managed({"stages": BEETLE}, introductions=ADULTS, time=LONGER),
    "density": case({"survival": CROWDED, "fecundity": (2, CROWDED, "warmth")}),
    "density-stages": outbreak(
        {"stages": (SEI[0] | {"advance": CROWDED | {"per": "2 months"}}, SEI[1])}, time=MONTHS
    ),
    "emigration": outbreak({"movement": (NEIGHBOURS | {"share": CROWDED},)}),
    "emigration-fenced": case(
        ON_HOSTS
        | {
            "movement": (
                WINDY | TURNING | GUSTS | FENCED | {"share": (0.5, CROWDED)},
                NEIGHBOURS | {"share": (0.3, "weather"), "attraction": "people"},
                FAR | {"share": 0.05},
            )
        },
        time=MONTHS,
    ),
    "shares": case(
        dispersal=(NEAR | FENCED, FAR | {"share": (0.1, "weather")}, WINDY | {"share": 0.2}),
        time=MONTHS,
    ),
    "winds": outbreak(dispersal=(WINDY | TURNING, FAR | {"share": 0.01}), time=MONTHS),
    "winds-mixed": case(
        dispersal=(WINDY | TURNING | GUSTS | {"attraction": "people"},), time=QUARTERS
    ),
    "winds-wide": crowd({}, TURNING | GUSTS, time=QUARTERS),
    "random-years": case(
        {"fecundity": ("years", "warmth"), "survival": ("winter", "moisture")},
        layers={
            "years": random(1.2, 0.5, autocorrelation=0.6),
            "winter": random(0.8, 0.1, distribution="beta", each="year"),
        },
        time=MONTHS,
        replicates=5,
    ),
    "random-cells": case(
        {"fecundity": "cells", "survival": {"value": "patches", "per": "3 months"}},
        layers={
            "cells": random((2, "warmth"), 0.9, patch=0, autocorrelation=-0.7),
            "patches": random(0.7, 0.2, distribution="beta", patch=900),
        },
        time=MONTHS,
    ),
    "random-maps": case(
        {"capacity": "trees", "establishment": "damp"},
        layers={
            "trees": random((100, "cover"), 9, distribution="normal", each="replicate", patch=0),
            "damp": random((0.9, "warmth"), (0.1, "moisture"), distribution="beta", patch=200),
        },
        replicates=3,
    ),
    "random-travel": managed(
        cull={"where": ("detected", "share")},
        layers={
            "share": random(0.8, 0.1, distribution="beta", patch=3000),
            "draw": random(1, 2, patch=500),
        },
        dispersal=(NEAR | {"permeability": "share"}, FAR | {"share": 0.02, "attraction": "draw"}),
    ),
    "degree-days": seasons(
        {"start": "2020-11-01", "step_length": "2 weeks"},
        {"start": "2020-11-01", "steps": 11, "step_length": "1 week"},
    ),
    "shuffled-years": seasons(
        {"start": "2001", "step_length": "6 months", "shuffle_years": True},
        {"start": "2040-12-01", "steps": 11, "step_length": "1 week"},
        replicates=5,
    ),
    "yearly-steps": seasons(
        {"start": "2020-11-26", "step_length": "10 days"},
        {"start": "2020-11-26", "steps": 6, "step_length": "10 days", "restart_yearly": True},
    ),
    "hosts": case(ON_HOSTS, dispersal=(NEAR,)),
    "hosts-jumps": outbreak(ON_HOSTS | {"sites": 200, "allee": 2}),
    "hosts-wide": case(ON_HOSTS | {"survival": CROWDED}, dispersal=(WIDE,)),
    "hosts-stages": managed(
        ON_HOSTS | {"stages": LATENT, "movement": (), "survive_first": True, "cell_survival": 0.9},
        {"hosts": ["oak", "fir"], "protect_steps": 2, "where": ("detected", "warmth")},
        surveys=(SURVEY, SURVEY | {"hosts": "bay"}),
    ),
    "protection": managed(
        {"movement": EMIGRANTS}, {"protect_steps": 3, "where": ("detected", "warmth")}
    ),
    "protection-free": managed(
        {"competition": "beverton-holt"}, {"protect_steps": 3, "where": ("detected", "warmth")}
    ),
    "parasitoid": with_wasp(),
    "parasitoid-stages": with_wasp(
        {"stages": BEETLE},
        {"stages": "egg", "handling": 0.1, "aggregation": 0.7, "offspring": 0.8},
        introductions=ADULTS,
        replicates=4,
    ),
    "parasitoid-hosts": with_wasp(ON_HOSTS, start=outbreak),
    "competitor": case(
        {"competition": "beverton-holt"},
        species={"rival": RIVAL},
        interactions=(
            {"kind": "competition", "by": "rival", "weight": 0.6},
            {"kind": "competition", "on": "rival", "weight": (0.3, "warmth")},
        ),
    ),
    "releases": managed(
        species={
            "males": MALES
            | {
                "introductions": (
                    {"where": "detected", "buffer": 200, "count": 40, "cost": 0.01, "every": 2},
                    {"layer": "start", "rate": 3, "cost": 0.02, "at_steps": [1, 4]},
                )
            }
        },
        interactions=(STERILE,),
        treatments=(CULL | {"species": "males"}, FELL),
        impacts={"nuisance": {"value": "warmth", "species": "males"}},
    ),
}

CASES = with_both_generators(FEATURES)
