"""Surveys, treatments, budgets, zones and impacts, against theory and against NumPy."""

import numpy as np
import pytest
from scipy import ndimage, stats

from support.landscapes import plain_grid, simulate_on
from support.significance import assert_distributed, assert_drawn_from
from support.standing import LOOK, SHAPE, distance_to, still

RNG = np.random.default_rng(5)
SCATTER = RNG.integers(1, 40, SHAPE) * (RNG.random(SHAPE) < 0.01)
SCATTER[0, 0] = SCATTER[31, 127] = SCATTER[-1, -1] = 7
SHARES = RNG.integers(0, 9, SHAPE) / 8
DISTINCT = RNG.permutation(np.prod(SHAPE)).reshape(SHAPE) * 0.37


def cleared(kudzu, treatment, layers=None, cell=(100, 100), **plan):
    """The result, and the cells reached by a treatment after a perfect survey of SCATTER."""
    treatment = LOOK | {"remove_hosts": 1, "cost_per_ha": 1} | treatment
    result = still(kudzu, SCATTER, layers, cell, surveys=(LOOK,), treatments=(treatment,), **plan)
    return result, result["hosts"][1] == 0


@pytest.mark.parametrize("count", [1, 60])
def test_a_treatment_kills_by_the_binomial(kudzu, count):
    result = still(kudzu, count, treatments=(LOOK | {"where": 0.5, "kill": 0.8},))
    killed = count - result["abundance"][1].astype(int)
    assert_distributed(killed, stats.binom(count, 0.4))
    assert_drawn_from(killed.sum(), stats.binom(count * killed.size, 0.4))
    assert result["removed"][0].tolist() == [0, killed.sum()]


def test_a_survey_finds_by_effort_and_changes_nothing(kudzu):
    survey = LOOK | {"where": "effort", "detect": 0.6, "cost_per_ha": 3}
    result = still(kudzu, 50, {"effort": SHARES}, (200, 100), surveys=(survey,))
    found = result["found"][1]
    assert not found[SHARES == 0].any()
    for share in (0.125, 0.5, 1):
        assert_distributed(found[share == SHARES], stats.binom(50, 0.6 * share))
    assert result["detected"][0].tolist() == [0, found.sum()]
    assert result["cost"][0].tolist() == [0, SHARES.sum() * 2 * 3]
    assert (result["abundance"] == 50).all()


@pytest.mark.parametrize("capacity", [100, 30_000])
def test_the_finds_of_a_step_add_up_beyond_the_capacity(kudzu, capacity):
    result = still(kudzu, capacity, surveys=(LOOK,) * 3, population={"capacity": capacity})
    assert (result["found"][1] == 3 * capacity).all()
    assert result["detected"][0, 1] == result["found"][1].sum()


def test_entries_draw_independently(kudzu):
    result = still(
        kudzu, 1, surveys=(LOOK | {"detect": 0.5},) * 2, treatments=(LOOK | {"kill": 0.5},) * 2
    )
    assert_distributed(result["found"][1] + 1 - result["abundance"][1], _sum_of(0.5, 0.5, 0.75))


def _sum_of(*chances):
    mass = np.ones(1)
    for chance in chances:
        mass = np.convolve(mass, [1 - chance, chance])
    return stats.rv_discrete(values=(np.arange(mass.size), mass))


def test_a_policy_sees_only_what_was_found(kudzu):
    cull = LOOK | {"where": "detected", "kill": 1}
    result = still(kudzu, SCATTER, surveys=(LOOK | {"detect": 0.05},), treatments=(cull,))
    missed = np.where(result["found"][1] > 0, 0, SCATTER)
    assert 0 < missed.sum() < SCATTER.sum()
    assert np.array_equal(result["abundance"][1], missed)


@pytest.mark.parametrize(
    ("buffer", "cell", "edge"),
    [(0, 100, "absorbing"), (100, 100, "wrap"), (500, 100, "absorbing"), (430, 60, "wrap")],
)
def test_a_buffer_is_a_disc(kudzu, buffer, cell, edge):
    cell = cell, 100
    result, reached = cleared(
        kudzu, {"where": "detected", "buffer": buffer}, cell=cell, grid={"edge": edge}
    )
    assert np.array_equal(reached, distance_to(SCATTER > 0, cell, edge == "wrap") <= buffer)
    assert result["cost"][0, 1] == pytest.approx(reached.sum() * cell[0] / 100, rel=1e-14)


def test_a_wide_buffer_reaches_empty_tiles(kudzu):
    start = np.zeros((100, 400))
    start[2, 5] = 1
    plan = {
        "time": {"steps": 0},
        "introductions": ({"layer": "start"},),
        "surveys": ({"at_steps": [0]},),
        "treatments": ({"at_steps": [0], "where": "detected", "buffer": 27000, "remove_hosts": 1},),
    }
    hosts = simulate_on(kudzu, plan, {"start": start})["hosts"][0]
    assert np.array_equal(hosts == 0, ndimage.distance_transform_edt(start == 0) <= 270)


