#!/usr/bin/env bash
# Checks format and lint of all C, C++, CUDA, Python and shell, and the direction of includes.
# Runs every check before failing.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh build test lint
/usr/bin/python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check -r scripts/lint-requirements.txt
cmake -S . -B build-lint -DKUDZU_CUDA=OFF --log-level=WARNING
# Only GCC knows this flag.
sed -i 's/ -fno-tree-loop-distribute-patterns//' build-lint/compile_commands.json

failed=()

# check NAME 'PATTERN...' COMMAND...: gives the command the project's files that match, if any.
check() {
  local name=$1 patterns
  read -ra patterns <<<"$2"
  shift 2
  echo "== $name"
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" |
    xargs -0 --no-run-if-empty "$@" || failed+=("$name")
}

check clang-format '*.c *.h *.cpp *.hpp *.cu *.cuh' clang-format --dry-run --Werror
check ruff '*.py' .venv/bin/ruff check --quiet
check 'ruff format' '*.py' .venv/bin/ruff format --check --quiet
check mypy '*.py :!tests' .venv/bin/mypy
check shellcheck '*.sh .ci/run' shellcheck
echo "== includes"
/usr/bin/python3 scripts/check_includes.py || failed+=(includes)
# The analyser's default budget for each function makes it three times as slow.
check clang-tidy '*.c' -n 4 -P "$(nproc)" \
  clang-tidy -p build-lint --quiet --extra-arg=-fno-caret-diagnostics \
  --extra-arg=-Xclang --extra-arg=-analyzer-config --extra-arg=-Xclang --extra-arg=max-nodes=15000

if ((${#failed[@]} > 0)); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
