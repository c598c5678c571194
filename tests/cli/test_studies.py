"""kudzu calibrate, run --posterior and kudzu sweep."""

import csv
import json
import signal
import subprocess

import h5py
import numpy as np
import pytest
import xarray as xr
from scipy import stats

from support.driver import read_result
from support.significance import assert_drawn_from
from support.studies import FECUNDITY, SCALE, disc, study, write_map

ONE_CELL = {"rows": 1, "cols": 1, "cell_size": 100}


def calibrate(kudzu, settings, *flags):
    done = kudzu("calibrate", kudzu.scenario(settings), "--overwrite", "--json", *flags)
    summary = json.loads(done.stdout)
    return summary, read_result(kudzu.folder / summary["file"]), done.stderr


def test_a_calibration_and_what_it_never_sees(kudzu):
    settings = study(kudzu.folder)
    summary, file, said = calibrate(kudzu, settings)
    assert summary["file"] == "output/study-posterior.h5"
    assert "generation 2 of 2: 200 runs" in said
    with xr.open_dataset(kudzu.folder / summary["file"]) as opened:
        scales = opened.posterior.sel(parameter=SCALE["key"])
        found = summary["parameters"][SCALE["key"]]
        assert 30 < scales.min() <= found["q05"] < found["median"] < found["q95"] < 200
        assert opened.weight[scales < found["median"]].sum() == pytest.approx(0.5, abs=0.05)
    assert kudzu.json("info", summary["file"])["parameters"] == summary["parameters"]
    assert "has no table or series" in kudzu.refused(
        "export", summary["file"], "series", "-o", "a.csv"
    )

    # The twelve cells around the first lie 1, 1.41 and 2 cells from it, and have 28 neighbours.
    observed = dict(zip(file["statistic"], file["statistic_observed"][0], strict=True))
    assert observed["log_new_cells"] == pytest.approx(np.log(13))
    assert observed["log_mean_distance"] == pytest.approx(np.log1p(4 * (3 + 11 / 8) / 13))
    assert observed["neighbours"] == pytest.approx(28 / 13)

    # Neither an entry to validate nor what lies in unsurveyed cells has a part.
    settings["layers"]["late"] = write_map(kudzu.folder / "late.asc", disc(9))
    np.testing.assert_array_equal(calibrate(kudzu, settings)[1]["posterior"], file["posterior"])
    settings["observations"][0]["surveyed"] = "late"
    masked = calibrate(kudzu, settings)[1]["posterior"]
    settings["layers"]["early"] = write_map(kudzu.folder / "early.asc", disc(2) | ~disc(9))
    np.testing.assert_array_equal(calibrate(kudzu, settings)[1]["posterior"], masked)


def test_a_posterior_against_its_bound_is_warned_of(kudzu):
    settings = study(kudzu.folder, observations=({"layer": "late", "step": 4},))
    settings["calibrate"]["parameters"] = (FECUNDITY | {"min": 0.01, "max": 0.6, "prior": None},)
    summary, _, said = calibrate(kudzu, settings, "--quiet", "--set=calibrate.runs=1000")
    assert "population.fecundity presses against its `max` of 0.6" in said
    assert "even the best runs are unlike the observations in log_new_cells" in said
    assert summary["parameters"][FECUNDITY["key"]]["presses_against"] == "max"


def test_runs_that_overflow_are_no_fit(kudzu):
    settings = study(kudzu.folder, population={"competition": "none"})
    settings["dispersal"] = ({"kernel": "matrix", "weights": ([1, 1, 1],) * 3},)
    settings["calibrate"]["parameters"] = (FECUNDITY | {"max": 1e9},)
    summary, _, said = calibrate(kudzu, settings)
    assert "count as no fit; one said: overflow" in said
    assert summary["parameters"][FECUNDITY["key"]]["q95"] < 1e5
    said = kudzu.refused(
        "calibrate", "scenario.cfg", "--overwrite", "--set=calibrate.parameters.[0].min=1e8"
    )
    assert "narrow the priors. One said: overflow" in said


def test_each_replicate_runs_with_its_draw(kudzu):
    settings = study(kudzu.folder)
    settings["calibrate"]["parameters"] = ({"key": "population.capacity", "min": 1, "max": 400},)
    calibrate(kudzu, settings, "-o", "posterior.h5")
    with h5py.File(kudzu.folder / "posterior.h5", "r+") as file:
        file["posterior"][:2, 0] = 3, 300
        file["weight"][:] = [0.8, 0.2, *[0] * 38]
    settings["introductions"][0]["count"] = 1000
    free = "--set=posterior.parameters_only=true"
    result = kudzu.simulate(settings, "--posterior=posterior.h5", "--replicates=200", free)
    np.testing.assert_array_equal(result["total"][:, 0], result["parameter_value"][:, 0])
    assert_drawn_from((result["total"][:, 0] == 3).sum(), stats.binom(200, 0.8))
    assert result["abundance_mean"][0].max() == np.float32(result["total"][:, 0].mean())

    replicate = 1 + int(np.argmax(result["parameter_value"][1:, 0] == 300))
    plain = kudzu.simulate(
        settings, "--set=population.capacity=300", f"--replicates={replicate + 1}"
    )
    np.testing.assert_array_equal(plain["total"][replicate], result["total"][replicate])
    assert "holds no posterior" in kudzu.refused("run", "scenario.cfg", "--posterior=result.h5")


