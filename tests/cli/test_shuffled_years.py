"""Layers whose years are drawn at random."""

import signal
from datetime import date, timedelta

import numpy as np
import pytest
from scipy import stats

from support.driver import read_result
from support.resuming import Work, stop_after_a_save

FIRST = date(2003, 1, 1)
RECORD = [FIRST + timedelta(day) for day in range((date(2006, 3, 1) - FIRST).days)]
DAILY = {"start": "2003", "step_length": "1 day", "shuffle_years": True}


def code(day):
    return 10000 * (day.year - 2000) + 100 * day.month + day.day


def stack(kudzu, name, values):
    kudzu.raster(name, np.array(values, "f4").reshape(-1, 1, 1))
    return {"file": name}


def filled(layers, time, capacity="a", **others):
    """One cell whose count is its capacity in each step."""
    return {
        "time": time,
        "layers": layers,
        "population": {"capacity": capacity},
        "introductions": ({"rate": 1e7},),
        "output": {"maps": False},
    } | others


def years(first, last, length, **keys):
    return {"start": str(first), "end": str(last), "step_length": length, **keys}


def counts(kudzu, scenario, *flags):
    return kudzu.simulate(scenario, *flags)["total"][:, 1:].astype(int)


def yearly(kudzu, name, first, values):
    return stack(kudzu, name, values) | DAILY | {"start": str(first), "step_length": "1 year"}


def test_days_keep_their_dates_in_leap_years(kudzu):
    layers = {"a": stack(kudzu, "a.tif", list(map(code, RECORD))) | DAILY}
    found = counts(kudzu, filled(layers, years(2031, 2032, "1 day"), replicates=12))
    days = [date(2031, 1, 1) + timedelta(day) for day in range(731)]
    seen = set()
    for row in found:
        drawn = {2031: 2000 + row[0] // 10000, 2032: 2000 + row[365] // 10000}
        seen |= set(drawn.items())
        lacks = [(day.month, day.day) == (2, 29) and drawn[2032] != 2004 for day in days]
        expected = [
            code(date(drawn[day.year], day.month, day.day - lacking))
            for day, lacking in zip(days, lacks, strict=True)
        ]
        assert row.tolist() == expected
    assert seen == {(run, record) for run in (2031, 2032) for record in (2003, 2004, 2005)}


def test_step_across_new_year_reads_on_in_the_record(kudzu):
    layers = {"a": yearly(kudzu, "a.tif", 2003, [365, 3650, 36500])}
    time = {"start": "2029-07-01", "steps": 2, "step_length": "1 year"}
    found = counts(kudzu, filled(layers, time, replicates=20))
    pairs = (1, 10), (10, 100), (100, 1)
    assert set(found.ravel()) == {184 * autumn + 181 * spring for autumn, spring in pairs}


def test_weeks_that_restart_keep_their_bands(kudzu):
    layers = {"a": stack(kudzu, "a.tif", 100 * np.arange(156)) | DAILY | {"step_length": "1 week"}}
    time = years(2031, 2032, "1 week", restart_yearly=True)
    found = counts(kudzu, filled(layers, time, replicates=12)).reshape(-1, 52)
    assert set(found[:, 0]) == {0, 5200, 10400}
    assert (found == found[:, :1] + 100 * np.arange(52)).all()


def test_draws_are_even_independent_and_shared(kudzu):
    layers = {
        "a": yearly(kudzu, "a.tif", 2001, [1, 2, 3, 4, 5, 6]),
        "b": yearly(kudzu, "b.tif", 2003, [3, 4, 5, 6, 7]),
    }
    scenario = filled(layers, years(2050, 2099, "1 year"), replicates=40)
    found = counts(kudzu, scenario, "--threads=3")
    assert set(found.ravel()) == {3, 4, 5, 6}
    for first, second in (found[:, ::2], found[:, 1::2]), (found[::2], found[1::2]):
        pairs = np.bincount((4 * (first - 3) + second - 3).ravel(), minlength=16)
        assert stats.chisquare(pairs).pvalue > 1e-3

    other_plan = filled(layers, years(2060, 2069, "6 months"), ("a", "b"), replicates=3)
    assert (counts(kudzu, other_plan, "--threads=1") == found[:3, 10:20].repeat(2, 1) ** 2).all()
    assert (counts(kudzu, scenario | {"seed": 2}) != found).mean() > 0.6


def test_degree_days_follow_their_temperatures(kudzu):
    layers = {
        "tmin": yearly(kudzu, "tmin.tif", 2001, [11, 12, 13]),
        "tmax": yearly(kudzu, "tmax.tif", 2001, [13, 16, 19]),
        "a": {"degree_days": {"min": "tmin", "max": "tmax", "base": 10}},
    }
    time = years(2029, 2031, "1 year")
    low = counts(kudzu, filled(layers, time, "tmin", replicates=6))
    assert (counts(kudzu, filled(layers, time, replicates=6)) == 365 * 2 * (low - 10)).all()

    layers["tmin"] |= {"shuffle_years": None, "repeat": True}
    message = kudzu.refused("check", kudzu.scenario(filled(layers, time)))
    assert "shuffle_years = true as well" in message


def test_crowding_goes_by_the_drawn_year(kudzu):
    """With the lifetime offspring of its own year, a cell at capacity stays there."""
    layers = {"a": yearly(kudzu, "a.tif", 2001, [2, 5, 20])}
    population = {"competition": "beverton-holt", "capacity": 10**6, "survive_first": True}
    scenario = filled(
        layers,
        years(2030, 2033, "1 year"),
        population=population | {"survival": 0.5, "fecundity": "a"},
        introductions=({"row": 0, "col": 0, "count": 10**6},),
        replicates=6,
    )
    np.testing.assert_allclose(counts(kudzu, scenario, "--threads=1"), 10**6, rtol=0.01)


def test_resumed_run_has_the_same_years(kudzu):
    layers = {"a": yearly(kudzu, "a.tif", 2001, [1, 2, 3])}
    scenario = filled(layers, years(2030, 2429, "1 week", restart_yearly=True), replicates=3)
    expected = kudzu.simulate(scenario)["total"]
    work = Work("run")
    stop_after_a_save(kudzu, work, signal.SIGTERM)
    kudzu(*work.line("--resume"))
    np.testing.assert_array_equal(read_result(kudzu.folder / work.result)["total"], expected)


@pytest.mark.parametrize("bad", range(3))
def test_every_year_is_checked(kudzu, bad):
    layers = {"a": yearly(kudzu, "a.tif", 2001, 0.5 + np.eye(3)[bad])}
    scenario = filled(layers, years(2030, 2030, "1 year"), population={"establishment": "a"})
    assert f"the year {2001 + bad} is drawn" in kudzu.refused("check", kudzu.scenario(scenario))


@pytest.mark.parametrize(
    ("bands", "keys", "words"),
    [
        (1, {"start": None, "step_length": None}, "nothing to shuffle"),
        (23, {"step_length": "1 month"}, "two whole calendar years, and this layer has 1"),
        (3, {"repeat": True}, "remove `repeat`"),
    ],
)
def test_refusals(kudzu, bands, keys, words):
    layers = {"a": yearly(kudzu, "a.tif", 2001, np.ones(bands)) | keys}
    scenario = kudzu.scenario(filled(layers, years(2030, 2031, "1 year")))
    assert words in kudzu.refused("check", scenario)
