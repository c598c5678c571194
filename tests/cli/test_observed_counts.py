"""Observations with `counts`, as calibration's statistics of them show."""

import numpy as np
import pytest

from support.driver import read_result
from support.studies import study, write_map

HEADER = "x,y,date,count"


def observed(kudzu, entry, **layers):
    """The statistics of one entry in 2021, and what calibrate said."""
    settings = study(kudzu.folder, observations=({"date": "2021", "counts": True} | entry,))
    settings["time"] = {"start": "2021-01-01", "steps": 1, "step_length": "1 year"}
    settings["layers"] |= layers
    settings["calibrate"] |= {"generations": 1, "samples": 20}
    done = kudzu("calibrate", kudzu.scenario(settings), "-o", "fit.h5", "--overwrite", status=None)
    if done.returncode:
        return None, done.stderr
    file = read_result(kudzu.folder / "fit.h5")
    return dict(zip(file["statistic"], file["statistic_observed"][0], strict=True)), done.stderr


def table(kudzu, *rows):
    (kudzu.folder / "counts.csv").write_text("\n".join(rows) + "\n")
    return {"records": "counts.csv"}


def test_places_add_up_and_their_dates_are_averaged(kudzu):
    rows = [
        "1550,1150,2021-06-01,16",  # the cell of the introduction
        "1610,1150,2021-05-01,2",
        "1610,1150,2021-05-01,4",
        "1610,1150,2021-07-01,0",
        "1690,1150,2021-07-01,1",  # its neighbour has (6 + 0) / 2 + 1
        "1750,1150,2021-07-01,0",
        "1850,1150,2021-07-01,many",
        "1950,1150,2020-07-01,9",
    ]
    found, said = observed(kudzu, table(kudzu, HEADER, *rows))
    assert "found in 2 of 3 surveyed cells" in said
    assert "1 cells have a presence without a count" in said
    logs = np.log([16, 4, 1])  # means are over one cell more
    expected = {
        "log_count": np.log1p(20),
        "log_new_count": np.log1p(4),
        "count_mean_log_distance": 4 * np.log(2) / 21,
        "mean_log_count": logs.mean(),
        "sd_log_count": logs.std(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.optimised
def test_a_finer_raster_keeps_its_total(kudzu):
    counts = np.random.default_rng(1).poisson(0.3, (48, 62))
    path = kudzu.raster("fine.tif", counts, cell=50, crs=None)
    found, _ = observed(kudzu, {"layer": "fine"}, fine={"file": path})
    assert found["log_count"] == pytest.approx(np.log1p(counts.sum()))


@pytest.mark.optimised
def test_counts_without_a_zero_are_warned_of(kudzu):
    _, said = observed(kudzu, table(kudzu, HEADER, "1550,1150,2021-06-01,16"))
    assert "found in 1 of 1 surveyed cells" in said
    assert "no count is 0" in said


def test_what_holds_no_counts_is_refused(kudzu):
    records = table(kudzu, "x,y,date", "1550,1150,2021-06-01")
    assert "has no counts" in observed(kudzu, records)[1]
    assert "cannot be `cumulative`" in observed(kudzu, records | {"cumulative": True})[1]
    density = write_map(kudzu.folder / "density.asc", np.full((24, 31), 0.25))
    assert "which is no count" in observed(kudzu, {"layer": "density"}, density=density)[1]
