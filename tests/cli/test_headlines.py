"""What run, info and report print of an ensemble holds for most of its replicates."""

import numpy as np
import pytest

from support.driver import read_result
from support.outbreaks import mostly_failing, outbreak


def test_an_area_that_mostly_shrinks_is_headlined_so(kudzu):
    printed = kudzu("run", kudzu.scenario(mostly_failing()), "-o", "result.h5").stdout
    cells = read_result(kudzu.folder / "result.h5")["occupied"].astype(int)
    grows, shrinks = np.mean(cells[:, -1] > cells[:, 0]), np.mean(cells[:, -1] < cells[:, 0])
    assert shrinks > 0.6
    assert cells[:, -1].mean() > 2 * cells[0, 0], "the mean alone would mislead"
    for text in printed, kudzu("info", "result.h5").stdout:
        assert (
            f"shrinks in {100 * shrinks:.3g}% of replicates, and grows in {100 * grows:.3g}%"
            in text
        )
        assert f"1.0 at first, 0.0 cells at last (median; mean {cells[:, -1].mean():.1f}" in text
    info = kudzu.json("info", "result.h5")
    assert (info["area_grows"], info["area_shrinks"]) == pytest.approx((grows, shrinks))
    assert info["median"]["occupied"] == {"first": 1, "last": np.median(cells[:, -1])}


def test_movers_that_find_no_room_are_in_the_headline(kudzu):
    stage = {"name": "adult", "movement": ({"kernel": "exponential", "scale": 100, "share": 1},)}
    full = outbreak(
        replicates=4,
        population={"capacity": 20, "stages": (stage,)},
        dispersal=None,
        introductions=({"fraction": 1, "count": 20},),
    )
    lost = kudzu.simulate(full)["lost_crowding"].sum(axis=1).mean()
    assert lost > 100
    assert kudzu.json("info", "result.h5")["lost_crowding"] == pytest.approx(lost)
    assert f"{lost:.4g} movers died for want of room" in kudzu("info", "result.h5").stdout
    assert "movers died" not in kudzu("info", kudzu.run(outbreak())).stdout


def test_large_figures_are_written_out(kudzu):
    spray = {"at_steps": [1], "kill": 0.5, "cost_per_ha": 20_000}
    kudzu.run(outbreak(), output="idle.h5")
    cost = kudzu.simulate(outbreak(treatments=(spray,)))["cost"].sum()
    assert cost == 12 * 17 * 20_000
    assert "+4080000" in kudzu("report", "idle.h5", "result.h5", "-o", "report.html").stdout
