"""`run` and `compare` score chances beside rivals that know only what came before the start."""

import h5py
import numpy as np
import pytest
from scipy import ndimage, stats

from support.driver import SHARED_DATA, read_result
from support.posteriors import Posterior
from support.scores import auc, log_loss, rival, smoothed

SHAPE = (30, 37)
ORIGIN, REPLICATES = 2020, 39
YEARS = range(2015, 2024)


def invasion():
    """Each cell's first year, or infinity."""
    generator = np.random.default_rng(5)
    first = np.full(SHAPE, np.inf)
    first[14:16, 17] = YEARS[0]
    for year in YEARS[1:]:
        chance = 0.3 * ndimage.distance_transform_edt(first >= year).clip(1) ** -2.5
        first[(first > year) & (generator.random(SHAPE) < chance)] = year
    return first


FIRST = invasion()
FREE = FIRST > ORIGIN


def write_records(kudzu, first=FIRST, visited=None, name="seen.csv"):
    lines = ["x,y,year,status"]
    for year in YEARS:
        for row, col in np.argwhere(first == year if visited is None else visited[year]):
            status = "present" if first[row, col] <= year else "absent"
            lines.append(f"{50 + 100 * col},{100 * (SHAPE[0] - row) - 50},{year},{status}")
    (kudzu.folder / name).write_text("\n".join(lines))


def write_years(kudzu, first=FIRST):
    return kudzu.raster("first.tif", np.where(np.isinf(first), 0, first).astype("i2"))


def forecast(**changes):
    seen = {"records": "seen.csv", "date": ["2021", "2022", "2023"], "cumulative": True}
    return {
        "replicates": REPLICATES,
        "grid": {"bounds": [0, 0, 3700, 3000], "cell_size": 100, "crs": "EPSG:5070"},
        "time": {"start": "2021-01-01", "steps": 3, "step_length": "1 year"},
        "population": {"fecundity": 0.8},
        "dispersal": ({"kernel": "exponential", "scale": 120},),
        "introductions": ({"records": "seen.csv", "until": "2020"},),
        "observations": (seen,),
        "output": {"every": 1},
    } | changes


def run(kudzu, settings):
    return kudzu.json("run", kudzu.scenario(settings), "-o", "result.h5", "--overwrite")


def assert_scores(scores, chance, truth, tolerance):
    assert scores["log_loss"] == pytest.approx(log_loss(chance, truth), rel=tolerance)
    assert scores["brier"] == pytest.approx(np.mean((chance - truth) ** 2), rel=tolerance)
    assert scores["expected_cells"] == pytest.approx(chance.sum(), rel=tolerance)


def assert_same_rows(found, expected, forecasts=("model", "distance", "blur")):
    assert [row["time"] for row in found] == [row["time"] for row in expected]
    for row, other in zip(found, expected, strict=True):
        assert (row["cells"], row["new_cells"]) == (other["cells"], other["new_cells"])
        for name in forecasts:
            assert row[name] == pytest.approx(other[name], rel=1e-5)


def test_a_run_and_its_rivals_score_as_by_scipy(kudzu):
    write_records(kudzu)
    summary = run(kudzu, forecast())
    result = read_result(kudzu.folder / "result.h5")
    for ahead, row in enumerate(summary["observations"], 1):
        truth = FIRST[FREE] <= ORIGIN + ahead
        assert (row["cells"], row["new_cells"]) == (FREE.sum(), truth.sum())
        assert row["rivals"] == "fitted to the records of 6 earlier years"
        smooth = smoothed(result["probability"][ahead], REPLICATES)[FREE]
        assert row["model"]["log_loss"] == pytest.approx(log_loss(smooth, truth))
        new_cells = np.sort(result["occupied"][:, ahead] - result["occupied"][:, 0])
        assert (row["model"]["low"], row["model"]["high"]) == (new_cells[1], new_cells[-2])
        for name in "distance", "blur":
            chance = rival(name, FIRST, ORIGIN, ahead)[FREE]
            assert_scores(row[name], chance, truth, 0.003)
            assert row[name]["auc"] == pytest.approx(auc(chance, truth), abs=0.001)
        for scores in row["model"], row["distance"], row["blur"]:
            assert scores["held"] == (scores["low"] <= truth.sum() <= scores["high"])

    chance = result["probability"][1:, FREE].ravel()
    truth = np.concatenate([FIRST[FREE] <= year for year in (2021, 2022, 2023)])
    bounds = np.float32([*result["reliability_from"], 1])
    for name, weights in ("cells", None), ("expected", chance), ("observed", truth * 1.0):
        sums = np.histogram(chance, bounds, weights=weights)[0]
        assert [each[name] for each in summary["reliability"]["model"]] == pytest.approx(sums, 1e-4)
        assert result[f"reliability_{name}"][:, 0] == pytest.approx(sums, 1e-4)
    text = kudzu("info", "result.h5").stdout
    assert all(word in text for word in ("log loss", "blur", "6 earlier years", "observed"))


