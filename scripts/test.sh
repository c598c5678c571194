#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. Arguments go to CMake.
#   BUILD  the build folder (build)
#   ONLY   the markers of the Python tests to run (all)
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}

# Ubuntu's Chromium is a snap, which cannot open the tests' files. Without one, those tests skip.
purposes=(build test)
if grep -qx ID=debian /etc/os-release; then
  purposes+=(browser)
fi
scripts/install-packages.sh "${purposes[@]}"
cmake -S . -B "$build" "$@"
cmake --build "$build" --parallel "$(nproc)"

ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error
# The distribution's Python, since the packages above were installed for it.
# Files run side by side, so idle threads must not spin.
KUDZU=$build/kudzu OMP_WAIT_POLICY=passive "${PYTHON:-/usr/bin/python3}" -m pytest -q \
  --numprocesses "$(nproc)" --maxprocesses 4 --dist loadfile -m "${ONLY:-}"
