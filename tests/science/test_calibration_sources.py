"""`kudzu calibrate` recovers the values that kudzu simulated, from counts and from regions."""

import numpy as np
import pytest

from support.studies import write_map

pytestmark = pytest.mark.optimised

SHAPE = 24, 48
FECUNDITY, COUNT = "population.fecundity", "introductions.[0].count"
DETECT, SCALE = "observations.[0].detect", "dispersal.[0].scale"


def outbreak(**changes):
    return {
        "grid": {"rows": SHAPE[0], "cols": SHAPE[1], "cell_size": 100},
        "time": {"start": "2020-01-01", "steps": 4, "step_length": "1 year"},
        "population": {"capacity": 200, "survival": 0.8, "fecundity": 1.2},
        "dispersal": ({"kernel": "exponential", "scale": 100, "start": "centre"},),
        "introductions": ({"row": 12, "col": 24, "radius": 400, "count": 30},),
    } | changes


def fit(kudzu, settings, priors):
    """Each key's 90% interval."""
    parameters = tuple(
        {"key": key, "min": low, "max": high, "prior": "log-uniform"}
        for key, (low, high) in priors.items()
    )
    path = kudzu.scenario(settings | {"calibrate": {"parameters": parameters, "runs": 1500}})
    found = kudzu.json("calibrate", path, "-o", "fit.h5", "--overwrite", "--threads=1")
    return {key: (each["q05"], each["q95"]) for key, each in found["parameters"].items()}


def assert_recovered(interval, truth, widest):
    """Within twice the interval, on the prior's scale, which is at most `widest` times its end."""
    low, high = np.log(interval)
    assert abs(np.log(truth) - (low + high) / 2) < high - low
    assert interval[1] / interval[0] < widest


def test_counts_give_the_starting_abundance_where_presence_cannot(kudzu):
    """A third of the cells is sampled each year, and a sample finds half of those there."""
    abundance = kudzu.simulate(outbreak())["abundance"]
    rng = np.random.default_rng(1)
    rows = [
        f"{100 * col + 50},{100 * (SHAPE[0] - row) - 50},{2019 + step},"
        f"{rng.binomial(abundance[step, row, col], 0.5)}\n"
        for step in (1, 2, 3)
        for row, col in np.argwhere(rng.random(SHAPE) < 1 / 3)
    ]
    (kudzu.folder / "counts.csv").write_text("x,y,year,count\n" + "".join(rows))
    entry = {"records": "counts.csv", "date": ["2020", "2021", "2022"], "detect": 0.5}
    priors = {FECUNDITY: (0.2, 5), COUNT: (2, 200)}
    counted = fit(kudzu, outbreak(observations=(entry | {"counts": True},)), priors)
    assert_recovered(counted[FECUNDITY], 1.2, 1.4)
    assert_recovered(counted[COUNT], 30, 1.5)
    present = fit(kudzu, outbreak(observations=(entry,)), priors)
    assert present[COUNT][1] / present[COUNT][0] > 2.5


def test_a_raster_of_counts_gives_the_share_that_is_found(kudzu):
    abundance = kudzu.simulate(outbreak())["abundance"]
    rng = np.random.default_rng(2)
    maps = [
        write_map(kudzu.folder / f"{step}.asc", rng.binomial(abundance[step], 0.3))["file"]
        for step in (1, 2, 3)
    ]
    years = ["2020", "2021", "2022"]
    settings = outbreak(
        grid={"like": "counted"},
        layers={"counted": {"files": maps, "dates": years}},
        observations=({"layer": "counted", "date": years, "counts": True},),
    )
    settings["time"]["steps"] = 3
    found = fit(kudzu, settings, {FECUNDITY: (0.2, 5), DETECT: (0.02, 1)})
    assert_recovered(found[FECUNDITY], 1.2, 1.4)
    assert_recovered(found[DETECT], 0.3, 1.5)


def test_the_first_years_of_regions_give_the_distance_of_dispersal(kudzu):
    codes = 1 + np.kron(np.arange(72).reshape(6, 12), np.ones((4, 4), int))
    settings = outbreak(introductions=({"row": 12, "col": 4, "count": 200},))
    settings["time"]["steps"] = 6
    arrival = kudzu.simulate(settings, f"--set={SCALE}=200")["arrival"]
    arrived = [(code, arrival[(codes == code) & (arrival >= 0)]) for code in range(1, 73)]
    rows = [f"{code},{2019 + steps.min() if steps.size else 'Inf'}\n" for code, steps in arrived]
    (kudzu.folder / "first.csv").write_text("county,year\n" + "".join(rows))
    years = [str(year) for year in range(2020, 2026)]
    settings |= {
        "grid": {"like": "counties"},
        "layers": {"counties": write_map(kudzu.folder / "counties.asc", codes)},
        "observations": ({"records": "first.csv", "regions": "counties", "date": years},),
    }
    assert_recovered(fit(kudzu, settings, {SCALE: (30, 1000)})[SCALE], 200, 1.6)
