"""Surveys, treatments and budgets against the reference model, in every series at every step."""

import inspect
from functools import cache

import pytest

from reference import management, model
from support.coast import CELL, MONTHS, NEAR, WANDERING, case, layers_of, summarise
from support.driver import Kudzu
from support.landscapes import simulate_on
from support.significance import assert_same_means

STAGES = (
    {"name": "egg", "fecundity": 0, "advance": 0.5, "uses_capacity": False},
    {"name": "larva", "fecundity": 0, "advance": 0.5},
    {"name": "adult", "fecundity": 2},
)
ALL_STAGES = tuple({"layer": "start", "stage": stage["name"]} for stage in STAGES)
ZONES = {
    "county": {"layer": "county", "by_code": True},
    "cordon": {"layer": "cordon", "quarantine": True},
}
CULL = {"where": "detected", "every": 1, "kill": 0.9, "cost_per_ha": 1}


def plan(population=None, **settings):
    return case(population, **{"replicates": 500, "zones": ZONES} | settings)


def budgeted_cull(per_step, detect=0.08, **cull):
    surveys = ({"every": 1, "detect": detect},)
    return plan(surveys=surveys, treatments=(CULL | cull,), budget={"per_step": per_step})


CASES = {
    "partial cover": plan(
        surveys=(
            {"every": 2, "where": "effort", "detect": ("moisture", 0.8), "cost_per_ha": 3},
            {"at_steps": [0, 2, 2], "where": 0.5, "cost_per_ha": 1},
        ),
        treatments=(
            {"every": 1, "from_step": 2, "until_step": 4, "where": "effort", "kill": "warmth"}
            | {"cost_per_ha": 7},
            {"at_steps": [0], "path": ((130, 110), (320, 390), (610, 420)), "radius": 75}
            | {"kill": 0.6},
        ),
        introductions=({"layer": "start"}, {"layer": "start", "step": 2}),
        impacts={"timber": {"value": ("people", 2), "discount": 0.1}},
    ),
    "stages": plan(
        {"stages": STAGES, "survival": 0.9, "fecundity": None},
        introductions=ALL_STAGES,
        surveys=({"every": 1, "detect": 0.2, "stages": ["larva", "adult"]},),
        treatments=(
            CULL | {"kill": 0.7, "stages": ["egg", "adult"]},
            {"at_steps": [2], "where": "effort", "remove_hosts": 0.6, "protect_steps": 1},
        ),
        impacts={"fruit": {"value": 3, "of": "occupancy", "stages": ["adult"]}},
    ),
    "host removal": plan(
        {"fecundity": 1.5},
        rng="xorwow",
        treatments=(
            {"at_steps": [1, 3], "where": 0.8, "remove_hosts": ("moisture", 0.5), "kill": 0.4},
        ),
    ),
    "host removal without sites": plan(
        {"competition": "beverton-holt", "capacity": "lush", "survival": 0.6, "fecundity": 1.5},
        treatments=({"every": 2, "where": "effort", "remove_hosts": 0.6},),
    ),
    "protection": plan(
        {"fecundity": 2, "survival": 0.6, "movement": WANDERING},
        introductions=({"layer": "start"}, {"layer": "start", "step": 3}),
        treatments=(
            {"at_steps": [1], "where": "effort", "protect_steps": 3},
            {"at_steps": [2], "where": 0.6, "protect_steps": 1},
        ),
    ),
    "delayed response": plan(
        surveys=({"at_steps": [0, 1, 2], "detect": 0.02},),
        treatments=(
            CULL | {"every": 2, "buffer": 100},
            CULL | {"every": 3, "where": ("detected", "public", 0.8), "buffer": 130},
            CULL | {"where": ("detected", "public"), "buffer": 80, "kill": 0.3},
        ),
    ),
    "buffers that wrap": plan(
        edge="wrap",
        surveys=({"every": 1, "detect": 0.02},),
        treatments=(CULL | {"buffer": 170, "kill": 0.5},),
    ),
    "most found first": plan(
        surveys=({"every": 1, "until_step": 3, "detect": 0.3},) * 3,
        treatments=(CULL,),
        budget={"per_step": 5.3},
    ),
    "buffers from the inside out": budgeted_cull(9.3, detect=0.03, buffer=200),
    # Its wrong rules change little, so they take more replicates to notice.
    "outliers first": budgeted_cull(6.3, 0.3, buffer=200, priority="outliers", neighbourhood=100)
    | {"replicates": 3000},
    "equal outliers": budgeted_cull(6.3, buffer=200, priority="outliers"),
    "front first": budgeted_cull(6.3, buffer=100, priority="front"),
    "any first": budgeted_cull(6.3, buffer=100, priority="random"),
    "public land": plan(
        surveys=({"at_steps": [1], "detect": 0.08},),
        treatments=(CULL | {"where": ("detected", "public"), "buffer": 100, "priority": "people"},),
        budget={"per_step": 3.3},
    ),
    "a layer's highest first": plan(
        treatments=(
            {"every": 1, "where": "effort", "kill": 0.9, "priority": "people", "cost_per_ha": 2},
            {"every": 1, "where": 0.25, "kill": 1, "cost_per_ha": 0.5},
        ),
        budget={"per_step": 9.37},
    ),
    "a yearly budget": plan(
        time=MONTHS,
        surveys=({"every": 1, "where": "effort", "detect": 0.3, "cost_per_ha": 1},),
        treatments=(CULL | {"cost_per_ha": 1.7},),
        budget={"per_year": 85.37, "year_starts": 3},
        impacts={"timber": {"value": 1, "discount": 0.5}},
    ),
    "dates": plan(
        time=MONTHS,
        dispersal=(NEAR,),
        surveys=(
            {"dates": ["2021-02-20", "2021-04-05", "2021-04-25"], "detect": 0.2},
            {"every": 1, "from": "2021-03-01", "until": "2021-05-31", "detect": 0.1},
        ),
        treatments=(
            {"dates": ["2021-02-10", "2021-04-15", "2021-06-30"], "where": "detected", "kill": 0.6},
            {"months": [2, 5], "kill": {"value": 0.5, "months": [5], "otherwise": 0.2}},
        ),
    ),
}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    kudzu = Kudzu(tmp_path_factory.mktemp("plans"))
    return cache(lambda name: simulate_on(kudzu, CASES[name], layers_of(CASES[name]), CELL))


