"""A step uses every date of a layer and every month of a season that it spans."""

from calendar import monthrange

import numpy as np
import pytest

from support.driver import read_result

MANY = 10**9
DAYS = np.array([monthrange(2021, month)[1] for month in range(1, 13)])
WARMTH = np.array([0, 0, 0.1, 0.3, 0.6, 0.9, 1, 0.8, 0.5, 0.2, 0, 0])
RAIN = np.array([0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1, 0.2, 0.4, 0.6, 0.8, 1])
CHANCE = 1 - RAIN / 4
SUMMER = [6, 7, 8]


def one_cell(kudzu, population, step_length="1 year", end="2021-12-31", over_step=None, **more):
    """A billion individuals, so that a total shows a rate or a chance to four digits."""
    layers = {}
    for name, values in {"warmth": WARMTH, "rain": RAIN, "chance": CHANCE}.items():
        kudzu.raster(f"{name}.tif", values.reshape(12, 1, 1))
        layers[name] = {"file": f"{name}.tif", "repeat": True}
    layers["chance"]["over_step"] = over_step
    return {
        "time": {"start": "2021-01-01", "end": end, "step_length": step_length},
        "layers": layers,
        "population": {"competition": "none"} | population,
        "introductions": ({"row": 0, "col": 0, "count": MANY},),
    } | more


def growth(kudzu, *arguments, series="total", **keys):
    return kudzu.simulate(one_cell(kudzu, *arguments, **keys))[series][0, -1] / MANY


def near(value):
    return pytest.approx(value, abs=3e-4)


@pytest.mark.parametrize(
    ("fecundity", "expected"),
    [
        ((2, "warmth"), 2 * np.average(WARMTH, weights=DAYS)),
        (("warmth", "rain"), np.average(WARMTH * RAIN, weights=DAYS)),
        ({"monthly": list(WARMTH / 4), "per": "1 month"}, WARMTH.sum() / 4),
        ({"value": 3, "months": SUMMER, "otherwise": 0, "per": "1 year"}, 3 / 4),
        (
            {"value": "warmth", "months": SUMMER, "otherwise": 0.01, "per": "1 month"},
            WARMTH[5:8].sum() + 0.09,
        ),
        (({"monthly": list(RAIN), "per": "1 year"}, "warmth"), (RAIN * WARMTH).mean()),
        ({"value": 1.5, "months": SUMMER, "otherwise": 0, "over_step": "max"}, 1.5),
    ],
)
def test_rates_add_up(kudzu, fecundity, expected):
    assert growth(kudzu, {"survival": 0, "fecundity": fecundity}) == near(expected)


@pytest.mark.parametrize(
    ("survival", "over_step", "expected"),
    [
        ("chance", "mean", np.average(CHANCE, weights=DAYS)),
        ("chance", "min", CHANCE.min()),
        ("chance", "max", CHANCE.max()),
        ((0.5, "chance"), "product", 0.5 * CHANCE.prod()),
        ({"value": "chance", "over_step": "product"}, None, CHANCE.prod()),
        ({"value": "chance", "per": "1 month"}, None, CHANCE.prod()),
        ({"value": "chance", "per": "1 month"}, "product", CHANCE.prod()),
        ({"value": "chance", "per": "6 months"}, "min", CHANCE.min() ** 2),
        ({"monthly": list(CHANCE), "per": "1 month"}, None, CHANCE.prod()),
        ({"value": 0.5, "months": SUMMER, "otherwise": 0.9, "over_step": "min"}, None, 0.5),
        ({"value": 0.5, "months": SUMMER, "otherwise": 1, "over_step": "product"}, None, 0.125),
        ({"value": "chance", "months": SUMMER, "otherwise": 1}, "min", CHANCE[5:8].min()),
        ({"value": "chance", "months": SUMMER, "otherwise": 1}, "product", CHANCE[5:8].prod()),
        (
            {"value": "chance", "months": SUMMER, "otherwise": 1, "per": "1 month"},
            "min",
            CHANCE[5:8].min() ** 3,
        ),
    ],
)
def test_chances_are_combined_as_said(kudzu, survival, over_step, expected):
    assert growth(kudzu, {"survival": survival}, over_step=over_step) == near(expected)


