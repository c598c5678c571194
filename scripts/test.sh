#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. Arguments go to CMake.
#   BUILD   the build folder (build)
#   SUITES  the Python tests to run (tests)
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}
read -ra suites <<<"${SUITES:-tests}"

scripts/install-packages.sh build test
cmake -S . -B "$build" "$@"
cmake --build "$build" --parallel "$(nproc)"

ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error
# The distribution's Python, since the packages above were installed for it.
KUDZU=$build/kudzu "${PYTHON:-/usr/bin/python3}" -m pytest -q "${suites[@]}"
