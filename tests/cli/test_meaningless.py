"""A scenario that cannot mean what it says is refused, and each remedy runs."""

import numpy as np
import pytest

from support.driver import read_result
from support.landscapes import plain_grid

NEAR = {"kernel": "exponential", "scale": 100}
TINY = {"kernel": "gaussian", "scale": 10}
HERE = {"row": 5, "col": 5, "count": 10}
YOUNG, ADULT = {"name": "young"}, {"name": "adult"}
LOOK = {"every": 1, "cost_per_ha": 1}
CULL = {"every": 1, "kill": 0.5, "cost_per_ha": 10}
RESPONSE = CULL | {"where": "detected"}
MONTHLY = {"start": "2021-01-01", "steps": 12, "step_length": "1 month"}
IN_JULY = {"value": 0.5, "months": [7], "otherwise": 0}
EATEN = {"surveys": (LOOK,), "treatments": (RESPONSE,), "budget": {"per_step": 105}}


def scenario(**changes):
    """A hundred cells of a hectare."""
    return {
        "grid": plain_grid(10, 10),
        "time": {"steps": 4},
        "population": {"capacity": 50, "fecundity": 1},
        "dispersal": (NEAR,),
        "introductions": (HERE,),
    } | changes


def staged(*stages, **more):
    return {"population": {"capacity": 50, "stages": stages} | more}


def at(steps, entry):
    return entry | {"every": None, "at_steps": steps}


def during(*months, value=1):
    return {"value": value, "months": list(months), "otherwise": 0}


def seasonal(*stages, **rates):
    population = {"capacity": 50} | ({"stages": stages} if stages else {}) | rates
    return {"time": MONTHLY, "population": population}


