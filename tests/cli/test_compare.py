"""kudzu compare, against NumPy and SciPy and the published figures."""

import json

import h5py
import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage, stats

from support.driver import read_result
from support.outbreaks import outbreak

TABLE = ["hits", "misses", "false_alarms", "correct_absences"]


def table(scores):
    return [scores[key] for key in TABLE]


def table_of(forecast, observed):
    return [
        int(((forecast == a) & (observed == b)).sum()) for a, b in [(1, 1), (0, 1), (1, 0), (0, 0)]
    ]


def test_every_measure_matches_its_definition(kudzu):
    random = np.random.default_rng(1)
    a = (random.random((40, 57)) ** 6).astype(np.float32)
    b = random.poisson(0.05 + a).astype(np.int16)
    surveyed, before = random.random(a.shape) < 0.8, random.random(a.shape) < 0.1
    a[0, :5], b[-1, :9] = np.nan, -1
    for name, values in [("a", a), ("b", b), ("mask", surveyed * 1), ("before", before * 3)]:
        kudzu.raster(f"{name}.tif", values, cell=(100, 30), nodata=-1)
    scores = kudzu.json(
        "compare", "a.tif", "b.tif", "--mask=mask.tif", "--baseline=before.tif", "--threshold=0.7"
    )

    scored = surveyed & ~before & ~np.isnan(a) & (b >= 0)
    metres = ndimage.distance_transform_edt(~(scored & (a >= 0.7)), sampling=(30, 100))
    metres = metres[scored & (b > 0)]
    a, b = a[scored].astype(float), b[scored]
    hits, misses, alarms, _ = table_of(a >= 0.7, b > 0)
    pairs = (b > 0).sum() * (b == 0).sum()
    quantity = abs((a >= 0.7).mean() - (b > 0).mean())
    expected = {
        "cells": scored.sum(),
        "cells_left_out": (~scored).sum(),
        "precision": hits / (hits + alarms),
        "recall": hits / (hits + misses),
        "specificity": (a[b == 0] < 0.7).mean(),
        "mcc": np.corrcoef(a >= 0.7, b > 0)[0, 1],
        "jaccard": hits / (hits + misses + alarms),
        "quantity_disagreement": quantity,
        "allocation_disagreement": ((a >= 0.7) != (b > 0)).mean() - quantity,
        "overlap": np.minimum(a, b).sum(),
        "squared_error": ((a - b) ** 2).sum(),
        "mean_distance": metres.mean(),
        "max_distance": metres.max(),
        "auc": stats.mannwhitneyu(a[b > 0], a[b == 0]).statistic / pairs,
        "brier": ((a - (b > 0)) ** 2).mean(),
    }
    assert table(scores) == table_of(a >= 0.7, b > 0)
    assert {key: scores[key] for key in expected} == pytest.approx(expected, rel=1e-12)


def test_undefined_scores_are_null(kudzu):
    kudzu.raster("none.tif", np.zeros((3, 4), np.uint8))
    kudzu.raster("some.tif", np.eye(3, 4, dtype=np.uint8))
    printed = kudzu("compare", "none.tif", "some.tif", "--json").stdout
    scores = json.loads(printed, parse_constant=pytest.fail)
    undefined = {key for key, value in scores.items() if value is None}
    assert undefined == {"precision", "mcc", "mean_distance", "max_distance"}
    assert "nan" not in kudzu("compare", "none.tif", "none.tif").stdout.lower()
    nothing_left = kudzu("compare", "some.tif", "some.tif", "--mask", "none.tif", "--json")
    assert json.loads(nothing_left.stdout)["auc"] is None
    assert "no cell is left" in nothing_left.stderr


def test_counts_past_32_bits_are_exact(kudzu):
    a, b = [3_000_000_001, 4_000_000_003, 7], [3_000_000_000, 2_000_000_001, 0]
    kudzu.raster("a.tif", np.array([a], np.uint32))
    kudzu.raster("b.tif", np.array([b], np.uint32))
    scores = kudzu.json("compare", "a.tif", "b.tif")
    assert scores["overlap"] == 5_000_000_001
    assert scores["squared_error"] == 1 + 2_000_000_002**2 + 49


def test_a_result_is_read_at_a_step_and_is_its_own_baseline(kudzu):
    counts = read_result(kudzu.run(outbreak()))["abundance"]
    truth = np.zeros((12, 17), np.uint8)
    truth[3:6, 6:12] = 1
    kudzu.raster("truth.tif", truth)
    assert table(kudzu.json("compare", "result.h5", "truth.tif")) == table_of(counts[-1] > 0, truth)
    free = counts[0] == 0
    scores = kudzu.json("compare", "result.h5", "truth.tif", "--step=3", "--baseline=result.h5")
    assert table(scores) == table_of(counts[3][free] > 0, truth[free])