def test_a_path_covers_the_cells_near_it(kudzu):
    ends = np.array([[1030, 940], [13010, 6110]])
    _, reached = cleared(kudzu, {"path": tuple(map(tuple, ends)), "radius": 333})
    row, col = np.indices(SHAPE)
    offset = np.dstack([col + 0.5, SHAPE[0] - row - 0.5]) * 100 - ends[0]
    along = ends[1] - ends[0]
    way = np.clip(offset @ along / (along @ along), 0, 1)
    assert np.array_equal(reached, np.linalg.norm(offset - way[..., None] * along, axis=2) <= 333)


@pytest.mark.parametrize("budget", [0, 2.4, 1234.5, 9e9])
def test_a_budget_pays_for_a_layers_highest_cells(kudzu, budget):
    treatment = LOOK | {"where": "shares", "kill": 1, "priority": "value", "cost_per_ha": 2}
    layers = {"shares": SHARES, "value": DISTINCT}
    result = still(kudzu, 100, layers, treatments=(treatment,), budget={"per_step": budget})
    order = np.argsort(-DISTINCT, axis=None)
    paid = np.zeros(SHAPE, bool)
    paid.flat[order] = np.cumsum(2 * SHARES.flat[order]) <= budget
    # A covered cell keeps all its 100 with a chance of 2e-6 at most.
    assert np.array_equal(result["abundance"][1] < 100, paid & (SHARES > 0))
    assert result["cost"][0, 1] == 2 * SHARES[paid].sum() <= budget
    assert result["treated_ha"][0, 1] == SHARES[paid].sum()


def remoteness():
    row, col = np.indices(SHAPE)
    return np.hypot(row - row[SCATTER > 0].mean(), col - col[SCATTER > 0].mean())


def isolation():
    return -ndimage.convolve((SCATTER > 0) * 1, np.ones((25, 25)), mode="constant")


@pytest.mark.parametrize(
    ("priority", "merit"),
    [
        ("found", np.where(SCATTER > 0, SCATTER, -distance_to(SCATTER > 0))),
        ("front", remoteness()),
        ("outliers", isolation()),
    ],
)
@pytest.mark.parametrize("cells", [37, 600])
def test_priority_orders_the_cells(kudzu, priority, merit, cells):
    treatment = {"where": "detected", "buffer": 200, "priority": priority}
    _, reached = cleared(kudzu, treatment, budget={"per_step": cells + 0.9})
    candidates = distance_to(SCATTER > 0) <= 200
    assert reached.sum() == (reached & candidates).sum() == cells
    assert merit[reached].min() >= merit[candidates & ~reached].max() - 1e-4


def test_ties_break_evenly_and_differently_in_each_replicate(kudzu):
    treatment = LOOK | {"kill": 1, "cost_per_ha": 0.1}
    result = still(kudzu, 1, treatments=(treatment,), budget={"per_step": 315}, replicates=40)
    assert (result["removed"][:, 1] == 3150).all()
    assert_distributed(np.rint(result["probability"][-1] * 40).astype(int), stats.binom(40, 0.7))


def test_a_backlog_waits_for_money(kudzu):
    cull = {"every": 1, "where": "detected", "kill": 1, "cost_per_ha": 5}
    result = still(
        kudzu, SCATTER, steps=4, surveys=(LOOK,), treatments=(cull,), budget={"per_step": 200}
    )
    left = np.maximum(np.count_nonzero(SCATTER) - 40 * np.arange(5), 0)
    assert left[-2] == 0 < left[2]
    assert np.array_equal(result["occupied"][0], left)
    assert np.array_equal(result["cost"][0, 1:], -5 * np.diff(left))


def test_a_yearly_budget_is_shared_and_renewed(kudzu):
    size = np.prod(SHAPE)
    result = still(
        kudzu,
        100,
        time={"start": "2020-01-01", "end": "2021-09-30", "step_length": "3 months"},
        surveys=({"every": 1, "where": 0.5, "cost_per_ha": 2},),
        treatments=({"months": [4], "kill": 0, "cost_per_ha": 0.25},),
        budget={"per_year": 2.5 * size, "year_starts": 4},
    )
    assert (result["cost"][0] / size).tolist() == [0, 1, 1.25, 1, 0.25, 0, 1.25, 1]
    assert_drawn_from(result["detected"][0, 4], stats.binom(100 * size, 0.5 * 0.25))
    assert result["detected"][0, 5] == 0


