"""What random layers draw, read off a capacity that is filled in every step."""

import numpy as np
import pytest
from scipy import stats

from reference.random_layers import law
from support.landscapes import plain_grid, simulate_on
from support.significance import FALSE_ALARM, critical_z

SCALE = 1e8
SHAPE = 200, 200


def draw(kudzu, random, shape=SHAPE, maps=None, **settings):
    """The layer in each update: (step, row, col), or with replicates (replicate, step)."""
    scenario = {
        "grid": plain_grid(*shape) if maps is None else {"like": next(iter(maps))},
        "time": {"steps": 1},
        "layers": {"drawn": {"random": random}},
        "population": {"capacity": (SCALE, "drawn"), "survival": 0},
        "introductions": ({"rate": 3e9},),
        "output": {"maps": "replicates" not in settings},
    } | settings
    result = simulate_on(kudzu, scenario, maps or {})
    return (result["total"][:, 1:] if "replicates" in settings else result["abundance"][1:]) / SCALE


def assert_follows(values, expected):
    """In mean, in variance and in shape."""
    values = np.ravel(values)
    mean, variance, _, kurtosis = expected.stats("mvsk")
    limit = critical_z(2) / np.sqrt(len(values))
    assert values.mean() == pytest.approx(mean, abs=limit * np.sqrt(variance))
    assert values.var() == pytest.approx(variance, rel=limit * np.sqrt(kurtosis + 2))
    # Floats cannot tell apart the values that a U-shaped law has within 1e-6 of its ends.
    edges = expected.ppf(np.linspace(0.02, 0.98, 49))
    edges = edges[(edges > 1e-5) & (np.abs(edges - 1) > 1e-5)]
    observed = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    shares = np.diff([0, *expected.cdf(edges), 1])
    assert stats.chisquare(observed, shares * len(values)).pvalue > FALSE_ALARM


def assert_correlated(one, other, expected):
    """Of independent pairs of normal numbers, by Fisher's z."""
    found = np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]
    error = np.arctanh(found) - np.arctanh(expected)
    assert abs(error) < critical_z(30) / np.sqrt(np.size(one)), f"{found}, not {expected}"


LAWS = [
    ("lognormal", 1.5, 0.9),
    ("lognormal", 0.2, 0.002),
    ("normal", 5, 0.8),
    ("beta", 0.8, 0.1),
    ("beta", 0.03, 0.04),
    ("beta", 0.6, 0.002),
    ("beta", 0.4, 0.4),  # U-shaped
]


@pytest.mark.parametrize(("distribution", "mean", "sd"), LAWS)
def test_cells_draw_from_the_distribution(kudzu, distribution, mean, sd):
    random = {"distribution": distribution, "mean": mean, "sd": sd, "patch": 0}
    assert_follows(draw(kudzu, random), law(distribution, mean, sd))


@pytest.mark.parametrize("distribution", ["lognormal", "normal", "beta"])
def test_mean_and_sd_may_be_layers(kudzu, distribution):
    rows = np.array([row[1:] for row in LAWS if row[0] == distribution])
    maps = {"mean": rows[:, :1] * np.ones(20000), "sd": rows[:, 1:] * np.ones(20000)}
    random = {"distribution": distribution, "mean": "mean", "sd": "sd", "patch": 0}
    for values, (mean, sd) in zip(draw(kudzu, random, maps=maps)[0], rows, strict=True):
        assert_follows(values, law(distribution, mean, sd))


def test_a_normal_value_is_cut_at_zero(kudzu):
    values = draw(kudzu, {"distribution": "normal", "mean": 1, "sd": 1, "patch": 0})
    assert (
        stats.binomtest(np.sum(values == 0), values.size, stats.norm.cdf(-1)).pvalue > FALSE_ALARM
    )
    assert_follows(values[values > 0], stats.truncnorm(-1, 40, 1, 1))


@pytest.mark.parametrize(("distribution", "mean", "sd"), [LAWS[0], LAWS[-1]])
def test_one_draw_serves_the_map(kudzu, distribution, mean, sd):
    random = {"distribution": distribution, "mean": mean, "sd": sd}
    values = draw(kudzu, random, (2, 70), time={"steps": 2000})
    assert (values == values[:, :1, :1]).all()
    assert_follows(values[:, 0, 0], law(distribution, mean, sd))


@pytest.mark.parametrize("correlation", [0, 0.9, -0.7])
def test_autocorrelation_falls_off_as_a_power_of_the_lag(kudzu, correlation):
    random = {"distribution": "normal", "mean": 10, "sd": 1, "autocorrelation": correlation}
    values = draw(kudzu, random | {"patch": 0}, (100, 128), time={"steps": 40})
    for first in 0, 6, 15, 22:
        assert_follows(values[first], stats.norm(10, 1))
        for lag in 1, 2, 3, 5, 10, 17:
            assert_correlated(values[first], values[first + lag], correlation**lag)


