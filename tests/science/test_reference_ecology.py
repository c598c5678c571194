"""Crowding, delays, random layers, kinds of host and species against the reference model."""

import inspect
from functools import cache

import pytest

from reference import model, population
from support.coast import CELL, FAR, MONTHS, NEAR, NEIGHBOURS, WANDERING, case, layers_of, summarise
from support.driver import Kudzu
from support.landscapes import simulate_on
from support.significance import assert_same_means

REPLICATES = 700
LONGER = {"steps": 8}
FREE = {"competition": "beverton-holt", "capacity": "lush", "survival": 0.6, "fecundity": 1.5}
CROWDED = {"of": "density", "curve": ((0.1, 1), (0.5, 0.7), (1.2, 0.3))}
RESTLESS = {"of": "density", "curve": ((0.3, 0.05), (0.9, 0.7))}
WINDS = {"monthly": ("W", "S", 70, "N", "N", "SE") * 2}
SUMMER = {"value": 1, "months": [1, 4, 5, 6], "otherwise": 0}

EGG = {"name": "egg", "duration": 2, "uses_capacity": False}
LARVA = {"name": "larva", "duration": 1.7, "develop": "warmth", "survival": "moisture"}
ADULT = {"name": "adult", "fecundity": 1.5}
BEETLE = {"stages": (EGG, LARVA, ADULT)}
BEETLES = tuple({"layer": "start", "stage": name} for name in ("egg", "larva", "adult"))
LATENT = {"name": "latent", "advance": 0.6}
SICK = {"name": "sick", "fecundity": 1.5, "survival": 0.8, "kills_host": True}
DISEASE = {"stages": (LATENT, SICK)}
TIMED_DISEASE = {"stages": ({"name": "latent", "duration": 2}, SICK | {"duration": 3})}
PATIENTS = ({"layer": "start", "stage": "sick"},)

KINDS = {
    "oak": {"count": "hosts"},
    "bay": {"count": (4, "people"), "susceptibility": "warmth", "competency": (2, "moisture")},
    "fir": {"count": 3, "susceptibility": 0.7, "competency": 0},
}
FOREST = {"capacity": None, "hosts": KINDS}
FRAIL_FOREST = FOREST | {"hosts": KINDS | {"oak": {"count": "hosts", "survival": 0.6}}}
ON_TWO_KINDS = ({"layer": "start"}, {"fraction": 0.3, "count": 3, "host": "bay"})

WASP = {
    "population": {"survival": 0.3, "movement": (NEIGHBOURS | {"share": 0.5},)},
    "introductions": ({"fraction": 0.5, "count": 3},),
}
ATTACK = {"kind": "attack", "by": "wasp", "rate": 0.12, "offspring": 1}
RIVAL = {
    "population": {"competition": "ricker", "capacity": 6, "survival": 0.5, "fecundity": 1.2},
    "dispersal": (NEAR,),
    "introductions": ({"fraction": 0.4, "count": 4},),
}
STERILE = {"kind": "sterile", "by": "males", "weight": "warmth"}
SURVEY = {"every": 1, "detect": 0.1}
SPRAY = {"at_steps": [1], "where": "effort", "kill": 0.8, "protect_steps": 3}


def small(population=None, **settings):
    return case(population, **{"replicates": REPLICATES} | settings)


def random(mean, sd, **keys):
    return {"random": {"mean": mean, "sd": sd} | keys}


def with_wasp(population=None, wasp=WASP, attack=None, **settings):
    attacks = (ATTACK | (attack or {}),)
    return small(population, species={"wasp": wasp}, interactions=attacks, **settings)


def with_males(*releases, population=None, **settings):
    males = {"population": {"survival": 0.5}, "introductions": releases}
    return small(population, species={"males": males}, interactions=(STERILE,), **settings)