def test_an_ensemble_is_scored_by_its_probability(kudzu):
    with h5py.File(kudzu.run(outbreak(replicates=10))) as result:
        chance = result["probability"][-1]
    truth = read_result(kudzu.run(outbreak(seed=9), output="truth.h5"))["abundance"][-1] > 0
    scores = kudzu.json("compare", "result.h5", "truth.h5")
    assert table(scores) == table_of(chance >= 0.5, truth)
    assert scores["brier"] == pytest.approx(((chance - truth) ** 2).mean())
    scores = kudzu.json("compare", "result.h5", "truth.h5", "--threshold", 0.7)
    assert table(scores) == table_of(np.round(chance * 10) >= 7, truth)


def test_records_are_truth_mask_and_baseline(kudzu):
    kudzu.raster("a.tif", np.array([[1, 1, 0, 1, 0, 1]]), origin=(5000, 9000))
    (kudzu.folder / "seen.csv").write_text(
        "x,y,date,present\n"
        "5050,8950,2019-05-01,yes\n5050,8950,2021-05-01,yes\n"  # in the baseline
        "5150,8950,2021-05-01,yes\n5250,8950,2021-06-01,yes\n"  # a hit and a miss
        "5350,8950,2021-07-01,no\n5450,8950,2021-07-01,no\n"  # a false alarm and a true absence
        "5550,8950,2024-07-01,yes\n"  # too late
    )
    flags = ["--from=2020", "--until=2022", "--mask=seen.csv", "--baseline=seen.csv"]
    scores = kudzu.json("compare", "a.tif", "seen.csv", *flags)
    assert table(scores) == [1, 1, 1, 1]
    assert scores["max_distance"] == 100


@pytest.mark.parametrize("mark", [-9999, -1, 255, 65535])
@pytest.mark.parametrize("maps", [("a.tif", "b.tif"), ("b.tif", "a.tif")])
def test_an_undeclared_mark_for_no_data_is_never_scored(kudzu, mark, maps):
    kudzu.raster("a.tif", [[1, 0, 0]])
    kudzu.raster("b.tif", [[1, mark, 0]])
    assert f"b.tif holds {mark} at row 0, column 1" in kudzu.refused("compare", *maps)
    assert table(kudzu.json("compare", *maps, f"--nodata={mark}")) == [1, 0, 0, 1]


def test_a_mark_may_be_masked_or_called_a_value(kudzu):
    kudzu.raster("a.tif", [[1, 0, 0]])
    kudzu.raster("b.tif", [[1, 255, 0]])
    assert table(kudzu.json("compare", "a.tif", "b.tif", "--mask=a.tif")) == [1, 0, 0, 0]
    assert table(kudzu.json("compare", "a.tif", "b.tif", "--nodata=none")) == [1, 1, 0, 1]


