"""No command replaces an input, or what another has written."""

import os
import shutil
import signal

import h5py
import numpy as np
import pytest

from support.driver import Kudzu, scenario_text
from support.outbreaks import outbreak
from support.processes import started, stop, wait_for_file, wait_until_busy
from support.studies import study

ENDLESS = "--replicates=1000000"


def plan(folder):
    search = {"parameters": ({"key": "treatments.[0].kill", "values": [0.1, 0.9]},)}
    return study(folder, treatments=({"every": 1, "kill": 0.5},), optimise=search)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("run", "-o", "a.h5", ENDLESS), ("run", "-o", "a.h5")),
        (("run", "-o", "a.h5", ENDLESS), ("run", "-o", "a.h5", "--resume")),
        (("run", "-o", "a.h5", ENDLESS), ("calibrate", "-o", "a.h5")),
        (("sweep", "-o", "a.h5", "--replicates=100000"), ("optimise", "-o", "a.cfg")),
        (("optimise", "-o", "a.cfg", "--replicates=200000"), ("sweep", "-o", "a.h5")),
    ],
)
@pytest.mark.optimised
def test_a_file_has_one_writer(kudzu, first, second):
    path = kudzu.scenario(plan(kudzu.folder))
    with started(kudzu, first[0], path, *first[1:], "--threads=1") as process:
        wait_for_file(kudzu, process, "a.*partial*" + (".h5" if first[0] == "run" else ".csv"))
        for flags in (), ("--overwrite",):
            said = kudzu.refused(second[0], path, *second[1:], *flags)
            assert "another kudzu is writing a." in said
        stop(process, signal.SIGINT)


def test_of_two_runs_that_start_together_one_is_refused(kudzu):
    line = "run", kudzu.scenario(outbreak()), "-o", "a.h5", "--overwrite"
    with started(kudzu, *line, ENDLESS) as first:
        assert "back end" in first.stderr.readline()
        first.send_signal(signal.SIGSTOP)
        second = kudzu(*line, "--seed=2", status=None)
        first.send_signal(signal.SIGCONT)
        if second.returncode == 0:
            assert "a.h5 was written after this command began" in first.communicate()[1]
            assert kudzu.json("info", "a.h5")["seed"] == 2
        else:
            assert "another kudzu is writing a.h5" in second.stderr


def test_a_file_that_appears_during_a_run_is_kept_beside_the_result(kudzu):
    with started(kudzu, "run", kudzu.scenario(outbreak()), "-o", "a.h5", ENDLESS) as process:
        wait_for_file(kudzu, process, "a.*partial*")
        wait_until_busy(process, 0.5)  # a file that appears sooner is refused before the run
        (kudzu.folder / "a.h5").write_text("notes")
        process.send_signal(signal.SIGINT)
        assert "a.new.h5" in process.communicate()[1]
    assert process.returncode == 1
    assert (kudzu.folder / "a.h5").read_text() == "notes"
    assert kudzu.json("info", "a.new.h5")["stopped_early"]


def test_long_names_that_differ_at_their_ends_are_two_files(kudzu):
    path = kudzu.scenario(outbreak())
    with started(kudzu, "run", path, "-o", "a" * 210 + "1.h5", ENDLESS) as process:
        wait_for_file(kudzu, process, "a*partial*")
        kudzu("run", path, "-o", "a" * 210 + "2.h5")
        assert process.poll() is None


@pytest.fixture
def project(kudzu):
    """A run that read hosts.tif through a link, from a scenario that includes another file."""
    folder = kudzu.folder / "project"
    (folder / "data").mkdir(parents=True)
    kudzu.raster("project/data/hosts.tif", np.full((12, 17), 20))
    (folder / "hosts.tif").symlink_to("data/hosts.tif")
    layers = {"hosts": {"file": "hosts.tif"}}
    (folder / "layers.inc").write_text(scenario_text({"layers": layers}))
    settings = outbreak(grid=None, population={"capacity": "hosts", "fecundity": 1.5})
    (folder / "s.cfg").write_text('@include "layers.inc"\n' + scenario_text(settings))
    Kudzu(folder)("run", "s.cfg", "-o", "output/r.h5")
    return folder


def assert_spared(kudzu, target, *line):
    before = (kudzu.folder / target).read_bytes()
    assert "an input" in kudzu.refused(*line, "-o", target, "--overwrite")
    assert (kudzu.folder / target).read_bytes() == before


def test_what_a_result_was_made_from_is_never_replaced(kudzu, project):
    result = "project/output/r.h5"
    os.link(project / "data/hosts.tif", kudzu.folder / "hard.tif")
    (kudzu.folder / "soft.tif").symlink_to(project / "hosts.tif")
    for target in "project/hosts.tif", "project/data/hosts.tif", "hard.tif", "soft.tif":
        assert_spared(kudzu, target, "export", result, "abundance")
    for target in "project/s.cfg", "project/layers.inc":
        assert_spared(kudzu, target, "report", result)
        assert_spared(kudzu, target, "analyse", result, "--window=3")
        kudzu.refused("run", "project/s.cfg", "-o", target, "--overwrite")

    kudzu("analyse", result, "--window=3", "-o", "copies/far/r.h5")
    kudzu.raster("project/data/hosts.tif", np.full((12, 17), 21))
    assert_spared(kudzu, "project/hosts.tif", "export", "copies/far/r.h5", "abundance")
    project.rename(kudzu.folder / "moved")
    assert_spared(kudzu, "moved/hosts.tif", "export", "moved/output/r.h5", "abundance")