CASES = {
    "source crowding": small(FREE | {"crowding": "source", "establishment": "moisture"}),
    "source crowding, ricker": small(
        FREE | {"competition": "ricker", "crowding": "source", "capacity": "hosts", "allee": 1}
    ),
    "crowded eggs": small(
        FREE | BEETLE | {"survival": 0.8, "fecundity": 2, "establishment": "moisture"},
        introductions=BEETLES,
    ),
    "crowded parents among stages": small(
        FREE | {"competition": "ricker", "crowding": "source", "stages": (LATENT, ADULT)},
        introductions=({"layer": "start", "stage": "adult"},),
    ),
    "ceiling": small({"competition": "ceiling", "fecundity": 1.5, "movement": WANDERING}),
    "ceiling with durations": small(
        BEETLE | {"competition": "ceiling", "capacity": "thinning"},
        introductions=BEETLES,
        time=MONTHS,
    ),
    "survive first": small(
        DISEASE | {"survive_first": True, "cell_survival": 0.9, "fecundity": 2},
        introductions=PATIENTS,
    ),
    "survive first, crowded": small(FREE | {"survive_first": True, "fecundity": 2.5}),
    "survive first with allee": small({"survive_first": True, "survival": 0.7, "allee": 3}),
    "protection and cure": small({"fecundity": 2}, treatments=(SPRAY,)),
    "protection that is renewed": small(
        DISEASE | {"fecundity": 2, "cell_survival": 0.9},
        introductions=PATIENTS,
        treatments=(SPRAY | {"at_steps": [0, 2], "kill": 0.5},),
    ),
    "protection on detection": small(
        {"fecundity": 2},
        surveys=(SURVEY,),
        treatments=({"every": 1, "where": ("detected", 0.7), "kill": 0.5, "protect_steps": 2},),
    ),
    "protection that overlaps": small(
        {"fecundity": 4, "survival": None},
        treatments=(
            {"at_steps": [0], "where": 0.5, "protect_steps": 4},
            {"at_steps": [1], "where": 0.5, "kill": 1, "protect_steps": 5},
            {"at_steps": [2], "where": 0.5, "kill": 0.5, "protect_steps": 1},
        ),
    ),
    "protected hosts are felled and cured": small(
        {"fecundity": 3},
        treatments=(
            {"at_steps": [0], "where": 0.6, "protect_steps": 5},
            {"at_steps": [1], "remove_hosts": 0.5},
            {"at_steps": [3], "kill": 0.7},
        ),
    ),
    "protection without sites": small(
        FREE, treatments=(SPRAY, SPRAY | {"at_steps": [0, 2], "where": 0.4})
    ),
    "durations": small(BEETLE, introductions=(*BEETLES, {"rate": 0.3}), time=LONGER),
    "a clock that stops": small(
        {"stages": (EGG | {"develop": SUMMER}, LARVA | {"develop": ("warmth", SUMMER)}, ADULT)},
        introductions=BEETLES,
        time=MONTHS,
    ),
    "no room to advance": small(
        {"survival": 0.9, "stages": (EGG | {"survival": 0.9}, ADULT | {"duration": 3})},
        introductions=({"layer": "start", "stage": "adult"}, {"layer": "start", "count": 3}),
        time=LONGER,
    ),
    "a last stage kills its host": small(
        TIMED_DISEASE | {"survival": 0.95, "cell_survival": 0.95},
        introductions=PATIENTS,
        time=LONGER,
    ),
    "durations under falling capacity": small(
        TIMED_DISEASE | {"capacity": "thinning", "survival": None, "survive_first": True},
        introductions=(*PATIENTS, {"layer": "start", "step": 1}),
        time=MONTHS,
    ),
    "durations under treatment": small(
        BEETLE,
        introductions=(*BEETLES, {"layer": "start", "stage": "larva", "step": 2}),
        treatments=(
            {"every": 2, "kill": 0.5, "where": "effort", "stages": ["egg", "larva"]},
            {"at_steps": [1, 3], "remove_hosts": 0.2},
        ),
        time=LONGER,
    ),
    "random years": small(
        {"fecundity": ("years", "warmth"), "survival": "winter"},
        layers={
            "years": random(1.2, 0.8, autocorrelation=0.7),
            "winter": random(0.7, 0.2, distribution="beta", each="replicate"),
        },
    ),
    "random cells": small(
        {"fecundity": "cells", "cell_survival": "frost", "capacity": "trees"},
        layers={
            "cells": random((1.5, "warmth"), 1.2, distribution="normal", patch=0),
            "frost": random(0.9, 0.1, distribution="normal"),
            "trees": random("lush", 3, each="replicate", patch=0),
        },
    ),
    "density curves": small({"survival": CROWDED, "fecundity": (1.5, CROWDED, "warmth")}),
    "density among dying hosts": small(
        {"stages": (LATENT | {"advance": CROWDED}, SICK), "survival": CROWDED, "fecundity": 2}
        | {"survive_first": True},
        introductions=PATIENTS,
    ),
    "crowded cells send out more": small(
        {"movement": (NEAR | {"share": RESTLESS}, FAR | {"share": ("effort", 0.3)})}
        | {"survive_first": True, "fecundity": 1.5},
    ),
    "shares and winds that change": small(
        {"movement": (NEAR | {"share": (0.5, SUMMER), "toward": WINDS},)},
        dispersal=(
            NEAR
            | {"toward": WINDS, "concentration": {"value": 4, "months": [2, 3], "otherwise": 1}},
            FAR | {"share": ("effort", "gusts")},
        ),
        layers={"gusts": random(0.5, 0.3, distribution="beta")},
        time=MONTHS,
    ),
    "kinds of host": small(
        FOREST | {"sites": 40, "establishment": 0.9, "allee": 1, "cell_survival": 0.9},
        introductions=ON_TWO_KINDS,
        dispersal=(NEAR, FAR | {"share": 0.5, "scale": 600}),
    ),
    "kinds of host that die": small(
        FRAIL_FOREST | TIMED_DISEASE | {"survival": CROWDED, "fecundity": 1.5},
        introductions=(*PATIENTS, ON_TWO_KINDS[1]),
    ),
    "movers on kinds of host": small(FOREST | {"movement": WANDERING}, introductions=ON_TWO_KINDS),
    "kinds of host under treatment": small(
        FOREST,
        introductions=ON_TWO_KINDS,
        surveys=(SURVEY | {"hosts": ["bay", "fir"]},),
        treatments=(
            {"every": 1, "where": "detected", "remove_hosts": 0.5, "hosts": ["bay"]}
            | {"cost_per_ha": 2},
            SPRAY | {"hosts": ["oak", "fir"]},
        ),
    ),
    "a parasitoid": with_wasp({"fecundity": 1.5}),
    "a parasitoid of eggs": with_wasp(
        BEETLE,
        attack={"stages": ["egg"], "rate": ("warmth", 0.5), "offspring": 0.8}
        | {"handling": 0.3, "aggregation": 0.7},
        introductions=BEETLES,
    ),
    "a parasitoid with stages and sites": with_wasp(
        FOREST | DISEASE,
        WASP
        | {
            "population": {
                "capacity": 4,
                "survival": 0.7,
                "stages": ({"name": "grub", "duration": 2}, {"name": "flier"}),
            }
        },
        {"by_stages": ["flier"], "rate": 0.3, "offspring": 2},
        introductions=PATIENTS,
    ),
    "a food chain": small(
        {"fecundity": 1.5, "survive_first": True},
        species={"wasp": WASP, "rival": RIVAL},
        interactions=(
            ATTACK | {"by": "rival", "on": "wasp", "offspring": 0},
            ATTACK | {"by": "rival", "rate": 0.05, "handling": 2, "offspring": 0.5},
            ATTACK | {"handling": 0.5},
        ),
    ),
    "competitors": small(
        FREE | {"crowding": "source"},
        species={"rival": RIVAL},
        interactions=(
            {"kind": "competition", "by": "rival", "weight": 0.8},
            {"kind": "competition", "on": "rival", "weight": (0.6, "warmth")},
        ),
    ),
    "sterile males": with_males(
        {"every": 1, "layer": "start", "count": 2, "cost": 0.5},
        {"at_steps": [1, 3], "rate": 2, "cost": 0.1},
    ),
    "sterile males among stages": with_males(
        {"every": 1, "layer": "start", "count": 2}, population=BEETLE, introductions=BEETLES
    ),
    "releases on a budget": with_males(
        {"every": 1, "where": "detected", "buffer": 100, "count": 8, "cost": 0.125},
        {"every": 2, "layer": "start", "cost": 0.25},
        surveys=(SURVEY | {"detect": 0.03},),
        treatments=({"every": 1, "where": "detected", "kill": 0.5, "cost_per_ha": 1},),
        budget={"per_step": 14.3},
    ),
    "management of another species": with_wasp(
        surveys=(SURVEY, SURVEY | {"species": "wasp", "detect": 0.3}),
        treatments=(
            {"every": 1, "where": "detected", "kill": 0.7, "species": "wasp", "cost_per_ha": 1},
            {"every": 2, "where": "detected", "kill": 0.3},
        ),
        impacts={"stings": {"value": "people", "species": "wasp"}},
    ),
}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("ecology"))
    return cache(lambda name: simulate_on(kudzu, CASES[name], layers_of(CASES[name]), CELL))


