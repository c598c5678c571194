"""Forecasts of invasions that were drawn from the model, so that the truth is known."""

import numpy as np
import pytest
from scipy import special

from support.driver import Kudzu, read_result
from support.simulated_records import CELL, FIRST_YEAR, Invasion, Truth

UNTIL = 5


def forecast(kudzu, scenario, *flags):
    kudzu("forecast", kudzu.scenario(scenario), "-o", "forecast.nc", "--overwrite", *flags)
    return read_result(kudzu.folder / "forecast.nc")


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    invasion = Invasion(3, Truth(log_rate=-4, detection=0.7, visit_power=0.6), 36, UNTIL + 4)
    kudzu = Kudzu(tmp_path_factory.mktemp("surveyed"))
    return invasion, forecast(kudzu, invasion.scenario(kudzu.folder, UNTIL))


def test_the_parameters_are_recovered(surveyed):
    invasion, result = surveyed
    samples = dict(zip(result["parameter"], result["posterior"].T, strict=True))
    for name, value in invasion.values(UNTIL).items():
        low, high = np.quantile(samples[name], [0.002, 0.998])
        assert low < value < high, name
    assert samples["covariate.cover"].std() < 0.15
    assert samples["detection"].std() < 0.15
    assert result["parameter_r_hat"].max() < 1.1


def test_the_map_of_undetected_spread_is_calibrated(surveyed):
    invasion, result = surveyed
    unknown = invasion.recorded > UNTIL
    chances, there = result["probability"][0][unknown], invasion.colonised[unknown] <= UNTIL
    assert (result["probability"][0][~unknown] == 1).all()
    assert chances.sum() == pytest.approx(result["undetected_cells"][:, 0].mean(), rel=0.03)
    assert (chances > 0).all()
    for low, high in (0, 0.05), (0.05, 0.25), (0.25, 1):
        those = (low < chances) & (chances <= high)
        assert abs(there[those].sum() - chances[those].sum()) < 4 * chances[those].sum() ** 0.5
    assert chances[there].mean() > 4 * chances[~there].mean()


def test_records_come_only_where_surveys_go_and_never_fall(surveyed):
    invasion, result = surveyed
    unknown = invasion.recorded > UNTIL
    visited = invasion.visits[UNTIL + 1] > 0
    assert (result["probability_recorded"][1][unknown & ~visited] == 0).all()
    assert (result["probability_recorded"][1][visited] > 0).all()
    for name in "probability", "probability_recorded":
        assert (np.diff(result[name], axis=0) >= 0).all()


def test_new_positives_and_negatives_change_that_map_and_later_results_do_not(kudzu):
    until = 3
    invasion = Invasion(5, Truth(log_rate=-4, detection=0.7, visit_power=0.6), 24, until + 2)
    scenario = invasion.scenario(kudzu.folder, until, years=1)
    before = forecast(kudzu, scenario, "--threads", 1)

    table = kudzu.folder / "visits.csv"
    header, *rows = table.read_text().splitlines()
    later = f",{FIRST_YEAR + until + 1},"
    flipped = [row[:-1] + "10"[int(row[-1])] if later in row else row for row in rows]
    assert flipped != rows
    table.write_text("\n".join([header, *flipped]))
    again = forecast(kudzu, scenario, "--threads", 3)
    for name, values in before.items():
        np.testing.assert_array_equal(again[name], values, name)

    now = np.where(invasion.recorded > until, before["probability"][0], np.nan)
    likeliest = np.unravel_index(np.nanargmax(now), now.shape)
    row, col = np.unravel_index(np.nanargmin(now[1:-1, 1:-1]), (22, 22)) + np.ones(2, int)

    def visit(place, present):
        return (
            f"{(place[1] + 0.5) * CELL},{(23.5 - place[0]) * CELL},{FIRST_YEAR + until},{present}"
        )

    table.write_text("\n".join([header, *rows, *[visit(likeliest, 0)] * 30, visit((row, col), 1)]))
    after = forecast(kudzu, scenario)["probability"]
    around = np.s_[row - 1 : row + 2, col - 1 : col + 2]
    assert special.logit(after[0][likeliest]) < special.logit(now[likeliest]) - 1.5
    assert np.median(after[1][around]) > 3 * np.median(before["probability"][1][around])


def test_spread_goes_on_from_undetected_cells_when_every_find_is_treated(kudzu):
    invasion = Invasion(5, Truth(log_rate=-4), 30, 3)
    scenario = invasion.scenario(kudzu.folder, 2, years=1)
    scenario["forecast"]["treated"] = "first"
    result = forecast(kudzu, scenario)
    assert 0 < np.quantile(result["undetected_cells"][:, 0], 0.9) < 30**2 / 3


@pytest.mark.parametrize(
    ("until", "log_rate", "cause"), [(1, -3, "too few years"), (4, -8, "too few cells")]
)
def test_too_little_is_refused(kudzu, until, log_rate, cause):
    scenario = Invasion(1, Truth(log_rate=log_rate), 24, 6).scenario(kudzu.folder, until)
    assert cause in kudzu.refused("forecast", kudzu.scenario(scenario))