# What is written, words of the refusal, and settings of which each mends it.
FAULTS = {
    "no advance": (
        staged(YOUNG, ADULT | {"fecundity": 1}),
        'nobody can reach the stage "adult"',
        ["population.stages.[0].advance=0.5", "population.stages.[0].advance=0"],
    ),
    "the young never come to breed": (
        staged(YOUNG, ADULT | {"fecundity": 1}) | {"introductions": (HERE | {"stage": "adult"},)},
        'nobody who is born can reach the stage "adult"',
        ["population.stages.[0].advance=0.5", "population.stages.[0].advance=0"],
    ),
    "no births": (
        staged(YOUNG | {"advance": 1}, ADULT)
        | {"introductions": (HERE | {"stage": "adult"},), "dispersal": None},
        "nobody can reach this stage",
        ["population.stages.[1].fecundity=2", "population.stages.[1].fecundity=0"],
    ),
    "the young die before they can advance": (
        seasonal(
            YOUNG | {"survival": during(1, 2, 3), "advance": during(6)}, ADULT | {"fecundity": 1}
        ),
        'from the stage "young" to "adult"',
        [
            "population.stages.[0].advance.months=[3]",
            "population.stages.[0].survival.otherwise=0.1",
            "population.stages.[0].advance=0",
            "population.stages.[0].survival=0",
        ],
    ),
    "two seasons of fecundity": (
        seasonal(YOUNG | {"advance": 0.5}, ADULT | {"fecundity": during(6)}, fecundity=during(1)),
        "never overlap",
        ["population.fecundity.months=[1,6]", "population.fecundity=0"],
    ),
    "nothing establishes when it is shed": (
        seasonal(fecundity=during(6), establishment=during(1)),
        "nobody can be born",
        ["population.establishment.months=[6]", "population.establishment=0"],
    ),
    "parents die before they breed": (
        seasonal(fecundity=during(6), survival=during(1, 2, 3, 4)),
        "nobody can be born",
        ["population.survival.months=[1,2,3,4,5]", "population.fecundity=0"],
    ),
    "only a factor of fecundity": (
        staged(YOUNG | {"advance": 1}, ADULT, fecundity=3),
        "no stage has one",
        ["population.stages.[1].fecundity=1", "population.fecundity=0"],
    ),
    "nothing to disperse": (
        {"population": {"capacity": 50}},
        "without a `fecundity`",
        ["population.fecundity=1", "population.fecundity=0"],
    ),
    "no share left": (
        {"dispersal": (NEAR, NEAR | {"share": 0.3}, NEAR | {"share": 0.7})},
        "theirs sum to 1",
        ["dispersal.[0].share=0", "dispersal.[1].share=0.2"],
    ),
    "coarse cells": (
        {"dispersal": (TINY,)},
        "coarse",
        ["dispersal.[0].start=anywhere", "dispersal.[0].start=centre", "grid.cell_size=10"],
    ),
    "coarse for movers": (
        staged(YOUNG | {"fecundity": 1, "movement": (TINY | {"share": 0.5},)}),
        "coarse",
        ["population.stages.[0].movement.[0].start=anywhere"],
    ),
    "wind at a pole": (
        {
            "grid": {"crs": "EPSG:6932", "cell_size": 100, "bounds": [-500, -500, 500, 500]},
            "dispersal": (NEAR | {"toward": "N", "concentration": 2},),
        },
        "at a pole",
        ["dispersal.[0].north=grid", "grid.north=grid"],
    ),
    "surveys eat a step's budget": (
        EATEN,
        "leave at most 5 of the budget of 105, and one cell costs 10",
        [
            "budget.per_step=110",
            "budget.per_step=0",
            "surveys.[0].where=0.95",
            "surveys.[0].every=2",
            "treatments.[0].kill=0",
        ],
    ),
    "surveys eat a year's budget": (
        {
            "time": MONTHLY,
            "surveys": (LOOK,),
            "treatments": (RESPONSE | {"every": 6},),
            "budget": {"per_year": 600},
        },
        "can never be paid",
        ["budget.per_year=610", "treatments.[0].every=5", "budget.year_starts=3"],
    ),
    "several surveys in a step eat it": (
        EATEN
        | {
            "time": MONTHLY | {"step_length": "1 year"},
            "surveys": (LOOK | {"every": None, "months": [4, 5], "where": 0.5},),
        },
        "can never be paid",
        ["surveys.[0].months=[4]"],
    ),
    "a treatment eats it": (
        {"treatments": (CULL, CULL), "budget": {"per_step": 505}},
        "treatments.[1]: can never be paid",
        ["treatments.[0].where=0.4", "treatments.[1].cost_per_ha=5"],
    ),
    "a survey is left nothing": (
        {"surveys": (LOOK, LOOK), "budget": {"per_step": 80}},
        "surveys.[1]: can never be paid",
        ["surveys.[0].where=0.5"],
    ),
    "one cell is too dear": (
        {"treatments": (CULL,), "budget": {"per_step": 9}},
        "one cell costs 10, more than the whole budget of 9",
        ["budget.per_step=10", "treatments.[0].where=0.9", "treatments.[0].where=0"],
    ),
    "nothing has a price": (
        {"treatments": (CULL | {"cost_per_ha": None},), "budget": {"per_step": 9}},
        "limits nothing",
        ["treatments.[0].cost_per_ha=1", "treatments.[0].cost_per_ha=0"],
    ),
    "surveys come too late": (
        {"surveys": (at([3], LOOK),), "treatments": (at([1, 2], RESPONSE),)},
        "no survey comes before",
        ["surveys.[0].at_steps=[2]", "surveys.[0].detect=0"],
    ),
    "a survey out of season": (
        {"time": MONTHLY, "surveys": ({"months": [1, 2], "detect": IN_JULY},)},
        "`detect` is 0 in every step of its schedule",
        ["surveys.[0].months=[1,7]"],
    ),
    "a treatment out of season": (
        {"time": MONTHLY, "treatments": ({"every": 6, "kill": IN_JULY},)},
        "`kill` is 0 in every step of its schedule",
        ["treatments.[0].every=7"],
    ),
    "never due": (
        {"treatments": (CULL | {"every": 5},)},
        "none of the run's 4 steps is on its schedule",
        ["treatments.[0].every=4", "time.steps=5"],
    ),
    "a disc between the centres": (
        {"treatments": (CULL | {"path": ((500, 500),), "radius": 60},)},
        "covers nothing",
        ["treatments.[0].radius=71"],
    ),
}


