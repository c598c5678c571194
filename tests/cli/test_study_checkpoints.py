"""calibrate, sweep and optimise resume as a run does, and end as if unbroken."""

import resource
import shutil
import signal
import struct
import zlib

import h5py
import numpy as np
import pytest

from support.driver import ROOT, Kudzu, read_result
from support.resuming import OFTEN, STUDIES, Work, scenario, start, stop_after_a_save, written
from support.studies import mpirun

pytestmark = pytest.mark.optimised

SWEEP, CALIBRATE, OPTIMISE = STUDIES["sweep"], STUDIES["calibrate"], STUDIES["optimise"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    expected = {}
    for work in STUDIES.values():
        kudzu = Kudzu(tmp_path_factory.mktemp("unbroken"))
        kudzu.scenario(scenario(kudzu.folder))
        kudzu(*work.line())
        expected[work] = written(kudzu)
    return expected


@pytest.fixture(autouse=True)
def _scenario(kudzu):
    kudzu.scenario(scenario(kudzu.folder))


@pytest.mark.parametrize("work", STUDIES.values(), ids=STUDIES)
def test_ctrl_c_twice_and_then_other_threads_and_ranks(kudzu, unbroken, work):
    assert "--resume goes on from" in stop_after_a_save(kudzu, work, signal.SIGINT, "--threads=1")
    assert "go on with --resume, start again with --overwrite" in kudzu.refused(*work.line())
    said = kudzu.refused(*work.line("--resume", "--set=population.survival=0.8"))
    assert "population.survival was 0.9, and is now 0.8" in said
    stop_after_a_save(kudzu, work, signal.SIGHUP, "--resume", "--threads=2")
    assert "resuming after" in mpirun(kudzu, (2, *work.line("--resume"))).stderr
    assert written(kudzu) == unbroken[work]

    before = (kudzu.folder / work.result).stat().st_mtime_ns
    assert "finished already" in kudzu(*work.line("--resume")).stderr
    assert "seed was 3, and is now 4" in kudzu.refused(*work.line("--resume", "--seed=4"))
    assert (kudzu.folder / work.result).stat().st_mtime_ns == before


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("work", STUDIES.values(), ids=STUDIES)
def test_the_other_back_end_goes_on(kudzu, unbroken, work):
    stop_after_a_save(kudzu, work, signal.SIGKILL, "--backend=cpu")
    kudzu(*work.line("--resume", "--backend=cuda"))
    assert written(kudzu) == unbroken[work]


def test_a_random_seed_is_kept(kudzu):
    stop_after_a_save(kudzu, SWEEP, signal.SIGKILL, "--seed=random")
    said = kudzu(*SWEEP.line("--resume", "--seed=random")).stderr
    resumed = written(kudzu)
    kudzu(*SWEEP.line("--overwrite", "--seed", said.split("with the seed ")[1].split()[0]))
    assert written(kudzu) == resumed


def test_a_design_knows_its_own_default_of_replicates(kudzu):
    usual = Work("design", (), "out/a.csv", "out/a-design.h5")
    stop_after_a_save(kudzu, usual, signal.SIGKILL)
    said = kudzu.refused(*usual.line("--resume", "--replicates=1"))
    assert "replicates was 500, and is now 1" in said
    kudzu(*usual.line("--resume", "--replicates=500"))


def test_a_search_knows_its_own_default_of_replicates(kudzu):
    usual = Work("optimise", (), OPTIMISE.output, OPTIMISE.result)
    stop_after_a_save(kudzu, usual, signal.SIGKILL)
    said = kudzu.refused(*usual.line("--resume", "--replicates=1"))
    assert "replicates was 100, and is now 1" in said
    stop_after_a_save(kudzu, usual, signal.SIGKILL, "--resume", "--replicates=100")


def test_the_checkpoint_of_another_command_is_named(kudzu):
    stop_after_a_save(kudzu, SWEEP, signal.SIGKILL)
    for command in "run", "calibrate":
        for flags in (), ("--resume",), ("--resume", "--overwrite"):
            said = kudzu.refused(command, "scenario.cfg", "-o", SWEEP.output, *flags)
            assert "unfinished work of kudzu sweep" in said
    kudzu("run", "scenario.cfg", "-o", SWEEP.output, "--overwrite")
    assert not SWEEP.state(kudzu).parent.exists()


def test_two_commands_cannot_share_a_checkpoint(kudzu):
    endless = Work("sweep", ("--replicates=10000",))
    stop_after_a_save(kudzu, endless, signal.SIGKILL)
    with start(kudzu, endless.line("--resume", "--threads=1")) as first:
        try:
            next(line for line in first.stderr if "resuming" in line)
            for flag in "--resume", "--overwrite":
                assert "another kudzu is" in kudzu.refused(*endless.line(flag))
        finally:
            first.kill()
    assert endless.state(kudzu).exists()


def test_a_file_that_came_between_is_kept(kudzu, unbroken):
    stop_after_a_save(kudzu, SWEEP, signal.SIGKILL)
    (kudzu.folder / "out/a.csv").write_text("mine")
    assert "a.csv is another file" in kudzu(*SWEEP.line("--resume")).stderr
    assert (kudzu.folder / "out/a.csv").read_text() == "mine"
    assert (kudzu.folder / "out/a.new.csv").read_bytes() == unbroken[SWEEP]["a.csv"]


def test_a_stopped_study_without_its_checkpoint_starts_again(kudzu, unbroken):
    stop_after_a_save(kudzu, SWEEP, signal.SIGTERM)
    shutil.rmtree(SWEEP.state(kudzu).parent)
    assert "there is no checkpoint" in kudzu(*SWEEP.line("--resume")).stderr
    assert written(kudzu) == unbroken[SWEEP]


def test_a_full_disk_costs_the_checkpoint_nothing(kudzu, unbroken):
    stop_after_a_save(kudzu, CALIBRATE, signal.SIGKILL)
    # So little room that the first save fails, since a quick study may have no second.
    limit = (CALIBRATE.state(kudzu).with_name("journal").stat().st_size + 10,) * 2

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)

    with start(kudzu, CALIBRATE.line("--resume", OFTEN), preexec_fn=fill_disk) as process:
        said = process.communicate()[1]
    assert "warning: no checkpoint was saved" in said
    assert "generation 3 of 3" in said
    assert process.returncode == 1
    assert "resuming after" in kudzu(*CALIBRATE.line("--resume")).stderr
    assert written(kudzu) == unbroken[CALIBRATE]


