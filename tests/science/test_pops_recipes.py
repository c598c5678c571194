"""The recipes of docs/pops.md, as the page shows them and with other numbers, against PoPS Core.

The figures are of PoPS Core 71209eb on 21 x 21 cells of 100 m, with the infection in the middle:
the mean and standard deviation of the infectious hosts after the last step, and the number of runs.
`drawn` is from a copy of PoPS that draws a binomial number where PoPS rounds a share of hosts.
"""

import numpy as np
import pytest

from support.landscapes import point
from support.recipes import Figures, assert_like, last_totals

SHAPE = 21, 21
WEST = np.tile(np.arange(21) <= 10, (21, 1))
WEATHER = np.multiply.outer(0.5 + 0.125 * (np.arange(156) % 5), np.ones(SHAPE))
REPLICATES = 1000


def bands(*values):
    return np.reshape(values, (-1, 1, 1))


def run_recipe(kudzu, name, hosts, infected, changes=None, **maps):
    for layer, values in (maps | {"hosts": hosts, "infected": point(SHAPE, infected)}).items():
        kudzu.raster(f"{layer}.tif", np.float32(values * np.ones(SHAPE)))
    return last_totals(kudzu, "pops.md", name, {"replicates": REPLICATES} | (changes or {}))


def assert_like_but_for_rounding(totals, pops, drawn):
    assert_like(totals, drawn)
    # Rounding lowers these means by up to 2.6%, and these deviations by up to 37%.
    assert totals.mean() == pytest.approx(pops.mean, rel=0.05)
    assert 0.85 < totals.std() / pops.deviation < 1.8


def test_latency(kudzu):
    assert_like(run_recipe(kudzu, "latency", 100, 10), Figures(220.1, 31.1))


def test_latency_of_three_weeks_from_april_to_june(kudzu):
    # In 2012 these dates happen to begin weeks, and in 2013 they do not.
    season = {"file": "season.tif", "dates": ["2012-01-01", "2012-04-01", "2012-07-01"]}
    changes = {
        "time": {"start": "2012", "end": "2013", "step_length": "1 week", "restart_yearly": True},
        "layers.season": season | {"until": "2012-12-31", "repeat": True, "over_step": "max"},
        "population.fecundity": (0.3, "season"),
        "population.stages.[0].duration": 3,
        "population.stages.[0].develop": "season",
    }
    totals = run_recipe(kudzu, "latency", 100, 10, changes, season=bands(0, 1, 0))
    assert_like(totals, Figures(441.6, 78.8))


def test_survival_rate(kudzu):
    totals = run_recipe(kudzu, "survival-rate", 10000, 1000)
    assert_like_but_for_rounding(totals, Figures(1069.2, 63.3, 400), Figures(1084.5, 89.9))


def test_a_map_of_survival_rates_for_every_20_january(kudzu):
    changes = {
        "time.end": "2010-04-30",
        "layers.rate": "rate.tif",
        "population.fecundity": 0.25,
        "population.survival": {"value": "rate", "months": [1], "otherwise": 1},
    }
    totals = run_recipe(kudzu, "survival-rate", 1000, 200, changes, rate=0.4)
    assert_like_but_for_rounding(totals, Figures(956.3, 94.5), Figures(966.4, 125.2))


def test_lethal_temperature(kudzu):
    totals = run_recipe(kudzu, "lethal-temperature", 100, 10, temperature=np.where(WEST, -15, -12))
    assert_like(totals, Figures(864.2, 241.2))


def test_lethal_temperature_spares_the_exposed(kudzu):
    changes = {
        "time": {"start": "2009-07-01", "end": "2010-06-30", "step_length": "1 month"},
        "layers.lethal": "lethal.tif",
        "population.fecundity": 1,
        "population.stages.[0]": {"name": "exposed", "duration": 1},
        "treatments": [{"kill": "lethal", "stages": ["infectious"], "months": [12]}],
    }
    assert_like(run_recipe(kudzu, "latency", 100, 10, changes, lethal=WEST), Figures(676.7, 134.8))


def test_mortality_in_every_step(kudzu):
    totals = run_recipe(kudzu, "mortality", 10000, 1000)
    assert_like_but_for_rounding(totals, Figures(4691.0, 172.1, 400), Figures(4726.5, 207.2))


def test_yearly_mortality_with_weekly_weather_and_a_season(kudzu):
    maps = {"weather": WEATHER, "season": bands(0, 1, 0), "year-end": bands(0, 1)}
    totals = run_recipe(kudzu, "yearly-mortality", 300, 100, **maps)
    assert_like_but_for_rounding(totals, Figures(2863.7, 267.2), Figures(2919.9, 272.3))


def test_twelve_cohorts_with_a_monthly_mortality_of_a_tenth_and_a_lag_of_two(kudzu):
    dying = {"fecundity": 1, "survival": 0.9, "kills_host": True}
    stages = [
        {"name": "young", "fecundity": 1, "duration": 1},
        dying | {"name": "dying", "duration": 9},
        dying | {"name": "oldest", "survival": 0, "advance": 0},
        {"name": "first", "fecundity": 1, "duration": 2},
        dying | {"name": "first_dying", "duration": 10},
    ]
    changes = {"time.end": "2010-03-31", "population.fecundity": 0.3, "population.stages": stages}
    # PoPS itself gives 1,651, as it rounds a tenth of up to four hosts to none.
    assert_like(run_recipe(kudzu, "mortality", 300, 100, changes), Figures(1153.5, 127.1))


def test_several_hosts(kudzu):
    totals = run_recipe(kudzu, "hosts", 100, 10, {"replicates": 2000}, bay=60, plants=200)
    assert_like(totals, Figures(344.6, 103.4))


def test_probabilistic_weather(kudzu):
    totals = run_recipe(kudzu, "random-weather", 100, 10, {"replicates": 2000}, mean=0.55, sd=0.15)
    assert_like(totals, Figures(522.7, 149.3))


def test_overpopulation_spreads_further_than_in_pops(kudzu):
    """The rules differ, as the page says. Without overpopulation the two agree."""
    few = {"replicates": 300}
    staying = run_recipe(kudzu, "overpopulation", 100, 80, few | {"population.movement": None})
    assert_like(staying, Figures(1124.1, 101.3, 300))
    assert 1.1 < run_recipe(kudzu, "overpopulation", 100, 80, few).mean() / 1478.8 < 1.2


def test_removal(kudzu):
    totals = run_recipe(kudzu, "removal", 10000, 1000, treated=0.5)
    assert_like_but_for_rounding(totals, Figures(4608.3, 139.4), Figures(4683.0, 169.4))


def test_removal_of_all_infected_in_a_cell(kudzu):
    totals = run_recipe(kudzu, "all-infected", 1000, 500, treated=0.3 * WEST, zeros=0)
    drawn = Figures(2336.6, 196.6, 30000)
    assert_like_but_for_rounding(totals, Figures(2343.0, 197.4), drawn)


def test_pesticide(kudzu):
    totals = run_recipe(kudzu, "pesticide", 10000, 1000, treated=0.5)
    assert_like_but_for_rounding(totals, Figures(7962.5, 253.2, 400), Figures(8093.1, 293.4))


def test_pesticide_in_a_crowded_cell(kudzu):
    totals = run_recipe(kudzu, "pesticide", 300, 200, treated=0.7)
    assert_like_but_for_rounding(totals, Figures(481.8, 43.5), Figures(494.2, 57.5))


def test_pesticide_on_whole_cells(kudzu):
    assert_like(run_recipe(kudzu, "pesticide", 10000, 1000, treated=WEST), Figures(3313.5, 308.5))