def test_autocorrelation_is_that_of_a_lognormal_value_s_logarithm(kudzu):
    values = draw(
        kudzu, {"mean": 1, "sd": 1, "autocorrelation": -0.6, "patch": 0}, time={"steps": 2}
    )
    assert_correlated(*np.log(values), -0.6)


def test_a_yearly_draw_holds_from_january_to_december(kudzu):
    random = {"mean": 1, "sd": 0.3, "each": "year", "autocorrelation": 0.5, "patch": 0}
    time = {"start": "2020-10-01", "end": "2022-02-28", "step_length": "1 month"}
    values = draw(kudzu, random, (64, 128), time=time)
    years = np.split(np.log(values), [3, 15])
    assert all((year == year[0]).all() for year in years)
    assert_correlated(years[0][0], years[1][0], 0.5)
    assert_correlated(years[0][0], years[2][0], 0.25)


def test_an_uncertain_input_is_drawn_once_in_each_replicate(kudzu):
    random = {"mean": 1, "sd": 0.3, "each": "replicate"}
    values = draw(kudzu, random, (1, 1), time={"steps": 3}, replicates=1500)
    assert (values == values[:, :1]).all()
    assert_follows(values[:, 0], law("lognormal", 1, 0.3))
    assert_correlated(*np.log(values[:, 0]).reshape(-1, 2).T, 0)


def test_cells_are_independent_with_a_patch_of_zero(kudzu):
    [values] = np.log(draw(kudzu, {"mean": 1, "sd": 0.3, "patch": 0}))
    assert_correlated(values[::2], values[1::2], 0)
    assert_correlated(values[:, ::2], values[:, 1::2], 0)


@pytest.mark.parametrize("cells", [6, 12])
def test_patches_have_their_width_and_leave_the_distribution_as_it_is(kudzu, cells):
    random = {"mean": 1, "sd": 0.5, "patch": 100 * cells}
    values = draw(kudzu, random, (4 * cells, 64), time={"steps": 300})
    for row, col in (0, 0), (3, 7), (-1, -2):
        assert_follows(values[:, row, col], law("lognormal", 1, 0.5))
    for field in np.log(values), np.log(values).swapaxes(1, 2):
        alike = [
            np.corrcoef(field[:, :-apart].ravel(), field[:, apart:].ravel())[0, 1]
            for apart in (1, cells // 2, cells, 3 * cells)
        ]
        assert alike[0] > 0.85
        assert alike[1] == pytest.approx(0.5, abs=0.06)
        assert np.abs(alike[2:]).max() < 0.13


def test_plans_with_one_seed_share_their_draws(kudzu):
    random = {"mean": 1, "sd": 0.3, "autocorrelation": 0.4, "patch": 300}
    runs = {"shape": (3, 3), "time": {"steps": 6}, "replicates": 5, "seed": 7}
    other_plan = {
        "rng": "xorwow",
        "surveys": ({"every": 1, "detect": "another"},),
        "treatments": ({"at_steps": [2], "kill": 0.5},),
        "layers": {
            "another": {"random": {"distribution": "beta", "mean": 0.5, "sd": 0.1}},
            "drawn": {"random": random},
        },
    }
    values = draw(kudzu, random, **runs)
    shared = values == draw(kudzu, random, **runs | other_plan)
    assert shared.all(axis=0).tolist() == [True, False, True, True, True, True]
    assert (values != draw(kudzu, random, **runs | {"seed": 8})).all()


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_the_stochastic_growth_rate_under_lognormal_years(kudzu, correlation):
    """The mean year gives growth, but the typical population shrinks (Lewontin and Cohen)."""
    mean, sd, years, start = 1.05, 0.45, 8, 1e5
    result = kudzu.simulate(
        {
            "replicates": 1500,
            "grid": plain_grid(1, 1),
            "time": {"steps": years},
            "layers": {
                "year": {"random": {"mean": mean, "sd": sd, "autocorrelation": correlation}}
            },
            "population": {"competition": "none", "survival": 0, "fecundity": "year"},
            "introductions": ({"row": 0, "col": 0, "count": int(start)},),
            "output": {"maps": False},
        }
    )
    variance = np.log(1 + (sd / mean) ** 2)
    lags = np.abs(np.subtract.outer(range(years), range(years)))
    spread = np.sqrt(variance * np.sum(correlation**lags)) / years
    rates = np.log(result["total"][:, -1] / start) / years
    assert_follows(rates, stats.norm(np.log(mean) - variance / 2, spread))
