#!/usr/bin/env bash
# Installs what is missing, builds build/kudzu and runs an example. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build
cmake -S . -B build "$@"
cmake --build build --parallel "$(nproc)" --target installable

build/kudzu run configs/quick.cfg --overwrite
echo
echo "Watch it with: build/kudzu view output/quick.h5"
