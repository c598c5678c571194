"""Seeded damage to a checkpoint is refused. Under fresh checksums, it still never crashes."""

import random
import shutil
import zlib

import pytest

from support.checkpoints import SEAL
from support.driver import ROOT
from support.outbreaks import outbreak


@pytest.fixture
def resume(kudzu):
    """A checkpoint's two files, and a function that resumes from others in their place."""
    settings = outbreak(
        grid={"rows": 3, "cols": 4, "cell_size": 100},
        population={"competition": "none", "fecundity": 999},
        dispersal=None,
        introductions=({"row": 1, "col": 1},),
        output={"checkpoint_every": 2},
    )
    command = "run", kudzu.scenario(settings), "-o", "a.h5", "--threads", 1, "--backend", "cpu"
    # The overflow ends the run after its checkpoint, at the same place each time.
    assert "overflow in step 4" in kudzu(*command, status=1).stderr
    folder = kudzu.folder / "a.h5.checkpoint"
    files = {name: (folder / name).read_bytes() for name in ("state", "journal")}

    def attempt(others):
        shutil.rmtree(folder, ignore_errors=True)
        (kudzu.folder / "a.h5").unlink(missing_ok=True)
        folder.mkdir()
        for name, content in others.items():
            (folder / name).write_bytes(content)
        return kudzu(*command, "--resume", status=None, timeout=60)

    assert "overflow in step 4" in attempt(files).stderr
    return files, attempt


def damaged(content, rng):
    """Cut short, or with a few bytes changed, mostly where there is more than padding."""
    at = rng.choice([at for at in range(len(content)) if any(content[max(at - 3, 0) : at + 4])])
    if rng.random() < 0.2:
        return content[:at]
    word = rng.choice(
        [b"\xff" * 4, b"\xff\xff\xff\x7f", bytes([content[at] ^ 1 << rng.randrange(8)])]
    )
    changed = (content[:at] + word + content[at + len(word) :])[: len(content)]
    return changed if changed != content else content[:at]


def damaged_and_sealed(files, name, rng):
    parts = files | {"state": files["state"][: -SEAL.size]}
    parts[name] = damaged(parts[name], rng)
    sums = zlib.crc32(parts["journal"]), zlib.crc32(parts["state"])
    return parts | {"state": parts["state"] + SEAL.pack(len(parts["journal"]), *sums)}


def test_damage_is_refused(resume):
    files, attempt = resume
    rng = random.Random(1)
    for name in [*files] * 4:
        done = attempt(files | {name: damaged(files[name], rng)})
        assert done.returncode == 2
        assert "is damaged" in done.stderr


def test_damage_under_fresh_checksums_does_not_crash(resume):
    files, attempt = resume
    rng = random.Random(2)
    statuses = set()
    for name in [*files] * 12:
        done = attempt(damaged_and_sealed(files, name, rng))
        assert done.returncode == 0 or "error: " in done.stderr
        statuses.add(done.returncode)
    assert {1, 2} <= statuses <= {0, 1, 2}


def test_a_block_of_format_1_with_another_size_is_refused(kudzu):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1.1", kudzu.folder, dirs_exist_ok=True)
    path = kudzu.folder / "0-200.h5.checkpoint" / "state"
    whole, seal = path.read_bytes()[: -SEAL.size], SEAL.unpack(path.read_bytes()[-SEAL.size :])
    size = (12 * 64).to_bytes(8, "little")  # of the first stage's padded map
    sizes = (whole.replace(size, n.to_bytes(8, "little"), 1) for n in (0, 769, 1536, 2**64 - 1))
    for state in *sizes, whole[:-1], whole + b"\0":
        path.write_bytes(state + SEAL.pack(*seal[:2], zlib.crc32(state)))
        assert "is damaged" in kudzu.refused("run", "scenario.cfg", "-o", "0-200.h5", "--resume")