def test_runs_that_failed_before_a_stop_are_still_warned_of(kudzu):
    growth = {"key": "population.fecundity", "min": 1, "max": 600, "prior": "log-uniform"}
    kudzu.scenario(
        scenario(
            kudzu.folder,
            population={"competition": "none", "fecundity": 2},
            dispersal=None,
            treatments=None,
            budget=None,
            observations=({"layer": "late", "step": 4},),
            calibrate={"parameters": (growth,), "runs": 1200, "generations": 6, "samples": 40},
        )
    )
    assert "count as no fit; one said: overflow" in kudzu(*CALIBRATE.line("--threads=2")).stderr
    expected = written(kudzu)
    shutil.rmtree(kudzu.folder / "out")
    stop_after_a_save(kudzu, CALIBRATE, signal.SIGKILL)
    kudzu(*CALIBRATE.line("--resume", "--threads=1"))
    assert written(kudzu) == expected


@pytest.fixture
def stored(kudzu):
    shutil.copytree(ROOT / "tests/stored/format-2-studies", kudzu.folder, dirs_exist_ok=True)


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("command", "output", "result"),
    [("calibrate", "fit.h5", "fit.h5"), ("sweep", "sweep.h5", "sweep.h5"),
     ("optimise", "best.cfg", "best-search.h5")],
)  # fmt: skip
def test_a_stored_checkpoint_resumes(kudzu, command, output, result):
    assert "resuming after" in kudzu(command, "scenario.cfg", "-o", output, "--resume").stderr
    with h5py.File(kudzu.folder / result) as file:
        assert not file.attrs["stopped_early"]


def edit_journal(folder, edit):
    """Changes the journal's bytes under fresh checksums."""
    journal = bytearray((folder / "journal").read_bytes())
    state = (folder / "state").read_bytes()
    length, _, own = struct.unpack("<QII", state[-16:])
    edit(journal)
    (folder / "journal").write_bytes(journal)
    trailer = struct.pack("<QII", length, zlib.crc32(journal[:length]), own)
    (folder / "state").write_bytes(state[:-16] + trailer)


def first_value_of(journal, field):
    return journal.index(field) + len(field) + 10


@pytest.mark.usefixtures("stored")
def test_saved_outcomes_are_used_and_not_run_again(kudzu):
    def mark(journal):
        struct.pack_into("<d", journal, first_value_of(journal, b"outcomes"), 123456)

    edit_journal(kudzu.folder / "sweep.h5.checkpoint", mark)
    kudzu("sweep", "scenario.cfg", "-o", "sweep.h5", "--resume")
    total = read_result(kudzu.folder / "sweep.h5")["total"]
    assert np.flatnonzero(total == 123456).tolist() == [0]


@pytest.mark.usefixtures("stored")
def test_other_trials_damage_and_later_formats_are_refused(kudzu):
    def other_trial(journal):
        journal[first_value_of(journal, b"trial_checksums")] ^= 1

    folder = kudzu.folder / "sweep.h5.checkpoint"
    line = "sweep", "scenario.cfg", "-o", "sweep.h5", "--resume"
    edit_journal(folder, other_trial)
    assert "holds other runs than this study now asks for" in kudzu.refused(*line)

    state = (folder / "state").read_bytes()
    later = state[:-16].replace(b"checkpoint 2 of", b"checkpoint 3 of")
    (folder / "state").write_bytes(later + state[-16:-4] + struct.pack("<I", zlib.crc32(later)))
    assert "from a later version" in kudzu.refused(*line)

    (folder / "state").write_bytes(state)
    for name in "journal", "state":
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole[:80] + b"\xaa" + whole[81:])
        assert "is damaged; start again with --overwrite" in kudzu.refused(*line)
        (folder / name).write_bytes(whole)
