#include "engine/step_records.h"

#include <stdlib.h>

static bool has_no_alarm(kz_run *run, kz_alarms alarms, int step, kz_error *error) {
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
        return kz_fail(
            error,
            "in step %d of replicate %d, over %d individuals flew beyond the near field "
            "from one cell, or over %d from all; lower the fecundity, the counts or the "
            "share of far kernels, or set their max_distance; if they have an attraction, "
            "raise its lowest values instead",
            step, run->replicate, KZ_MAX_JUMPS, KZ_MAX_JUMP_BATCHES * KZ_JUMP_BATCH);
    return true;
}

bool kz_read_series(kz_run *run, int first, int count, kz_series *series, kz_error *error) {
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
        ok = has_no_alarm(run, record->alarms, step, error);
        if (step >= first)
            series[step - first] = kz_series_of(record, run->scenario, run->world);
    }
    if (ok && run->checked < first + count)
        run->checked = first + count;
    free(records);
    return ok;
}

bool kz_check_alarms(kz_run *run, kz_error *error) {
    int checked = run->checked;
    kz_series unused;
    bool ok = kz_read_series(run, run->step, 1, &unused, error);
    run->checked = checked;
    return ok;
}
