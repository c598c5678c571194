#!/usr/bin/env bash
# Prints the window's frame rate, and what it costs a run of 8000 x 8000 cells. It needs no display.
#   KUDZU   the program (build/kudzu)
#   STEPS   steps of each run (500)
#   PAIRS   pairs of runs, without the window and with it (3)
# Arguments go to `kudzu run`.
set -euo pipefail
root=$(dirname "$0")/..
kudzu=${KUDZU:-$root/build/kudzu}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Snapshots are left out: the time they take would hide the window's.
run() {
  SDL_VIDEODRIVER=dummy "$kudzu" run "$root/configs/large.cfg" -o "$folder/run.h5" --overwrite \
    --quiet --json --set "time.steps=${STEPS:-500}" --set output.maps=false "$@"
}

echo "plain s  viewed s    cost  frames/s  new maps/s"
for _ in $(seq "${PAIRS:-3}"); do
  { run "$@" && run --view "$@"; } | awk '
    /"simulating_seconds"/ { seconds[runs++] = $2 + 0 }
    /"frames_per_second"/  { frames = $2 + 0 }
    /"maps_per_second"/    { maps = $2 + 0 }
    END { if (runs == 2) printf "%7.2f %9.2f %6.1f%% %9.1f %11.1f\n", seconds[0], seconds[1],
                                100 * (seconds[1] / seconds[0] - 1), frames, maps }'
done
