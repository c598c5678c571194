"""A ceiling, kinds of host and several species against theory, in cells with large counts."""

import numpy as np
import pytest

from support.coast import FAR, NEAR, case, layers_of, summarise
from support.landscapes import plain_grid, simulate_on
from support.significance import assert_same_means

MANY = 10**7


def start(count, **keys):
    return ({"row": 0, "col": 0, "count": round(count)} | keys,)


def in_one_cell(kudzu, steps, **settings):
    scenario = {"grid": plain_grid(1, 1), "time": {"steps": steps}, "output": {"maps": False}}
    result = kudzu.simulate(scenario | settings)
    return {name: np.ravel(result[name]) for name in result if name.startswith("total")}


STAGES = (
    {"name": "young", "survival": 0.5, "advance": 1},
    {"name": "half", "survival": 0.75, "advance": 0.6, "fecundity": 0.55},
    {"name": "adult", "survival": 0.85, "fecundity": 0.85},
)
MATRIX = np.array([[0, 0.55, 0.85], [0.5, 0.75 * 0.4, 0], [0, 0.75 * 0.6, 0.85]])


def under_a_ceiling(kudzu, stages):
    population = {"competition": "ceiling", "capacity": MANY, "stages": stages}
    series = in_one_cell(kudzu, 80, population=population, introductions=start(MANY / 10))
    return np.array([series[f"total_{stage['name']}"][-1] for stage in stages])


def test_a_ceiling_on_all_stages_keeps_the_stable_distribution(kudzu):
    values, vectors = np.linalg.eig(MATRIX)
    stable = vectors[:, np.argmax(values.real)].real
    counts = under_a_ceiling(kudzu, STAGES)
    assert counts.sum() == MANY
    assert counts == pytest.approx(MANY * stable / stable.sum(), rel=0.005)


def test_a_ceiling_on_adults_leaves_the_young_that_so_many_adults_give(kudzu):
    stages = (*(stage | {"uses_capacity": False} for stage in STAGES[:2]), STAGES[2])
    young = np.linalg.solve(np.eye(2) - MATRIX[:2, :2], MATRIX[:2, 2] * MANY)
    counts = under_a_ceiling(kudzu, stages)
    assert counts[2] == MANY
    assert counts[:2] == pytest.approx(young, rel=0.005)


def on_the_coast(kudzu, population, names=("total", "occupied", "variance", "centroid_x")):
    settings = case(
        {"capacity": None, "fecundity": 2} | population,
        replicates=500,
        dispersal=(NEAR, FAR | {"share": 0.4}),
    )
    result = simulate_on(kudzu, settings, layers_of(settings))
    return summarise(result | {"total": result[names[0]]}, {"total", *names[1:]})


def test_two_like_hosts_are_as_their_sum(kudzu):
    two = {"hosts": {"oak": {"count": (4, "hosts")}, "ash": {"count": (3, "hosts")}}}
    one = {"capacity": (7, "hosts")}
    assert_same_means(on_the_coast(kudzu, two), on_the_coast(kudzu, one))


def test_a_dead_end_host_is_as_thinner_stands(kudzu):
    mixed = {"hosts": {"oak": {"count": "hosts"}, "fir": {"count": (2, "hosts"), "competency": 0}}}
    thin = {"capacity": "hosts", "sites": (3, "hosts")}
    assert_same_means(
        on_the_coast(kudzu, mixed, ["total_oak"]), on_the_coast(kudzu, thin, ["total"])
    )


@pytest.mark.parametrize("offspring", [1, 1.5])
def test_the_equilibrium_of_may_s_host_and_parasitoid(kudzu, offspring):
    growth, rate, k = 2, 1 / MANY, 0.5
    wasps = k * (growth ** (1 / k) - 1) / rate
    hosts = wasps / offspring / (1 - 1 / growth)
    attack = {"kind": "attack", "by": "wasp", "rate": rate, "aggregation": k}
    series = in_one_cell(
        kudzu,
        150,
        population={"competition": "none", "survival": 0, "fecundity": growth},
        introductions=start(hosts / 2),
        species={"wasp": {"population": {"survival": 0}, "introductions": start(wasps / 2)}},
        interactions=(attack | {"offspring": offspring},),
    )
    assert series["total"][-50:].mean() == pytest.approx(hosts, rel=0.002)
    assert series["total_wasp"][-50:].mean() == pytest.approx(wasps, rel=0.002)


def compete(kudzu, competition, on_first, on_second):
    """The last counts of two species whose capacities are MANY and 0.8 MANY."""
    rates = {"competition": competition, "survival": 0.5, "fecundity": 1.5}
    rival = {"population": rates | {"capacity": 0.8 * MANY}, "introductions": start(MANY / 50)}
    series = in_one_cell(
        kudzu,
        400,
        population=rates | {"capacity": MANY},
        introductions=start(MANY / 100),
        species={"rival": rival},
        interactions=(
            {"kind": "competition", "by": "rival", "weight": on_first},
            {"kind": "competition", "on": "rival", "weight": on_second},
        ),
    )
    return [series[name][-100:].mean() for name in ("total", "total_rival")]


@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_lotka_volterra_competitors_coexist_if_each_can_invade(kudzu, competition):
    expected = np.linalg.solve([[1, 0.6], [0.3, 1]], [MANY, 0.8 * MANY])
    assert compete(kudzu, competition, 0.6, 0.3) == pytest.approx(expected, rel=0.002)
    assert compete(kudzu, competition, 0.6, 1.1) == pytest.approx([MANY, 0], rel=0.002)


@pytest.mark.parametrize("share", [0.99, 1.01])
def test_sterile_males_eradicate_above_the_critical_release(kudzu, share):
    """A count is steady where R N = (1 + (R - 1) N / K) (N + w S), for S standing males."""
    growth, weight, survival = 4, 0.5, 0.6
    critical = MANY * (np.sqrt(growth) - 1) ** 2 / (growth - 1) / weight
    standing = share * critical
    releases = start(standing * (1 - survival), every=1) + start(standing)
    series = in_one_cell(
        kudzu,
        400,
        population={"competition": "beverton-holt", "capacity": MANY}
        | {"survival": 0, "fecundity": growth},
        introductions=start(MANY),
        species={"males": {"population": {"survival": survival}, "introductions": releases}},
        interactions=({"kind": "sterile", "by": "males", "weight": weight},),
    )
    crowding, males = (growth - 1) / MANY, weight * standing
    roots = np.roots([crowding, 1 + crowding * males - growth, males])
    assert np.isreal(roots).all() == (share < 1)
    left = roots.max() if share < 1 else 0
    assert series["total"][-100:].mean() == pytest.approx(left, rel=0.005)
