"""A CUDA toolkit that cannot build the back end gives the CPU's build, and says why."""

import os
import subprocess

import pytest

from support.driver import ROOT

PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(trial NONE)
set(KUDZU_CUDA ON)
include("{ROOT}/cmake/Cuda.cmake")
message(STATUS "CUDA is ${{KUDZU_HAS_CUDA}}")
"""
NVCC = """#!/bin/sh
[ "$1" = --version ] && echo "Cuda compilation tools, release {0}, V{0}.119" && exit
echo "host_config.h:132:2: error: unsupported GNU version!" >&2
exit 1
"""


@pytest.mark.parametrize(
    ("release", "cause"),
    [
        ("9.2", "is of CUDA 9.2, and kudzu needs 11.7"),
        ("11.6", "is of CUDA 11.6, and kudzu needs 11.7"),
        ("11.7", "unsupported GNU version"),
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_an_unusable_toolkit(tmp_path, release, cause, named):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(NVCC.format(release))
    nvcc.chmod(0o755)
    done = subprocess.run(
        ["cmake", "-S", ".", "-B", "build", *([f"-DCMAKE_CUDA_COMPILER={nvcc}"] if named else [])],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"] if named else f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "CUDA is OFF" in done.stdout
    assert cause in " ".join(done.stderr.split())
