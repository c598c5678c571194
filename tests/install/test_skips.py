"""Tests that lack the real data or a GPU skip and say why, unless a switch requires those."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.driver import BINARY, ROOT

TESTS = """
def test_data(shared_data): pass
def test_gpu(gpu): pass
"""


@pytest.mark.parametrize(
    ("switch", "data_sets", "data", "gpu"),
    [
        (None, [], "SKIPPED", "SKIPPED"),
        ("KUDZU_REQUIRE_DATA", ["forms", "lanternfly", "pops"], "ERROR", "SKIPPED"),
        ("KUDZU_REQUIRE_GPU", ["forms", "lanternfly", "oak-death", "pops"], "PASSED", "ERROR"),
    ],
)
def test_a_switch_turns_its_skips_into_failures(tmp_path, switch, data_sets, data, gpu):
    tests = tmp_path / "checkout" / "tests"
    shutil.copytree(ROOT / "tests" / "support", tests / "support")
    shutil.copy(ROOT / "tests" / "conftest.py", tests)
    shutil.copy(ROOT / "pyproject.toml", tests.parent)
    (tests / "test_needs.py").write_text(TESTS)
    for name in data_sets:
        (tmp_path / "shared" / "data" / name).mkdir(parents=True)

    env = {name: value for name, value in os.environ.items() if "KUDZU_REQUIRE" not in name}
    env |= {"KUDZU": str(BINARY), "CUDA_VISIBLE_DEVICES": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", "--basetemp", tmp_path / "temporary"],
        cwd=tests.parent,
        env=env | ({switch: "1"} if switch else {}),
        capture_output=True,
        text=True,
        check=False,
    )
    outcomes = dict(re.findall(r"::test_(\w+) ([A-Z]+)", done.stdout))
    assert outcomes == {"data": data, "gpu": gpu}, done.stdout
    assert done.returncode == (1 if switch else 0)
    assert "needs a GPU" in done.stdout
    assert bool(re.search("needs the real data .* oak-death", done.stdout)) == (data != "PASSED")
