"""A run scores itself against what was seen."""

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage, stats

from support.driver import read_result
from support.scores import auc, log_loss, smoothed
from support.significance import assert_drawn_from
from support.studies import disc, study, write_map

ROW = {"rows": 1, "cols": 6, "cell_size": 100}
YEARS = {"start": "2016-05-01", "end": "2019-04-30", "step_length": "1 year"}
UNSURVEYED = 255


def mcc(forecast, truth):
    return np.corrcoef(forecast, truth)[0, 1]


def test_scores_are_those_of_the_surveyed_cells_beyond_the_baseline(kudzu):
    seen = (disc(5) & (np.random.default_rng(1).random((24, 31)) < 0.7)).astype(float)
    seen[:, :13] = np.nan
    settings = study(kudzu.folder, replicates=50)
    settings["layers"]["late"] = write_map(kudzu.folder / "late.asc", seen)
    scores = kudzu.json("run", kudzu.scenario(settings), "-o", "result.h5")["observations"][1]
    result = read_result(kudzu.folder / "result.h5")
    np.testing.assert_array_equal(result["predicted_1"], result["probability"][4])
    np.testing.assert_array_equal(result["observed_1"], np.nan_to_num(seen, nan=UNSURVEYED))

    scored = ~np.isnan(seen) & ~disc(0)
    truth, chance = seen[scored] > 0, result["probability"][4][scored]
    metres = ndimage.distance_transform_edt(~disc(0), 100)[scored]
    model, distance = scores["model"], scores["distance"]
    assert (scores["step"], scores["use"]) == (4, "validate")
    smooth = smoothed(result["probability"][4], 50)[scored]
    assert model["auc"] == pytest.approx(auc(smooth, truth), abs=1e-4)
    assert model["log_loss"] == pytest.approx(log_loss(smooth, truth))
    assert model["brier"] == pytest.approx(np.mean((chance - truth) ** 2))
    assert model["mcc"] == pytest.approx(mcc(chance >= 0.5, truth))
    assert model["hits"] == (truth & (chance >= 0.5)).sum()
    assert model["expected_cells"] == pytest.approx(chance.sum())
    assert distance["auc"] == pytest.approx(auc(-metres.round(3), truth))
    best = max((mcc(metres <= cut + 0.01, truth), cut) for cut in np.unique(metres)[:60])
    assert (distance["mcc"], distance["best_cut"]) == pytest.approx(best)
    with xr.open_dataset(kudzu.folder / "result.h5") as opened:
        assert opened.score_auc.sel(observation=1, forecast="model") == model["auc"]

    # Without maps the scores stand, and looking changes nothing.
    bare = kudzu.simulate(settings, "--set=output.maps=false")
    np.testing.assert_array_equal(bare["score_auc"], result["score_auc"])
    with_rng = settings | {"rng": "xorwow", "replicates": 1}
    np.testing.assert_array_equal(
        kudzu.simulate(with_rng)["abundance"],
        kudzu.simulate(with_rng | {"observations": None})["abundance"],
    )


def test_detection_stages_and_accumulation(kudzu):
    """Three eggs are young in step 1, old in step 2, and dead in step 3."""
    stages = (
        {"name": "egg", "advance": 1},
        {"name": "young", "advance": 1},
        {"name": "old", "survival": 0},
    )
    look = {"layer": "seen", "detect": 0.2, "stages": ["young", "old"], "step": [0, 1, 2, 3]}
    settings = {
        "replicates": 20,
        "time": {"steps": 3},
        "layers": {"seen": write_map(kudzu.folder / "seen.asc", disc(3))},
        "population": {"capacity": 5, "fecundity": 0, "stages": stages},
        "introductions": ({"fraction": 1, "count": 3},),
        "observations": (look, look | {"cumulative": True}),
    }
    expected = kudzu.simulate(settings)["score_expected_cells"][:, 0]
    chances = 1 - 0.8 ** np.array([0, 3, 3, 0, 0, 3, 6, 6])
    assert_drawn_from(np.round(20 * expected), stats.binom(20 * 24 * 31, chances))


RECORDS = """x,y,year,status
50,50,2015,present
150,50,2016,present
250,50,2016,absent
250,50,2018,present
350,50,2017,absent
450,50,2018,absent
550,50,2019,present
"""
N = UNSURVEYED


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [[N, 1, 0, N, N, N], [N, N, 1, N, 0, N]]),
        ({"cumulative": True}, [[1, 1, 0, N, N, N], [1, 1, 1, N, 0, N]]),
        ({"cumulative": True, "surveyed": 1}, [[1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0]]),
        ({"from": "2016"}, [[N, 1, 0, N, N, N], [N, 1, 1, 0, 0, N]]),
        ({"filter": {"status": "present"}}, [[0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]]),
    ],
)
def test_which_records_count(kudzu, keys, expected):
    (kudzu.folder / "records.csv").write_text(RECORDS)
    entry = {"records": "records.csv", "year_starts": 5, "date": ["2016", "2018"]} | keys
    settings = {"grid": ROW, "time": YEARS, "introductions": ({"row": 0, "col": 0},)}
    result = kudzu.simulate(settings | {"observations": (entry,)})
    assert result["observation_step"].tolist() == [1, 3]
    assert [result[f"observed_{i}"][0].tolist() for i in range(2)] == expected


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"step": 1}, "needs a `layer` or `records`"),
        ({"layer": "late"}, "needs a `step` or a `date`"),
        ({"layer": "late", "step": 5}, "after the run's last step"),
        ({"layer": "late", "step": [2, 2]}, "a later one"),
        ({"layer": "late", "date": "2020"}, "needs a calendar"),
        ({"layer": "late", "step": 1, "surveyed": 0}, "no cell was surveyed"),
        ({"layer": "late", "step": 1, "until": "2020"}, "does not apply"),
    ],
)
def test_bad_entries_are_refused(kudzu, entry, said):
    assert said in kudzu.refused(
        "check", kudzu.scenario(study(kudzu.folder, observations=(entry,)))
    )
