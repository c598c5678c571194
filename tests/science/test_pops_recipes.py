"""The recipes of docs/pops.md, as the page shows them and with other numbers, against PoPS Core.

The figures are of PoPS Core 71209eb on 21 x 21 cells of 100 m, with the infection in the middle:
the mean and standard deviation of the infectious hosts after the last step, and the number of runs.
`drawn` is from a copy of PoPS that draws a binomial number where PoPS rounds a share of hosts.
"""

from typing import NamedTuple

import numpy as np
import pytest

from support.driver import libconfig, read_result
from support.landscapes import point
from support.manual import blocks, run_block
from support.significance import assert_same_means, critical_z, mean_and_error

SHAPE = 21, 21
WEST = np.tile(np.arange(21) <= 10, (21, 1))
WEATHER = np.multiply.outer(0.5 + 0.125 * (np.arange(156) % 5), np.ones(SHAPE))
REPLICATES = 1000


class Figures(NamedTuple):
    mean: float
    deviation: float
    runs: int = 4000


def run_recipe(kudzu, name, hosts, infected, changes=None, **maps):
    """The last totals of the page's scenario of that name, with `changes` as for --set."""
    [text] = [text for text in blocks("pops.md", "cfg") if text.startswith(f'name = "{name}";')]
    for layer, values in (maps | {"hosts": hosts, "infected": point(SHAPE, infected)}).items():
        kudzu.raster(f"{layer}.tif", np.float32(values * np.ones(SHAPE)))
    changes = {"replicates": REPLICATES, "output.maps": False} | (changes or {})
    flags = [
        f"--set={key}={'' if value is None else libconfig(value)}" for key, value in changes.items()
    ]
    done = kudzu("run", kudzu.scenario(text), "-o", "result.h5", "--threads", 1, *flags)
    assert "warning" not in done.stderr
    return read_result(kudzu.folder / "result.h5")["total"][:, -1].astype(float)


def run_calendar(kudzu, **values):
    """The lines that the page's script prints, with `values` in place of its first ones."""
    [script] = blocks("pops.md", "python")
    kudzu.raster("hosts.tif", np.ones(SHAPE))
    settings = "".join(f"{name} = {value}\n" for name, value in values.items())
    script = script.replace("def after", f"{settings}def after")
    return run_block(script, kudzu.folder, "python").splitlines()


def assert_like(totals, theirs):
    """The same mean and variance, by a test that would see an error of 5% in the mean."""
    mean, error = mean_and_error(totals[:, None])
    variance, variance_error = mean_and_error((totals[:, None] - mean) ** 2)
    # The figures lack the fourth moment that the error of a variance needs, so ours serves.
    scale = np.sqrt(len(totals) / theirs.runs)
    assert critical_z(2) * np.hypot(error, error * scale) < 0.05 * theirs.mean
    assert_same_means(
        {"mean": (mean, error), "variance": (variance, variance_error)},
        {
            "mean": (np.array([theirs.mean]), theirs.deviation / np.sqrt(theirs.runs)),
            "variance": (np.array([theirs.deviation**2]), variance_error * scale),
        },
    )


def assert_like_but_for_rounding(totals, pops, drawn):
    assert_like(totals, drawn)
    # Rounding lowers these means by up to 2.6%, and these deviations by up to 37%.
    assert totals.mean() == pytest.approx(pops.mean, rel=0.05)
    assert 0.85 < totals.std() / pops.deviation < 1.8


def test_latency(kudzu):
    assert_like(run_recipe(kudzu, "latency", 100, 10), Figures(220.1, 31.1))


def test_latency_of_three_weeks_from_april_to_june(kudzu):
    run_calendar(kudzu, start="date(2012, 1, 1)", end="date(2013, 12, 31)", season=(4, 6))
    weeks = {"start": "2012-01-01", "step_length": "1 week"}
    exposed = [{"name": f"exposed{week}", "advance": "season"} for week in (1, 2, 3)]
    changes = {
        "time": weeks | {"steps": 104},
        "layers.season": weeks | {"file": "season.tif"},
        "population.fecundity": (0.3, "season"),
        "population.stages": [*exposed, {"name": "infectious", "fecundity": 1}],
    }
    assert_like(run_recipe(kudzu, "latency", 100, 10, changes), Figures(441.6, 78.8))


def test_survival_rate(kudzu):
    totals = run_recipe(kudzu, "survival-rate", 10000, 1000)
    assert_like_but_for_rounding(totals, Figures(1069.2, 63.3, 400), Figures(1084.5, 89.9))


