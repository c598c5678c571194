"""kudzu optimise for eradication, escape and the worst runs; its ties and its intervals."""

import csv
import re
import shutil
import signal

import h5py
import numpy as np
import pytest
from scipy import stats

from support.driver import read_result
from support.resuming import STUDIES, scenario, stop_after_a_save, written
from support.studies import mpirun, one_pest, write_map

SHARE, KILL = "treatments.[0].where", "treatments.[0].kill"


def search(kudzu, settings, *flags):
    return kudzu.json("optimise", kudzu.scenario(settings), "-o", "best.cfg", "--overwrite", *flags)


def printed(kudzu):
    return kudzu("info", "best-search.h5").stdout


def table(kudzu):
    with (kudzu.folder / "best.csv").open() as file:
        return list(csv.DictReader(file))


def ends(estimate):
    return [estimate["low"], estimate["high"]]


def test_the_cheapest_plan_that_reaches_the_chance_wins(kudzu):
    found = search(kudzu, one_pest(minimise="cost", eradication=0.8))
    (best,) = found["best"]
    assert (best["parameters"], best["ties"], found["closest"]) == ({SHARE: 0.95}, [], [])
    assert list(best["cost"].values()) == pytest.approx([0.95 * 400] * 3)
    assert best["outcome"] == best["cost"]
    hits = int((read_result(kudzu.run(kudzu.folder / "best.cfg"))["total"][:, -1] == 0).sum())
    assert best["eradication"]["mean"] == hits / 100
    assert ends(best["eradication"]) == pytest.approx(stats.binomtest(hits, 100).proportion_ci())
    assert "the whole interval is above the target of 80%" in printed(kudzu)
    assert not re.search(r"\btie\b", printed(kudzu))
    assert max(int(row["replicates"]) for row in table(kudzu)[:3]) < 100


def test_too_few_replicates_cannot_make_the_chance_sure(kudzu):
    search(kudzu, one_pest([0.2, 1], minimise="cost", eradication=0.95), "--replicates=30")
    assert "reaches below the target of 95%; raise --replicates" in printed(kudzu)


def test_a_winner_reaches_the_chance_on_its_fresh_replicates_too(kudzu):
    passed_over = 0
    for seed in range(8):
        settings = one_pest(np.linspace(0.6, 1, 21).tolist(), minimise="cost", eradication=0.8)
        (best,) = search(kudzu, settings, "--seed", seed, "--replicates=40")["best"]
        assert best["eradication"]["mean"] >= 0.8
        passed_over += any(
            row["replicates"] == "40"
            and float(row["eradication"]) >= 0.8
            and float(row[SHARE]) < best["parameters"][SHARE]
            for row in table(kudzu)
        )
    assert passed_over


def test_a_chance_that_no_plan_reaches_leaves_no_winner(kudzu):
    search(kudzu, one_pest(minimise="cost", eradication=0.8))
    earlier = (kudzu.folder / "best.cfg").read_text()
    path = kudzu.scenario(one_pest([0.1, 0.5], minimise="cost", eradication=0.8))
    said = kudzu("optimise", path, "-o", "best.cfg", "--overwrite").stderr
    found = kudzu.json("optimise", path, "-o", "best.cfg", "--resume")
    (closest,) = found["closest"]
    assert (found["best"], closest["parameters"]) == ([], {SHARE: 0.5})
    assert closest["eradication"]["low"] < 0.5 < closest["eradication"]["high"]
    assert "warning: no plan reaches a chance of eradication of 80%" in said
    assert f"best chance is {100 * closest['eradication']['mean']:.0f}%" in said
    assert "best.cfg is left as it was, and is not from this search" in said
    assert (kudzu.folder / "best.cfg").read_text() == earlier
    assert [row["best"] for row in table(kudzu)] == ["0", "0"]


def test_only_the_budgets_that_reach_the_chance_have_a_winner(kudzu):
    settings = one_pest(minimise="cost", eradication=0.8, budgets=[0, 400])
    found = search(kudzu, settings | {"budget": {"per_step": 1}})
    assert [(plan["budget"], plan["file"]) for plan in found["best"]] == [(400, "best-2.cfg")]
    assert [plan["budget"] for plan in found["closest"]] == [0]
    assert [path.name for path in kudzu.folder.glob("*best*.cfg")] == ["best-2.cfg"]
    assert "per_step = 400" in (kudzu.folder / "best-2.cfg").read_text()