def compare(result, name):
    expected = model.simulate(CASES[name], layers_of(CASES[name]), CELL)
    assert_same_means(summarise(result, expected), summarise(expected, expected))


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_the_reference(simulated, name):
    compare(simulated(name), name)


# Mutation testing. For each case: a wrong rule, the reference's text, and what replaces it.
WRONG_RULES = {
    "partial cover": {
        "effort does not limit detection": ("(effort * self", "(np.sign(effort) * self"),
        "detection is 10% lower": ('entry.get("detect", 1))', 'entry.get("detect", 1)) * 0.9'),
        "a survey pays for whole cells": ("effort.sum(axis=1)", "np.sign(effort).sum(axis=1)"),
        "a treatment pays for whole cells": ("price = cover *", "price = np.sign(cover) *"),
        "outside cells count": (" * self.model.inside", ""),
        "cover does not limit the kill": (
            "happens(cover.ravel()[",
            "happens(np.sign(cover).ravel()[",
        ),
        "the kill is 10% lower": ('entry.get("kill", 0),', '(entry.get("kill", 0), 0.9),'),
        "a path is its points alone": ("real, 0, 1)", "real, 1, 1)"),
        "a step listed twice acts once": (
            'entry["at_steps"].count(step)',
            '(step in entry["at_steps"])',
        ),
        "`every` counts from step 1": ('step % entry["every"]', '(step - 1) % entry["every"]'),
        "`until_step` is left out": ("<= step <= entry", "<= step < entry"),
    },
    "stages": {
        "surveys find every stage": ("happens(chance) & self.concerns(entry)", "happens(chance)"),
        "every stage is killed": ("dies & self.concerns(entry)", "dies"),
        "eggs go with the hosts": ("all) & population.on_hosts()", "all)"),
        "occupancy is abundance": ("amount = amount > 0", "pass"),
    },
    "host removal": {
        "occupied hosts stay": ("take_with_hosts if", "take if"),
        "hosts come back": ("hosts.dead += ", ""),
        "cover does not limit host removal": (
            "(entry, (cover * ",
            "(entry, (np.sign(cover) * ",
        ),
    },
    "host removal without sites": {
        "individuals stay": ("falls(population.all) &", "paired &"),
    },
    "protection": {
        "protection is a step shorter": (
            "until <= self.model.step",
            "until <= self.model.step + 1",
        ),
        "a later protection cuts an earlier short": ("&= ~(1 << index)", "= 0"),
        "partial cover protects for certain": ("(cover[free.place])", "(treated[free.place])"),
        "occupied hosts are not protected": ("covered & population.on_hosts()", "False"),
    },
    "delayed response": {
        "a response knows what was missed": (
            "np.maximum(backlog, found)",
            "self.count_by_cell(entry, slice(None))",
        ),
        "a survey replaces the backlog": ("np.maximum(backlog, found)", "found"),
        "responses share a backlog": ("self.backlogs.get(index)", "self.backlogs[0]"),
        "a detection is never cleared": ("backlog[paid_for | (cover == 0)] = 0", "pass"),
        "a detection without cover stays": ("paid_for | (cover == 0)", "paid_for & (cover > 0)"),
        "a buffer leaves out its rim": ("apart[cell] <= buffer", "apart[cell] < max(buffer, 1)"),
        "a buffer is a square": ("np.hypot(self.apart_x,", "np.maximum(self.apart_x,"),
    },
    "buffers that wrap": {"a buffer ends at the edge": ("if self.model.wrap", "if False")},
    "most found first": {
        "finds add up in the backlog": ("np.maximum(backlog, found)", "backlog + found"),
        "an unpaid detection is forgotten": ("backlog[paid_for | (cover == 0)]", "backlog[:]"),
        "the number found gives no order": ("backlog > 0, backlog,", "backlog > 0, 1,"),
        "treatments come before surveys": ("surveys + treatments", "treatments + surveys"),
    },
    "buffers from the inside out": {
        "buffers come in any order": ("-self.distance_to(backlog, buffer))", "0)"),
    },
    "outliers first": {
        "clusters come first": ("return -neighbours", "return neighbours"),
        "the neighbourhood leaves out the buffer": ("buffer + entry.get(", "entry.get("),
        "individuals count, not detections": ("np.sign(backlog) @", "backlog @"),
    },
    "equal outliers": {
        "equally isolated cells come in any order": (
            " - self.distance_to(backlog, buffer) / (buffer + 1)",
            "",
        ),
        "the neighbourhood is one cell by default": ("10 * min(", "min("),
    },
    "front first": {
        "the front is seen from the map's centre": (
            "detections = np.sign(backlog)",
            "detections = np.ones_like(backlog)",
        ),
    },
    "any first": {
        "ties go by position": ("self.model.rng.random(self.shape)", "np.zeros(self.shape)")
    },
    "public land": {
        "a detection without cover waits its turn": ("paid_for | (cover == 0)", "paid_for"),
    },
    "a layer's highest first": {
        "the lowest come first": ("self.on_map(rule)", "-self.on_map(rule)"),
        "each entry has the whole budget": ("self.remaining - cost", "self.remaining"),
        "the last cell may overspend": ("price[replicate, cell] <= left", "left > 0"),
        "a cell that is too dear is passed over": ("paying &=", "paying ="),
    },
    "a yearly budget": {
        "the year starts in January": ('budget.get("year_starts", 1)', "1"),
        "what is left is carried over": (
            "float(amount))",
            "float(amount)) + (self.model.step and self.remaining)",
        ),
        "a survey that is short of money is dropped": (
            "np.minimum(price, self.remaining)",
            "price * (price <= self.remaining)",
        ),
        "a survey that is short of money finds as much": (
            "np.divide(paid, price,",
            "np.divide(price, price,",
        ),
        "the discount is for a step": ("self.model.step / 12", "self.model.step"),
    },
    "dates": {
        "dates give no order": ("key=lambda occasion: occasion[0]", "key=lambda occasion: 0"),
        "an undated survey comes last": ("first if day == date.max else day", "day"),
        "`from` is ignored": ('"from" in entry', "False"),
    },
}


@pytest.mark.parametrize(
    ("name", "rule"), [(name, rule) for name, rules in WRONG_RULES.items() for rule in rules]
)
def test_a_wrong_rule_is_noticed(simulated, monkeypatch, name, rule):
    right, wrong = WRONG_RULES[name][rule]
    source, mutant = inspect.getsource(management), {}
    assert source.count(right) == 1
    exec(source.replace(right, wrong), mutant)
    monkeypatch.setattr(model, "Plan", mutant["Plan"])
    result = simulated(name)
    with pytest.raises(AssertionError, match="at step"):
        compare(result, name)
