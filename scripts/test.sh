#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. Arguments go to CMake.
#   BUILD  the build folder (build)
#   ONLY   the markers of the Python tests to run (all)
#   KUDZU_REQUIRE_DATA=1  fail, and do not skip, without the real data in ../shared/data
#   KUDZU_REQUIRE_GPU=1   the same without a GPU
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}

scripts/install-packages.sh build test browser
cmake -S . -B "$build" "$@"
cmake --build "$build" --parallel "$(nproc)"

# Tests run side by side, so idle threads must not spin.
export OMP_WAIT_POLICY=passive
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error
# The distribution's Python, since the packages above were installed for it.
KUDZU=$build/kudzu "${PYTHON:-/usr/bin/python3}" -m pytest -q \
  --numprocesses "$(nproc)" --maxprocesses 4 --dist loadfile -m "${ONLY:-}"