def test_compare_gives_the_scores_of_run_from_records_or_years(kudzu):
    write_records(kudzu)
    expected = run(kudzu, forecast())
    write_years(kudzu)
    for truth in "seen.csv", "first.tif":
        found = kudzu.json("compare", "result.h5", truth)
        assert_same_rows(found["observations"], expected["observations"])
        assert found["reliability"]["blur"] == expected["reliability"]["blur"]
        dates = ["--from=2021", "--until=2022", "--baseline", truth]
        early = kudzu.json("compare", "result.h5", truth, *dates)
        assert_same_rows(early["observations"], expected["observations"][:2])
        model = expected["observations"][1]["model"]
        assert (early["auc"], early["log_loss"]) == pytest.approx((model["auc"], model["log_loss"]))

    # A raster has one date, and no replicates to give an interval.
    kudzu("export", "result.h5", "probability", "-o", "chance.tif")
    printed = kudzu("compare", "result.h5", "seen.csv").stdout
    labels = "even if known at the start", "\nhits ", "Only the cells", "false alarms", "hindsight"
    assert sorted(labels, key=printed.index) == list(labels)
    assert "--from" in kudzu("compare", "chance.tif", "seen.csv").stderr
    flags = ["--from=2021", f"--replicates={REPLICATES}"]
    last = expected["observations"][2]
    last["model"] |= {"low": None, "high": None, "held": None}
    assert_same_rows(
        kudzu.json("compare", "chance.tif", "first.tif", *flags)["observations"], [last]
    )


def test_years_can_be_told_from_amounts(kudzu):
    write_records(kudzu)
    run(
        kudzu,
        forecast(
            time={"start": "2021-01-01", "steps": 1, "step_length": "1 year"}, observations=None
        ),
    )
    write_years(kudzu)
    for flags, until in ([], 2021), (["--truth=amounts"], 2023):
        scores = kudzu.json("compare", "result.h5", "first.tif", *flags)
        assert scores["hits"] + scores["misses"] == (until >= FIRST).sum()
    kudzu.raster("counts.tif", np.where(FREE, 0, 3))
    assert "--until needs" in kudzu.refused("compare", "result.h5", "counts.tif", "--until=2021")
    kudzu.raster("shares.tif", np.where(FREE, 0, 0.5))
    assert "whole years" in kudzu.refused("compare", "result.h5", "shares.tif", "--truth=years")

    # Of the four finer cells, one has the year, one a later one, and two none.
    fine = np.zeros((60, 74), "i2")
    fine[::2, 1::2] = np.where(np.isinf(FIRST), 0, FIRST)
    fine[1::2, ::2] = np.where(np.isinf(FIRST), 0, 2023)
    kudzu.raster("fine.tif", fine, cell=50)
    assert kudzu.json("compare", "result.h5", "fine.tif") == kudzu.json(
        "compare", "result.h5", "first.tif"
    )


def test_a_layer_of_first_years_is_as_good_as_records(kudzu):
    write_records(kudzu)
    expected = run(kudzu, forecast())["observations"][2:]
    write_years(kudzu)
    layers = {
        f"by_{year}": {"file": "first.tif", "curve": ((0, 0), (1, 1), (year, 1), (year + 1, 0))}
        for year in (2020, 2023)
    }
    settings = forecast(
        layers=layers,
        introductions=({"layer": "by_2020"},),
        observations=({"layer": "by_2023", "date": "2023"},),
    )
    assert_same_rows(run(kudzu, settings)["observations"], expected, ("distance", "blur"))


def test_nothing_after_the_start_reaches_the_rivals(kudzu):
    def forecasts(first):
        write_records(kudzu, first)
        rows = run(kudzu, forecast(replicates=2))["observations"]
        rows += kudzu.json("compare", "result.h5", "seen.csv")["observations"]
        return [[row["blur"][name] for name in ("expected_cells", "low", "high")] for row in rows]

    assert forecasts(FIRST) == forecasts(np.where(FREE, 2021 + np.indices(SHAPE)[1] % 3, FIRST))


def test_rivals_without_earlier_years_say_so(kudzu):
    write_records(kudzu, np.maximum(FIRST, ORIGIN))
    rows = run(kudzu, forecast(replicates=18))["observations"]
    for row in rows + kudzu.json("compare", "result.h5", "seen.csv")["observations"]:
        assert row["rivals"].startswith("not fitted: the records before the start show no spread")
        assert row["distance"]["log_loss"] is row["blur"]["auc"] is row["model"]["held"] is None
        assert row["distance"]["auc"] > 0.7