@pytest.mark.optimised
def test_a_large_lattice_is_searched_for_the_cheapest_eradication(kudzu):
    """The chance is the share times the kill, and only the share costs."""
    keys = tuple({"key": key, "min": 0, "max": 1, "points": 51} for key in (SHARE, KILL))
    settings = one_pest(minimise="cost", eradication=0.7, parameters=keys, plans=6)
    found = search(kudzu, settings, "--replicates=400")
    share, kill = found["best"][0]["parameters"].values()
    assert share * kill > 0.65
    assert share < 0.8
    assert found["plans"] < 200


def test_rare_persistence_is_told_from_none(kudzu):
    """Eight runs would leave the cheaper plans level with the best, and ahead of it."""
    shares = [*np.linspace(0.9, 0.96, 30).tolist(), 1]
    (best,) = search(kudzu, one_pest(shares, minimise="persistence"), "--replicates=256")["best"]
    assert best["parameters"] == {SHARE: 1}
    assert list(best["outcome"].values()) == pytest.approx([0, 0, 1 - 0.025 ** (1 / 256)])


def test_a_stage_that_the_analysis_leaves_out_persists(kudzu):
    settings = one_pest([1], minimise="persistence") | {
        "population": {
            "capacity": 5,
            "stages": ({"name": "seed", "advance": 0}, {"name": "plant"}),
        },
        "introductions": ({"row": 9, "col": 9, "stage": "seed"},),
        "analysis": {"stages": ["plant"]},
    }
    assert search(kudzu, settings)["best"][0]["outcome"]["mean"] == 0
    settings["treatments"][0]["stages"] = ["plant"]
    assert search(kudzu, settings)["best"][0]["outcome"]["mean"] == 1
    assert "persists in every run of every plan" in printed(kudzu)


def test_another_species_may_outlive_an_eradication(kudzu):
    wasp = {"population": {"capacity": 5}, "introductions": ({"row": 1, "col": 1},)}
    settings = one_pest([1], minimise="persistence") | {"species": {"wasp": wasp}}
    assert search(kudzu, settings)["best"][0]["outcome"]["mean"] == 0
    assert read_result(kudzu.run(kudzu.folder / "best.cfg"))["total_wasp"][:, -1].all()


def test_an_escape_counts_even_if_it_dies_out(kudzu):
    cordon = np.zeros((20, 20))
    cordon[9, 9] = 1
    settings = one_pest([0.3, 0.6], minimise="escape") | {
        "grid": None,
        "time": {"steps": 3},
        "layers": {"cordon": write_map(kudzu.folder / "cordon.asc", cordon)},
        "zones": {"cordon": {"layer": "cordon", "quarantine": True}},
        "population": {"capacity": 5, "fecundity": 1},
        "dispersal": ({"kernel": "exponential", "scale": "200 m"},),
    }
    (best,) = search(kudzu, settings)["best"]
    beyond = read_result(kudzu.run(kudzu.folder / "best.cfg"))["escaped_cordon"] > 0
    assert best["parameters"] == {SHARE: 0.6}
    assert best["outcome"]["mean"] == beyond.any(axis=1).mean() > beyond[:, -1].mean()


def test_the_worst_runs_ask_for_another_plan_than_the_mean(kudzu):
    """A whole cull costs 400. Half of one costs 200, and 300 more in the runs that it misses."""
    settings = one_pest([0.5, 1], minimise="damage-and-cost") | {"impacts": {"a": {"value": 300}}}
    assert search(kudzu, settings)["best"][0]["parameters"] == {SHARE: 0.5}
    (best,) = search(kudzu, settings, "--set=optimise.tail=0.1")["best"]
    assert (best["parameters"], best["outcome"]["mean"]) == ({SHARE: 1}, 400)


def test_damage_and_cost_are_added_at_one_rate_of_discount(kudzu):
    """At the end of step 1, half a cull costs 200, and a pest that is left does 300."""
    impacts = {"a": {"value": 300, "discount": 0.25}}
    settings = one_pest([0.5], minimise="damage-and-cost") | {"impacts": impacts}
    (best,) = search(kudzu, settings)["best"]
    left = 1 - best["eradication"]["mean"]
    assert best["outcome"]["mean"] == pytest.approx((200 + 300 * left) / 1.25)
    impacts["b"] = {"value": 1}
    assert "top-level `discount`" in kudzu.refused("optimise", kudzu.scenario(settings))
    (best,) = search(kudzu, settings | {"discount": 1})["best"]
    assert best["outcome"]["mean"] == pytest.approx((200 + left) / 2 + 300 * left / 1.25)


