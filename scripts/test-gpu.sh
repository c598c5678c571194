#!/usr/bin/env bash
# Runs the tests that need a GPU, and compute-sanitizer. Fails where there is no GPU.
# It builds first, and arguments go to CMake; with KUDZU set it builds and installs nothing.
#   BUILD    the build folder (build)
#   KUDZU    a ready program, or a script that starts one
#   C_TESTS  with KUDZU, the folder of the ready C tests
#   PYTHON   one with pytest, h5py, numpy and scipy (/usr/bin/python3; with KUDZU, python3)
#   ONLY     the parts to run (c python memcheck racecheck initcheck synccheck)
set -euo pipefail

fail() {
  echo "test-gpu.sh: $*" >&2
  exit 1
}

all_parts="c python memcheck racecheck initcheck synccheck"
read -ra parts <<<"${ONLY:-$all_parts}"
for part in "${parts[@]}"; do
  [[ " $all_parts " == *" $part "* ]] || fail "there is no part '$part'. ONLY takes: $all_parts"
done

{ command -v nvidia-smi >/dev/null && nvidia-smi --list-gpus; } ||
  fail "no NVIDIA GPU was found by nvidia-smi. scripts/test.sh runs the tests that need none"

PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
[[ ${parts[*]} != *check* ]] || command -v compute-sanitizer >/dev/null ||
  fail "compute-sanitizer was not found. Put the CUDA toolkit's bin folder in PATH"

root=$(realpath "$(dirname "$0")/..")
if [[ -n ${KUDZU:-} ]]; then
  [[ -f $KUDZU && -x $KUDZU ]] || fail "KUDZU is $KUDZU, which is not a program"
  [[ -d ${C_TESTS:-} ]] || fail "with KUDZU, set C_TESTS to the folder of the built C tests"
  program=$(realpath "$KUDZU")
  c_tests=$(realpath "$C_TESTS")
  python=${PYTHON:-python3}
  cd "$root"
else
  cd "$root"
  build=$(realpath -m "${BUILD:-build}")
  cmake -S . -B "$build" -DKUDZU_CUDA=ON "$@"
  cmake --build "$build" --parallel "$(nproc)"
  program=$build/kudzu
  c_tests=$build/tests
  python=${PYTHON:-/usr/bin/python3}
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KUDZU_REQUIRE_GPU=1 OMP_WAIT_POLICY=passive

cat >"$scratch/trial.cfg" <<'END'
grid = { rows = 1; cols = 1; cell_size = 1; };
time = { steps = 0; };
introductions = ( { row = 0; col = 0; } );
END
"$program" run "$scratch/trial.cfg" -o "$scratch/trial.h5" --backend cuda --quiet ||
  fail "$program cannot use the GPU. It must be built with the CUDA toolkit: see docs/install.md"

# The tools after memcheck are slow. Between them, these take every kind of pass.
few_scenarios=(
  occupancy-philox              # the stencil on tensor cores
  occupancy-patchy-philox       # the stencil in shared memory, and jumps
  occupancy-xorwow              # seeding, and occupancy by the exact rule
  abundance-layered-philox      # windows and levels
  abundance-32-bits-philox      # wide counts
  no-competition-philox         # unlimited growth
  wind-philox                   # a wide stencil
  transform-philox              # FFT dispersal
  moving-stages-philox          # development, movement and settling
  changing-layers-stages-philox # thinning
  introductions-philox          # every kind of release
  ensemble-observed-philox      # batched launches, tallies and sightings
  narrow-map-xorwow             # lanes that wait long for the rest of their warp
  competing-stages-philox       # stages that share room
  barrier-philox                # flags and paths
  attraction-fat-tail-philox    # normalisers and envelopes
  steered-movers-philox         # movers under barriers and attraction
  coarse-layers-outbreak-philox # expansion
  outbreak-windows-philox       # window maxima by tile
  managed-outliers-philox       # surveys, priorities and treatments
  delays-managed-philox         # cohorts
  random-cells-philox           # random layers and their patches
  crowded-movers-philox         # crowding with stages
  emigration-philox             # curves of density, and portions
  protection-philox             # protected shares
  hosts-jumps-philox            # kinds of host
  parasitoid-philox             # attacks and their offspring
  releases-philox               # sterile males, and releases
  responses-stages-philox       # traps, delimiting surveys, scaled rates and cost layers
  stopping-treatment-xorwow     # passes of entries that have stopped
  costs-releases-philox         # a budget for cells of unequal cost
)

# Stands in for the program. Only runs on the GPU are checked: the CPU's make no CUDA call.
cat >"$scratch/kudzu" <<'END'
#!/usr/bin/env bash
[[ " $* " == *" --backend cuda "* ]] || exec "$SANITIZED_PROGRAM" "$@"
exec "$(dirname "$0")/sanitize" "$SANITIZED_PROGRAM" "$@"
END
cat >"$scratch/sanitize" <<'END'
#!/usr/bin/env bash
exec compute-sanitizer --tool "$SANITIZER_TOOL" --error-exitcode 99 --target-processes all \
  --log-file "$(mktemp "$SANITIZER_LOGS/XXXXXXXX")" "$@"
END
chmod +x "$scratch/kudzu" "$scratch/sanitize"

# A C test that finds no GPU ends with status 77, which fails here like any other.
run_c() {
  local source status=0
  for source in tests/parity/test_*.c; do
    "$c_tests/$(basename "$source" .c)" || status=1
  done
  return $status
}

# Files are named one by one, since the others may import what this machine lacks.
run_python() {
  local files
  mapfile -t files < <(grep -lwE 'gpu|why_no_gpu' tests/cli/test_*.py)
  KUDZU=$program "$python" -m pytest -q tests/parity "${files[@]}" -k 'cuda or gpu'
}

# Takes a tool, then pytest's arguments.
run_sanitizer() {
  local log status=0
  export SANITIZED_PROGRAM=$program SANITIZER_TOOL=$1 SANITIZER_LOGS=$scratch/$1
  mkdir -p "$SANITIZER_LOGS"
  KUDZU=$scratch/kudzu "$python" -m pytest -q "${@:2}" || status=1
  if [[ -z $(ls "$SANITIZER_LOGS") ]]; then
    echo "No scenario ran under $1."
    status=1
  fi
  "$scratch/sanitize" "$c_tests/test_downsample_parity" || status=1
  for log in "$SANITIZER_LOGS"/*; do
    if ! grep -q 'SUMMARY: 0 ' "$log"; then
      head -n 40 "$log"
      status=1
    fi
  done
  return $status
}

scenarios=tests/parity/test_scenarios.py
few_tests=()
for name in "${few_scenarios[@]}"; do
  few_tests+=("$scenarios::test_same_bytes[$name-cuda]")
done

failed=()
for part in "${parts[@]}"; do
  echo "== $part"
  case $part in
  c) run_c ;;
  python) run_python ;;
  memcheck) run_sanitizer memcheck "$scenarios" -k cuda ;;
  *) run_sanitizer "$part" "${few_tests[@]}" ;;
  esac || failed+=("$part")
done
((${#failed[@]} == 0)) || fail "these parts failed: ${failed[*]}"
echo "All passed: ${parts[*]}"