@pytest.mark.parametrize(("changes", "words", "remedies"), FAULTS.values(), ids=FAULTS)
def test_it_is_refused_until_it_is_mended(kudzu, changes, words, remedies):
    path = kudzu.scenario(scenario(**changes))
    assert words in kudzu.refused("run", path, "-o", "result.h5")
    assert words in kudzu.refused("check", path)
    for remedy in remedies:
        warnings = kudzu.json("check", path, "--set", remedy)["warnings"]
        assert not any(path.name in warning for warning in warnings), remedy


def test_only_the_cells_that_can_come_first_need_to_be_affordable(kudzu):
    cover = np.ones((10, 10), np.float32)
    cover[0, 0] = 0.5
    kudzu.raster("cover.tif", cover)
    kudzu.raster("inverse.tif", 1 / cover)

    def plan(priority):
        return scenario(
            layers={"cover": "cover.tif", "inverse": "inverse.tif"},
            treatments=(CULL | {"where": "cover", "priority": priority},),
            budget={"per_step": 7},
        )

    assert kudzu.simulate(plan("inverse"))["cost"][0, 1] == 5
    assert "can never be paid" in kudzu.refused("check", kudzu.scenario(plan("cover")))


@pytest.mark.parametrize(
    "plan",
    [
        {"treatments": (CULL | {"every": 4},)},
        {"surveys": (at([3], LOOK),), "treatments": (RESPONSE,)},
        EATEN | {"surveys": (LOOK | {"until_step": 3},)},
    ],
)
def test_a_run_may_be_cut_short_before_a_treatment_can_act(kudzu, plan):
    assert kudzu.simulate(scenario(**plan))["treated_ha"].any()
    assert not kudzu.simulate(scenario(**plan), "--set", "time.steps=2")["treated_ha"].any()


def test_a_cut_excuses_no_treatment_that_a_longer_run_would_not_pay_for(kudzu):
    path = kudzu.scenario(scenario(**EATEN))
    assert "can never be paid" in kudzu.refused("check", path, "--set", "time.steps=2")


def varying(key, *values):
    return {"parameters": ({"key": key, "values": list(values)},)}


@pytest.mark.parametrize(
    ("search", "treats"),
    [
        (varying("surveys.[0].where", 0.5, 1), True),
        (varying("treatments.[0].buffer", 0, 100) | {"budgets": [200]}, True),
        (varying("treatments.[0].buffer", 0, 100) | {"budgets": [50]}, False),
        (varying("treatments.[0].every", 5, 6), False),
    ],
)
def test_a_search_may_mend_a_plan_and_its_winner_runs(kudzu, search, treats):
    settings = scenario(**EATEN, replicates=8, impacts={"harm": {"value": 1}}, optimise=search)
    path = kudzu.scenario(settings)
    assert "can never be paid" in kudzu.refused("run", path, "-o", "result.h5")
    kudzu("optimise", path, "-o", "best.cfg")
    tried = np.genfromtxt(kudzu.folder / "best.csv", delimiter=",", names=True)
    result = read_result(kudzu.run(kudzu.folder / "best.cfg"))
    assert result["removed"].any() == treats
    assert treats or result["cost"].sum() / 8 == tried["cost"][tried["best"] == 1]


def test_a_study_is_refused_for_what_its_keys_cannot_mend(kudzu):
    search = varying("treatments.[0].buffer", 0, 100)
    grid = varying("population.fecundity", 1, 2) | {"design": "grid"}
    for changes, words in (
        (EATEN, "never be paid"),
        ({"dispersal": (TINY,)}, "coarse"),
        (staged(YOUNG | {"advance": 1}, ADULT), "without a `fecundity`"),
    ):
        path = kudzu.scenario(scenario(**changes, optimise=search, sweep=grid))
        assert words in kudzu.refused("optimise", path, "-o", "best.cfg")
        assert words in kudzu.refused("sweep", path, "-o", "sweep.h5")


