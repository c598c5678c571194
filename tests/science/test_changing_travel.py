"""Shares and winds that change, against the mixtures that they stand for."""

import signal

import numpy as np
import pytest
from scipy import special, stats

from support.landscapes import landing_chances, plain_grid, point, simulate_on
from support.resuming import Work, stop_after_a_save, written
from support.significance import assert_drawn_from, assert_poisson_map

EAST = {"kernel": "matrix", "weights": ([0, 0, 1],)}
WEST = {"kernel": "matrix", "weights": ([1, 0, 0],)}
SOUTH = {"kernel": "matrix", "weights": ([0], [0], [1])}
BREEZE = {"kernel": "exponential", "scale": 150, "north": "grid"}
WINDS = (350, 10, "E", 135, "S", 200, "W", 300, 45, 90, 90, 0)
DEGREES = 350, 10, 90, 135, 180, 200, 270, 300, 45, 90, 90, 0
REACH = 20
SIDE = 2 * REACH + 1
MANY = 10**6


def time(steps=1, step_length="1 month"):
    return {"start": "2021-01-01", "steps": steps, "step_length": step_length}


def travel(entries, moving, population=None, **settings):
    """All of layer "start" move, or else die and leave one propagule each."""
    rates = {"movement": entries} if moving else {"survival": 0, "fecundity": 1}
    return {
        "seed": 5,
        "time": time(),
        "population": {"competition": "none"} | rates | (population or {}),
        "dispersal": None if moving else entries,
        "introductions": ({"layer": "start"},),
        "output": {"every": 1},
    } | settings


def maps(kudzu, settings, start, **layers):
    result = simulate_on(kudzu, settings, {"start": start} | layers)
    return result["abundance"].reshape(-1, *np.shape(start)).astype(np.int64)


def middle_column(counts):
    start = np.zeros((len(counts), 3))
    start[:, 1] = counts
    return start


def test_crowded_cells_send_out_more(kudzu):
    counts = np.arange(1, 41) * 2500
    curve = {"of": "density", "curve": ((0.2, 0), (0.8, 0.6))}
    entries = EAST | {"share": curve}, WEST | {"share": 0.3}
    settings = travel(entries, True, {"competition": "sites", "capacity": 10**5})
    after = maps(kudzu, settings, middle_column(counts))[1]
    assert (after.sum(axis=1) == counts).all()
    assert_drawn_from(after[:, 2], stats.binom(counts, np.clip(counts / 1e5 - 0.2, 0, 0.6)))
    assert_drawn_from(after[:, 0], stats.binom(counts, 0.3))


def test_movers_of_each_kind_of_host_respond_to_their_common_density(kudzu):
    curve = {"of": "density", "curve": ((0, 0), (1, 1))}
    hosts = {"oak": {"count": 10**5}, "bay": {"count": 3 * 10**5}}
    settings = travel((EAST | {"share": curve},), True, {"competition": None, "hosts": hosts})
    settings["introductions"] = tuple({"layer": "start", "host": host} for host in hosts)
    result = simulate_on(kudzu, settings, {"start": middle_column([50000])})
    moved = [result[f"abundance_{host}"].reshape(-1, 3)[1, 2] for host in hosts]
    assert_drawn_from(moved, stats.binom(50000, 0.25))


def test_a_mover_whom_a_barrier_stops_takes_no_other_entry(kudzu):
    urge = middle_column(np.linspace(0, 0.5, 30))
    entries = (
        EAST | {"share": "urge", "permeability": 0.25},
        WEST | {"share": ("urge", 0.8)},
    )
    after = maps(kudzu, travel(entries, True), middle_column([MANY] * 30), urge=urge)[1]
    chances = np.outer(urge[:, 1], [0.8, -1.05, 0.25]) + np.array([0, 1, 0])
    assert (after.sum(axis=1) == MANY).all()
    assert_drawn_from(after, stats.binom(MANY, chances))


def test_a_share_of_movers_compounds_over_its_season(kudzu):
    share = {"value": 0.2, "months": [2, 3], "otherwise": 0, "per": "1 month"}
    settings = travel((EAST | {"share": share},), True, time=time(2, "6 months"))
    after = maps(kudzu, settings, middle_column([MANY]))
    assert_drawn_from(after[1, 0, 2], stats.binom(MANY, 1 - 0.8**2))
    assert (after[2] == after[1]).all()


def test_shares_of_propagules_are_read_at_the_source_on_their_date(kudzu):
    rng = np.random.default_rng(1)
    start = np.zeros((40, 300))
    start[::4, 5::10] = 10**5
    road = rng.uniform(0, 0.5, (2, *start.shape))
    season = {"monthly": (0.1, 0.3, *[0] * 10)}
    entries = WEST, EAST | {"share": "road"}, SOUTH | {"share": season}, EAST | {"share": 0.15}
    after = maps(kudzu, travel(entries, False, time=time(2)), start, road=road)
    for before, found, east, south in zip(after, after[1:], road + 0.15, (0.1, 0.3), strict=False):
        expected = np.roll(before * east, 1, 1) + np.roll(before * south, 1, 0)
        assert_poisson_map(found, expected + np.roll(before * (1 - east - south), -1, 1))


