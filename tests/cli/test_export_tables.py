"""kudzu export: labelled arrays as CSV, and arrival as years and dates."""

import csv
import datetime

import numpy as np
import pytest
from osgeo import gdal

from support.driver import read_result
from support.forecast_result import LOG_LOSS, METHODS, write_forecast
from support.outbreaks import outbreak
from support.studies import study


def exported(kudzu, result, name):
    kudzu("export", result, name, "-o", "table.csv", "--overwrite")
    with open(kudzu.folder / "table.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def test_a_posterior_and_a_runs_scores_read_back_exactly(kudzu):
    scenario = kudzu.scenario(study(kudzu.folder))
    kudzu("calibrate", scenario, "-o", "fit.h5")
    fit = read_result(kudzu.folder / "fit.h5")
    rows = exported(kudzu, "fit.h5", "posterior")
    np.testing.assert_array_equal(column(rows, "weight"), fit["weight"])
    for i, key in enumerate(fit["parameter"]):
        np.testing.assert_array_equal(column(rows, key), fit["posterior"][:, i])
    rows = exported(kudzu, "fit.h5", "parameters")
    np.testing.assert_array_equal(column(rows, "median"), fit["parameter_median"])
    assert "it has posterior, parameters" in kudzu.refused(
        "export", "fit.h5", "series", "-o", "x.csv"
    )
    assert "no maps" in kudzu.refused("export", "fit.h5", "arrival", "-o", "x.tif")

    run = read_result(kudzu.run(scenario, "--posterior=fit.h5", "--replicates=10"))
    rows = exported(kudzu, "result.h5", "scores")
    labels = [(use, each) for use in run["observation_use"] for each in run["forecast"]]
    assert [(row["use"], row["forecast"]) for row in rows] == labels
    for score in "auc", "brier":
        np.testing.assert_array_equal(column(rows, score), run[f"score_{score}"].ravel())
    rows = exported(kudzu, "result.h5", "parameter_value")
    assert [row["parameter"] for row in rows] == list(run["parameter"]) * 10
    np.testing.assert_array_equal(column(rows, "replicate"), np.repeat(range(10), 2))
    np.testing.assert_array_equal(column(rows, "parameter_value"), run["parameter_value"].ravel())


def test_a_forecasts_backtests_and_ranking(kudzu):
    path = write_forecast(kudzu)
    rows = exported(kudzu, path, "backtests")
    labels = [(ahead, method) for ahead in "12" for method in METHODS]
    assert [(row["ahead"], row["method"]) for row in rows] == labels
    np.testing.assert_array_equal(column(rows, "log_loss"), LOG_LOSS.ravel())
    assert column(exported(kudzu, path, "reliability"), "observed").sum() == 4 * 12
    assert [(row["name"], row["likely_by"]) for row in exported(kudzu, path, "zones")][:3] == [
        ("Hidden", "2020-12-31"),
        ("<b>Next</b>", "2022-12-31"),
        ("Later", ""),
    ]


def test_zones_are_ranked_and_their_names_stay_text(kudzu):
    kudzu.raster("codes.tif", np.array([[1, 2, 3, 4]]))
    names = ((1, "Never"), (2, '=HYPERLINK("x"), y'), (3, "Ōtautahi; late"), (4, "Start"))
    kudzu.run(
        {
            "time": {"start": "2020-01-01", "steps": 3, "step_length": "1 year"},
            "layers": {"codes": {"file": "codes.tif", "names": names}},
            "introductions": tuple(
                {"row": 0, "col": c, "step": s} for c, s in ((1, 1), (2, 3), (3, 0))
            ),
            "zones": {"z": {"layer": "codes", "by_code": True}},
        }
    )
    assert [(row["name"], row["date"]) for row in exported(kudzu, "result.h5", "zones")] == [
        ("'" + names[1][1], "2021-01-01"),
        ("Ōtautahi; late", "2023-01-01"),
        ("Never", ""),
        ("Start", "2020-01-01"),
    ]
    assert "reached by 2023-01-01 (step 3)" in kudzu("info", "result.h5").stdout


@pytest.mark.parametrize("name", ["dates.tif", "dates.asc"])
def test_arrival_is_written_as_years_and_dates(kudzu, name):
    months = {"start": "2019-11-01", "steps": 6, "step_length": "1 month"}
    result = read_result(kudzu.run(outbreak(time=months)))
    ends = [datetime.date(1970, 1, 1) + datetime.timedelta(int(day) - 1) for day in result["date"]]
    dates = np.array([int(f"{end:%Y%m%d}") for end in ends] + [0])[result["arrival"]]
    assert {0, 20191031, 20191231, 20200229} <= set(dates.ravel())
    for form, expected in ("date", dates), ("year", dates // 10000), ("step", result["arrival"]):
        kudzu("export", "result.h5", "arrival", "--as", form, "-o", name, "--overwrite")
        np.testing.assert_array_equal(gdal.Open(str(kudzu.folder / name)).ReadAsArray(), expected)


def test_only_a_dated_map_of_arrival_has_years(kudzu):
    kudzu.run(outbreak())
    for arguments, said in [
        (["arrival", "--as=year", "-o", "x.tif"], "time.start"),
        (["arrival", "--as=week", "-o", "x.tif"], "step, year or date"),
        (["abundance", "--as=year", "-o", "x.tif"], "a map of arrival"),
        (["arrival", "--as=year", "-o", "x.png"], ".tif or .asc"),
    ]:
        assert said in kudzu.refused("export", "result.h5", *arguments)
    assert not list(kudzu.folder.glob("x.*"))