@pytest.mark.optimised
def test_ctrl_c_leaves_the_generations_so_far_beside_a_finished_file(kudzu):
    calibrate(kudzu, study(kudzu.folder), "-o", "posterior.h5")
    finished = (kudzu.folder / "posterior.h5").read_bytes()
    line = [kudzu.binary, "calibrate", "scenario.cfg", "-o", "posterior.h5", "--overwrite"]
    line += ["--set=calibrate.runs=20000", "--set=calibrate.generations=100"]
    with subprocess.Popen(line, cwd=kudzu.folder, stderr=subprocess.PIPE, text=True) as process:
        next(said for said in process.stderr if "generation 1 " in said)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert (kudzu.folder / "posterior.h5").read_bytes() == finished
    stopped = kudzu.json("info", "posterior.stopped.h5")
    assert stopped["stopped_early"]
    assert stopped["runs"] == 200 * stopped["generations"] < 20000


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ([FECUNDITY | {"key": "population.fecundty"}], "did you mean `fecundity`?"),
        ([FECUNDITY | {"key": "population.survival"}], "with population.survival = 4"),
        ([FECUNDITY | {"key": "time.steps"}], "cannot vary"),
        ([FECUNDITY | {"min": 0}], "must be above 0 for a log-uniform prior"),
        ([FECUNDITY | {"min": 4}], "must be above `min`"),
        ([SCALE, SCALE | {"key": "dispersal[0].scale"}], "listed twice"),
    ],
)
def test_bad_parameters_are_refused(kudzu, parameters, said):
    settings = study(kudzu.folder, calibrate={"parameters": tuple(parameters)})
    assert said in kudzu.refused("calibrate", kudzu.scenario(settings), "-o", "posterior.h5")
    assert not list(kudzu.folder.glob("posterior*"))


def product(**sweep):
    """After a step, the total is all but exactly 10^8 times the two factors of survival."""
    return {
        "name": "product",
        "grid": ONE_CELL,
        "time": {"steps": 1},
        "population": {"capacity": 10**9, "survival": (1.0, 1.0)},
        "introductions": ({"row": 0, "col": 0, "count": 10**8},),
        "sweep": sweep,
    }


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_sobol_indices_of_a_product(kudzu):
    """For uniform a on 0..1 and b on 0.5..1, the variance of a b is (9 + 1 + 1/3) / 192."""
    parameters = (
        {"key": "population.survival.[0]", "min": 0, "max": 1},
        {"key": "population.survival.[1]", "min": 0.5, "max": 1},
        {"key": "population.establishment", "min": 0, "max": 1},
    )
    summary = kudzu.json("sweep", kudzu.scenario(product(parameters=parameters, samples=512)))
    rows = table(kudzu.folder / "output/product-sweep-sensitivity.csv")
    known = np.array([[9, 9 + 1 / 3], [1, 1 + 1 / 3], [0, 0]]) / (10 + 1 / 3)
    for row, (first_order, total) in zip(rows[:3], known, strict=True):
        found = summary["sensitivity"]["total"][row["parameter"]]
        assert found == {name: float(row[name]) for name in found}
        assert (found["first_order"], found["total"]) == pytest.approx(
            (first_order, total), abs=0.02
        )
        assert found["total_q05"] <= total <= found["total_q95"]
    assert summary["sensitivity"]["occupied"]["population.establishment"]["total"] is None
    assert "exists" in kudzu.refused("sweep", "scenario.cfg", "-o", "output/product-sweep.nc")


def test_a_grid_is_the_runs_that_it_stands_for(kudzu):
    """Its keys change the world, and its outputs are a stock, a flow and an account."""
    settings = study(kudzu.folder, replicates=3)
    settings["population"]["establishment"] = "late"
    settings["treatments"] = ({"where": "early", "every": 1, "kill": 0.3, "cost_per_ha": 2},)
    keys = "layers.late.times", "introductions.[0].count"
    settings["sweep"] = {
        "design": "grid",
        "step": 3,
        "outputs": ["total", "removed"],
        "parameters": (
            {"key": keys[0], "min": 0.25, "max": 1, "points": 3, "prior": "log-uniform"},
            {"key": keys[1], "values": [2, 7]},
        ),
    }
    kudzu("sweep", kudzu.scenario(settings), "-o", "grid.h5")
    file, rows = read_result(kudzu.folder / "grid.h5"), table(kudzu.folder / "grid.csv")
    assert file["design"].tolist() == [[a, b] for a in (0.25, 0.5, 1) for b in (2, 7)]
    assert [float(row["total"]) for row in rows] == file["total"].ravel().tolist()
    run = kudzu.simulate(settings, f"--set={keys[0]}=0.5", f"--set={keys[1]}=7")
    assert file["total"][3].tolist() == run["total"][:, 3].tolist()
    assert file["removed"][3].tolist() == run["removed"][:, :4].sum(axis=1).tolist()
    assert (file["sensitivity_total_q05"] < file["sensitivity_total_q95"]).all()
    said = kudzu.refused("sweep", "scenario.cfg", '--set=sweep.outputs="ocupied"')
    assert "did you mean `occupied`?" in said
