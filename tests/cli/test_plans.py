"""Plans as users meet them: wrong ones, headline figures, comparisons, ensembles and resuming."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from scipy import stats

from support.driver import ROOT, read_result
from support.manual import blocks, run_block
from support.outbreaks import outbreak

YEARS = {"start": "2020-01-01", "end": "2025-12-31", "step_length": "1 year"}
SURVEY = {"every": 1, "detect": 0.1, "cost_per_ha": 1}
CULL = {"where": "detected", "buffer": 150, "every": 1, "kill": 0.95, "cost_per_ha": 20}
PLAN = {"surveys": (SURVEY,), "treatments": (CULL,), "budget": {"per_step": 800}}
SPRAY = {"every": 1, "kill": 1}


def weed(**settings):
    usual = {
        "grid": {"rows": 20, "cols": 20, "cell_size": 100},
        "time": YEARS,
        "population": {"capacity": 20, "survival": 0.7, "fecundity": 1.5},
        "introductions": ({"row": 10, "col": 10, "count": 5},),
        "impacts": {"crops": {"value": 3, "discount": 0.04}},
    }
    return outbreak(**usual | settings)


def polygons(kudzu, name, boxes):
    """A layer of squares, {code: (west, south, side)}."""
    features = [
        {
            "type": "Feature",
            "properties": {"code": code},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[x, y], [x + s, y], [x + s, y + s], [x, y + s], [x, y]]],
            },
        }
        for code, (x, y, s) in boxes.items()
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:5070"}}
    text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
    (kudzu.folder / name).write_text(text)
    return {"file": name, "attribute": "code"}


MAPPED = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 2000, 2000]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"surveys": (SURVEY | {"cost_per_ha": -1},)},
            "cost_per_ha = -1: must be a quantity from 0",
        ),
        ({"treatments": (SPRAY | {"cost_per_ha": -5},)}, "cost_per_ha = -5: must be a quantity"),
        ({"budget": {"per_year": -5}}, "per_year = -5: must be a number from 0"),
        ({"treatments": ({"kill": 1, "dates": ["2026-01-01"]},)}, "run ends on 2025-12-31"),
        ({"surveys": ({"dates": ["2019-12-31"]},)}, "run starts on 2020-01-01"),
        ({"surveys": ({"at_steps": [2, 7]},)}, "at_steps.[1] = 7: is after the run's last step, 6"),
        ({"surveys": ({"every": 7},)}, "none of the run's 6 steps is on its schedule"),
        ({"surveys": ({"detect": 0.5},)}, "needs a schedule"),
        ({"surveys": ({"every": 1, "at_steps": [1]},)}, "not both"),
        ({"treatments": ({"every": 1},)}, "does nothing"),
        ({"treatments": (SPRAY | {"kill": 40},)}, "a chance lies between 0 and 1"),
        ({"treatments": (CULL,)}, "nothing is detected without an entry in `surveys`"),
        ({"treatments": (SPRAY | {"buffer": 100},)}, 'needs where = "detected"'),
        ({"treatments": (SPRAY | {"priority": "front"},)}, 'needs where = "detected"'),
        (PLAN | {"treatments": (CULL | {"priority": "fornt"},)}, '"outliers", "front"'),
        (PLAN | {"treatments": (CULL | {"buffer": "101 km"},)}, "the limit is 1000 cells"),
        ({"treatments": (SPRAY | {"path": ((5, 2001),), "radius": 9},)}, "is off the map"),
        ({"time": {"steps": 3}, "budget": {"per_year": 5}}, "needs a calendar"),
        (
            {"layers": {"n": {"noise": {}}}, "zones": {"z": {"layer": "n", "by_code": True}}},
            "whole",
        ),
        ({"layers": {"n": {"noise": {}, "times": 0}}, "zones": {"z": "n"}}, "misses the map"),
        (
            {"layers": {"n": {"noise": {}, "times": 9}}, "treatments": (SPRAY | {"where": "n"},)},
            "not a chance from 0 to 1",
        ),
    ],
)
def test_a_wrong_plan_is_refused_with_its_cause(kudzu, settings, words):
    assert words in kudzu.refused("check", kudzu.scenario(weed(**settings)))


def test_polygons_are_treated_unless_they_miss_the_map(kudzu):
    def settings(west):
        layers = {"block": polygons(kudzu, "block.geojson", {1: (west, 500, 700)})}
        treatment = {"where": "block", "at_steps": [0], "remove_hosts": 1, "cost_per_ha": 2}
        return weed(grid=MAPPED, layers=layers, treatments=(treatment,))

    result = kudzu.simulate(settings(200))
    assert np.array_equal(np.argwhere(result["hosts"][0] == 0)[[0, -1]], [[8, 2], [14, 8]])
    assert result["cost"].sum() == 2 * 49
    assert "block.geojson misses the grid" in kudzu.refused("check", kudzu.scenario(settings(9000)))


def test_the_headline_has_costs_eradication_escape_and_arrival(kudzu):
    layers = {
        "counties": polygons(kudzu, "counties.geojson", {15: (1200, 0, 1000), 19: (0, 1900, 100)}),
        "cordon": polygons(kudzu, "cordon.geojson", {1: (700, 600, 700)}),
    }
    zones = {
        "county": {"layer": "counties", "by_code": True},
        "cordon": {"layer": "cordon", "quarantine": True},
    }
    path = kudzu.run(weed(grid=MAPPED, layers=layers, zones=zones, replicates=60, **PLAN))
    result, told = read_result(path), kudzu.json("info", path)["management"]

    assert result["cost"].max() == 800
    assert told["cost"] == pytest.approx(result["cost"].sum(axis=1).mean())
    assert told["impacts"]["crops"] == pytest.approx(result["impact_crops"][:, 1:].sum(1).mean())
    assert 0 < told["eradicated"] == np.mean(result["total"][:, -1] == 0) < 1
    for name, arrival in [
        ("escaped_cordon", told["escapes"]["cordon"]),
        ("occupied_county_15", told["zones"]["county_15"]),
    ]:
        reached = result[name].any(axis=1)
        step = np.quantile((result[name][reached] > 0).argmax(axis=1), 0.5, method="lower")
        assert 0 < arrival["probability"] == reached.mean() < 1
        assert (arrival["step"], arrival["date"]) == (step, f"{2020 + step}-01-01")
    assert "county_19: 0 km2 at last, reached never" in kudzu("info", path).stdout


def test_report_gives_paired_differences(kudzu):
    idle = read_result(kudzu.run(weed(replicates=30), output="idle.h5"))
    cull = read_result(kudzu.run(weed(replicates=40, **PLAN), output="cull.h5"))
    kudzu.run(weed(replicates=5, rng="xorwow"), output="xorwow.h5")
    kudzu.run(weed(time={"steps": 2}), output="short.h5")
    done = kudzu("report", "idle.h5", "cull.h5", "xorwow.h5", "short.h5", "-o", "a.html", "--json")
    paired, unpaired, unlike = json.loads(done.stdout)["comparisons"]

    assert (paired["pairs"], paired["shared_draws"], unpaired["shared_draws"]) == (30, True, False)
    assert "xorwow.h5 share no random numbers" in done.stderr
    assert unlike["obstacle"] in done.stderr
    figures = {
        "area": lambda result: result["occupied"][:30, -1] / 100,
        "impact_crops": lambda result: result["impact_crops"][:30, 1:].sum(axis=1),
        "cost": lambda result: result["cost"][:30].sum(axis=1),
    }
    assert [gap["name"] for gap in paired["differences"]] == list(figures)
    for gap, figure in zip(paired["differences"], figures.values(), strict=True):
        gaps = figure(cull) - figure(idle)
        expected = stats.t.interval(0.95, 29, gaps.mean(), stats.sem(gaps))
        assert (gap["low"], gap["high"]) == pytest.approx(expected)


LASTING = PLAN | {
    "time": {"start": "2020-01-01", "steps": 2500, "step_length": "1 week"},
    "introductions": ({"rate": 0.01},),
    "surveys": (SURVEY | {"every": 7},),
    "treatments": (CULL | {"every": 3, "remove_hosts": 0.01, "protect_steps": 5},),
    "budget": {"per_year": 20000},
}


@pytest.mark.optimised
def test_a_resumed_plan_keeps_its_backlog_protection_and_purse(kudzu):
    path = kudzu.scenario(weed(**LASTING, output={"every": 1000, "checkpoint_every": 300}))
    whole = read_result(kudzu.run(path, output="whole.h5"))
    process = subprocess.Popen([kudzu.binary, "run", path, "-o", "cut.h5"], cwd=kudzu.folder)
    while process.poll() is None and not list(kudzu.folder.glob("cut*checkpoint*")):
        time.sleep(0.001)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 128 + signal.SIGTERM

    assert "resuming at step" in kudzu("run", path, "-o", "cut.h5", "--resume").stderr
    assert whole["removed"][0, -50:].any()
    np.testing.assert_equal(read_result(kudzu.folder / "cut.h5"), whole)


def test_a_replicate_inherits_nothing_from_the_one_before(kudzu):
    settings = weed(**LASTING | {"time": LASTING["time"] | {"steps": 30}}, replicates=7)
    np.testing.assert_equal(*(kudzu.simulate(settings, "--threads", n) for n in (1, 6)))


def test_a_sweep_reads_the_series_of_management(kudzu):
    sweep = {
        "design": "grid",
        "parameters": ({"key": "treatments.[0].cost_per_ha", "values": [1, 2]},),
        "outputs": ["cost", "total", "removed"],
        "step": 1,
    }
    kudzu("sweep", kudzu.scenario(weed(treatments=(SPRAY,), sweep=sweep)), "-o", "sweep.h5")
    swept = read_result(kudzu.folder / "sweep.h5")
    assert swept["cost"].ravel().tolist() == [400, 800]
    assert not swept["total"].any()
    assert (swept["removed"] == kudzu.simulate(weed())["total"][0, 1]).all()


@pytest.mark.optimised
def test_the_oregon_tutorial_runs_and_its_plans_have_the_same_money(kudzu, shared_data):
    (kudzu.folder / "configs").symlink_to(ROOT / "configs")
    compare, search, eradicate, prove = blocks("oregon-plans.md", "sh")
    run_block(compare.replace(".cfg", ".cfg --replicates 2"), kudzu.folder)
    idle, recorded, cull = (
        read_result(kudzu.folder / f"output/{name}.h5")
        for name in ("no-action", "recorded", "cull")
    )
    assert recorded["cost"].sum(axis=1) == pytest.approx(2 * 1703500)
    assert cull["cost"][:, 1:].reshape(2, 4, 12).sum(axis=2).max() <= 1703500
    assert cull["total"][:, -1].sum() < recorded["total"][:, -1].sum() < idle["total"][:, -1].sum()
    brief = "--replicates 1 --set optimise.plans=1 --set time.end=2016-06-30"
    run_block(search.replace("--replicates 50", brief), kudzu.folder)
    run_block(eradicate.replace(".cfg", ".cfg --replicates 2 --set optimise.plans=8"), kudzu.folder)
    run_block(prove.replace("2000", "20"), kudzu.folder)
    wrongly = read_result(kudzu.folder / "output/proof.h5")["declared_wrongly"]
    assert wrongly[1] > wrongly[8]
