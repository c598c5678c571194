"""The chance of freedom, and stopping rules, against Bayes's rule."""

import numpy as np
import pytest
from scipy import stats

from support.incursions import CULL, incursion
from support.significance import assert_drawn_from, critical_z

COUNTS = np.arange(120)


def simulate(kudzu, settings, *flags):
    return kudzu.simulate(settings, "--threads=1", *flags)


def outcomes(kudzu):
    return kudzu.json("info", "result.h5")["management"]


def bayes(prior, missed):
    """Of absence, after surveys that would all miss the pest with the chance `missed`."""
    return (1 - prior) / (1 - prior + prior * np.asarray(missed))


def assert_freedom(result, exact, replicates=4000):
    """The error is at most that of counting the replicates that are clear, but for thinning."""
    exact = np.asarray(exact)
    assert result["clear"].tolist() == list(range(len(exact)))
    errors = np.sqrt(exact * (1 - exact) / (result["all_clear"] * replicates))
    misfit = np.abs(result["freedom"] - exact)
    assert (misfit <= critical_z(len(exact)) * errors + 1e-9).all(), (result["freedom"], exact)


def assert_odds_grow_by(result, missed):
    """Weights take the noise of the surveys away, and leave only that of the prior."""
    assert 0 < result["freedom"][0] < 1
    assert result["freedom"] == pytest.approx(bayes(1 - result["freedom"][0], missed), rel=1e-5)


def thinning(chance):
    return stats.binom.pmf(COUNTS, COUNTS[:, None], chance)


def filtered(prior, count, detect, steps, survival=1, fecundity=0, kill=0):
    """Freedom by the forward algorithm, over the count in the cell."""
    births = stats.poisson.pmf(COUNTS, fecundity * COUNTS[:, None])
    pairs = zip(thinning(survival), births, strict=True)
    update = np.array([np.convolve(*pair)[: len(COUNTS)] for pair in pairs])
    missed = (1 - detect) ** COUNTS
    clear = update * missed
    either = clear + (update * (1 - missed)) @ thinning(1 - kill)
    start = np.bincount([0, count], [1 - prior, prior], len(COUNTS))
    power = np.linalg.matrix_power
    ends = [start @ power(either, steps - k) @ power(clear, k) for k in range(steps + 1)]
    return [end[0] / end.sum() for end in ends]


def first_run_of(k, missed, steps):
    """The chance that k misses in a row first end at each step from 0."""
    streaks, ends = np.eye(k)[0], [0]
    for _ in range(steps):
        ends.append(streaks[-1] * missed)
        streaks = np.array([streaks.sum() * (1 - missed), *streaks[:-1] * missed])
    return np.array(ends)


@pytest.mark.parametrize(("count", "detect"), [(1, 0.5), (3, 0.2), (500, 0.001)])
def test_a_static_population(kudzu, count, detect):
    result = simulate(kudzu, incursion(0.5, count, detect))
    missed = (1 - detect) ** (count * np.arange(7))
    assert_freedom(result, bayes(0.5, missed))
    assert_odds_grow_by(result, missed)
    free = result["freedom"][0]
    assert result["all_clear"] == pytest.approx(free + (1 - free) * missed, rel=1e-5)


@pytest.mark.parametrize(
    ("survival", "fecundity", "kill"), [(0.7, 0, 0), (0.8, 0.5, 0), (1, 0, 0.6), (0.8, 0.5, 0.7)]
)
def test_a_population_that_dies_grows_or_is_culled(kudzu, survival, fecundity, kill):
    population = {"competition": "none", "survival": survival, "fecundity": fecundity}
    treatments = (CULL | {"kill": kill},) if kill else None
    result = simulate(kudzu, incursion(0.8, 2, 0.2, population=population, treatments=treatments))
    assert_freedom(result, filtered(0.8, 2, 0.2, 6, survival, fecundity, kill))