@pytest.mark.parametrize("moving", [False, True])
def test_a_random_share_has_its_distribution(kudzu, moving):
    entries = (EAST | {"share": (0.5, "luck")}, WEST | {"share": 0.5 if moving else None})
    luck = {"random": {"mean": 0.4, "sd": 0.2, "distribution": "beta", "patch": 0}}
    kudzu.raster("start.tif", middle_column([MANY] * 600))
    settings = travel(entries, moving, layers={"start": "start.tif", "luck": luck})
    after = kudzu.simulate(settings)["abundance"].reshape(2, -1, 3)[1]
    assert stats.kstest(after[:, 2] / MANY * 2, stats.beta(2, 3).cdf).pvalue > 1e-6
    others = after[:, 0] if moving else after.sum(axis=1)
    assert_drawn_from(others, stats.binom(MANY, 0.5) if moving else stats.poisson(MANY))


@pytest.mark.parametrize("moving", [False, True])
def test_the_centroid_drifts_with_each_month_s_wind(kudzu, moving):
    strengths = np.array([3, 3, 1, 0, 8, 2, 2, 5, 1, 4, 0.5, 3])
    entry = BREEZE | {"start": "anywhere", "share": 1}
    entry |= {"wind_from": {"monthly": WINDS}, "concentration": {"monthly": strengths}}
    settings = travel((entry,), moving, time=time(14))
    result = simulate_on(kudzu, settings, {"start": point((101, 101), MANY)})
    drift = np.diff(result["centroid_x"][0]) + 1j * np.diff(result["centroid_y"][0])
    mean = 150 * special.i1(strengths) / special.i0(strengths)
    expected = -1j * mean * np.exp(-1j * np.radians(DEGREES))
    assert np.abs(drift - np.resize(expected, 14)).max() < 4


def mixture(*winds):
    """Of (weight, direction), at a concentration of 4."""
    entry = BREEZE | {"concentration": 4}
    parts = [weight * landing_chances(entry | {"toward": to}, REACH) for weight, to in winds]
    return sum(parts) / sum(weight for weight, _ in winds)


def from_the_middle(kudzu, entry, moving, population=None, layers=None, **settings):
    entries = (BREEZE | {"concentration": 4, "share": 1} | entry,)
    settings = travel(entries, moving, population, **settings)
    return maps(kudzu, settings, point((SIDE, SIDE), MANY), **(layers or {}))[1]


def assert_mixed(found, chances):
    assert_drawn_from(found, stats.poisson(MANY * chances))


@pytest.mark.parametrize("moving", [False, True])
def test_a_step_mixes_its_dates_by_their_days(kudzu, moving):
    dates = ["2020-12-25", "2021-01-03", "2021-01-07", "2021-01-08"]
    wind = {"toward": {"dates": dates, "values": (350, "S", 10, "W")}}
    found = from_the_middle(kudzu, wind, moving, time=time(1, "1 week"))
    assert_mixed(found, mixture((2, 350), (4, 180), (1, 10)))


def test_a_long_step_weighs_winds_by_the_season_of_fecundity(kudzu):
    fecundity = {"monthly": (0.5, 0, 0.2, 0.3, *[0] * 8), "per": "1 month"}
    wind = {"toward": {"monthly": WINDS}}
    found = from_the_middle(kudzu, wind, False, {"fecundity": fecundity}, time=time(1, "1 year"))
    assert_mixed(found, mixture((0.5, 350), (0.2, 90), (0.3, 135)))


def test_a_long_step_weighs_winds_by_the_season_of_the_share(kudzu):
    share = {"value": 0.5, "months": [3], "otherwise": 0, "per": "1 month"}
    entry = {"toward": {"monthly": WINDS}, "share": share}
    found = from_the_middle(kudzu, entry, True, time=time(1, "1 year"))
    assert_mixed(found, mixture((1, 90)) / 2 + point((SIDE, SIDE), 1) / 2)


@pytest.mark.parametrize("moving", [False, True])
def test_winds_of_a_layer_meet_attraction_and_barriers(kudzu, moving):
    bands = np.multiply.outer([90, 180], np.ones((SIDE, SIDE)))
    towns = np.random.default_rng(2).uniform(0.2, 1, (SIDE, SIDE))
    fence = np.where(np.indices(towns.shape)[1] == REACH + 4, 0, 1)
    entry = {"toward": "wind", "attraction": "towns", "permeability": "fence"}
    layers = {"wind": bands, "towns": towns, "fence": fence}
    found = from_the_middle(kudzu, entry, moving, layers=layers, time=time(1, "2 months"))
    chosen = [mixture((1, to)) * towns for to in (90, 180)]
    chances = sum(each / each.sum() for each in chosen) / 2
    chances[REACH, REACH] += moving * chances[:, REACH + 4 :].sum()
    chances[:, REACH + 4 :] = 0
    assert_mixed(found, chances)


