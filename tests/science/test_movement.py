"""Movers are conserved, go where their kernel sends them, and stop at a closed barrier."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from support.landscapes import landing_chances, point, simulate_on
from support.significance import assert_drawn_from

NEIGHBOURS = {"kernel": "matrix", "weights": ([1, 1, 1], [1, 0, 1], [1, 1, 1]), "share": 0.5}
JUMPS = {"kernel": "cauchy", "scale": 400, "share": 0.1}


def wander(kudzu, layers, steps, edge="absorbing", rng=None, dispersal=None, **population):
    settings = {
        "rng": rng,
        "grid": {"like": "start", "edge": edge},
        "time": {"steps": steps},
        "population": population,
        "dispersal": dispersal,
        "introductions": ({"layer": "start"},),
    }
    return simulate_on(kudzu, settings, layers)


@pytest.mark.parametrize("rng", ["philox", "xorwow"])
@pytest.mark.parametrize("edge", ["absorbing", "wrap"])
@pytest.mark.parametrize("competition", ["sites", "none"])
def test_lost_closes_the_balance_beside_the_sea(kudzu, rng, edge, competition):
    row, col = np.indices((41, 67))
    land = col < 45 + 8 * np.sin(row / 4)
    hosts = np.where(land, 20 + (row + col) % 30, np.nan)
    layers = {"start": 18 * land, "hosts": hosts}
    population = {"capacity": "hosts", "competition": competition, "movement": (NEIGHBOURS, JUMPS)}
    result = wander(kudzu, layers, 20, edge, rng, **population)

    total, lost, crowded = (result[k][0].astype(int) for k in ("total", "lost", "lost_crowding"))
    assert_array_equal(total + np.cumsum(lost), total[0])
    assert_array_equal(result["abundance"][:, land].sum(axis=1), total)
    assert np.all(lost[1:] > crowded[1:])
    assert crowded.any() == (competition == "sites")
    assert np.all(result["abundance"][:, land] <= hosts[land]) == (competition == "sites")


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (1, 131), (37, 53)], ids=str)
def test_nobody_is_lost_where_the_edge_wraps(kudzu, shape):
    layers = {"start": np.full(shape, 200)}
    result = wander(kudzu, layers, 10, "wrap", competition="none", movement=(NEIGHBOURS, JUMPS))
    assert_array_equal(result["total"], 200 * shape[0] * shape[1])
    assert not result["lost"].any()


def test_movers_are_multinomial(kudzu):
    movers, reach = 2_000_000, 20
    chances = 0.1 * landing_chances(JUMPS, reach)
    chances[reach - 1 : reach + 2, reach - 1 : reach + 2] += np.array(NEIGHBOURS["weights"]) / 16
    chances[reach, reach] += 0.4
    layers = {"start": point(chances.shape, movers)}
    result = wander(kudzu, layers, 1, competition="none", movement=(NEIGHBOURS, JUMPS))
    assert_drawn_from(result["abundance"][1], stats.binom(movers, chances))
    assert_drawn_from(result["lost"][0, 1], stats.binom(movers, 1 - chances.sum()), "lost")


def test_room_is_counted_after_all_departures(kudzu):
    """On a full ring where everyone steps east, everyone finds the place just left."""
    east = {"kernel": "matrix", "weights": ([0, 0, 1],), "share": 1}
    result = wander(kudzu, {"start": np.full((3, 11), 7)}, 5, "wrap", capacity=7, movement=(east,))
    assert_array_equal(result["abundance"], 7)


@pytest.mark.parametrize("line", ["straight", "diagonal", "diamond"])
def test_a_closed_line_one_cell_thick_stops_everyone(kudzu, line):
    row, col = np.indices((45, 45))
    side = {
        "straight": col - 20,
        "diagonal": col - row,
        "diamond": abs(row - 22) + abs(col - 22) - 12,
    }[line]
    barrier = {"permeability": "open"}
    result = wander(
        kudzu,
        {"start": 20 * (side < 0), "open": side != 0},
        8,
        capacity=50,
        fecundity=1,
        movement=(NEIGHBOURS | barrier, JUMPS | barrier),
        dispersal=({"kernel": "cauchy", "scale": 200, "start": "anywhere"} | barrier,),
    )
    assert not result["abundance"][:, side >= 0].any()
    assert result["abundance"][-1][side == -1].all()
