"""A run with a calibration's posterior goes on from the states that fit."""

import shutil

import h5py
import numpy as np
import pytest

from support.driver import Kudzu, read_result
from support.studies import FECUNDITY, SCALE, write_map

SHAPE = 20, 30
COUNT = {"key": "introductions.[0].count", "min": 1, "max": 10}
START = {"row": 10, "col": 8, "count": 5}
ISLAND = 2, 27  # further than any run gets


def model(year=2020, steps=5, **changes):
    return {
        "grid": {"rows": SHAPE[0], "cols": SHAPE[1], "cell_size": 100},
        "time": {"start": f"{year}-01-01", "steps": steps, "step_length": "1 year"},
        "population": {"capacity": 10, "fecundity": 2},
        "dispersal": ({"kernel": "exponential", "scale": 80, "start": "centre"},),
        "introductions": (START,),
    } | changes


def calibrate(kudzu, settings, maps, **entry):
    """`maps` are by step."""
    layers = {f"s{step}": write_map(kudzu.folder / f"{step}.asc", m) for step, m in maps.items()}
    settings = settings | {
        "grid": None,
        "layers": layers,
        "observations": tuple({"layer": f"s{step}", "step": step} | entry for step in maps),
        "calibrate": {"parameters": (FECUNDITY, SCALE, COUNT), "runs": 200, "samples": 30},
    }
    kudzu("calibrate", kudzu.scenario(settings, "fit.cfg"), "-o", "fit.h5", "--overwrite")
    return kudzu.folder / "fit.h5"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A posterior, and what was found at the end of 2022 in all but the southern rows."""
    kudzu = Kudzu(tmp_path_factory.mktemp("fitted"))
    found = (kudzu.simulate(model())["abundance"][3] > 0).astype(float)
    found[ISLAND] = 1
    found[12:] = np.nan
    return calibrate(kudzu, model(), {3: found}), found


def forecast(kudzu, posterior, settings, *flags):
    path = kudzu.scenario(settings)
    line = "run", path, "--posterior", posterior, "-o", "run.h5", "--overwrite", "--replicates=30"
    said = kudzu(*line, *flags).stderr
    return read_result(kudzu.folder / "run.h5"), said


def test_states_agree_with_the_survey_and_estimate_the_rest(kudzu, fitted):
    posterior, found = fitted
    result, said = forecast(kudzu, posterior, model(2023, 1, introductions=None))
    assert "stays empty" not in said
    now = result["probability"][0]
    np.testing.assert_array_equal(now[:12], found[:12])
    assert ((now[12:] > 0) & (now[12:] < 1)).sum() > 5
    assert result["abundance_mean"][0, 10, 8] > 2 * result["abundance_mean"][0][ISLAND]


@pytest.mark.optimised
def test_it_does_not_matter_how_the_run_is_started(kudzu, fitted):
    posterior, found = fitted
    alone, _ = forecast(kudzu, posterior, model(2023, 2, introductions=None))
    layers = {"known": write_map(kudzu.folder / "known.asc", np.nan_to_num(found))}
    for count in 1, 10:
        known = ({"layer": "known", "count": count},)
        settings = model(2023, 2, grid=None, layers=layers, introductions=known)
        result, _ = forecast(kudzu, posterior, settings)
        np.testing.assert_array_equal(result["total"], alone["total"])

    whole, said = forecast(kudzu, posterior, model())
    assert "in step 3" in said
    np.testing.assert_array_equal(whole["abundance_mean"][3], alone["abundance_mean"][0])
    assert whole["occupied"][:, 5].mean() == pytest.approx(alone["occupied"][:, 2].mean(), rel=0.05)
    assert (whole["arrival"][:12][found[:12] == 0] % 2**15 > 3).all(), "later, or never"
    assert whole["arrival"][ISLAND] == 3


@pytest.mark.optimised
def test_introductions_fill_the_cells_that_a_state_leaves_empty(kudzu, fitted):
    posterior, _ = fitted
    for year, step in (2023, 0), (2020, 3):
        entries = (START, {"row": 0, "col": 0, "count": 7, "step": step})[step == 0 :]
        result, _ = forecast(kudzu, posterior, model(year, introductions=entries))
        assert result["abundance_mean"][step, 0, 0] == 7
        assert result["probability"][step][ISLAND] == 1


def test_fitted_observations_are_scored_on_the_free_run(kudzu, fitted):
    """Cells that the states know of earn no score later."""
    posterior, found = fitted
    layers = {"seen": write_map(kudzu.folder / "seen.asc", found)}
    observations = ({"layer": "seen", "step": [3, 4], "cumulative": True},)
    settings = model(grid=None, layers=layers, observations=observations)
    result, _ = forecast(kudzu, posterior, settings)
    free, _ = forecast(kudzu, posterior, settings, "--set=posterior.parameters_only=true")
    np.testing.assert_array_equal(result["predicted_0"], free["predicted_0"])
    np.testing.assert_array_equal(result["predicted_1"], result["probability"][4])
    assert free["probability"][3][ISLAND] == 0
    assert result["score_hits"][1, 0] == 0 < free["score_hits"][1, 0]


@pytest.mark.optimised
@pytest.mark.parametrize(
    ("changes", "said", "taken"),
    [
        ({"treatments": ({"every": 1, "kill": 0.1},)}, "the treatments until then", False),
        ({"treatments": ({"at_steps": [4], "kill": 0.1},)}, "takes a fitted state", True),
        ({"grid": {"rows": 20, "cols": 30, "cell_size": 50}}, "other cells", False),
        ({"time": model(2025)["time"]}, "731 days older", True),
        ({"time": {"steps": 5}}, "in step 3", True),
        ({"time": {"steps": 5}, "introductions": ({"row": 0, "col": 0},)}, "starts from", True),
    ],
)
def test_it_says_what_becomes_of_the_states(kudzu, fitted, changes, said, taken):
    result, told = forecast(kudzu, fitted[0], model(**changes))
    assert said in told
    assert (result["probability"][3][ISLAND] == 1) == taken


@pytest.mark.optimised
def test_counts_stages_and_dead_hosts_are_handed_on(kudzu):
    stages = (
        {"name": "latent", "advance": 0.7},
        {"name": "sick", "fecundity": 1, "survival": 0.7, "kills_host": True},
    )
    settings = model(population={"capacity": 40, "fecundity": 3, "stages": stages})
    settings["introductions"] = (START | {"stage": "sick"},)
    truth = kudzu.simulate(settings)
    sick = truth["abundance_sick"][5]
    posterior = calibrate(kudzu, settings, {5: sick}, counts=True, stages=["sick"])
    later = settings | {"time": model(2025, 1)["time"], "introductions": None}
    result, _ = forecast(kudzu, posterior, later)
    np.testing.assert_array_equal(result["abundance_sick"][0], sick)
    assert result["abundance_latent"][0].sum() > 0
    assert result["hosts"][0].min() < 40


@pytest.mark.optimised
def test_the_regions_of_a_state_are_those_that_were_found(kudzu):
    codes = 1 + np.kron(np.arange(24).reshape(4, 6), np.ones((5, 5), int))
    (kudzu.folder / "first.csv").write_text("county,year\n14,2019\n8,2021\n15,2022\n6,2022\n")
    settings = model(
        grid=None,
        layers={"counties": write_map(kudzu.folder / "counties.asc", codes)},
        observations=({"records": "first.csv", "regions": "counties", "date": "2022"},),
        calibrate={"parameters": (FECUNDITY, SCALE), "runs": 200, "samples": 30},
    )
    kudzu("calibrate", kudzu.scenario(settings), "-o", "fit.h5")
    result, _ = forecast(kudzu, "fit.h5", settings)
    assert set(codes[result["probability"][3] > 0]) == {6, 8, 14, 15}
    assert set(codes[result["abundance"][3] > 0]) == {6, 8, 14, 15}


@pytest.mark.optimised
def test_states_keep_their_place_on_another_part_of_the_map(kudzu):
    found = kudzu.simulate(model())["abundance"][3] > 0
    settings = model(
        grid=None,
        layers={"seen": kudzu.raster("seen.tif", found.astype("u1"))},
        observations=({"layer": "seen", "step": 3},),
        calibrate={"parameters": (FECUNDITY, SCALE), "runs": 200, "samples": 30},
    )
    kudzu("calibrate", kudzu.scenario(settings), "-o", "fit.h5")
    # Without the 7 western columns, and with 3 more rows in the north.
    grid = {"crs": "EPSG:5070", "cell_size": 100, "bounds": [700, 0, 3000, 2300]}
    result, _ = forecast(kudzu, "fit.h5", model(2023, 1, grid=grid, introductions=None))
    np.testing.assert_array_equal(result["probability"][0], np.pad(found[:, 7:], ((3, 0), (0, 0))))


def test_a_posterior_with_damaged_states_or_none(kudzu, fitted):
    shutil.copy(fitted[0], kudzu.folder / "fit.h5")
    run = "run", kudzu.scenario(model()), "--posterior=fit.h5"
    with h5py.File(kudzu.folder / "fit.h5", "r+") as file:
        file["state_cell"][0] = 600
    assert "is damaged" in kudzu.refused(*run)
    with h5py.File(kudzu.folder / "fit.h5", "r+") as file:
        for name in [name for name in file if "state" in name]:
            del file[name]
    assert "has no fitted states" in kudzu(*run).stderr
    kudzu.scenario(model(introductions=None))
    assert "takes no state" in kudzu.refused(*run, "--overwrite")