def test_wide_kernels_on_a_crowded_map_are_mixed_too(kudzu):
    """So many fly so far that only a Fourier transform could carry them in time."""
    wide = {"kernel": "gaussian", "scale": 2500, "north": "grid", "concentration": 4}
    start = np.zeros((256, 256))
    start[120:136, 120:136] = 10**7
    toward = {"value": "E", "months": [1], "otherwise": "N"}
    settings = travel((wide | {"toward": toward},), False, time=time(1, "3 months"))
    result = simulate_on(kudzu, settings, {"start": start})
    mean = 2500 * np.sqrt(np.pi / 2) * special.i1(4) / special.i0(4)
    drift = np.diff(result["centroid_x"][0]), np.diff(result["centroid_y"][0])
    assert np.ravel(drift) == pytest.approx([mean / 3, 2 * mean / 3], rel=1e-3)


def epidemic(wind, **changes):
    entry = BREEZE | {"toward": wind, "concentration": 2}
    return {
        "seed": 3,
        "grid": plain_grid(40, 150, "wrap"),
        "time": time(15),
        "population": {"capacity": 30, "survival": 0.7, "fecundity": 0.8},
        "dispersal": (entry, {"kernel": "cauchy", "scale": 900, "share": 0.01}),
        "introductions": ({"row": 9, "col": 9, "count": 30},),
    } | changes


@pytest.mark.parametrize("moving", [False, True])
def test_twelve_equal_months_give_the_bytes_of_the_number(kudzu, moving):
    results = []
    for wind in "NE", {"monthly": ["NE"] * 12}:
        settings = epidemic(wind)
        if moving:
            settings["population"]["movement"] = (settings["dispersal"][0] | {"share": 0.3},)
        results.append(kudzu.simulate(settings)["abundance"])
    assert results[0].any()
    assert np.array_equal(*results)


def test_a_run_resumes_with_other_plans_at_hand(kudzu):
    """It has more winds than a run keeps plans."""
    days = np.datetime64("2021-01-01") + np.arange(0, 1000, 5)
    wind = {"dates": days.astype(str).tolist(), "values": np.arange(len(days)) * 37 % 360}
    settings = epidemic(wind, time=time(140, "1 week"), output={"every": 35})
    curve = {"of": "density", "curve": ((0, 0), (1, 0.5))}
    settings["population"]["movement"] = (settings["dispersal"][0] | {"share": curve},)
    kudzu.scenario(settings)
    (kudzu.folder / "out").mkdir()
    work = Work("run")
    kudzu(*work.line())
    unbroken = written(kudzu)
    (kudzu.folder / work.result).unlink()
    stop_after_a_save(kudzu, work, signal.SIGTERM)
    assert "resuming" in kudzu(*work.line("--resume")).stderr
    assert written(kudzu) == unbroken


DAILY = (np.datetime64("2021-01-01") + np.arange(90)).astype(str).tolist()
SUMMER = {"value": 0.6, "months": [2], "otherwise": 0.5}
BLOWING = BREEZE | {"concentration": 1, "share": 1}


@pytest.mark.parametrize(
    ("entries", "moving", "message"),
    [
        ((EAST | {"share": "slope"}, WEST | {"share": 0.5}), True, "1.1 at row 0, column 2"),
        ((EAST | {"share": SUMMER}, WEST | {"share": 0.5}, SOUTH), False, "in step 2, which is"),
        ((EAST | {"share": "slope"}, WEST | {"share": 0.4}), False, "and not to 1"),
        ((EAST | {"share": "luck"}, WEST | {"share": 0.1}), True, "may sum to 1.1"),
        ((EAST | {"share": {"of": "density", "curve": ((0, 0), (1, 1))}},), False, "serves only"),
        ((BLOWING | {"toward": "slope"},), False, "one wind serves the whole map"),
        ((BLOWING | {"toward": "NEE"},), False, "a compass point"),
        ((BLOWING | {"toward": {"monthly": (1, 2)}},), True, "needs 12"),
        ((BLOWING | {"toward": {"dates": DAILY[1:2], "values": (1,)}},), True, "after the start"),
    ],
)
def test_what_cannot_be_meant_is_refused(kudzu, entries, moving, message):
    kudzu.raster("start.tif", middle_column([5]))
    kudzu.raster("slope.tif", np.array([[0.1, 0.4, 0.6]]))
    luck = {"random": {"mean": 0.2, "sd": 0.1, "distribution": "beta"}}
    layers = {"start": "start.tif", "slope": "slope.tif", "luck": luck}
    scenario = kudzu.scenario(travel(entries, moving, layers=layers, time=time(3)))
    assert message in kudzu.refused("check", scenario)


def test_a_step_with_too_many_winds_is_refused(kudzu):
    wind = {"dates": DAILY, "values": np.arange(90)}
    scenario = kudzu.scenario(epidemic(wind, time=time(1, "1 year")))
    assert "more than 64 different winds" in kudzu.refused("check", scenario)
