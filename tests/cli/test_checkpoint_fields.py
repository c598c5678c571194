"""A checkpoint's fields are taken by name, and none is guessed or passed over in silence."""

import shutil
import subprocess
import time

import numpy as np
import pytest

from support.checkpoints import FORMAT, SEAL, read_state, write_state
from support.driver import ROOT, read_result
from support.studies import assert_same_datasets

STORED = ROOT / "tests" / "stored"
RESUME = "run", "scenario.cfg", "-o", "0-200.h5", "--resume", "--threads=1"


def copy_sample(kudzu, name):
    shutil.copytree(STORED / name, kudzu.folder, dirs_exist_ok=True)
    (kudzu.folder / "0-200.h5").unlink(missing_ok=True)
    return kudzu.folder / "0-200.h5.checkpoint"


def resumed(kudzu):
    said = kudzu(*RESUME, "--set=output.checkpoint_every=0").stderr
    datasets = read_result(kudzu.folder / "0-200.h5")
    return said, {name: values.tobytes() for name, values in datasets.items()}


def save_again(kudzu, folder):
    """Resumes, and kills the run after the first of its thousand saves."""
    line = kudzu.binary, *RESUME, "--set=output.checkpoint_every=1"
    with subprocess.Popen(line, cwd=kudzu.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (folder / "state").read_bytes().startswith(FORMAT):
            time.sleep(0.001)
        process.kill()
    return read_state(folder)


def test_fields_hold_what_their_names_say(kudzu):
    fields = read_state(copy_sample(kudzu, "format-2"))
    result = read_result(kudzu.folder / "result.h5")
    assert (fields["replicate"][0], fields["step"][0], fields["seed"][0]) == (0, 200, 5)
    for series in "total", "occupied", "total_adult", "cost", "removed":
        np.testing.assert_array_equal(fields[f"steps/{series}"], result[series][0, :201])
    np.testing.assert_array_equal(fields["counts/1"], result["abundance_adult"][2].ravel())
    np.testing.assert_array_equal(fields["replicate/snapshots"], result["abundance"][:3].ravel())


def test_their_order_means_nothing_and_a_missing_count_of_events_is_0(kudzu):
    folder = copy_sample(kudzu, "format-2")
    fields = read_state(folder)
    _, expected = resumed(kudzu)

    copy_sample(kudzu, "format-2")
    del fields["steps/hosts_killed"]
    fields["steps/lost"] = np.arange(201, dtype=np.uint64)
    write_state(folder, dict(reversed(fields.items())))
    _, found = resumed(kudzu)
    assert found.pop("lost").startswith(fields["steps/lost"].tobytes())
    assert found == {name: values for name, values in expected.items() if name != "lost"}


@pytest.mark.parametrize(
    ("name", "values", "said"),
    [
        ("counts/1", None, "lacks the field `counts/1`"),
        ("steps/total", None, "lacks the field `steps/total`"),
        ("seed_bank", np.zeros(240, np.uint32), "`seed_bank`, which this version does not know"),
        ("counts/1", np.zeros(240, np.int8), "`counts/1` with another type or length"),
        ("steps/lost", np.zeros(200, np.uint64), "`steps/lost` with another type or length"),
    ],
)
def test_any_other_difference_is_refused(kudzu, name, values, said):
    folder = copy_sample(kudzu, "format-2")
    fields = read_state(folder) | {name: values}
    write_state(folder, {key: value for key, value in fields.items() if value is not None})
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert said in kudzu.refused(*RESUME)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("name", ["format-1", "format-1.1"])
def test_an_older_format_is_saved_again_as_format_2(kudzu, name):
    folder = copy_sample(kudzu, name)
    old_journal = SEAL.unpack((folder / "state").read_bytes()[-SEAL.size :])[0]
    _, expected = resumed(kudzu)

    copy_sample(kudzu, name)
    fields = save_again(kudzu, folder)
    assert fields["format_1_journal_bytes"][0] == old_journal
    said, found = resumed(kudzu)
    assert ("kudzu 0.1 began this run" in said) == (name == "format-1")
    assert found == expected


@pytest.mark.parametrize("place", ["0-3", "1-0"])
def test_the_migration_gives_every_kind_of_field(kudzu, place):
    """The two samples hold one state, so they must go on alike."""
    shutil.copytree(STORED / "all-fields", kudzu.folder, dirs_exist_ok=True)
    results = []
    for name in f"format-1.1-{place}.h5", f"format-2-{place}.h5":
        assert "resuming at step" in kudzu("run", "scenario.cfg", "-o", name, "--resume").stderr
        results.append(kudzu.folder / name)
    assert_same_datasets(*results)
    for series in "hosts_killed", "lost", "hosts_removed", "occupied_county_2", "impact_timber":
        assert read_result(results[0])[series][0, :4].any(), series