def test_hosts_go_with_their_occupants_and_other_stages_stay(kudzu):
    stages = ({"name": "egg", "uses_capacity": False}, {"name": "larva"}, {"name": "adult"})
    result = still(
        kudzu,
        20,
        population={"capacity": 100, "stages": stages},
        introductions=tuple({"layer": "start", "stage": stage["name"]} for stage in stages),
        treatments=(LOOK | {"remove_hosts": 0.3}, {"at_steps": [2], "kill": 1, "stages": "larva"}),
        steps=2,
    )
    taken = 100 - result["hosts"][1].astype(int)
    occupants = 40 - result["abundance_larva"][1].astype(int) - result["abundance_adult"][1]
    assert_distributed(occupants, stats.binom(40, 0.3))
    assert_distributed(taken, stats.binom(100, 0.3))
    assert_distributed(taken - occupants, stats.binom(60, 0.3))
    assert result["hosts_removed"][0].tolist() == [0, taken.sum(), 0]
    assert np.array_equal(result["removed"][0, 1:], -np.diff(result["total"][0].astype(int)))
    assert not result["abundance_larva"][2].any()
    assert np.array_equal(result["abundance_adult"][2], result["abundance_adult"][1])
    assert (result["abundance_egg"] == 20).all()


SPREADING = {
    "grid": plain_grid(*SHAPE),
    "time": {"steps": 5},
    "dispersal": ({"kernel": "matrix", "weights": ([1, 1, 1],) * 3},),
    "introductions": ({"fraction": 0.5},),
}
SPOT = {"path": ((7550, 3450),), "radius": 1000, "at_steps": [1]}
FROM_SPOT = np.hypot(*(np.indices(SHAPE) - np.array([35, 75])[:, None, None]))


@pytest.mark.parametrize("capacity", [1, 30])
def test_protection_lasts_its_steps_and_felling_for_good(kudzu, capacity):
    settings = SPREADING | {"population": {"capacity": capacity, "fecundity": 9}}
    spray, fell = SPOT | {"kill": 1, "protect_steps": 2}, SPOT | {"remove_hosts": 1}
    for treatment, empty in (spray, [1, 2, 3]), (fell, [1, 2, 3, 4, 5]):
        maps = kudzu.simulate(settings | {"treatments": (treatment,)})["abundance"]
        assert np.flatnonzero(~maps[:, FROM_SPOT <= 10].any(axis=1)).tolist() == empty


@pytest.mark.parametrize(
    "population",
    [
        {"capacity": 1, "survival": 0.7, "fecundity": 1},
        {"capacity": 30, "survival": 0.7, "fecundity": 1, "establishment": 0.7},
        {"capacity": 9, "stages": ({"name": "a", "advance": 0.8}, {"name": "b", "fecundity": 2})},
    ],
)
def test_cells_beyond_a_treatments_reach_are_untouched(kudzu, population):
    settings = SPREADING | {"population": population}
    plan = {
        "surveys": ({"every": 1, "detect": 0.3},),
        "treatments": (SPOT | {"kill": 0.5, "remove_hosts": 0.5, "protect_steps": 2},),
    }
    differs = kudzu.simulate(settings)["abundance"] != kudzu.simulate(settings | plan)["abundance"]
    reach = FROM_SPOT <= 10
    for step in range(1, 6):
        assert differs[step, reach].any()
        assert not differs[step, ~reach].any()
        reach = ndimage.binary_dilation(reach, np.ones((3, 3)))


def test_zones_and_impacts_are_the_sums_of_the_maps(kudzu):
    counties = np.indices(SHAPE)[1] // 7 * 100 + np.indices(SHAPE)[0] // 5
    value = np.float32(RNG.lognormal(0, 4, SHAPE))
    layers = {"counties": counties, "cordon": FROM_SPOT < 20, "value": value}
    result = simulate_on(
        kudzu,
        SPREADING
        | {
            "grid": None,
            "time": {"start": "2020-01-01", "end": "2021-12-31", "step_length": "6 months"},
            "population": {"capacity": 300, "survival": 0.5, "fecundity": 2},
            "treatments": ({"every": 2, "kill": 0.6},),
            "zones": {
                "county": {"layer": "counties", "by_code": True},
                "core": "cordon",
                "cordon": {"layer": "cordon", "quarantine": True},
            },
            "impacts": {
                "timber": {"value": (3, "value"), "discount": 0.05},
                "land": {"value": {"value": 10, "per": "1 year"}, "of": "occupancy"},
            },
        },
        layers,
    )
    maps = result["abundance"].astype(float)
    expected = {f"occupied_county_{code}": counties == code for code in np.unique(counties)[1:]}
    expected |= {"occupied_core": FROM_SPOT < 20, "occupied_cordon": FROM_SPOT < 20}
    expected |= {"escaped_cordon": FROM_SPOT >= 20}
    assert {name for name in result if name.startswith(("occupied_", "esc"))} == set(expected)
    for name, zone in expected.items():
        assert np.array_equal(result[name][0], np.count_nonzero(maps[:, zone], axis=1)), name
    damage = 3 * (maps * value).sum(axis=(1, 2)) / 1.05 ** (np.arange(5) / 2)
    assert result["impact_timber"][0] == pytest.approx(damage, rel=1e-12)
    assert np.array_equal(result["impact_land"][0], 5 * result["occupied"][0])