def test_a_tail_may_end_within_a_run(kudzu):
    changes = {"introductions": ({"fraction": 1},), "impacts": {"a": {"value": 1}}}
    path = kudzu.scenario(one_pest([0.5], tail=0.25) | changes)
    assert "--replicates 20 or more" in kudzu("optimise", path, "--replicates=10").stderr
    (best,) = search(kudzu, path.read_text(), "--replicates=10")["best"]
    damage = np.sort(read_result(kudzu.run(kudzu.folder / "best.cfg"))["impact_a"][:, 1])
    assert damage[-3] < damage[-1]
    assert best["outcome"]["mean"] == pytest.approx(damage[-3:] @ [0.5, 1, 1] / 2.5)


def test_a_plan_of_surveys_alone_is_searched(kudzu):
    keys = ({"key": "surveys.[0].where", "values": [0.5, 0.1, 1]},)
    changes = {"treatments": None, "surveys": ({"every": 1, "cost_per_ha": 1},)}
    (best,) = search(kudzu, one_pest(minimise="cost", parameters=keys) | changes)["best"]
    assert best["parameters"] == {"surveys.[0].where": 0.1}


def test_plans_that_cannot_be_told_apart_tie(kudzu):
    """The price changes nothing in the area."""
    prices = {"key": "treatments.[0].cost_per_ha", "values": list(range(1, 11))}
    settings = one_pest(parameters=({"key": SHARE, "values": [0.1, 0.9]}, prices))
    (best,) = search(kudzu, settings | {"replicates": 32})["best"]
    assert list(best["parameters"].values()) == [0.9, 1]
    assert [list(tie["parameters"].values()) for tie in best["ties"]] == [
        [0.9, price] for price in range(2, 9)
    ]
    assert best["ties"][0]["outcome"]["mean"] == best["outcome"]["mean"]
    assert best["ties"][0]["cost"]["mean"] == pytest.approx(2 * best["cost"]["mean"])
    assert sum(row["tie"] == "1" for row in table(kudzu)) == 7
    assert "tie with treatments.[0].cost_per_ha = 2:" in printed(kudzu)
    assert "2 more that came close in the search were not tested" in printed(kudzu)


def test_runs_without_harm_do_not_show_that_there_is_none(kudzu):
    (best,) = search(kudzu, one_pest([0.5, 0.9999]))["best"]
    assert best["outcome"]["mean"] == best["outcome"]["low"] == 0
    assert best["outcome"]["high"] == pytest.approx(0.01 * (1 - 0.025 ** (1 / 100)), rel=0.02)


def test_a_result_with_margins_alone_is_still_shown(kudzu):
    search(kudzu, one_pest([0.5]))
    with h5py.File(kudzu.folder / "best-search.h5", "r+") as result:
        mean, margin = result["winner_outcome"][0], result["winner_outcome_margin"][0]
        for name in list(result):
            if re.search("_low|_high|eradication|falls_short|untested", name):
                del result[name]
    (best,) = kudzu.json("info", "best-search.h5")["best"]
    assert ends(best["outcome"]) == pytest.approx([mean - margin, mean + margin])
    kudzu("report", "best-search.h5", "-o", "again.html")


@pytest.mark.optimised
@pytest.mark.parametrize(
    "goal",
    [{"minimise": "cost", "eradication": 0.3}, {"minimise": "persistence"}, {"tail": 0.5}],
    ids=["eradication", "persistence", "tail"],
)
def test_each_goal_ends_alike_after_a_stop_and_on_other_threads_and_ranks(kudzu, goal):
    settings = scenario(kudzu.folder)
    settings["optimise"] |= goal | {"budgets": [100, 700]}
    kudzu.scenario(settings)
    work = STUDIES["optimise"]
    kudzu(*work.line("--threads=2"))
    unbroken = written(kudzu)
    shutil.rmtree(kudzu.folder / "out")
    stop_after_a_save(kudzu, work, signal.SIGINT)
    assert "resuming after" in mpirun(kudzu, (2, *work.line("--resume", "--threads=1"))).stderr
    assert written(kudzu) == unbroken
