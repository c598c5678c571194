"""Where jumps are rare, a group of cells has one Poisson draw, and yet each cell's is Poisson."""

import numpy as np
import pytest
from scipy import stats

from support.landscapes import plain_grid, release
from support.significance import FALSE_ALARM, assert_distributed, assert_drawn_from

# Beyond any stencil, so that each landing tells where its jump began.
EAST = 40
JUMP = {"kernel": "matrix", "weights": ([0] * 2 * EAST + [1],)}
# A barrier that stops nearly no one, under which a group may have eight times as many jumps.
COSTLY = JUMP | {"permeability": 1 - 1e-12}


@pytest.mark.optimised
@pytest.mark.parametrize(("jump", "fecundity"), [(JUMP, 0.01), (COSTLY, 0.08)])
def test_a_group_shares_its_jumps_by_output(kudzu, jump, fecundity):
    """Groups have 8 x 128 cells. Those in the last rows send too many for one draw."""
    rng = np.random.default_rng(1)
    sources = rng.choice([0, 1, 3, 100], (1003, 700), p=[0.5, 0.3, 0.19, 0.01])
    sources[900:] *= 4
    sent = release(kudzu, [jump], {}, sources, fecundity)[:, EAST:].astype(int)
    sources = sources[:, :-EAST]
    assert not sent[sources == 0].any()
    assert_distributed(sent[sources == 100], stats.poisson(100 * fecundity))
    row, col = np.indices(sources.shape)
    for kind in np.unique(sources, return_inverse=True)[1], row % 8, col % 128:
        seen, due = (np.bincount(kind.ravel(), of.ravel()) for of in (sent, sources * fecundity))
        assert_drawn_from(seen[due > 0], stats.poisson(due[due > 0]))
    group = (row // 8 * 6 + col // 128).ravel()
    seen, due = (np.bincount(group, of.ravel()) for of in (sent, sources * fecundity))
    tail = stats.chi2.sf(np.sum((seen - due) ** 2 / due), due.size)
    assert FALSE_ALARM < tail < 1 - FALSE_ALARM


@pytest.mark.optimised
@pytest.mark.parametrize("jump", [JUMP, COSTLY])
def test_a_tiny_mean_is_not_rounded_up(kudzu, jump):
    side, fecundity = 2000, 3e-6
    settings = {
        "grid": plain_grid(side, side, "wrap"),
        "time": {"steps": 1},
        "population": {"capacity": 100, "survival": 0, "fecundity": fecundity},
        "dispersal": (jump,),
        "introductions": ({"fraction": 1, "count": 1},),
        "output": {"maps": False},
    }
    assert_drawn_from(kudzu.simulate(settings)["total"][0, 1], stats.poisson(side**2 * fecundity))
