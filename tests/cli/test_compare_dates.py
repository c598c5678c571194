"""kudzu compare scores the snapshot of the other map's date."""

import pytest

from support.driver import read_result
from support.outbreaks import outbreak

YEARS = {"start": "2021-01-01", "step_length": "1 year", "steps": 10}


@pytest.fixture
def occupied(kudzu):
    """The occupied cells of a run from 2021 to 2030, by step."""
    return read_result(kudzu.run(outbreak(time=YEARS, output={"every": 1})))["occupied"][0]


def write_records(kudzu, *dates):
    rows = "".join(f"{50 + 100 * i},750,{date}\n" for i, date in enumerate(dates))
    (kudzu.folder / "seen.csv").write_text("x,y,date\n" + rows)


def forecast_cells(scores):
    return scores["hits"] + scores["false_alarms"]


@pytest.mark.parametrize(
    ("flags", "step", "observed"),
    [([], 3, 2), (["--until=2022"], 2, 1), (["--until=2024"], 4, 2), (["--step=1"], 1, 1)],
)
def test_records_choose_the_snapshot(kudzu, occupied, flags, step, observed):
    write_records(kudzu, "2021-06-01", "2023-09-30")
    scores = kudzu.json("compare", "result.h5", "seen.csv", *flags)
    assert (scores["step"], scores["date"]) == (step, f"{2021 + step}-01-01")
    assert forecast_cells(scores) == occupied[step] < occupied[-1]
    assert scores["hits"] + scores["misses"] == observed


def test_records_from_after_the_run_are_left_out(kudzu, occupied):
    write_records(kudzu, "2030-06-01", "2034-06-01")
    scores = kudzu.json("compare", "result.h5", "seen.csv")
    assert (forecast_cells(scores), scores["hits"] + scores["misses"]) == (occupied[-1], 1)


def test_a_date_without_a_snapshot_is_refused(kudzu):
    kudzu.run(outbreak(time=YEARS, output={"every": 5}))
    write_records(kudzu, "2023-09-30")
    assert "step 5, of 2026-01-01" in kudzu.refused("compare", "result.h5", "seen.csv")
    write_records(kudzu, "03/04/23")
    assert "could be several" in kudzu.refused("compare", "result.h5", "seen.csv")


def test_records_without_dates_go_with_the_last_snapshot(kudzu, occupied):
    (kudzu.folder / "seen.csv").write_text("x,y\n950,750\n")
    assert forecast_cells(kudzu.json("compare", "result.h5", "seen.csv")) == occupied[-1]


def test_a_raster_is_dated_by_itself_or_put_in_doubt_by_its_name(kudzu, occupied):
    kudzu("export", "result.h5", "abundance", "--step=3", "-o", "seen.tif")
    kudzu("export", "result.h5", "abundance", "--step=3", "-o", "seen_2023.asc")
    scores = kudzu.json("compare", "result.h5", "seen.tif")
    assert (scores["hits"], scores["jaccard"]) == (occupied[3], 1)
    assert "2023 ends at step 3" in kudzu.refused("compare", "result.h5", "seen_2023.asc")


def test_an_exported_forecast_keeps_its_date(kudzu, occupied):
    write_records(kudzu, "2023-09-30")
    kudzu("export", "result.h5", "abundance", "-o", "late.tif")
    kudzu("export", "result.h5", "abundance", "--step=3", "-o", "then.tif")
    assert "is of 2031-01-01" in kudzu.refused("compare", "late.tif", "seen.csv")
    assert forecast_cells(kudzu.json("compare", "then.tif", "seen.csv")) == occupied[3]


def test_two_results_meet_at_their_last_common_date(kudzu, occupied):
    kudzu.run(outbreak(time=YEARS | {"steps": 4}), output="short.h5")
    for maps in [("result.h5", "short.h5"), ("short.h5", "result.h5")]:
        scores = kudzu.json("compare", *maps)
        assert (scores["step"], scores["hits"], scores["jaccard"]) == (4, occupied[4], 1)