def test_a_layers_file_of_another_date_is_spared_too(kudzu):
    years = range(2020, 2026)
    files = [kudzu.raster(f"{year}.tif", np.full((12, 17), year)).name for year in years]
    settings = outbreak(
        grid=None,
        time={"start": "2020-01-01", "steps": 1, "step_length": "1 year"},
        layers={"hosts": {"files": files, "dates": [f"{year}-01-01" for year in years]}},
        population={"capacity": "hosts", "fecundity": 1},
    )
    with h5py.File(kudzu.run(settings)) as result:
        assert "2025.tif" not in str(result.attrs["input_checksums"])
    assert_spared(kudzu, "2025.tif", "export", "result.h5", "abundance")


def test_a_copy_of_an_input_may_be_replaced(kudzu, project):
    copy = shutil.copy(project / "hosts.tif", kudzu.folder / "hosts.tif")
    kudzu("export", "project/output/r.h5", "abundance", "-o", copy, "--overwrite")
    assert copy.read_bytes() != (project / "hosts.tif").read_bytes()


@pytest.mark.parametrize("says_where", [True, False])
def test_a_result_that_has_moved_knows_its_inputs_by_their_checksums(kudzu, project, says_where):
    shutil.move(project / "output/r.h5", kudzu.folder)
    if not says_where:
        with h5py.File(kudzu.folder / "r.h5", "r+") as result:
            del result.attrs["source_files"]
    assert_spared(kudzu, "project/data/hosts.tif", "export", "r.h5", "abundance")


def test_a_side_file_spares_an_input_too(kudzu):
    kudzu.raster("crs.tif", np.ones((12, 17)))
    kudzu.run(outbreak(grid=None, layers={"any": {"file": "crs.tif"}}))
    kudzu("export", "result.h5", "arrival", "-o", "zones.asc")
    (kudzu.folder / "zones.asc").rename(kudzu.folder / "zones.ASC")
    kudzu.run(outbreak(grid=None, layers={"zones": {"file": "zones.ASC"}}))
    said = kudzu.refused("export", "result.h5", "arrival", "-o", "zones.asc", "--overwrite")
    assert "zones.prj is an input of result.h5" in said


def test_a_forecast_spares_what_its_posterior_was_fitted_to(kudzu):
    table = kudzu.folder / "seen.csv"
    table.write_text("x,y,present\n450,450,1\n50,50,0\n")
    fit = {"runs": 200, "parameters": ({"key": "population.fecundity", "min": 1, "max": 2},)}
    seen = ({"records": "seen.csv", "step": 2},)
    kudzu.scenario(outbreak(observations=seen, calibrate=fit), "fit.cfg")
    kudzu("calibrate", "fit.cfg", "-o", "p.h5")
    search = {"parameters": ({"key": "treatments.[0].kill", "values": [0.1, 0.9]},)}
    treatments = ({"every": 1, "kill": 0.5},)
    forecast = outbreak(posterior={"file": "p.h5"}, treatments=treatments, optimise=search)
    kudzu.run(kudzu.scenario(forecast, "forecast.cfg"))
    assert_spared(kudzu, "seen.csv", "export", "result.h5", "series")
    assert_spared(kudzu, "fit.cfg", "optimise", "forecast.cfg")
    assert "seen.csv is an input" in kudzu.refused(
        "optimise", "forecast.cfg", "-o", "seen.cfg", "--overwrite"
    )
    shutil.copy(kudzu.folder / "result.h5", kudzu.folder / "p.h5")
    kudzu(
        "export", "p.h5", "series", "-o", shutil.copy(table, kudzu.folder / "b.csv"), "--overwrite"
    )


def test_a_name_of_another_kind_of_file_is_refused(kudzu):
    path = kudzu.scenario(study(kudzu.folder))
    kudzu("run", path, "-o", "a.h5")
    lines = {
        "b.h5": [
            ("run", path),
            ("sweep", path),
            ("calibrate", path),
            ("analyse", "a.h5", "--window=3"),
        ],
        "b.cfg": [("init",)],
        "b.HTML": [("report", "a.h5")],
    }
    for name in [*lines, "b.csv", "b.gpkg"]:
        (kudzu.folder / name).write_text("kept")
        for line in (line for own in lines.keys() - {name} for line in lines[own]):
            assert "would hold" in kudzu.refused(*line, "-o", name, "--overwrite")
        assert (kudzu.folder / name).read_text() == "kept"
    kudzu("run", path, "-o", "b.out")
    assert "is a result" in kudzu.refused("report", "a.h5", "-o", "b.out", "--overwrite")
