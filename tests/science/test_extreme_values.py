"""One huge value changes no sum or order that it has no part in."""

import numpy as np
import pytest

from support.landscapes import simulate_on

STILL = {"time": {"steps": 2}, "population": {"capacity": 100}}
STILL |= {"introductions": ({"layer": "start"},)}
POWERS = np.float32(1.2345678) * np.float32(10) ** np.arange(-37, 30, dtype=np.float32)[None]


def simulate_powers(kudzu, settings, start, powers):
    layers = {
        "start": {"file": kudzu.raster("start.tif", start)},
        "power": {"file": kudzu.raster("power.tif", powers), "real_values": POWERS[0, -12:]},
    }
    return kudzu.simulate(STILL | settings | {"layers": layers})


@pytest.mark.parametrize("occupied", [1, 20, 33, 38, 45, POWERS.size])
def test_an_impact_is_exact_beside_values_of_any_size(kudzu, occupied):
    start = 7 * (np.arange(POWERS.size) < occupied)[None]
    result = simulate_powers(kudzu, {"impacts": {"loss": "power"}}, start, POWERS)
    exact = (start * POWERS.astype(float)).sum()
    assert result["impact_loss"][0] == pytest.approx([exact] * 3, rel=1e-14, abs=0)


@pytest.mark.parametrize("budget", [1e6, 1e15, 1e20, 1e30])
def test_costs_are_right_under_a_budget_of_any_size(kudzu, budget):
    plan = {
        "surveys": ({"every": 1, "cost_per_ha": 0.01},),
        "treatments": ({"every": 1, "kill": 0.1, "cost_per_ha": 0.3},),
        "budget": {"per_step": budget},
    }
    result = simulate_on(kudzu, STILL | plan, {"start": np.ones((2, 5))})
    assert result["cost"][0] == pytest.approx([0, 3.1, 3.1], rel=1e-10)


def test_a_priority_tells_small_values_apart_beside_huge_ones(kudzu):
    ranks = np.random.default_rng(1).permutation(POWERS[0])[None]
    cull = {"at_steps": [1], "kill": 1, "cost_per_ha": 1, "priority": "power"}
    plan = {"treatments": (cull,), "budget": {"per_step": POWERS.size - 3}}
    result = simulate_powers(kudzu, plan, np.ones_like(ranks), ranks)
    assert sorted(ranks[result["abundance"][1] > 0]) == sorted(POWERS[0, :3])
