"""The scenarios in the manual's pages on layers and dispersal, and arrivals during a run."""

import numpy as np
import pytest
from scipy import stats

from support.driver import ROOT
from support.maps import geojson
from support.outbreaks import outbreak
from support.significance import assert_drawn_from


def shown_in(page, word=""):
    """Its first block that has the word."""
    blocks = (ROOT / "docs" / page).read_text(encoding="utf-8").split("```")[1::2]
    return next(block for block in blocks if word in block)


def write_line(kudzu, name, *points):
    (kudzu.folder / name).write_text(geojson("LineString", points))


def test_the_page_on_layers(kudzu):
    kudzu.raster("hosts.tif", np.full((20, 20), 30))
    kudzu.raster("cover.tif", np.tile([41, 43], (40, 20)), cell=50)
    kudzu.raster("months.tif", np.array([0] * 3 + [25] * 9).reshape(12, 1, 1), cell=2000)
    write_line(kudzu, "fence.geojson", (1050, 0), (1050, 2000))
    result = kudzu.simulate(shown_in("layers.md"))
    assert (result["layer_forest"] == 0.75).all()
    assert result["total"][0, :4].tolist() == [10] * 4
    assert (result["abundance"][-1, :, :10] > 0).all()
    assert not result["abundance"][-1, :, 10:].any()


def test_the_page_on_time(kudzu):
    degrees = np.array([-12.5, 0, 0, 0, 15, 25, 25, 15, 0, 0, 0, 0])
    kudzu.raster("months.tif", degrees.reshape(12, 1, 1))
    start = "introductions = ({ row = 0; col = 0; count = 1000000; });"
    result = kudzu.simulate(
        shown_in("time.md", "frost") + start, "--set=population.capacity=2e9", "--set=time.end=2021"
    )
    survivors, offspring = 0.5, 4 * (0.5 + 1 + 1 + 0.5)
    assert result["total"][0, 1] == pytest.approx(1e6 * (survivors + offspring), rel=0.01)


def test_the_page_on_ecology(kudzu):
    def run(word, rows=1):
        grid = f"grid = {{ rows = {rows}; cols = {rows}; cell_size = 100; }};"
        return kudzu.simulate(grid + shown_in("ecology.md", word).removeprefix("cfg"))

    assert run("24 days")["total_adult"][0, 23:25].tolist() == [0, 1000]
    assert run("winter", rows=40)["total"][0, -1] > 0
    assert run("density")["total"][0, 10:].mean() == pytest.approx(100, rel=0.15)
    assert run("tanoak")["total_tanoak"][0, -1] > 20
    # May's equilibrium has k (2^(1/k) - 1) / rate wasps.
    assert run("wasp")["total_wasp"][0, 10:].mean() == pytest.approx(750, rel=0.15)


def test_the_page_on_dispersal(kudzu):
    kudzu.raster("people.tif", np.pad([[100]], ((0, 39), (39, 0))))
    write_line(kudzu, "fence.geojson", (2050, 0), (2050, 4000))
    write_line(kudzu, "roads.geojson", (550, 3450), (3050, 3450))
    (kudzu.folder / "shipments.csv").write_text("from_x,from_y,to_x,to_y\n550,3450,3950,50\n")
    for entry, cell in {1: (0, 39), 2: (5, 30), 3: (39, 39)}.items():
        others = [f"--set=dispersal.[{other}].share=0" for other in {1, 2, 3} - {entry}]
        arrival = kudzu.simulate(shown_in("dispersal.md"), *others, "--set=time.steps=20")[
            "arrival"
        ]
        beyond_the_fence = np.where(arrival >= 0, arrival, 99)[:, 21:]
        assert arrival[cell] >= 0
        assert entry == 2 or arrival[cell] == beyond_the_fence.min()
    closed = [f"--set=dispersal.[{entry}].share=0" for entry in (1, 2, 3)]
    assert (kudzu.simulate(shown_in("dispersal.md"), *closed)["arrival"][:, 20:] == -1).all()


def arrivals(kudzu, *entries, **settings):
    time = {"start": "2024-01-01", "end": "2024-12-31", "step_length": "1 day"}
    scenario = outbreak(
        time=time, population={"competition": "none"}, dispersal=None, introductions=entries
    )
    total = kudzu.simulate(scenario | {"output": {"every": 0}} | settings)["total"]
    return np.diff(total.astype(int), prepend=0)


def test_an_introduction_comes_on_its_date(kudzu):
    entries = {"date": "2024-03-01", "count": 7}, {"step": 366, "count": 2}
    (came,) = arrivals(kudzu, *(entry | {"row": 1, "col": 1} for entry in entries))
    assert {step: count for step, count in enumerate(came) if count} == {31 + 29 + 1: 7, 366: 2}


@pytest.mark.parametrize("rate", [3, {"value": 21, "per": "1 week"}])
def test_a_port_gets_poisson_arrivals_from_its_date_on(kudzu, rate):
    (came,) = arrivals(kudzu, {"row": 1, "col": 1, "rate": rate, "date": "2024-02-01"})
    assert not came[:32].any()
    assert_drawn_from(came[32:], stats.poisson(3))
    assert_drawn_from(came[32:].sum(), stats.poisson(3 * came[32:].size))
