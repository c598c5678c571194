"""--resume compares what a scenario means. tests/unit/test_same_run.c tries every key."""

import shutil
import signal

import pytest

from support.driver import ROOT, scenario_text
from support.resuming import RUNS, scenario, stop_after_a_save, written
from support.studies import disc, study, write_map

LINE = "run", "scenario.cfg", "-o", "result.h5", "--resume"


def settings(folder, **changes):
    time = {"start": "2020-01-01", "steps": 4, "step_length": "1 week"}
    stages = {"name": "young", "advance": 0.5}, {"name": "adult", "fecundity": 2}
    population = {"capacity": 10, "survival": 0.9, "stages": stages}
    treatments = ({"every": 1, "kill": 0.1},)
    return study(folder, time=time, population=population, treatments=treatments) | changes


@pytest.fixture
def finished(kudzu):
    kudzu.run(settings(kudzu.folder))


@pytest.mark.usefixtures("finished")
def test_other_spellings_are_the_same_run(kudzu):
    shutil.copy(kudzu.folder / "late.asc", kudzu.folder / "copy.asc")
    same = [
        "population.allee=0",
        "population.survival=(9e-1)",
        "population.capacity={ value = 10.0; }",
        "dispersal.[0].scale=0.09 km",
        "dispersal.[0].share=1",
        "dispersal.[0].start=center",
        "introductions.[0].stage=young",
        "introductions.[0].radius=0",
        "time.start=2020-01",
        "time.step_length=7 days",
        'analysis.stages=("adult", "young")',
        "treatments.[0].priority=random",
        "treatments.[0].name=cull",
        "layers.late.file=copy.asc",
        "output.checkpoint_every=7",
        "output.file=elsewhere.h5",
        "name=renamed",
        "sweep=",
        "calibrate.runs=400",
    ]
    flags = [f"--set={setting}" for setting in same]
    reversed_keys = dict(reversed(settings(kudzu.folder).items()))
    kudzu.scenario("# A comment.\n" + scenario_text(reversed_keys))
    assert "finished already" in kudzu(*LINE, *flags).stderr

    kudzu("run", "scenario.cfg", "-o", "out/a.h5", *flags)
    respelt = written(kudzu)
    shutil.copy(kudzu.folder / "result.h5", kudzu.folder / "out/a.h5")
    assert written(kudzu) == respelt


@pytest.mark.usefixtures("finished")
def test_a_change_is_named_with_both_values(kudzu):
    write_map(kudzu.folder / "other.asc", disc(5))
    for setting, words in {
        "population.allee=2": "population.allee was 0, and is now 2",
        "dispersal.[0].max_distance=1 km": 'max_distance was left out, and is now "1 km"',
        "population.survival=(0.9, 0.5)": "survival was 0.9, and is now (0.9, 0.5)",
        "analysis.stages=adult": 'analysis.stages was left out, and is now ("adult")',
        "population.stages.[0].movement=()": "movement was left out, and is now ()",
        "layers.late.file=other.asc": 'late.asc", and is now "',
    }.items():
        assert words in kudzu.refused(*LINE, "--set", setting)


def test_files_that_change_places_are_a_change(kudzu):
    """Each of these reads the same two files, and the first two in the same order."""
    base = settings(kudzu.folder)
    early, late = base["layers"].values()
    kudzu.run(base | {"layers": {"early": early, "extra": early, "late": late}})
    for layers in (
        {"early": early, "extra": late, "late": late},
        {"early": late, "extra": late, "late": early},
        {"late": early, "extra": late, "early": late},
    ):
        kudzu.scenario(base | {"layers": layers, "grid": {"like": "early"}})
        assert ".file was " in kudzu.refused(*LINE)


@pytest.mark.optimised
def test_layers_zones_and_impacts_in_another_order_resume(kudzu):
    work = RUNS["run"]
    base = scenario(
        kudzu.folder,
        zones={"inner": "early", "outer": "late"},
        impacts={"crops": {"value": 1}, "views": {"value": 3, "of": "occupancy"}},
    )
    kudzu.scenario(base)
    kudzu(*work.line())
    expected = written(kudzu)
    shutil.rmtree(kudzu.folder / "out")
    stop_after_a_save(kudzu, work, signal.SIGKILL)
    kudzu.scenario(
        base | {k: dict(reversed(base[k].items())) for k in ("layers", "zones", "impacts")}
    )
    assert 'grid.like was "early", and is now "late"' in kudzu.refused(*work.line("--resume"))
    assert "resuming at step" in kudzu(*work.line("--resume", "--set=grid.like=early")).stderr
    assert written(kudzu) == expected


@pytest.mark.parametrize("folder", ["format-1", "format-1.1"])
def test_older_checkpoints_are_compared_by_meaning_too(kudzu, folder):
    shutil.copytree(ROOT / "tests/stored" / folder, kudzu.folder, dirs_exist_ok=True)
    line = "run", "scenario.cfg", "-o", "1-0.h5", "--resume"
    assert "allee was 0, and is now 1" in kudzu.refused(*line, "--set=population.allee=1")
    same = "--set=population.allee=0", "--set=grid.cell_size=1e2", "--set=output.checkpoint_every="
    assert "resuming at step 0 of replicate 1" in kudzu(*line, *same).stderr
