#include "engine/interruption.h"

#include "engine/step_inputs.h"
#include "engine/step_records.h"

/* Propagules change nothing that lasts until they establish, unless cells own generators. But other
 * rules may have come before them. */
static bool jumps_can_be_taken_back(const kz_run *run) {
    const kz_population *population = run->population;
    return !run->state.capacity_changes && !run->scenario->xorwow && !population->survive_first &&
           run->scenario->other_count == 0;
}

/* A GPU has the rest of the step queued behind its jumps. */
bool kz_interrupt_may_lose_state(const kz_run *run) {
    bool can_be_kept = run->backend->kind == KZ_BACKEND_CPU && jumps_can_be_taken_back(run);
    KZ_EACH_RUN (each, run)
        if (each->movement || (each->state.fields[KZ_STATE_LANDED].bytes && !can_be_kept))
            return true;
    return false;
}

static bool must_end(const kz_run *run) {
    return !run->ignores_interrupt && kz_flag_is_set(run->backend->interrupt);
}

bool kz_may_begin_step(kz_run *run, kz_error *error) {
    if (run->backend->begin_step)
        run->backend->begin_step(run->backend);
    if (!must_end(run))
        return true;
    if (!kz_check_alarms(run, error))
        return false;
    run->interruption = KZ_STATE_KEPT;
    return kz_fail(error, "interrupted after step %d", run->step);
}

bool kz_jumps_are_complete(kz_run *run, kz_error *error) {
    int step = run->step;
    if (!must_end(run) || kz_check_alarms(run, error))
        return true;
    if (run->interruption && run->step == step - 1 && jumps_can_be_taken_back(run)) {
        kz_backend *backend = run->backend;
        backend->clear(backend, kz_state_record(&run->state, step), run->state.record_bytes);
        backend->clear(backend, run->pass.population.abort_flag, 1);
        run->interruption = kz_prepare_step(run, error) ? KZ_STATE_KEPT : KZ_NOT_INTERRUPTED;
    }
    return false;
}