def test_a_map_of_survival_rates_for_every_20_january(kudzu):
    changes = {
        "time.end": "2010-04-30",
        "layers.dead": {"file": "rate.tif", "range": [1, 0]},
        "population.fecundity": 0.25,
        "treatments": [{"kill": "dead", "at_steps": [0]}, {"kill": "dead", "months": [12]}],
    }
    totals = run_recipe(kudzu, "survival-rate", 1000, 200, changes, rate=0.4)
    assert_like_but_for_rounding(totals, Figures(956.3, 94.5), Figures(966.4, 125.2))


def test_lethal_temperature(kudzu):
    totals = run_recipe(kudzu, "lethal-temperature", 100, 10, temperature=np.where(WEST, -15, -12))
    assert_like(totals, Figures(676.7, 134.8))


def test_mortality_in_every_step(kudzu):
    totals = run_recipe(kudzu, "mortality", 10000, 1000)
    assert_like_but_for_rounding(totals, Figures(4691.0, 172.1, 400), Figures(4726.5, 207.2))


def test_yearly_mortality_with_weekly_weather_and_a_season(kudzu):
    run_calendar(kudzu)
    totals = run_recipe(kudzu, "yearly-mortality", 300, 100, weather=WEATHER)
    assert_like_but_for_rounding(totals, Figures(2863.7, 267.2), Figures(2919.9, 272.3))


def test_twelve_cohorts_with_a_monthly_mortality_of_a_tenth_and_a_lag_of_two(kudzu):
    run_calendar(kudzu, end="date(2010, 3, 31)", unit="'month'", mortality="'month'")
    survival = {1: 1} | dict.fromkeys(range(2, 11), "some_die") | {11: "all_die"}
    stages = [
        {"name": f"age{age}", "fecundity": 1, "survival": survives, "kills_host": True}
        | ({"advance": "ageing"} if age < 11 else {})
        for age, survives in survival.items()
    ]
    changes = {
        "time": {"start": "2009-01-01", "steps": 15, "step_length": "1 month"},
        "layers.weather": None,
        "layers.season": None,
        "layers.some_die.curve": ((0, 1), (1, 0.9)),
        "population": {"capacity": "hosts", "fecundity": 0.3, "stages": stages},
    }
    for layer in "ageing", "some_die", "all_die":
        changes |= {f"layers.{layer}.file": "ageing.tif", f"layers.{layer}.step_length": "1 month"}
    # PoPS itself gives 1,651, as it rounds a tenth of up to four hosts to none.
    assert_like(run_recipe(kudzu, "yearly-mortality", 300, 100, changes), Figures(1153.5, 127.1))


def test_removal(kudzu):
    totals = run_recipe(kudzu, "removal", 10000, 1000, treated=0.5)
    assert_like_but_for_rounding(totals, Figures(4608.3, 139.4), Figures(4683.0, 169.4))


def test_removal_of_all_infected_in_a_cell(kudzu):
    totals = run_recipe(kudzu, "all-infected", 1000, 500, treated=0.3 * WEST, zeros=0)
    drawn = Figures(2336.6, 196.6, 30000)
    assert_like_but_for_rounding(totals, Figures(2343.0, 197.4), drawn)


def test_pesticide(kudzu):
    totals = run_recipe(kudzu, "pesticide", 10000, 1000, treated=0.5, zeros=0)
    assert_like_but_for_rounding(totals, Figures(7962.5, 253.2, 400), Figures(8093.1, 293.4))


def test_pesticide_in_a_crowded_cell(kudzu):
    totals = run_recipe(kudzu, "pesticide", 300, 200, treated=0.7, zeros=0)
    assert_like_but_for_rounding(totals, Figures(481.8, 43.5), Figures(494.2, 57.5))


def test_pesticide_on_whole_cells(kudzu):
    changes = {
        "layers.unprotected": None,
        "population.capacity": "hosts",
        "treatments.[0].protect_steps": 4,
    }
    totals = run_recipe(kudzu, "pesticide", 10000, 1000, changes, treated=WEST)
    assert_like(totals, Figures(3313.5, 308.5))


@pytest.mark.parametrize(
    ("units", "unit", "steps", "last"),
    [
        (1, "day", 728, "2012-12-29 to 2012-12-31 in PoPS, and begins on 2012-12-28"),
        (1, "week", 104, "2012-12-23 to 2012-12-31 in PoPS, and begins on 2012-12-22"),
        (2, "week", 52, "2012-12-16 to 2012-12-31 in PoPS, and begins on 2012-12-15"),
        (3, "month", 8, "2012-10-01 to 2012-12-31 in PoPS, and begins on 2012-10-01"),
    ],
)
def test_the_script_has_the_steps_of_pops(kudzu, units, unit, steps, last):
    years = {"start": "date(2011, 1, 1)", "end": "date(2012, 12, 31)"}
    lines = run_calendar(kudzu, units=units, unit=repr(unit), **years)
    assert lines[-1] == f"step {steps} is {last} in kudzu"
