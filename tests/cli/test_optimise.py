"""kudzu optimise, on problems whose best plan is known."""

import csv
import itertools

import numpy as np
import pytest

from support.driver import read_result
from support.manual import blocks

CELLS, PESTS, SURVEY_PRICE, CULL_PRICE = 2000, 0.25, 1, 10
EFFORTS, KILLS = [0.1, 0.3, 0.5, 0.7, 0.9], [0.2, 0.6, 1]

# Lone pests stand still. Money spent on looking is missing for the cull.
SEARCH_AND_CULL = {
    "grid": {"rows": 40, "cols": 50, "cell_size": 100},
    "time": {"steps": 1},
    "replicates": 24,
    "introductions": ({"fraction": PESTS},),
    "surveys": ({"every": 1, "cost_per_ha": SURVEY_PRICE},),
    "treatments": ({"every": 1, "where": "detected", "kill": 1, "cost_per_ha": CULL_PRICE},),
    "budget": {"per_step": 1},
    "impacts": {"crops": {"value": 1}},
    "optimise": {
        "parameters": (
            {"key": "surveys.[0].where", "values": EFFORTS},
            {"key": "treatments.[0].kill", "values": KILLS},
        ),
        "budgets": [2100, 4900],
    },
}


def expected_damage(budget, effort, kill):
    affordable = max(budget - effort * CELLS * SURVEY_PRICE, 0) / CULL_PRICE
    return CELLS * PESTS - kill * min(affordable, effort * CELLS * PESTS)


def test_the_best_of_all_plans_is_found_and_its_scenario_repeats_its_score(kudzu):
    found = kudzu.json("optimise", kudzu.scenario(SEARCH_AND_CULL), "-o", "plans/best.cfg")

    for number, (best, budget) in enumerate(zip(found["best"], [2100, 4900], strict=True), 1):
        plans = list(itertools.product(EFFORTS, KILLS))
        known = min(plans, key=lambda plan, budget=budget: expected_damage(budget, *plan))
        assert tuple(best["parameters"].values()) == known == ([0.3, 0.7][number - 1], 1)
        result = read_result(kudzu.run(kudzu.folder / f"plans/best-{number}.cfg"))
        assert best["outcome"]["mean"] == pytest.approx(result["impact_crops"][:, 1].mean())
        assert best["cost"]["mean"] == pytest.approx(result["cost"].sum(axis=1).mean())
        assert result["cost"].max() <= budget

    with (kudzu.folder / "plans/best.csv").open() as file:
        table = list(csv.DictReader(file))
    in_search = [float(row["outcome"]) for row in table if row["best"] == "1"]
    fresh = [best["outcome"]["mean"] for best in found["best"]]
    assert len(table) == 30
    assert in_search == pytest.approx(fresh, rel=0.1)
    assert in_search != pytest.approx(fresh)
    search = read_result(kudzu.folder / "plans/best-search.h5")
    assert search["plan_outcome"] == pytest.approx([float(row["outcome"]) for row in table])
    assert search["winner_outcome"].tolist() == fresh
    assert (
        kudzu.json("info", found["file"])["best"][0]["parameters"] == found["best"][0]["parameters"]
    )


@pytest.mark.optimised
def test_a_large_lattice_is_searched_in_part_and_alike_on_any_threads(kudzu):
    search = {
        "parameters": (
            {"key": "surveys.[0].where", "min": 0, "max": 1, "points": 101},
            {"key": "treatments.[0].kill", "min": 0, "max": 1, "points": 101},
        ),
        "minimise": "area",
        "plans": 10,
    }
    changes = {"optimise": search, "budget": {"per_step": 3500}, "replicates": 16}
    path = kudzu.scenario(SEARCH_AND_CULL | changes)
    one, several = (kudzu.json("optimise", path, "--threads", n, "--overwrite") for n in (1, 3))
    assert one["best"] == several["best"]
    assert one["plans"] < 200
    np.testing.assert_allclose(list(one["best"][0]["parameters"].values()), [0.5, 1], atol=0.025)


def test_the_example_of_the_manual_runs(kudzu):
    plan = blocks("management.md", "cfg")[0]
    search, eradication = blocks("optimise.md", "cfg")
    scenario = "grid = { rows = 9; cols = 9; cell_size = 100; }; time = { steps = 2; };\n"
    scenario += "replicates = 2; introductions = ( { fraction = 0.5; } );\n"
    assert len(kudzu.json("optimise", kudzu.scenario(scenario + plan + search))["best"]) == 2
    found = kudzu.json("optimise", kudzu.scenario(scenario + plan + eradication), "--overwrite")
    assert len(found["best"] + found["closest"]) == 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"optimise": None}, "has no `optimise`"),
        ({"budget": None}, "needs a `budget`"),
        ({"treatments": None, "surveys": None, "budget": None}, "in `treatments` or `surveys`"),
        ({"optimise": SEARCH_AND_CULL["optimise"] | {"minimise": "escape"}}, "quarantine = true"),
        ({"optimise": SEARCH_AND_CULL["optimise"] | {"eradication": 95}}, "eradication"),
        ({"optimise": SEARCH_AND_CULL["optimise"] | {"tail": 0}}, "tail"),
        (
            {"optimise": SEARCH_AND_CULL["optimise"] | {"minimise": "persistence", "tail": 0.1}},
            "a chance has no worst runs",
        ),
        ({"optimise": {"parameters": ({"key": "surveys.[0].were", "values": [1]},)}}, "`where`"),
        ({"optimise": {"parameters": ({"key": "surveys.[0].where", "values": [0, 2]},)}}, "= 2"),
        (
            {"impacts": None, "optimise": SEARCH_AND_CULL["optimise"] | {"minimise": "damage"}},
            "needs an entry in `impacts`",
        ),
    ],
)
def test_a_wrong_search_is_refused_and_writes_nothing(kudzu, changes, words):
    assert words in kudzu.refused("optimise", kudzu.scenario(SEARCH_AND_CULL | changes))
    assert [path.name for path in kudzu.folder.rglob("*") if path.is_file()] == ["scenario.cfg"]


def test_an_earlier_plan_is_not_replaced_unasked(kudzu):
    (kudzu.folder / "best-2.cfg").write_text("mine")
    path = kudzu.scenario(SEARCH_AND_CULL)
    assert "best-2.cfg exists" in kudzu.refused("optimise", path, "-o", "best.cfg")


def test_a_posterior_gives_each_replicate_its_parameters(kudzu):
    seen = kudzu.raster("seen.tif", np.indices((40, 50))[1] % 2)
    fitted = SEARCH_AND_CULL | {
        "grid": None,
        "layers": {"seen": seen.name},
        "observations": ({"layer": "seen", "step": 0, "baseline": 0},),
        "calibrate": {
            "parameters": ({"key": "introductions.[0].fraction", "min": 0.45, "max": 0.9},),
            "runs": 200,
        },
        "replicates": 8,
        "budget": {"per_step": 4900},
    }
    path = kudzu.scenario(fitted)
    kudzu("calibrate", path, "-o", "fit.h5")
    found = kudzu.json("optimise", path, "--posterior", "fit.h5", "-o", "best.cfg")["best"][0]
    result = read_result(kudzu.run(kudzu.folder / "best-1.cfg", "--posterior", "fit.h5"))
    assert found["outcome"]["mean"] == pytest.approx(result["impact_crops"][:, 1].mean())
    assert found["outcome"]["mean"] > CELLS * PESTS
