"""Costs that differ from cell to cell, and discounting, against NumPy."""

import numpy as np
import pytest

from support.landscapes import simulate_on
from support.significance import critical_z
from support.standing import LOOK, SHAPE, distance_to, still

RNG = np.random.default_rng(6)
PRICES = (RNG.uniform(1, 300, SHAPE) * (RNG.random(SHAPE) < 0.9)).astype("f4").astype(float)
SHARES = RNG.integers(0, 9, SHAPE) / 8
ORDER = RNG.permutation(np.prod(SHAPE)).reshape(SHAPE) + 1
LAYERS = {"prices": PRICES, "shares": SHARES, "order": ORDER}
FELL = LOOK | {"remove_hosts": 1, "cost_per_ha": "prices", "priority": "order"}


def paid_for(costs, budget, candidates=True):
    """The cells before the first in ORDER that the budget cannot pay for."""
    queue = np.argsort(-ORDER, axis=None)
    paid = np.empty(ORDER.size, bool)
    paid[queue] = np.cumsum((costs * candidates).ravel()[queue]) <= budget
    return paid.reshape(SHAPE) & candidates


@pytest.mark.parametrize("where", [0.5, ("shares", 0.5)])
def test_the_cost_is_summed_over_the_covered_area(kudzu, where):
    keys = {"where": where, "cost_per_ha": (3, "prices")}
    plan = {"surveys": (LOOK | keys,), "treatments": ({"at_steps": [2], "kill": 1} | keys,)}
    result = still(kudzu, 5, LAYERS, (200, 100), steps=2, **plan)
    area = 2 * 0.5 * (np.ones(SHAPE) if where == 0.5 else SHARES)
    assert result["cost"][0] == pytest.approx([0, *[(3 * PRICES * area).sum()] * 2], rel=1e-8)
    assert result["treated_ha"][0].tolist() == [0, 0, area.sum()]


@pytest.mark.parametrize("budget", [0, 700, 400_000, 1e7])
def test_a_budget_pays_in_order_for_cells_of_any_price(kudzu, budget):
    result = still(kudzu, 5, LAYERS, treatments=(FELL,), budget={"per_step": budget})
    paid = paid_for(PRICES, budget)
    assert np.array_equal(result["hosts"][1] == 0, paid)
    assert result["cost"][0, 1] == pytest.approx(PRICES[paid].sum(), rel=1e-8)
    assert result["treated_ha"][0, 1] == paid.sum()


def test_free_cells_are_treated_when_the_money_is_gone(kudzu):
    prices = np.where(ORDER > 9000, 0, 1)
    prices[ORDER.max() == ORDER] = 4
    result = still(
        kudzu, 5, LAYERS | {"prices": prices}, treatments=(FELL,), budget={"per_step": 4}
    )
    assert np.array_equal(result["hosts"][1] == 0, ORDER > 9000)


def test_a_response_pays_for_its_share_of_each_cell(kudzu):
    start = RNG.random(SHAPE) < 0.01
    treatment = FELL | {"where": ("detected", "shares"), "buffer": 300}
    plan = {"surveys": (LOOK,), "treatments": (treatment,), "budget": {"per_step": 50_000}}
    result = still(kudzu, start, LAYERS, population={"capacity": 1000}, **plan)
    wanted = (distance_to(start) <= 300) & (SHARES > 0)
    paid = paid_for(PRICES * SHARES, 50_000, wanted)
    assert 0 < paid.sum() < wanted.sum()
    assert np.array_equal(result["hosts"][1] < 1000, paid)
    assert result["cost"][0, 1] == pytest.approx((PRICES * SHARES)[paid].sum(), rel=1e-8)


def test_prices_follow_the_month(kudzu):
    months = np.array([PRICES, PRICES[::-1] * 2, PRICES * 0])
    time = {"start": "2021-01-01", "steps": 3, "step_length": "1 month"}
    treatment = {"every": 1, "kill": 0.1, "cost_per_ha": "prices"}
    result = still(kudzu, 5, {"prices": months}, time=time, treatments=(treatment,))
    assert result["cost"][0, 1:] == pytest.approx(months.sum((1, 2)), rel=1e-8)


def test_prices_may_be_drawn(kudzu):
    luck = {"random": {"mean": 1, "sd": 0.5, "patch": 0}}
    treatment = {"every": 1, "kill": 0.1, "cost_per_ha": ("prices", "luck")}
    settings = {"time": {"steps": 3}, "layers": {"luck": luck}, "treatments": (treatment,)}
    result = simulate_on(kudzu, settings, {"prices": PRICES})
    costs = result["cost"][0, 1:]
    assert len(set(costs)) == 3
    assert abs(costs - PRICES.sum()).max() < critical_z(3) * 0.5 * np.linalg.norm(PRICES)


@pytest.mark.parametrize("count", [1, 5000])
def test_the_cheapest_cells_keep_their_price_beside_the_dearest(kudzu, count):
    prices = np.full(SHAPE, 1.1)
    prices[0, 0] = 1e6
    release = LOOK | {"layer": "cheap", "count": count, "cost": "prices"}
    result = still(
        kudzu,
        5,
        {"prices": prices, "cheap": prices < 2},
        steps=2,
        species={"wasp": {"population": {"survival": 1}, "introductions": (release,)}},
        treatments=({"at_steps": [2], "where": "cheap", "kill": 1, "cost_per_ha": "prices"},),
    )
    each = 1.1 * (prices.size - 1)
    assert result["cost"][0, 1:] == pytest.approx([count * each, each], rel=1e-3)


def test_a_budget_pays_for_releases_where_most_was_found(kudzu):
    release = LOOK | {"where": "detected", "count": 7, "cost": (0.5, "prices")}
    result = still(
        kudzu,
        ORDER,
        LAYERS,
        population={"capacity": 20_000},
        species={"wasp": {"population": {"survival": 1}, "introductions": (release,)}},
        surveys=(LOOK,),
        budget={"per_step": 10**6},
    )
    paid = paid_for(3.5 * PRICES, 10**6)
    assert result["total_wasp"][0, 1] == 7 * paid.sum()
    assert result["cost"][0, 1] == pytest.approx(3.5 * PRICES[paid].sum(), rel=1e-6)


@pytest.mark.parametrize("length", [None, "1 year", "3 months"])
def test_the_discount_applies_to_costs_and_damage_but_not_to_the_budget(kudzu, length):
    plan = {
        "time": {"steps": 4, "start": length and "2021-01-01", "step_length": length},
        "surveys": ({"every": 1, "cost_per_ha": 0.01},),
        "treatments": ({"every": 1, "protect_steps": 1, "cost_per_ha": 1},),
        "budget": {"per_step": 500},
        "impacts": {"usual": {"value": 1}, "own": {"value": 1, "discount": 0.5}},
    }
    nominal, discounted = (still(kudzu, 5, **plan, discount=rate) for rate in (None, 0.1))
    years = np.arange(5) * (0.25 if length == "3 months" else 1)
    assert nominal["cost"][0, 1:] == pytest.approx(500)
    for name in "cost", "impact_usual":
        assert discounted[name][0] == pytest.approx(nominal[name][0] * 1.1**-years, rel=1e-3)
    for name in "treated_ha", "impact_own":
        assert np.array_equal(discounted[name], nominal[name])