@pytest.mark.parametrize("top", [100, 255, 1000])
def test_a_forecast_that_may_be_chances_or_counts_is_asked_about(kudzu, top):
    kudzu.raster("a.tif", [[top, top * 9 // 10, top // 10, 0]])
    kudzu.raster("b.tif", [[1, 1, 0, 0]])
    maps = ["compare", "a.tif", "b.tif"]
    assert f"--range 0,{top}" in kudzu.refused(*maps)
    assert table(kudzu.json(*maps, f"--range=0,{top}")) == [2, 0, 0, 2]
    assert table(kudzu.json(*maps, f"--threshold={top // 2}")) == [2, 0, 0, 2]
    assert table(kudzu.json(*maps, "--counts")) == [2, 0, 1, 1]


def test_a_raster_that_says_what_it_holds_is_believed(kudzu):
    kudzu.raster("b.tif", [[1, 1, 0, 0]])
    percent = gdal.Open(str(kudzu.raster("a.tif", [[100, 60, 10, 0]])), gdal.GA_Update)
    percent.GetRasterBand(1).SetUnitType("%")
    del percent
    assert table(kudzu.json("compare", "a.tif", "b.tif")) == [2, 0, 0, 2]
    kudzu.run(outbreak(population={"capacity": 100, "fecundity": 4}))
    kudzu("export", "result.h5", "abundance", "-o", "counts.tif")
    assert kudzu.json("compare", "counts.tif", "result.h5")["jaccard"] == 1


def test_gaps_in_a_raster_of_presences_are_asked_about(kudzu):
    kudzu.raster("a.tif", [[1, 1, 0]])
    kudzu.raster("b.tif", [[1, 0, 0]], nodata=0)
    maps = ["compare", "a.tif", "b.tif"]
    assert "--gaps empty" in kudzu.refused(*maps)
    assert table(kudzu.json(*maps, "--gaps=empty")) == [1, 0, 1, 1]
    assert table(kudzu.json(*maps, "--gaps=unknown")) == [1, 0, 0, 0]


def test_a_shifted_truth_keeps_its_area(kudzu):
    truth = np.zeros((32, 32), np.uint8)
    truth[2:30:3, 2:30:3] = 1
    kudzu.raster("truth.tif", truth, origin=(-70, 3130))
    kudzu.raster("a.tif", np.zeros((30, 30), np.uint8))
    assert kudzu.json("compare", "a.tif", "truth.tif")["misses"] == truth.sum()


def test_a_finer_truth_keeps_a_lone_cell(kudzu):
    fine = np.zeros((30, 40), np.uint8)
    fine[14, 39] = 1
    kudzu.raster("fine.tif", fine, cell=10)
    kudzu.raster("coarse.tif", np.eye(3, 4, dtype=np.uint8))
    scores = kudzu.json("compare", "coarse.tif", "fine.tif")
    assert table(scores) == [0, 1, 3, 8]
    assert scores["max_distance"] == pytest.approx(100 * 2**0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.tif", "absent.tif"], "absent.tif"),
        (["a.tif", "far.tif"], "misses the grid"),
        (["a.tif", "bands.tif"], "--band"),
        (["a.tif", "a.tif", "--step=2"], "needs a result"),
        (["a.tif", "a.tif", "--from=2020"], "needs records"),
        (["a.tif", "a.tif", "--range=0,5"], "row 1, column 0 holds 6"),
        (["a.tif", "a.tif", "--threshold=half"], "half"),
        (["a.tif", "a.tif", "--gaps=some"], "empty or unknown"),
        (["a.tif", "a.tif", "--counts", "--range=0,9"], "does not go with"),
    ],
)
def test_bad_input_names_its_cause(kudzu, arguments, cause):
    values = np.array([[0, 1], [6, 2]])
    kudzu.raster("a.tif", values)
    kudzu.raster("far.tif", values, origin=(90_000, 90_000))
    kudzu.raster("bands.tif", np.stack([values, values]))
    assert cause in kudzu.refused("compare", *arguments)


def test_the_pops_forecast_of_oregon_has_its_known_scores(kudzu, shared_data):
    oak = shared_data / "oak-death"
    maps = ["compare", oak / "pops_probability_2019.tif", oak / "inf_2019_eu.tif"]
    scores = kudzu.json(*maps, "--range=0,1000")
    assert table(scores)[:3] == [43, 39, 2]
    assert scores["auc"] == pytest.approx(0.859, abs=5e-4)
    new = kudzu.json(*maps, "--threshold=500", "--baseline", oak / "inf_2018_eu.tif")
    assert table(new)[:3] == [0, 39, 2]
    assert "--range 0,1000" in kudzu.refused(*maps)
    assert "--range 0,1000" in kudzu.refused(*maps, "--threshold=0.5")


def test_distance_alone_has_its_known_skill_for_the_lanternfly(kudzu, shared_data):
    def read(name):
        return gdal.Open(str(shared_data / "lanternfly" / name)).ReadAsArray()

    first, inside = read("first_established_year.tif"), read("suitability.tif") >= 0
    before = (first > 0) & (first <= 2020)
    cells_away = ndimage.distance_transform_edt(~before)
    kudzu.raster("near.tif", np.where(inside & (first >= 0), 1 / (1 + cells_away), np.nan))
    kudzu.raster("2020.tif", before * 1)
    kudzu.raster("2023.tif", ((first > 0) & (first <= 2023)) * 1)
    kudzu.raster("surveyed.tif", (read("last_record_year.tif") >= 2021) * 1)
    maps = ["compare", "near.tif", "2023.tif", "--baseline=2020.tif"]

    scores = kudzu.json(*maps, "--threshold=0.25")  # a buffer of three cells
    assert (scores["cells"], scores["hits"] + scores["misses"]) == (14_778, 922)
    assert (scores["auc"], scores["mcc"]) == pytest.approx((0.946, 0.568), abs=5e-4)
    scores = kudzu.json(*maps, "--mask=surveyed.tif")
    assert (scores["cells"], scores["auc"]) == (3605, pytest.approx(0.847, abs=5e-4))


@pytest.mark.parametrize("name", ["arrival.tif", "arrival_median.tif", "arrival_mean.asc"])
def test_an_exported_map_of_arrival_is_not_scored_as_counts(kudzu, name):
    kudzu.run(outbreak(replicates=3))
    kudzu("export", "result.h5", name.split(".")[0], "-o", name)
    for maps in (name, "result.h5"), ("result.h5", name):
        assert "holds steps" in kudzu.refused("compare", *maps, "--nodata=-1")