def test_chances_to_advance_compound(kudzu):
    young = {"name": "young", "advance": {"value": (0.2, "rain"), "per": "1 month"}}
    left = growth(kudzu, {"stages": (young, {"name": "old"})}, series="total_young")
    assert left == near((1 - 0.2 * RAIN).prod())


@pytest.mark.parametrize("step_length", ["1 day", "5 days", "1 month", "3 months", "73 days"])
def test_a_product_is_the_same_whatever_the_step(kudzu, step_length):
    left = growth(kudzu, {"survival": "chance"}, step_length, over_step="product")
    assert left == near(CHANCE.prod())


def test_a_product_counts_each_band_once_in_a_leap_year(kudzu):
    leap_year = {"start": "2024-01-01", "end": "2024-12-31", "step_length": "1 year"}
    left = growth(kudzu, {"survival": "chance"}, over_step="product", time=leap_year)
    assert left == near(CHANCE.prod())


def test_a_short_step_across_two_bands_takes_their_mean_unasked(kudzu):
    total = kudzu.simulate(one_cell(kudzu, {"survival": "chance"}, "20 days", "2021-02-09"))[
        "total"
    ]
    assert total[0, 2] / total[0, 1] == near((11 * CHANCE[0] + 9 * CHANCE[1]) / 20)


def test_a_step_of_a_month_or_less_has_the_season_of_its_first_day(kudzu):
    survival = {"value": 0.5, "months": [1], "otherwise": 1}
    assert growth(kudzu, {"survival": survival}, "30 days", "2021-04-30") == near(0.25)


@pytest.mark.parametrize(
    ("population", "words"),
    [
        ({"survival": "chance"}, 'several dates of layer "chance"'),
        ({"cell_survival": "chance"}, 'several dates of layer "chance"'),
        ({"survival": {"monthly": list(CHANCE)}}, "months with different values"),
        ({"fecundity": {"value": 1, "months": SUMMER, "otherwise": 0}}, "per = "),
    ],
)
def test_what_is_ambiguous_is_refused(kudzu, population, words):
    message = kudzu.refused("check", kudzu.scenario(one_cell(kudzu, population)))
    assert words in message
    assert "over_step" in message


def test_a_season_that_fills_whole_steps_is_not_ambiguous(kudzu):
    survival = {"value": 0.5, "months": [4, 5, 6], "otherwise": 1}
    assert growth(kudzu, {"survival": survival}, "3 months") == near(0.5)


def test_a_dated_treatment_reads_the_band_and_season_of_its_own_day(kudzu):
    kill = ("rain", {"value": 0.5, "months": [4], "otherwise": 0})
    once = ({"dates": ["2021-04-10"], "kill": kill},)
    assert growth(kudzu, {}, treatments=once) == near(1 - RAIN[3] / 2)
    undated = one_cell(kudzu, {}, treatments=({"every": 1, "kill": "rain"},))
    assert "over_step" in kudzu.refused("check", kudzu.scenario(undated))


def test_an_introduction_reads_the_band_of_its_own_day(kudzu):
    entries = ({"layer": (100, "rain")}, {"layer": (1000, "rain"), "date": "2021-07-04"})
    total = kudzu.simulate(one_cell(kudzu, {}, introductions=entries))["total"]
    assert total[0].tolist() == [90, 190]


def test_a_mean_does_not_hide_a_band_that_is_no_chance(kudzu):
    settings = one_cell(kudzu, {"establishment": "rain", "fecundity": 1})
    kudzu.raster("rain.tif", np.where(RAIN == 0.1, 1.5, RAIN).reshape(12, 1, 1))
    assert "1.5 at row 0, column 0 on 2021-07-01" in kudzu.refused(
        "check", kudzu.scenario(settings)
    )


