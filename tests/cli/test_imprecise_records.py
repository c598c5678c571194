"""Records whose place is imprecise or whose count is outlying, at the start and as evidence."""

import json
import zipfile

import numpy as np
import pytest
from scipy import stats

GRID = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [0, 0, 4000, 4000]}
HEADER = "x,y,coordinateUncertaintyInMeters,individualCount\n"
REPLICATES = 1000


def scenario(kudzu, rows, entry=None, **settings):
    (kudzu.folder / "r.csv").write_text(HEADER + "".join(f"{row}\n" for row in rows))
    return {
        "seed": 5,
        "grid": GRID,
        "time": {"steps": 0},
        "population": {"competition": "none"},
        "introductions": ({"records": "r.csv"} | (entry or {}),),
    } | settings


def share_of_circle(x, y, radius):
    """How much of each cell lies in the circle."""
    fine = (np.arange(40 * 20) + 0.5) * 5
    within = np.hypot(fine - x, 4000 - fine[:, None] - y) <= radius
    return within.reshape(40, 20, 40, 20).mean(axis=(1, 3))


def assert_spread_as(probability, weights):
    hits = np.rint(np.nan_to_num(probability) * REPLICATES)
    assert hits.sum() == REPLICATES
    assert not hits[weights == 0].any()
    expected = REPLICATES * weights / weights.sum()
    full = expected >= 5
    seen, expected = (np.append(each[full], each[~full].sum()) for each in (hits, expected))
    assert stats.chi2.sf(np.sum((seen - expected) ** 2 / expected), len(seen) - 1) > 1e-3


@pytest.mark.parametrize(("x", "y"), [(2030, 1980), (150, 3900)])
def test_an_imprecise_record_starts_evenly_over_its_circle_on_the_map(kudzu, x, y):
    result = kudzu.simulate(scenario(kudzu, [f"{x},{y},450,"], replicates=REPLICATES))
    assert_spread_as(result["probability"][0], share_of_circle(x, y, 450))


def test_it_starts_where_there_are_hosts(kudzu):
    hosts = np.ones((40, 40), np.float32)
    hosts[:, :21] = np.nan
    hosts[:18, 21:] = 0
    kudzu.raster("hosts.tif", hosts, nodata=np.nan)
    settings = scenario(
        kudzu,
        ["2030,1980,650,"],
        layers={"hosts": "hosts.tif"},
        population={"capacity": "hosts"},
        replicates=REPLICATES,
    )
    weights = share_of_circle(2030, 1980, 650) * (hosts > 0)
    assert_spread_as(kudzu.simulate(settings)["probability"][0], weights)


def test_exact_records_stay_and_counts_are_kept(kudzu):
    settings = scenario(kudzu, ["550,3450,100,2", "2500,1500,900,7", "2500,1500,900,4"])
    starts = [kudzu.simulate(settings, "--seed", seed)["abundance"][0] for seed in (1, 2)]
    assert all(start[5, 5] == 2 and start.sum() == 13 for start in starts)
    assert not np.array_equal(*starts)


def test_a_radius_surrounds_the_drawn_place(kudzu):
    settings = scenario(kudzu, ["2000,2000,1000,"], {"radius": 300}, replicates=50)
    result = kudzu.simulate(settings)
    assert result["probability"][0].sum() == pytest.approx(np.pi * 3**2, abs=1)
    assert result["probability"][0].max() < 0.4


def test_arrivals_at_a_rate_keep_their_place(kudzu):
    settings = scenario(kudzu, ["2000,2000,1500,"], {"rate": 20}, time={"steps": 5})
    assert np.count_nonzero(kudzu.simulate(settings)["abundance"][-1]) == 1


def test_an_imprecise_record_is_no_evidence_for_one_cell(kudzu):
    rows = ["550,3450,30,", "2550,1550,101,"]
    settings = scenario(
        kudzu, rows, time={"steps": 1}, observations=({"records": "r.csv", "step": 1},)
    )
    notes = kudzu("run", kudzu.scenario(settings), "-o", "result.h5").stderr
    assert "found in 1 of 1600 surveyed cells, 0 beyond the baseline" in notes
    scores = kudzu.json("compare", "result.h5", "r.csv")
    assert (scores["hits"], scores["misses"], scores["false_alarms"]) == (1, 0, 1)

    scenario(kudzu, rows[1:])
    assert "no evidence" in kudzu.refused("check", "scenario.cfg")
    assert "no evidence" in kudzu.refused("compare", "result.h5", "r.csv")


COUNTED = ["150,150,,1", "250,150,,", "350,150,,45", "450,150,,4000000"]


@pytest.mark.parametrize(
    "population",
    [
        {"competition": "none"},
        {"capacity": 10**7},
        {"competition": "ricker", "capacity": 50, "survival": 0.5},
    ],
)
def test_an_outlying_count_is_refused_where_nothing_caps_it(kudzu, population):
    path = kudzu.scenario(scenario(kudzu, COUNTED, population=population))
    assert "r.csv:5: the count of 4000000 is far above" in kudzu.refused("check", path)


def test_an_outlying_count_that_is_capped_or_unused_does_no_harm(kudzu):
    def total(*arguments, **settings):
        return kudzu.simulate(scenario(kudzu, *arguments, **settings))["abundance"][0].sum()

    assert total(["150,150,,300", "250,150,,9000", "350,150,,400000"]) == 409_300
    assert total(COUNTED, {"count": 2}) == 8
    assert total(COUNTED, population={"capacity": 50}) == 1 + 1 + 45 + 50
    assert "far above the others" in kudzu.refused("compare", "result.h5", "r.csv")
    assert kudzu.json("compare", "result.h5", "r.csv", "--column", "count=")["hits"] == 4
    assert kudzu.json("compare", "result.h5", "result.h5", "--mask", "r.csv")["cells"] == 4


def test_compare_reads_archives_and_points_as_records(kudzu):
    kudzu.run(scenario(kudzu, ["150,150,,"]))
    rows = [(150, "present"), (250, "present"), (350, "absent")]
    with zipfile.ZipFile(kudzu.folder / "r.zip", "w") as archive:
        archive.writestr("r.csv", "x,y,status\n" + "".join(f"{x},150,{s}\n" for x, s in rows))
    features = [
        {
            "type": "Feature",
            "properties": {"status": status},
            "geometry": {"type": "Point", "coordinates": [x, 150]},
        }
        for x, status in rows
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:5070"}}
    (kudzu.folder / "r.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
    )
    for name in ("r.zip", "r.geojson"):
        scores = kudzu.json("compare", "result.h5", name, "--mask", name)
        assert (scores["hits"], scores["misses"], scores["correct_absences"]) == (1, 1, 1)


def test_a_layer_of_presences_must_say_what_its_gaps_mean(kudzu):
    seen = np.full((40, 40), np.nan, np.float32)
    seen[3, 4:7] = 1
    kudzu.raster("seen.tif", seen, nodata=np.nan)

    def check(layer, status, **keys):
        settings = scenario(
            kudzu,
            ["150,150,,"],
            time={"steps": 1},
            layers={"seen": {"file": "seen.tif"} | layer},
            observations=({"layer": "seen", "step": 1} | keys,),
        )
        return kudzu("check", kudzu.scenario(settings), status=status).stderr

    assert "fill = 0" in check({}, 2)
    assert "found in 3 of 1600" in check({"fill": 0}, 0)
    assert "found in 3 of 3" in check({}, 0, surveyed="seen")