@pytest.mark.parametrize(
    ("changes", "key", "values"),
    [
        ({}, "dispersal.[0].scale", (1, 100)),
        (staged(YOUNG, ADULT | {"fecundity": 1}), "population.stages.[0].advance", (0, 1)),
        ({"population": {"capacity": 50}}, "population.fecundity", (0, 3)),
    ],
)
def test_a_sweep_is_not_refused_for_its_points_or_for_a_key_that_it_gives(
    kudzu, changes, key, values
):
    grid = varying(key, *values) | {"design": "grid", "outputs": ["occupied"]}
    kudzu("sweep", kudzu.scenario(scenario(**changes, sweep=grid)), "-o", "sweep.h5")
    low, high = read_result(kudzu.folder / "sweep.h5")["occupied"].ravel()
    assert low <= 2 < high


@pytest.mark.parametrize("competition", ["beverton-holt", "ricker"])
def test_crowding_takes_deaths_in_one_season_of_a_longer_step(kudzu, competition):
    def yearly(survival, step_length="1 year"):
        population = {"capacity": 50, "fecundity": 1, "competition": competition}
        return scenario(
            time=MONTHLY | {"step_length": step_length},
            population=population | {"survival": survival},
        )

    winter = {"value": 0.5, "months": [1], "otherwise": 1, "over_step": "product"}
    assert np.array_equal(*(kudzu.simulate(yearly(each))["total"] for each in (winter, 0.5)))
    for immortal in yearly(winter, "1 month"), yearly(winter, "6 months"), yearly(1):
        assert "below 1" in kudzu.refused("check", kudzu.scenario(immortal))


def test_a_run_may_end_before_a_season(kudzu):
    cycle = seasonal(YOUNG | {"advance": during(6)}, ADULT | {"fecundity": during(2)})
    result = kudzu.simulate(scenario(**cycle))
    assert result["total"][0].tolist() == [10] * 13


def halves(kudzu, **changes):
    """The layers `west` and `east`, whose nearest cells are 300 m apart, and `cold`, of zeros."""
    cols = np.tile(np.arange(10), (10, 1))
    kudzu.raster("west.tif", (cols < 4).astype("f4"))
    kudzu.raster("east.tif", (cols > 5).astype("f4"))
    cold = {"file": "east.tif", "curve": ((10, 0), (20, 1))}
    layers = {"west": "west.tif", "east": "east.tif", "cold": cold}
    return kudzu.scenario(scenario(grid={"like": "west"}, layers=layers, **changes))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (staged(YOUNG | {"advance": "cold"}, ADULT | {"fecundity": 1}), 'layer "cold"'),
        ({"population": {"fecundity": "cold"}}, 'layer "cold"'),
        ({"population": {"fecundity": 1, "establishment": "cold"}}, 'layer "cold"'),
        ({"treatments": (CULL | {"where": "cold"},)}, "acts on no cell"),
        ({"treatments": (CULL | {"where": "west", "kill": "east"},)}, "acts on no cell"),
        ({"surveys": (LOOK | {"where": "west", "detect": "east"},)}, "acts on no cell"),
    ],
)
def test_layers_that_leave_nothing_to_act_on_are_refused(kudzu, changes, words):
    path = halves(kudzu, **changes)
    assert words in kudzu.refused("check", path)
    kudzu("check", path, "--set=layers.cold.curve=((0,0),(1,1))", "--set=layers.west=east.tif")


@pytest.mark.parametrize(("searched", "treated"), [("west", "east"), ("east", "west")])
def test_a_response_needs_a_survey_within_its_buffer(kudzu, searched, treated):
    path = halves(
        kudzu,
        introductions=(HERE | {"col": 3}, HERE | {"col": 6}),
        surveys=(LOOK | {"where": searched},),
        treatments=(RESPONSE | {"where": ("detected", treated), "buffer": 299},),
    )
    assert "no survey looks" in kudzu.refused("check", path)
    assert kudzu.simulate(path, "--set=treatments.[0].buffer=300")["treated_ha"].any()


def test_classes_must_list_a_code_that_is_there(kudzu):
    path = halves(kudzu, impacts={"harm": {"value": "west"}})
    said = kudzu.refused("check", path, '--set=layers.west={file="west.tif";classes=((41,1));}')
    assert "layers.west" in said
    assert "include 0, 1" in said
    kudzu("check", path, '--set=layers.west={file="west.tif";classes=((41,1),(1,0));}')