def test_a_layer_must_cover_all_of_a_long_step_up_to_the_end(kudzu):
    settings = one_cell(kudzu, {"survival": 0, "fecundity": "rain"})
    kudzu.raster("rain.tif", RAIN[:6].reshape(6, 1, 1))
    settings["layers"]["rain"] = {"file": "rain.tif", "start": "2021", "step_length": "month"}
    assert "does not cover 2021-07-01" in kudzu.refused("check", kudzu.scenario(settings))
    settings["time"]["end"] = "2021-06-30"
    assert kudzu.simulate(settings)["total"][0, 1] / MANY == near(
        np.average(RAIN[:6], weights=DAYS[:6])
    )


def test_replicates_and_draws_that_share_maps_get_their_own_numbers(kudzu):
    fecundity = {"value": (1, "rain"), "months": SUMMER, "otherwise": 0.5, "per": "1 year"}
    varied = {"key": "population.fecundity.value.[0]", "values": [1, 4]}
    sweep = {"design": "grid", "parameters": (varied,), "outputs": ["total"]}
    settings = one_cell(kudzu, {"survival": 0, "fecundity": fecundity}, sweep=sweep, replicates=3)
    expected = [(times * RAIN[5:8].sum() + 4.5) / 12 for times in (1, 4)]
    assert kudzu.simulate(settings)["total"][:, 1] / MANY == near([expected[0]] * 3)
    kudzu("sweep", kudzu.scenario(settings), "-o", "sweep.h5")
    assert read_result(kudzu.folder / "sweep.h5")["total"].mean(axis=-1) / MANY == near(expected)


BREEDING = {"value": 0.5, "months": SUMMER, "otherwise": 0, "per": "1 month"}


@pytest.mark.parametrize(
    ("establishment", "expected"),
    [
        ("rain", np.average(RAIN[5:8], weights=DAYS[5:8])),
        ({"value": 0.6, "months": [8, 9, 10], "otherwise": 0}, 0.2),
        ({"value": "rain", "over_step": "mean"}, np.average(RAIN, weights=DAYS)),
    ],
)
def test_propagules_land_in_the_months_of_their_production(kudzu, establishment, expected):
    population = {"fecundity": BREEDING, "establishment": establishment}
    assert growth(kudzu, population) == near(1 + 1.5 * expected)


def test_weather_in_both_fecundity_and_establishment_needs_over_step(kudzu):
    settings = one_cell(kudzu, {"fecundity": "warmth", "establishment": "chance"})
    assert "over_step" in kudzu.refused("check", kudzu.scenario(settings))
    found = growth(kudzu, settings["population"], over_step="mean")
    assert found == near(1 + np.average(WARMTH, weights=DAYS) * np.average(CHANCE, weights=DAYS))


def test_a_rate_of_arrivals_begins_on_its_date(kudzu):
    port = {"row": 0, "col": 0, "date": "2021-12-01", "rate": {"value": MANY, "per": "1 year"}}
    assert growth(kudzu, {}, end="2022-12-31", introductions=(port,)) == near(1 + 31 / 365)


@pytest.mark.parametrize("step_length", ["1 month", "1 year"])
def test_a_layer_needs_no_dates_outside_its_season(kudzu, step_length):
    kudzu.raster("summer.tif", WARMTH[5:8].reshape(3, 1, 1))
    layer = {"file": "summer.tif", "start": "2021-06-01", "step_length": "1 month"}
    season = BREEDING | {"value": (0.2, "summer")}
    settings = one_cell(kudzu, {"fecundity": season}, step_length, layers={"summer": layer})
    rates = 0.2 * WARMTH[5:8]
    expected = np.prod(1 + rates) if step_length == "1 month" else 1 + rates.sum()
    assert kudzu.simulate(settings)["total"][0, -1] / MANY == near(expected)
    season["months"] = [6, 7, 8, 9]
    assert "does not cover 2021-09-01" in kudzu.refused("check", kudzu.scenario(settings))