@pytest.mark.parametrize(("step", "rng"), [(0, None), (1, None), (1, "xorwow")])
def test_what_was_found_and_killed_does_not_count_as_missed(kudzu, step, rng):
    """Weighing the ordinary replicates would give 0.94."""
    once = {"every": None, "at_steps": [step]}
    settings = incursion(4 / 7, steps=1, surveys=(once | {"detect": 0.75},), rng=rng)
    result = simulate(kudzu, settings | {"treatments": (CULL | once,)})
    assert_freedom(result, [6 / 7, 0.75])
    present = np.mean((result["total"][:, 1] > 0) | (result["removed"].sum(axis=1) > 0))
    assert result["freedom"][1] == pytest.approx(bayes(present, 0.25), rel=1e-5)


def test_clear_runs_that_are_thinned_stay_unbiased(kudzu):
    """There are about six finds a replicate, and room for two clear runs."""
    result = simulate(kudzu, incursion(0.9, 1, 0.5, 20, treatments=(CULL | {"kill": 0.05},)))
    assert (result["detected"] > 0).sum() > 5 * 4000
    assert_freedom(result, filtered(0.9, 1, 0.5, 20, kill=0.05))


def test_several_surveys_in_a_step_count_as_one(kudzu):
    surveys = {"every": 1, "where": 0.5, "detect": 0.4}, {"at_steps": [2, 2, 4], "detect": 0.5}
    result = simulate(kudzu, incursion(steps=4, surveys=surveys))
    assert_odds_grow_by(result, np.cumprod([1, 0.4, 0.8, 0.2, 0.8]))


def test_a_delimiting_survey_has_nowhere_to_look_while_nothing_is_found(kudzu):
    surveys = {"every": 1, "detect": 0.3}, {"every": 1, "where": "detected", "detect": 0.9}
    result = simulate(kudzu, incursion(steps=1, surveys=surveys))
    assert_odds_grow_by(result, [1, 0.7])


def test_a_stage_that_surveys_cannot_find_is_not_ruled_out(kudzu):
    stages = {"name": "seed", "advance": 0}, {"name": "plant"}
    settings = incursion(
        population={"competition": "none", "stages": stages},
        introductions=({"fraction": 0.2, "stage": "seed"}, {"fraction": 0.5, "stage": "plant"}),
        surveys=({"every": 1, "detect": 0.5, "stages": "plant"},),
        analysis={"stages": "plant"},
    )
    assert_freedom(simulate(kudzu, settings), 0.8 * bayes(0.5, 0.5 ** np.arange(7)))
    assert outcomes(kudzu)["freedom"]["clear_for_95"] is None


@pytest.mark.parametrize("half_distance", [None, 200])
def test_traps(kudzu, half_distance):
    """The pest may be in any of five cells, and two of those have a trap."""
    (kudzu.folder / "traps.csv").write_text("x,y\n50,50\n150,50\n")
    traps = {"every": 1, "sites": "traps.csv", "detect": 0.6, "half_distance": half_distance}
    settings = incursion(0.2, grid={"rows": 1, "cols": 5, "cell_size": 100}, surveys=(traps,))
    distance = 100 * np.abs(np.arange(5) - [[0], [1]])
    reach = 2 ** -((distance / half_distance) ** 2) if half_distance else distance == 0
    missed = np.prod(1 - 0.6 * reach, axis=0) ** np.arange(7)[:, None]
    assert_freedom(simulate(kudzu, settings), bayes(0.2, missed).prod(axis=1))


def test_a_budget_thins_a_survey_and_an_unfunded_step_is_no_evidence(kudzu):
    """Each year pays for one survey and a half."""
    settings = incursion(
        time={"start": "2021-01-01", "step_length": "3 months", "steps": 8},
        surveys=({"every": 1, "detect": 0.8, "cost_per_ha": 10},),
        budget={"per_year": 15},
    )
    assert_odds_grow_by(simulate(kudzu, settings), np.cumprod([1, 0.6, 0.2, 0.6, 0.2]))
    simulate(kudzu, settings, "--set=surveys.[0].stop_after_clear=3", "--replicates=50")
    assert outcomes(kudzu)["stops"]["surveys.[0]"]["step"] == 5


