/* From a step's exact sums to its series. */
#include "engine/running.h"

#include <stdlib.h>

static kz_uint128 whole(kz_long_sum sum) {
    return sum.low + ((kz_uint128)sum.high << 32);
}

/* With total = cells x base + rest, the squares about `base` are exact and small, so nothing
 * overflows and next to nothing cancels. */
static double variance_of(const kz_sums *sums, uint64_t cells) {
    uint64_t base = (sums->total + cells / 2) / cells;
    double rest = (double)(int64_t)(sums->total - base * cells) / (double)cells;
    kz_uint128 about_base =
        whole(sums->squares) + (kz_uint128)base * base * cells - (kz_uint128)sums->total * base * 2;
    return fmax((double)about_base / (double)cells - rest * rest, 0);
}

static kz_series series_of(const kz_run *run, const kz_step_record *record) {
    const kz_sums *sums = &record->sums;
    const kz_grid *grid = &run->world->grid;
    uint64_t cells = run->world->inside_count;
    double total = (double)sums->total;
    bool windows = run->scenario->analysis.window > 0;
    kz_series series = {
        .total = sums->total,
        .occupied = sums->occupied,
        .mean = total / (double)cells,
        .variance = variance_of(sums, cells),
        .centroid_x = NAN,
        .centroid_y = NAN,
        .window_mean_max = windows ? record->window_maxima[0] : NAN,
        .window_variance_max = windows ? record->window_maxima[1] : NAN,
        .lost = record->losses.lost,
        .lost_crowding = record->losses.lost_crowding,
        .hosts_killed = record->losses.hosts_killed,
    };
    if (sums->total > 0) {
        series.centroid_x =
            kz_grid_x(grid, 0) + (double)whole(sums->cols) / total * grid->cell_width;
        series.centroid_y =
            kz_grid_y(grid, 0) - (double)whole(sums->rows) / total * grid->cell_height;
    }
    for (int stage = 0; stage < run->state.listed_stages; stage++)
        series.stage_total[stage] = ((const kz_sums *)(record + 1))[stage].total;
    return series;
}

static bool is_calm(kz_run *run, kz_alarms alarms, int step, kz_error *error) {
    if (alarms.interrupted) {
        run->interruption = KZ_STATE_LOST;
        run->step = step - 1;
        return kz_fail(error, "interrupted in step %d", step);
    }
    if (alarms.overflow)
        return kz_fail(error,
                       "overflow in step %d of replicate %d: a cell's count passed %u; lower the "
                       "fecundity or the steps, or use a competition that limits growth",
                       step, run->replicate, UINT32_MAX - 1);
    if (alarms.too_many_jumps)
        return kz_fail(error,
                       "in step %d of replicate %d, over %d individuals flew beyond the near field "
                       "from one cell, or over %d from all; lower the fecundity or the share of "
                       "far kernels, or set their max_distance",
                       step, run->replicate, KZ_MAX_JUMPS, KZ_MAX_SWARMS * KZ_SWARM);
    return true;
}

bool kz_run_series(kz_run *run, int first, int count, kz_series *series, kz_error *error) {
    /* An alarm in a step that no one asked for spoils the later ones too. */
    int from = run->checked < first ? run->checked : first;
    size_t bytes = (size_t)(first + count - from) * run->state.record_bytes;
    char *records = kz_allocate(bytes, 1, error);
    if (!records)
        return false;
    run->backend->download(run->backend, records, bytes, kz_state_record(&run->state, from), bytes,
                           bytes, 1);
    bool ok = kz_backend_is_sound(run->backend, error);
    for (int step = from; ok && step < first + count; step++) {
        const kz_step_record *record =
            (const kz_step_record *)(records + (step - from) * run->state.record_bytes);
        ok = is_calm(run, record->alarms, step, error);
        if (step >= first)
            series[step - first] = series_of(run, record);
    }
    if (ok && run->checked < first + count)
        run->checked = first + count;
    free(records);
    return ok;
}
