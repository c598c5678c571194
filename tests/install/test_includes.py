"""scripts/check_includes.py, on tiny made-up source trees."""

import subprocess
import sys

import pytest

from support.driver import ROOT

# Each file, and what it includes.
SOUND = {
    "src/base/error.h": [],
    "src/base/error.c": ["base/error.h"],
    "src/engine/run.h": ["base/error.h"],
    "src/engine/run.c": ["engine/run.h", "engine/step.h"],
    "src/engine/step.h": [],
    "src/api/kudzu.h": [],
    "src/api/kudzu.c": ["kudzu.h", "engine/run.h"],
    "src/cli/main.c": ["kudzu.h", "base/error.h", "stdio.h"],
}


def modules(count):
    """A source file and its header count as one."""
    return {f"src/stats/m{number}.{end}": [] for number in range(count) for end in "ch"}


def check(root, files):
    for name, headers in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{header}"\n' for header in headers))
    line = [sys.executable, ROOT / "scripts" / "check_includes.py", root]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    return done.returncode, (done.stdout + done.stderr).splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND | modules(32)) == (0, [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"src/base/text.c": ["engine/step.h"]}, ["text.c includes src/engine/step.h", "later"]),
        ({"src/base/text.c": ["../engine/step.h"]}, ["text.c includes src/engine/step.h", "later"]),
        ({"src/engine/step.c": ["run.h"]}, ["circle", "src/engine/run ", "src/engine/step "]),
        ({"src/cli/run.c": ["engine/run.h"]}, ["cli/run.c includes src/engine/run.h", "kudzu.h"]),
        (modules(33), ["src/stats has 33 modules"]),
        ({"src/other/text.c": []}, ["src/other/text.c is in no layer"]),
    ],
    ids=["wrong way", "wrong way by ..", "circle", "command line", "overfull", "unknown folder"],
)
def test_a_fault_is_named(tmp_path, changes, words):
    status, [fault] = check(tmp_path, SOUND | changes)
    assert status == 1
    assert all(word in fault for word in words), fault