@pytest.mark.parametrize("key", ["where", "detect"])
@pytest.mark.parametrize("by_layer", [False, True])
def test_a_survey_out_of_season_is_no_evidence(kudzu, key, by_layer):
    chance = {"value": 0.5, "months": [6, 7], "otherwise": 0}
    settings = incursion(
        time={"start": "2021-01-01", "step_length": "1 month", "steps": 24},
        surveys=({"every": 1, key: "summer" if by_layer else chance},),
        replicates=200,
    )
    if by_layer:
        kudzu.raster("summer.tif", np.isin(np.arange(12), [5, 6]).reshape(12, 1, 1) / 2)
        settings |= {"grid": None, "layers": {"summer": {"file": "summer.tif", "repeat": True}}}
    assert_odds_grow_by(simulate(kudzu, settings), 0.5 ** np.arange(5))
    simulate(kudzu, settings, "--set=surveys.[0].stop_after_clear=3")
    assert outcomes(kudzu)["stops"]["surveys.[0]"]["step"] == 18


def test_traps_are_out_of_season_while_their_own_cells_are(kudzu):
    """The far cell has no winter, and no trap."""
    chances = np.full((12, 1, 2), 0.5)
    chances[~np.isin(np.arange(12), [5, 6]), 0, 0] = 0
    kudzu.raster("summer.tif", chances)
    (kudzu.folder / "traps.csv").write_text("x,y\n50,50\n")
    traps = {"every": 1, "sites": "traps.csv", "detect": "summer", "stop_after_clear": 3}
    settings = incursion(
        grid=None,
        layers={"summer": {"file": "summer.tif", "repeat": True}},
        time={"start": "2021-01-01", "step_length": "1 month", "steps": 24},
        surveys=(traps,),
        replicates=200,
    )
    simulate(kudzu, settings)
    assert outcomes(kudzu)["stops"]["surveys.[0]"]["step"] == 18


def test_declaring_at_the_first_run_of_clear_surveys(kudzu):
    """A pest that was found can be missed later, so this takes more than at the end."""
    result = simulate(kudzu, incursion(steps=12))
    present = (result["total"][:, 0] > 0).sum()
    wrongly = result["declared_wrongly"][1:]
    wrong = np.rint(wrongly / (1 - wrongly) * (4000 - present))
    chances = [first_run_of(k, 0.5, 12).sum() for k in range(1, 13)]
    assert_drawn_from(wrong, stats.binom(present, chances))
    freedom = outcomes(kudzu)["freedom"]
    # Bayes's rule: 94.1% and 97.0% after 4 and 5; 98.5% and 99.2% after 6 and 7.
    assert (freedom["clear_for_95"], freedom["clear_for_99"]) in [(5, 7), (5, 8)]
    # Wrong in 5.9% and 2.7% of declarations after 6 and 7.
    assert freedom["in_a_row_for_95"] == 7


@pytest.mark.parametrize("rule", [None, 2])
def test_clear_surveys_before_the_pest_has_come_prove_nothing(kudzu, rule):
    settings = incursion(
        replicates=500,
        introductions=({"row": 0, "col": 0, "step": 3},),
        surveys=({"every": 1, "detect": 0.1, "stop_after_clear": rule},),
    )
    result = simulate(kudzu, settings)
    assert not (result["declared_wrongly"] < 1).any()
    assert outcomes(kudzu)["freedom"]["in_a_row_for_95"] is None