def compare(result, name):
    expected = model.simulate(CASES[name], layers_of(CASES[name]), CELL)
    assert_same_means(summarise(result, expected), summarise(expected, expected))


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_reference(simulated, name):
    compare(simulated(name), name)


# Mutation testing: the case, the text of reference/population.py, and what replaces it.
WRONG_RULES = {
    "crowding is at the destination": (
        "source crowding",
        'self.keys.get("crowding"',
        '{}.get("crowding"',
    ),
    "the dead breed": ("survive first", 'self.keys.get("survive_first", False)', "False"),
    "a duration is a step longer": ("durations", "- 1e-9", "+ 1e-9"),
    "those without room begin again": (
        "no room to advance",
        "self.all += queue[~admitted]",
        "self.all += Individuals(queue.place)[~admitted]",
    ),
    "density is of the first hosts": (
        "density among dying hosts",
        "np.maximum(self.capacity, 1)",
        "np.maximum(self.hosts.planted(), 1)",
    ),
    "all kinds are as susceptible": ("kinds of host", 'self.of_kind("susceptibility", hits)', "1"),
}


@pytest.mark.parametrize("rule", WRONG_RULES)
def test_a_wrong_rule_is_noticed(simulated, monkeypatch, rule):
    name, right, wrong = WRONG_RULES[rule]
    source, mutant = inspect.getsource(population), {}
    assert right in source
    exec(source.replace(right, wrong), mutant)
    monkeypatch.setattr(model, "Population", mutant["Population"])
    result = simulated(name)
    with pytest.raises(AssertionError, match="at step"):
        compare(result, name)