def test_with_surveys_all_is_of_the_visited_cells(kudzu):
    generator = np.random.default_rng(2)
    visited = {year: (generator.random(SHAPE) < 0.3) | (year == FIRST) for year in YEARS}
    write_records(kudzu, visited=visited)
    seen = {"records": "seen.csv", "date": "2022", "from": "2021", "cumulative": True}
    row = run(kudzu, forecast(observations=(seen,)))["observations"][0]
    scored = FREE & (visited[2021] | visited[2022])
    truth = FIRST[scored] <= 2022
    assert row["rivals"] == "fitted to the visits of 6 earlier years"
    for name in "distance", "blur":
        assert_scores(row[name], rival(name, FIRST, ORIGIN, 2, visited)[scored], truth, 0.003)
    compared = kudzu.json("compare", "result.h5", "seen.csv", "--mask=seen.csv")["observations"]
    # The result's series count the cells that nobody visited too.
    row["model"] |= {"low": None, "high": None, "held": None}
    assert_same_rows(compared[1:2], [row])


def test_the_interval_counts_only_the_scored_cells(kudzu):
    """Each of 200 surveyed cells is found with the chance 0.3."""
    surveyed = np.full(SHAPE, np.nan, "f4")
    surveyed[5:15, 10:30] = np.indices((10, 20))[0] < 3
    settings = {
        "replicates": 400,
        "time": {"steps": 1},
        "layers": {"seen": str(kudzu.raster("seen.tif", surveyed, nodata=np.nan))},
        "introductions": ({"fraction": 0.3},),
        "observations": ({"layer": "seen", "step": 1},),
    }
    row = run(kudzu, settings)["observations"][0]
    interval = [row["model"]["low"], row["model"]["high"]]
    assert interval == pytest.approx(stats.binom(200, 0.3).ppf([0.05, 0.95]), abs=2)
    assert (row["model"]["held"], row["rivals"]) == (1, "not fitted: the run has no calendar")


def test_a_run_from_a_posterior_leaves_its_records_out(kudzu):
    write_records(kudzu)
    expected = run(kudzu, forecast(replicates=2))["observations"]
    undetected = FIRST <= ORIGIN + 1
    model = Posterior(undetected[None], scale=150, recorded=~FREE, cell=(100, 100))
    model.treated = FIRST < ORIGIN - 2
    assert model.treated.any()
    model.write(kudzu)
    settings = {key: forecast()[key] for key in ("time", "observations")}
    found = run(kudzu, settings | {"posterior": {"file": "pest.nc"}})["observations"]
    assert_same_rows(found, expected, ("distance", "blur"))
    assert found[0]["model"]["misses"] == 0


def test_a_forecast_is_compared_by_its_chance_of_a_record(kudzu):
    """A run's result is made into a forecast's, which would take long to fit."""
    write_records(kudzu)
    expected = run(kudzu, forecast())["observations"][2]["model"]
    with h5py.File(kudzu.folder / "result.h5", "r+") as file:
        file.attrs["kudzu_study"] = "forecast"
        chance = file["probability"][3][FREE]
        file.move("probability", "probability_recorded")
        file.move("abundance_mean", "probability")
        file.move("occupied", "new_cells")
        file["probability"][:] = 1
        file["new_cells"][:] = file["new_cells"][:] - file["new_cells"][:, :1]
    model = kudzu.json("compare", "result.h5", "seen.csv")["observations"][2]["model"]
    assert_scores(model, chance, FIRST[FREE] <= 2023, 1e-5)
    assert (model["low"], model["high"]) == (expected["low"], expected["high"])


@pytest.mark.optimised
@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the lanternfly's data")
def test_the_lanternflys_auc_hardly_depends_on_the_replicates(kudzu):
    data = SHARED_DATA / "lanternfly"
    years = data / "first_established_year.tif"
    settings = {
        "time": {"start": "2018-01-01", "steps": 3, "step_length": "1 year"},
        "layers": {
            "suitability": data / "suitability.tif",
            "start": {"file": years, "curve": ((0, 0), (1, 1), (2017, 1), (2018, 0))},
        },
        "population": {"capacity": 20, "fecundity": 28, "establishment": "suitability"},
        "dispersal": (
            {"kernel": "exponential", "scale": "3.7 km", "start": "anywhere"},
            {"kernel": "cauchy", "scale": "60 km", "share": 0.0025},
        ),
        "introductions": ({"layer": "start", "count": 10},),
    }
    aucs = []
    for replicates in 20, 300:
        kudzu.run(settings | {"replicates": replicates})
        aucs.append(kudzu.json("compare", "result.h5", years)["observations"][-1]["model"]["auc"])
    assert aucs[0] == pytest.approx(aucs[1], abs=0.005)
    assert aucs[0] > 0.965