def test_a_second_outbreak_can_be_declared_gone_wrongly(kudzu):
    """The first is surely found and killed. The second is found after the cull has ended."""
    settings = incursion(
        steps=4,
        replicates=500,
        introductions=({"row": 0, "col": 0}, {"row": 0, "col": 0, "step": 3}),
        surveys=({"at_steps": [1, 2, 3]}, {"at_steps": [4], "detect": 0.3}),
        treatments=(CULL | {"until_step": 1},),
    )
    assert_drawn_from(
        round(simulate(kudzu, settings)["declared_wrongly"][1] * 500), stats.binom(500, 0.7)
    )


def test_a_survey_that_stops(kudzu):
    survey = {"every": 1, "detect": 0.5, "cost_per_ha": 1, "stop_after_clear": 3}
    time = {"start": "2021-01-01", "step_length": "1 month", "steps": 10}
    result = simulate(kudzu, incursion(surveys=(survey,), time=time))
    present = result["total"][:, 0] > 0
    stopped = result["until_stop_surveys_0"] == 0
    steps = stopped.argmax(axis=1)
    assert (steps[~present] == 3).all()
    ends = first_run_of(3, 0.5, 10)
    counts = np.bincount(steps[present & stopped[:, -1]], minlength=11)
    assert_drawn_from(counts, stats.binom(present.sum(), ends))
    assert (result["cost"][:, 1:] == ~stopped[:, :-1]).all()
    assert not result["detected"][stopped].any()

    found = outcomes(kudzu)
    stop = found["stops"]["surveys.[0]"]
    assert (stop["step"], stop["date"]) == (3, "2021-04-01")
    assert stop["probability"] == pytest.approx(stopped[:, -1].mean())
    wrong = counts.sum() / stopped[:, -1].sum()
    assert stop["still_present"]["mean"] == pytest.approx(wrong)
    assert result["declared_wrongly"][3] == pytest.approx(wrong)
    assert result["freedom"][3] == pytest.approx(1 - wrong)
    assert wrong == pytest.approx(1 - bayes(0.5, ends.sum()), abs=0.04)
    assert found["freedom"]["by_stopping_rule"]
    assert found["freedom"]["clear_for_95"] is None


def test_a_survey_counts_only_its_own_steps_and_a_treatment_counts_all(kudzu):
    blind = {"every": 1, "detect": 1e-9}
    rare = blind | {"every": 3, "stop_after_clear": 2}
    delimiting = blind | {"where": "detected", "stop_after_clear": 2}
    spray = {"every": 1, "kill": 0.5, "stop_after_clear": 2}
    settings = incursion(steps=7, surveys=(blind, rare, delimiting), treatments=(spray,))
    result = simulate(kudzu, settings, "--replicates=2")
    assert result["until_stop_surveys_1"][0].tolist() == [2, 2, 2, 1, 1, 1, 0, 0]
    assert result["until_stop_surveys_2"][0].tolist() == [2] * 8
    assert result["until_stop_treatments_0"][0].tolist() == [2, 1, 0, 0, 0, 0, 0, 0]


def test_a_response_with_a_buffer_is_switched_off_by_a_0(kudzu):
    settings = incursion(treatments=(CULL | {"buffer": 100, "priority": "found"},))
    assert simulate(kudzu, settings, "--replicates=20")["removed"].any()
    off = simulate(kudzu, settings, "--replicates=20", "--set=treatments.[0].where=0")
    assert not off["removed"].any()


def test_a_rule_does_not_make_fewer_clear_surveys_look_enough(kudzu):
    """With a sure cull, the rule is wrong only if the first k surveys miss."""
    survey = {"every": 1, "detect": 0.5, "stop_after_clear": 6}
    result = simulate(kudzu, incursion(steps=14, surveys=(survey,), treatments=(CULL,)))
    assert result["freedom"][1] > 0.98
    wrong = np.rint(result["declared_wrongly"][1:7] * 4000)
    assert_drawn_from(wrong, stats.binom(4000, 0.5 ** np.arange(2, 8)))
    assert outcomes(kudzu)["freedom"]["clear_for_95"] == 4


def test_a_treatment_that_stops(kudzu):
    """It acts in the step of the second clear survey, and a later find does not restart it."""
    spray = {"every": 1, "kill": 0.5, "cost_per_ha": 1, "stop_after_clear": 2}
    result = simulate(kudzu, incursion(0.8, detect=0.4, steps=4, treatments=(spray,)))
    clear = result["survey_clear"] > 0
    stopped = np.logical_or.accumulate(clear[:, 1:] & clear[:, :-1], axis=1)
    assert ((result["until_stop_treatments_0"][:, 1:] == 0) == stopped).all()
    assert (result["cost"][:, 2:] == ~stopped[:, :-1]).all()
    assert result["detected"][:, 2:][stopped[:, :-1]].any()

    # Every history: its chance, whether the pest is there, its clear surveys, and if it stopped.
    paths = [(0.2, False, 0, False), (0.8, True, 0, False)]
    for _ in range(4):
        paths = [
            (chance * seen * fate, there and lives, run, done or run == 2)
            for chance, there, before, done in paths
            for seen, run in [(1 - 0.4 * there, before + 1), (0.4 * there, 0)]
            for fate, lives in ([(1, True)] if done else [(0.5, True), (0.5, False)])
        ]
    chance, there, run, _ = np.transpose(paths)
    assert_freedom(result, [1 - np.average(there, weights=chance * (run >= k)) for k in range(5)])


@pytest.mark.parametrize(("count", "treatments"), [(1, None), (1000, None), (1, (CULL,))])
def test_a_pest_that_is_surely_there_is_not_gone_after_clear_surveys(kudzu, count, treatments):
    result = simulate(kudzu, incursion(1, count, treatments=treatments, replicates=500))
    assert result["freedom"][-1] == 0
    if not treatments:
        assert not result["freedom"].any()
        needed = {k: v for k, v in outcomes(kudzu)["freedom"].items() if "_for_" in k}
        assert list(needed.values()) == [None] * 4


@pytest.mark.parametrize(
    ("replicates", "for_95", "for_99"), [(71, None, None), (72, 0, None), (368, 0, 0)]
)
def test_few_replicates_cannot_prove_freedom(kudzu, replicates, for_95, for_99):
    result = simulate(kudzu, incursion(1e-9, replicates=replicates))
    assert (result["freedom"] == 1).all()
    assert result["freedom_low"] == pytest.approx(0.025 ** (1 / replicates))
    freedom = outcomes(kudzu)["freedom"]
    assert (freedom["clear_for_95"], freedom["clear_for_99"]) == (for_95, for_99)
    assert ("clear_for_99" in freedom["too_few_replicates"]) == (for_99 is None)


def test_the_interval_allows_for_an_infestation_that_no_replicate_had(kudzu):
    """Surveys soon rule out the plants. Seeds are rare, and bound the chance at 98%."""
    stages = {"name": "seed", "advance": 0}, {"name": "plant"}
    settings = incursion(
        replicates=100,
        population={"competition": "none", "stages": stages},
        introductions=({"fraction": 0.02, "stage": "seed"}, {"fraction": 0.6, "stage": "plant"}),
        surveys=({"every": 1, "detect": 0.8, "stages": "plant"},),
    )
    exact = 0.98 * bayes(0.6, 0.2 ** np.arange(7))
    results = [simulate(kudzu, settings, f"--seed={seed}") for seed in range(16)]
    assert any(result["freedom"][-1] > 0.999 for result in results)
    misses = sum((exact < r["freedom_low"]) | (exact > r["freedom_high"]) for r in results)
    assert misses.max() <= stats.binom.isf(1e-3, 16, 0.05)
    assert max(r["freedom_high"][-1] - r["freedom_low"][-1] for r in results) < 0.25
